"""Removes deleted tasks from dependency expressions: `a >> b`, `chain(a, b)` and `a.set_downstream(b)`."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from migrate.model import Task
from migrate.model.edits import Code, RemoveSensorExpression, ReplaceSensor
from migrate.placement.sensor_removal.state import FileRemoval, get_target_variables

# For each deleted task, the source of the operands directly upstream of it. None is an operand with side effects.
type _UpstreamSources = Mapping[Task, set[str | None]]


def shorten_chains(state: FileRemoval, deleted_tasks: Set[Task]) -> None:
    """Edit each of `state.chains` so that the neighbours of a deleted task become connected."""
    upstream_sources = _collect_upstream_sources(state)
    for chain in state.chains:
        _shorten_chain(state, chain, upstream_sources, deleted_tasks)


def reject_reassigned_operands(state: FileRemoval) -> None:
    """Mark as unremovable the tasks of an operand that its loop reassigns, as in `previous >> task; previous = task`.

    If the loop runs once, `previous` holds only the sensor. The chain must stay for when the loop gains an iteration.
    """
    for chain, operands in state.chains.items():
        loop = state.parents.get(state.parents[chain])
        if not isinstance(loop, ast.For):
            continue
        remaining_statements = [statement for statement in loop.body if statement not in state.removed_statements]
        reassigned_names = {
            variable.id for statement in remaining_statements for variable in get_target_variables(statement)
        }
        for operand in operands:
            if operand in state.removed_nodes and isinstance(operand, ast.Name) and operand.id in reassigned_names:
                state.mark_unremovable(state.removed_nodes[operand])


def _collect_upstream_sources(state: FileRemoval) -> _UpstreamSources:
    upstream_sources: dict[Task, set[str | None]] = defaultdict(set)
    for operands in state.chains.values():
        upstream_operand = None
        for operand in operands:
            if operand not in state.removed_nodes:
                upstream_operand = operand
            elif upstream_operand is not None:
                source = None if state.has_side_effects(upstream_operand) else ast.unparse(upstream_operand)
                for task in state.removed_nodes[operand]:
                    upstream_sources[task].add(source)
    return upstream_sources


def _shorten_chain(
    state: FileRemoval, chain: ast.AST, upstream_sources: _UpstreamSources, deleted_tasks: Set[Task]
) -> None:
    operands = state.chains[chain]
    removed_operands = [operand for operand in operands if operand in state.removed_nodes]
    remaining_operands = [operand for operand in operands if operand not in state.removed_nodes]
    tasks = frozenset(task for operand in removed_operands for task in state.removed_nodes[operand])

    # In `a >> sensor; sensor >> b`, the second chain starts with a deleted task, and must become `a >> b`.
    if remaining_operands and _has_remaining_ancestor(state, state.removed_nodes.get(operands[0], ()), deleted_tasks):
        head = removed_operands.pop(0)
        source = _get_common_source(state.removed_nodes[head], upstream_sources)
        if source is None:
            state.mark_unremovable(tasks)
            return
        if isinstance(chain, ast.Call) and isinstance(head, ast.List) and not source.startswith("["):
            source = f"[{source}]"
        state.add_edit(ReplaceSensor(state.get_location(head), Code(source)), tasks)
        remaining_operands.append(head)

    statement = state.parents[chain]
    if (
        isinstance(statement, ast.Expr)
        and len(remaining_operands) <= 1
        and not any(map(state.has_side_effects, remaining_operands))
    ):
        state.remove_statement(statement, tasks)
    elif _can_remove_operands(chain, statement, removed_operands, len(remaining_operands)):
        for operand in removed_operands:
            state.add_edit(RemoveSensorExpression(state.get_location(operand)), tasks)
    else:
        state.mark_unremovable(tasks)


def _can_remove_operands(chain: ast.AST, parent: ast.AST, operands: list[ast.expr], remaining_count: int) -> bool:
    if remaining_count == 0:
        return False
    if isinstance(chain, ast.BinOp):
        # The right operand is the value of the chain, which any parent but an expression statement uses.
        return isinstance(parent, ast.Expr) or chain.right not in operands
    return not operands or remaining_count >= 2


def _has_remaining_ancestor(state: FileRemoval, tasks: Iterable[Task], deleted_tasks: Set[Task]) -> bool:
    for task in tasks:
        dag = state.context.project_index.dag_by_task[task]
        if any(dag.tasks[task_id] not in deleted_tasks for task_id in dag.get_ancestors([task.id])):
            return True
    return False


def _get_common_source(tasks: Iterable[Task], upstream_sources: _UpstreamSources) -> str | None:
    """Return the source of the one operand that is upstream of all `tasks` and safe to evaluate again, if any."""
    sources: set[str | None] = set()
    for task in tasks:
        sources |= upstream_sources.get(task, {None})
    if len(sources) > 1:
        return None
    return sources.pop()
