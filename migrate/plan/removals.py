"""Decides which sensors, markers and triggers a conversion deletes, and which need a placeholder task."""

from collections.abc import Collection
from typing import NamedTuple

from migrate.links import ConsumerContext, ProjectIndex
from migrate.links.propagation import skips_children
from migrate.links.run_graph import RunGraph
from migrate.model import Dag, Task

# Trigger rules whose outcome is the same with one successful upstream task fewer.
_RULES_UNAFFECTED_BY_DELETION = ("all_success", "none_failed", "all_done")


class TaskRemovals(NamedTuple):
    deleted_tasks: tuple[Task, ...]
    placeholder_tasks: tuple[Task, ...]


def plan_removals(context: ConsumerContext, unremovable_tasks: Collection[Task]) -> TaskRemovals:
    """Classify the task of each link, and its markers. A marker that cannot be deleted stays as it is."""
    project_index = context.project_index

    def can_delete(task: Task) -> bool:
        return task not in unremovable_tasks and _is_deletion_safe(project_index, task)

    deleted_tasks: list[Task] = []
    placeholder_tasks: list[Task] = []
    for link in context.links:
        if link.task is None:
            continue
        markers = _find_markers(context, link.task)
        deleted_markers = [marker for marker in markers if can_delete(marker)]
        deleted_tasks += deleted_markers
        # A marker that stays refers to the sensor by id, so a task with that id must exist.
        if deleted_markers == markers and can_delete(link.task):
            deleted_tasks.append(link.task)
        else:
            placeholder_tasks.append(link.task)
    return TaskRemovals(tuple(deleted_tasks), tuple(placeholder_tasks))


def _find_markers(context: ConsumerContext, task: Task) -> list[Task]:
    if not task.sensor:
        return []
    return [marker for _, marker in context.project_index.markers.get((context.dag.id, task.id), ())]


def _is_deletion_safe(project_index: ProjectIndex, task: Task) -> bool:
    """Return whether the adjacent tasks, and the run, can end in the same states without `task`."""
    dag = project_index.dag_by_task[task]
    if dag.has_positional_read or task.setup:
        return False
    children = [dag.tasks[task_id] for task_id in dag.downstream[task.id]]
    if any(child.trigger_rule not in _RULES_UNAFFECTED_BY_DELETION for child in children):
        return False
    if task.marker and _is_marker_needed(project_index, dag, task):
        return False
    if task.trigger and (children or not task.upstream):
        return False
    if task.upstream:
        return _can_join_neighbours(project_index, dag, task, children)
    # The DAG must keep at least one task.
    return bool(children) or any(other.kind not in ("sensor", "marker") for other in dag.tasks.values())


def _is_marker_needed(project_index: ProjectIndex, dag: Dag, marker: Task) -> bool:
    if marker.ignored or marker.used_as_value:
        return True
    return any(marker.id in link.task_ids for link in project_index.links_from.get(dag.name, ()))


def _can_join_neighbours(project_index: ProjectIndex, dag: Dag, task: Task, children: list[Task]) -> bool:
    """Return whether the states of the parents of `task` have the same effect when they reach `children` directly."""
    if any(other.trigger_rule != "all_success" for other in (task, *children)):
        return False
    parents = [dag.tasks[parent_id] for parent_id in task.upstream]
    if any(skips_children(parent) or parent.teardown for parent in parents):
        return False
    if children:
        return True
    if task.trigger and any(parent.kind == "short-circuit" for parent in parents):
        return False  # it succeeds, and would emit the event, also when it skips the trigger
    if dag.fails_fast:
        return False  # a failure skips `task`, which then hides it
    # A leaf that is skipped at once hides a later failure of its other parents.
    graph = RunGraph(project_index.analyzer, dag, [task.id])
    causes = [cause for parent in parents for cause in graph.skips.get_causes(parent.id)]
    causes += [cause for parent in parents for cause in graph.skips.get_causes_from(parent.id)]
    return all(
        graph.does_failure_fail_run(parent.id) and all(graph.skips.precludes(cause, parent.id) for cause in causes)
        for parent in parents
    )
