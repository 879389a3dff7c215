"""How a task's success, failure, skip or removal propagates through the task graph of one DAG."""

from collections.abc import Collection, Iterable

from migrate.links.propagation import (
    RULES_STOPPED_BY_ANY_FAILURE,
    RULES_THAT_NEVER_WAIT,
    RULES_THAT_WAIT_FOR_ONE,
    TEARDOWN_RULE,
)
from migrate.links.skips import SkipAnalysis
from migrate.model import Dag, Task, find_reachable
from migrate.scan import Analyzer


def performs_work(task: Task) -> bool:
    return task.kind not in ("empty", "sensor", "marker") or bool(task.outlets)


def get_parents_without(dag: Dag, removed_ids: Collection[str]) -> dict[str, set[str]]:
    """Return each remaining task's parents after `removed_ids` are removed and their neighbours are reconnected."""

    def get_parents_if_removed(task_id: str) -> Iterable[str]:
        return dag.tasks[task_id].upstream if task_id in removed_ids else ()

    parents_by_id: dict[str, set[str]] = {}
    for task in dag.tasks.values():
        if task.id not in removed_ids:
            candidates = task.upstream | find_reachable(task.upstream, get_parents_if_removed)
            parents_by_id[task.id] = {parent_id for parent_id in candidates if parent_id not in removed_ids}
    return parents_by_id


def find_deciding_leaves(dag: Dag, removed_ids: Collection[str] = ()) -> list[str]:
    """Return the ids of the tasks whose states determine the state of a run. Airflow ignores teardown tasks."""
    parents_by_id = get_parents_without(dag, removed_ids)
    deciding_ids = [task_id for task_id in parents_by_id if not dag.tasks[task_id].teardown] or list(parents_by_id)
    non_leaf_ids = {parent_id for task_id in deciding_ids for parent_id in parents_by_id[task_id]}
    return [task_id for task_id in deciding_ids if task_id not in non_leaf_ids]


def find_unconditional_descendants(dag: Dag, task_id: str) -> set[str]:
    """Return the descendants of `task_id` along edges that exist in every environment."""

    def get_children(parent_id: str) -> list[str]:
        child_ids = dag.downstream[parent_id]
        return [child_id for child_id in child_ids if parent_id not in dag.tasks[child_id].conditional_upstream]

    return find_reachable([task_id], get_children)


def find_stopped_by_failure(dag: Dag, task_id: str) -> set[str]:
    """Return `task_id` and the ids of the tasks that end as `upstream_failed` when it fails."""
    stopped_ids = {task_id}
    pending_ids = [task_id]
    while pending_ids:
        for child_id in dag.downstream[pending_ids.pop()]:
            if child_id not in stopped_ids and _is_stopped(dag, dag.tasks[child_id], stopped_ids):
                stopped_ids.add(child_id)
                pending_ids.append(child_id)
    return stopped_ids


def drop_implied_tasks(dag: Dag, task_ids: Iterable[str]) -> tuple[str, ...]:
    """Return `task_ids`, sorted, without the tasks whose success is implied by the success of another of them."""

    def get_required_parents(task_id: str) -> Iterable[str]:
        task = dag.tasks[task_id]
        if task.trigger_rule != "all_success":
            return ()
        return task.upstream - task.conditional_upstream

    all_ids = set(task_ids)
    remaining_ids = all_ids - find_reachable(all_ids, get_required_parents)
    return tuple(sorted(remaining_ids or all_ids))  # in a cycle, every task is implied


def is_completed_by(dag: Dag, task_id: str, awaited_ids: Collection[str]) -> bool:
    """Return whether `task_id` has finished once `awaited_ids` have. Empty `awaited_ids` means the whole DAG."""
    if not awaited_ids or task_id in awaited_ids:
        return True

    def get_awaited_parents(child_id: str) -> Iterable[str]:
        child = dag.tasks[child_id]
        waits_for_one_of_several = child.trigger_rule in RULES_THAT_WAIT_FOR_ONE and len(child.upstream) > 1
        if waits_for_one_of_several or child.trigger_rule in RULES_THAT_NEVER_WAIT:
            return ()
        return child.upstream

    return task_id in find_reachable(dag.tasks.keys() & awaited_ids, get_awaited_parents)


def find_skipping_task(analyzer: Analyzer, dag: Dag, task_id: str) -> Task | None:
    """Return a task, possibly `task_id` itself, that can cause `task_id` to end as `skipped`."""
    parents = {task.id: task.upstream for task in dag.tasks.values()}
    causes = SkipAnalysis(analyzer, dag, parents, "possible").get_causes(task_id)
    return dag.tasks[min(causes).task_id] if causes else None


def _is_stopped(dag: Dag, task: Task, stopped_ids: set[str]) -> bool:
    """Return whether `task`, which has a parent in `stopped_ids`, ends as `upstream_failed`."""
    if task.trigger_rule == TEARDOWN_RULE:
        setup_ids = {parent_id for parent_id in task.upstream if dag.tasks[parent_id].setup}
        return bool(setup_ids) and setup_ids <= stopped_ids
    if task.trigger_rule == "one_success":
        return task.upstream <= stopped_ids
    return task.trigger_rule in RULES_STOPPED_BY_ANY_FAILURE
