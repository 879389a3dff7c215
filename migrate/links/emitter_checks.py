"""The ways in which an emitter can differ from the sensor that it replaces, or change its producer's runs."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.links.propagation import SKIPPING_KINDS, is_setup_open, skips_children
from migrate.links.run_graph import EndState, RunGraph
from migrate.links.skips import SkipCause
from migrate.model import SourceRange, Task, Unknown, format_id
from migrate.model.plan import Emitter


class Defect(NamedTuple):
    message: str
    location: SourceRange


def _find_skipping_task(graph: RunGraph, emitter: Emitter) -> Task | None:
    """Return a task that can cause `emitter` to be skipped."""
    causes = list(_find_skip_causes(graph, emitter))
    return graph.dag.tasks[min(causes).task_id] if causes else None


def find_missing_event(graph: RunGraph, emitter: Emitter, *, awaits_whole_dag: bool) -> Defect | None:
    """Return why `emitter` can fail to succeed in a run for which the sensor passes."""
    dag = graph.dag
    if awaits_whole_dag:
        if dag.fails_fast and len(graph.parents) > 1:
            return Defect(f"after a failure {dag.name} skips its last tasks, and its run can succeed", dag.location)
        for task in map(dag.tasks.__getitem__, graph.leaf_ids):
            if task.date_limits[1] is not None:
                return Defect(f"{format_id(task.id)} has its own end_date, after which no event follows", task.location)
        skipping_task = _find_skipping_task(graph.get_with_scope("unproven"), emitter)
    else:
        parents = [dag.tasks[task_id] for task_id in emitter.upstream_ids]
        skipping_task = next((parent for parent in parents if parent.kind in SKIPPING_KINDS), None)
    return describe_skip(graph, skipping_task) if skipping_task else None


def describe_skip(graph: RunGraph, skipping_task: Task) -> Defect:
    message = f"{skipping_task.id} can skip the event while the run of {graph.dag.name} succeeds"
    return Defect(format_id(message), skipping_task.location)


def find_early_event(graph: RunGraph, emitter: Emitter) -> Defect | None:
    """Return why `emitter`, which represents a whole run, can succeed while another task is running."""
    dag = graph.dag
    if unknown := _find_unknown_tasks(graph):
        message = f"not all tasks of {dag.name} are known, and one may outlast the event: {unknown.cause}"
        return Defect(message, unknown.location or dag.location)
    if emitter.kind != "added":
        unfinished_ids = graph.find_unfinished_tasks([emitter.task_id], "success")
    elif emitter.barrier:
        # A branch skips the barrier, whose other parents are then not awaited.
        barrier_parents = [dag.tasks[task_id] for task_id in emitter.barrier.upstream_ids]
        has_branch = any(map(skips_children, barrier_parents))
        unfinished_ids = [task.id for task in barrier_parents if has_branch and len(barrier_parents) > 1]
    else:
        state: EndState = "success" if emitter.trigger_rule == "all_success" else "success or skipped"
        unfinished_ids = graph.find_unfinished_tasks(_get_parent_ids(graph, emitter), state)
    if not unfinished_ids:
        return None
    message = f"{format_id(unfinished_ids[0])} can still be running when {dag.name} emits the event"
    return Defect(message, dag.tasks[unfinished_ids[0]].location)


def find_run_changes(graph: RunGraph, emitter: Emitter) -> Iterator[Defect]:
    """Yield how an added `emitter` can change the state of a run of its producer, or which tasks run."""
    if emitter.kind != "added":
        return
    dag = graph.dag
    parent_ids = _get_parent_ids(graph, emitter)
    causes = set(_find_skip_causes(graph, emitter))
    for task_id in (*parent_ids, *_find_open_setups(graph, parent_ids)):
        task = dag.tasks[task_id]
        label = format_id(task_id)
        if not graph.does_failure_fail_run(task_id):
            message = f"{dag.name} succeeds today when {label} fails, and would fail with a task added after it"
        elif task_id in graph.leaf_ids and _can_hide_failure(graph, causes, task_id):
            message = f"{dag.name} fails today when {label} fails, and could succeed with a skipped task added after it"
        elif task.waits_for_downstream and len(parent_ids) > 1:
            message = f"{label} has wait_for_downstream, and would also wait for a task added after it"
        elif task.date_limits[1] is not None:
            message = f"{label} has its own end_date, after which a task added after it would fail each run"
        else:
            continue
        yield Defect(message, task.location)


def find_setup_parent(graph: RunGraph, emitter: Emitter) -> Task | None:
    """Return a setup task that would gain a child whose trigger rule is not `all_success`, which Airflow refuses."""
    if emitter.kind != "added" or emitter.trigger_rule == "all_success":
        return None
    parent_ids = _get_parent_ids(graph, emitter)
    if emitter.barrier:
        parent_ids += emitter.barrier.upstream_ids
    return next((graph.dag.tasks[task_id] for task_id in parent_ids if graph.dag.tasks[task_id].setup), None)


def _get_parent_ids(graph: RunGraph, emitter: Emitter) -> tuple[str, ...]:
    return emitter.upstream_ids or graph.leaf_ids


def _find_skip_causes(graph: RunGraph, emitter: Emitter) -> Iterator[SkipCause]:
    if emitter.kind != "added":
        yield from graph.skips.get_causes(emitter.task_id)
        return
    for parent_id in _get_parent_ids(graph, emitter):
        yield from graph.skips.get_causes_from(parent_id)
        if emitter.trigger_rule == "all_success":
            yield from graph.skips.get_causes(parent_id)
    if emitter.barrier:
        for parent_id in emitter.barrier.upstream_ids:
            yield from (cause for cause in graph.skips.get_causes_from(parent_id) if cause.kind != "choice")


def _can_hide_failure(graph: RunGraph, causes: set[SkipCause], leaf_id: str) -> bool:
    """Only leaves determine the state of a run, and after a failure `fail_fast` skips all unfinished tasks."""
    if graph.dag.fails_fast or not all(graph.skips.precludes(cause, leaf_id) for cause in causes):
        return True
    # Airflow 3 does not skip a task that has started before the short circuit ends.
    short_circuit_ids = {cause.task_id for cause in causes if cause.kind == "short-circuit"} - {leaf_id}
    return bool(short_circuit_ids) and not short_circuit_ids <= graph.find_finished_ancestors([leaf_id], "success")


def _find_open_setups(graph: RunGraph, parent_ids: tuple[str, ...]) -> list[str]:
    """Return the setups that would have a new child of `parent_ids` in their scope."""
    setup_ids = [task.id for task in graph.dag.tasks.values() if task.setup and is_setup_open(graph.dag, task.id)]
    if not setup_ids:
        return []
    ancestor_ids = graph.dag.get_ancestors(parent_ids)
    return [task_id for task_id in setup_ids if task_id in ancestor_ids and task_id in graph.parents]


def _find_unknown_tasks(graph: RunGraph) -> Unknown | None:
    if graph.dag.incomplete:
        return graph.dag.incomplete
    for task in graph.dag.tasks.values():
        if task.is_external:
            return Unknown("code outside the scan creates tasks", task.location)
    return None
