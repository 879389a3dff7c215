"""Removes each reference to deleted tasks in the way that its parent node allows."""

import ast

from migrate.model import Task
from migrate.model.edits import RemoveSensorExpression
from migrate.placement.sensor_removal.state import FileRemoval
from migrate.trees import get_called_name, is_chain

_CHAIN_FUNCTIONS = ("chain", "chain_linear", "cross_downstream")
_DEPENDENCY_METHODS = ("set_upstream", "set_downstream")
_COLLECTION_METHODS = ("append", "extend", "add", "insert")


def remove_references(state: FileRemoval) -> None:
    """Remove statements and elements, and collect `state.chains` and `state.dependent_blocks` for the later steps."""
    for node, tasks in state.removed_nodes.items():
        if _has_removed_ancestor(state, node):
            continue
        if not _try_remove_reference(state, node, tasks):
            state.mark_unremovable(tasks)


def _has_removed_ancestor(state: FileRemoval, node: ast.AST) -> bool:
    """Consider only the ancestors within the statement of `node`."""
    while not isinstance(node, ast.stmt):
        node = state.parents[node]
        if node in state.removed_nodes:
            return True
    return False


def _try_remove_reference(state: FileRemoval, node: ast.AST, tasks: frozenset[Task]) -> bool:
    parent = state.parents[node]
    match parent:
        case ast.Expr() | ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            state.remove_statement(parent, tasks)
        case ast.List() | ast.Tuple() | ast.Set():
            if _is_unpacking_assignment(state.parents[parent]):
                return False
            state.add_edit(RemoveSensorExpression(state.get_location(node)), tasks)
        case ast.For() | ast.If():
            state.dependent_blocks[parent] = tasks
        case ast.withitem():
            state.dependent_blocks[state.parents[parent]] = tasks
        case ast.BinOp() if is_chain(parent):
            _record_operator_chain(state, parent)
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return _try_remove_statement(state, state.parents[parent], tasks)
        case ast.Attribute():
            call = state.parents[parent]
            return isinstance(call, ast.Call) and call.func is parent and _try_remove_from_call(state, call, tasks)
        case ast.Call():
            return _try_remove_from_call(state, parent, tasks)
        case _:
            return False
    return True


def _try_remove_from_call(state: FileRemoval, call: ast.Call, tasks: frozenset[Task]) -> bool:
    """`tasks` are an argument of `call` or the object whose method it calls."""
    name = get_called_name(call)
    if name in _CHAIN_FUNCTIONS:
        state.chains[call] = list(call.args)
        return True
    if name in _DEPENDENCY_METHODS and isinstance(call.func, ast.Attribute) and len(call.args) == 1:
        operands = [call.func.value, call.args[0]]
        if name == "set_upstream":
            operands.reverse()
        state.chains[call] = operands
        return True
    statement = state.parents[call]
    if name in _COLLECTION_METHODS and isinstance(statement, ast.Expr):
        return _try_remove_statement(state, statement, tasks, ignored_call=call)
    return False


def _try_remove_statement(
    state: FileRemoval, statement: ast.AST, tasks: frozenset[Task], ignored_call: ast.Call | None = None
) -> bool:
    if not isinstance(statement, ast.stmt) or state.has_side_effects(statement, ignored_call):
        return False
    state.remove_statement(statement, tasks)
    return True


def _record_operator_chain(state: FileRemoval, chain: ast.BinOp) -> None:
    """Record the whole `>>` or `<<` chain of which `chain` is a prefix."""
    while is_chain(parent := state.parents[chain]) and parent.left is chain:
        chain = parent
    if chain in state.chains:
        return
    operands = []  # from right to left
    node: ast.expr = chain
    while is_chain(node):
        operands.append(node.right)
        node = node.left
    operands.append(node)
    if isinstance(chain.op, ast.RShift):
        operands.reverse()
    state.chains[chain] = operands


def _is_unpacking_assignment(node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and any(isinstance(target, (ast.Tuple, ast.List)) for target in node.targets)
