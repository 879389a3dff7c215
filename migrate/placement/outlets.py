"""Edit requests that make producers emit their datasets: an outlet on an existing task, or an added task."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from migrate.model import Call, Dag, InsertionPoint, Task
from migrate.model.edits import AppendOutlet, Edit, InsertEmitter, OverrideOutlets, SetOutlets
from migrate.model.plan import Barrier, Conversion, Emitter
from migrate.placement.code_generator import get_dag_argument
from migrate.placement.context import PlacementContext
from migrate.placement.selection import PENDING_CODE, PENDING_STATEMENTS, EditCandidate, EditRequest
from migrate.placement.snippets import Snippet, build_call, build_element_or_list, build_string
from migrate.plan import find_outlet_calls
from migrate.plan.failures import UnplacedEdit, UnplacedOutlet

_DEFAULT_VARIABLE = "done"
_DEFAULT_BARRIER_VARIABLE = "finished"


def build_emitter_requests(context: PlacementContext, conversions: Iterable[Conversion]) -> Iterator[EditRequest]:
    """Yield one request for each emitter of the kinds `outlet` and `added`."""
    consumers_by_emitter: dict[Emitter, set[Dag]] = defaultdict(set)
    for conversion in conversions:
        for emitter in conversion.emitters:
            consumers_by_emitter[emitter].add(conversion.consumer)

    added_counts: Counter[Dag] = Counter()
    for emitter, consumers in consumers_by_emitter.items():
        if emitter.kind == "outlet":
            yield _build_outlet_request(context, emitter, frozenset(consumers))
        elif emitter.kind == "added":
            added_counts[emitter.producer] += 1
            yield _build_added_task_request(context, emitter, frozenset(consumers), added_counts[emitter.producer])


def _build_outlet_request(context: PlacementContext, emitter: Emitter, consumers: frozenset[Dag]) -> EditRequest:
    task = emitter.producer.tasks[emitter.task_id]
    dataset = context.code_generator.build_dataset(emitter.dataset)
    candidates = []
    for call in find_outlet_calls(task):
        if edit := _build_outlet_edit(context, task, call):
            task_count = len(context.project_index.tasks_by_call[call.location])
            candidates.append(EditCandidate(call, "outlet", task_count, (dataset,), (edit,)))
    return EditRequest(consumers, candidates, UnplacedOutlet(task), is_preparatory=True)


def _build_outlet_edit(context: PlacementContext, task: Task, call: Call) -> Edit | None:
    """Return None if `task` has an `outlets` argument that is not a list display."""
    if sources := task.constructor_call.arguments.get("outlets"):
        if isinstance(context.trees.find_node(sources[0].value), ast.List):
            return AppendOutlet(sources[0].value, PENDING_CODE)
        return None
    if call is task.decorated_call:
        return OverrideOutlets(call.location, PENDING_CODE)
    return SetOutlets(call.location, PENDING_CODE)


def _build_added_task_request(
    context: PlacementContext, emitter: Emitter, consumers: frozenset[Dag], ordinal: int
) -> EditRequest:
    """`ordinal` numbers the tasks added to one DAG. Those with equal ordinals in a factory's DAGs share their code."""
    candidates = []
    for point in emitter.producer.insertion_points:
        statements = _build_emitter_statements(context, emitter, point)
        edit = InsertEmitter(point.statement.location, PENDING_STATEMENTS)
        candidates.append(
            EditCandidate(point.statement, f"emitter {ordinal}", point.execution_count, statements, (edit,))
        )
    failure = UnplacedEdit(f"a task that emits {emitter.dataset}", emitter.producer.location, consumers)
    return EditRequest(consumers, candidates, failure, is_preparatory=True)


def _build_emitter_statements(
    context: PlacementContext, emitter: Emitter, point: InsertionPoint
) -> tuple[Snippet, ...]:
    task = context.code_generator.build_empty_task(
        emitter.producer,
        emitter.task_id,
        trigger_rule=emitter.trigger_rule,
        dag_argument=get_dag_argument(point),
        outlet=emitter.dataset,
    )
    if emitter.barrier:
        return _build_barrier_statements(context, emitter, emitter.barrier, point, task)
    if point.dag_name and not emitter.upstream_ids:
        return ((f"{point.dag_name}.leaves", " >> ", *task),)
    parents_have_variables = emitter.upstream_ids and all(
        task_id in point.task_names for task_id in emitter.upstream_ids
    )
    if point.dag_name or parents_have_variables:
        return ((*build_element_or_list(_list_tasks(emitter.upstream_ids, point, point.dag_name)), " >> ", *task),)

    # No variable holds the DAG, so it is reached through the new task.
    variable = _choose_variable_name(context, emitter.task_id, _DEFAULT_VARIABLE, point)
    if emitter.upstream_ids:
        parents = build_element_or_list(_list_tasks(emitter.upstream_ids, point, f"{variable}.dag"))
    else:
        parents = (f"[leaf for leaf in {variable}.dag.leaves if leaf is not {variable}]",)
    return (f"{variable} = ", *task), (*parents, f" >> {variable}")


def _build_barrier_statements(
    context: PlacementContext, emitter: Emitter, barrier: Barrier, point: InsertionPoint, emitter_task: Snippet
) -> tuple[Snippet, ...]:
    barrier_task = context.code_generator.build_empty_task(
        emitter.producer, barrier.task_id, trigger_rule="all_done", dag_argument=get_dag_argument(point), outlet=None
    )
    variable = _choose_variable_name(context, barrier.task_id, _DEFAULT_BARRIER_VARIABLE, point)
    dag_source = point.dag_name or f"{variable}.dag"
    barrier_parents = build_element_or_list(_list_tasks(barrier.upstream_ids, point, dag_source))
    emitter_parents = build_element_or_list([*_list_tasks(emitter.upstream_ids, point, dag_source), (variable,)])
    return (
        (f"{variable} = ", *barrier_task),
        (*barrier_parents, f" >> {variable}"),
        (*emitter_parents, " >> ", *emitter_task),
    )


def _list_tasks(task_ids: Iterable[str], point: InsertionPoint, dag_source: str | None) -> list[Snippet]:
    """`dag_source` is needed only for a task that no variable holds at `point`."""
    tasks: list[Snippet] = []
    for task_id in task_ids:
        if task_id in point.task_names:
            tasks.append((point.task_names[task_id],))
        else:
            tasks.append(build_call(f"{dag_source}.get_task", build_string(task_id)))
    return tasks


def _choose_variable_name(context: PlacementContext, task_id: str, default_name: str, point: InsertionPoint) -> str:
    """Return an identifier that occurs nowhere in the file of `point` and is the same for every execution."""
    name = task_id
    if point.execution_count > 1 or not name.isidentifier() or not name.isascii():
        name = default_name
    source = context.project.sources[point.statement.location.file]
    while re.search(rb"\b%b\b" % name.encode(), source):
        name += "_"
    return name
