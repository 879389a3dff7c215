"""Reads which attributes decide whether a cluster policy rejects a task or a DAG."""

import ast
from collections.abc import Iterable, Iterator

from migrate.model import find_reachable
from migrate.trees import get_called_name

_PURE_BUILTINS = ("getattr", "hasattr", "setattr", "print", "str", "repr", "isinstance", "type")


def read_checked_names(policy: ast.AST, module: ast.Module) -> frozenset[str] | None:
    """Return the attribute names and strings that `policy` reads, other than for a message, or None if unknown.

    The result is empty if `policy` raises nothing. A test of the class counts as `task_type`.
    """
    if not isinstance(policy, ast.FunctionDef):
        return None
    definitions = {name: statement for statement in module.body for name in _list_defined_names(statement)}

    def find_used_definitions(definition: ast.AST) -> list[ast.AST]:
        used_names = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
        return [definitions[name] for name in used_names & definitions.keys()]

    statements: set[ast.AST] = {policy}
    statements |= find_reachable(statements, find_used_definitions)
    if any(_passes_parameter_on(statement, definitions.keys()) for statement in statements):
        return None
    if not any(isinstance(node, (ast.Raise, ast.Assert)) for statement in statements for node in ast.walk(statement)):
        return frozenset()
    return frozenset(name for statement in statements for name in _iterate_read_names(statement))


def _list_defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=targets):
            return [target.id for target in targets if isinstance(target, ast.Name)]
    return []


def _passes_parameter_on(statement: ast.AST, defined_names: Iterable[str]) -> bool:
    """Return whether the function `statement` passes a parameter to code that is defined in another file."""
    if not isinstance(statement, ast.FunctionDef):
        return False
    parameters = {argument.arg for argument in statement.args.args}
    local_names = {
        node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    known_callees = {*defined_names, *local_names, *_PURE_BUILTINS}
    for call in ast.walk(statement):
        if isinstance(call, ast.Call) and get_called_name(call) not in known_callees:
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            if any(isinstance(argument, ast.Name) and argument.id in parameters for argument in arguments):
                return True
    return False


def _iterate_read_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Raise() | ast.JoinedStr():
            return
        case ast.Assert(test=test):
            yield from _iterate_read_names(test)
            return
        case ast.Attribute(attr="__class__") | ast.Call(func=ast.Name(id="isinstance" | "type")):
            yield "task_type"
        case ast.Attribute(attr=name, ctx=ast.Load()) | ast.Constant(value=str(name)):
            yield name
    for child in ast.iter_child_nodes(node):
        yield from _iterate_read_names(child)
