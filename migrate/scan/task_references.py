"""Finds the expressions that contain or create sensors, markers and triggers. Removing such a task edits them."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from migrate.interpreter import ConditionalValue, Evaluation, Trace, UnionValue, Value
from migrate.libraries.airflow.call_recorder import iterate_call_stack
from migrate.libraries.airflow.graph import GroupNode, TaskNode, unwrap_instance
from migrate.model import SourceRange, Task, TaskKey, TaskReference
from migrate.scan.facts import ModuleFacts, ReferenceCount
from migrate.trees import get_location

_MAX_CONTAINER_DEPTH = 3


class _Contents(NamedTuple):
    link_tasks: frozenset[TaskNode]
    has_other_values: bool


_NO_LINK_TASKS = _Contents(frozenset(), has_other_values=True)


def count_references(trace: Trace, task_keys: Mapping[TaskNode, TaskKey]) -> Mapping[SourceRange, ReferenceCount]:
    """Return the expressions in `trace` that contained link tasks. Containers are inspected in their final state."""
    counts: dict[SourceRange, list[ReferenceCount]] = defaultdict(list)
    for (node, statement, frame, _), contents in _iterate_contents(trace):
        if not contents.link_tasks:
            continue
        count = ReferenceCount(
            statement=get_location(statement, frame.file) if statement else None,
            is_call=isinstance(node, ast.Call),
            evaluation_count=1,
            has_other_values=contents.has_other_values,
            tasks=frozenset(task_keys[task] for task in contents.link_tasks if task in task_keys),
            callers=frozenset([tuple(call.location for call in iterate_call_stack(frame.invocation))]),
        )
        counts[get_location(node, frame.file)].append(count)
    return frozendict({location: _sum_counts(counts[location]) for location in counts})


def merge_references(
    modules: Iterable[ModuleFacts], tasks: Iterable[Task], statement_counts: Counter[SourceRange]
) -> Mapping[SourceRange, TaskReference]:
    counts: dict[SourceRange, list[ReferenceCount]] = defaultdict(list)
    for module in modules:
        for location, count in module.references.items():
            counts[location].append(count)
    tasks_by_key = {task.key: task for task in tasks}
    references = {}
    for location in counts:
        total = _sum_counts(counts[location])
        referenced_tasks = frozenset(tasks_by_key[key] for key in total.tasks if key in tasks_by_key)
        references[location] = TaskReference(referenced_tasks, _is_pure(total, statement_counts), total.callers)
    return frozendict(references)


def _sum_counts(counts: list[ReferenceCount]) -> ReferenceCount:
    return counts[0]._replace(
        evaluation_count=sum(count.evaluation_count for count in counts),
        has_other_values=any(count.has_other_values for count in counts),
        tasks=frozenset().union(*(count.tasks for count in counts)),
        callers=frozenset().union(*(count.callers for count in counts)),
    )


def _is_pure(count: ReferenceCount, statement_counts: Counter[SourceRange]) -> bool:
    """Return whether the expression contained only link tasks, on every execution of its statement."""
    if count.has_other_values or count.statement is None:
        return False
    statement_count = statement_counts[count.statement]
    if count.is_call:  # a call in a comprehension is evaluated several times for each execution of its statement
        return 0 < statement_count <= count.evaluation_count
    return statement_count == count.evaluation_count


def _iterate_contents(trace: Trace) -> Iterator[tuple[Evaluation, _Contents]]:
    creating_nodes = set()
    for evaluation, created_objects in trace.creating_calls:
        node, _, _, value = evaluation
        creating_nodes.add(node)
        if value is None:
            yield evaluation, _inspect_value(created_objects)
        else:
            yield evaluation, _inspect_value([*created_objects, value])
    contents_by_id: dict[int, _Contents] = {}
    for evaluation in trace.evaluations:
        node, _, _, value = evaluation
        if node in creating_nodes or type(node) is ast.BinOp:
            continue
        if id(value) not in contents_by_id:
            contents_by_id[id(value)] = _inspect_value(value)
        yield evaluation, contents_by_id[id(value)]


def _inspect_value(value: Value, depth: int = _MAX_CONTAINER_DEPTH) -> _Contents:
    value = unwrap_instance(value)
    if isinstance(value, TaskNode) and value.is_link:
        return _Contents(frozenset([value]), has_other_values=False)
    members = _get_members(value)
    if members is None or not depth:
        return _NO_LINK_TASKS
    link_tasks: set[TaskNode] = set()
    has_other_values = False
    for member in members:
        if type(member) is str:  # the most frequent case
            has_other_values = True
            continue
        contents = _inspect_value(member, depth - 1)
        link_tasks |= contents.link_tasks
        has_other_values |= contents.has_other_values
    return _Contents(frozenset(link_tasks), has_other_values)


def _get_members(value: Value) -> Iterable[Value] | None:
    if isinstance(value, (list, tuple, set)):
        return value
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, GroupNode):
        return value.tasks
    if isinstance(value, UnionValue):
        return value.options
    if isinstance(value, ConditionalValue):
        return [value.value]
    return None
