"""What the state of one task implies for the other tasks of its run, under Airflow's trigger rules."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Literal

from migrate.links import flow
from migrate.links.propagation import NONE_FAILED_RULES, RULES_THAT_NEVER_WAIT, RULES_THAT_WAIT_FOR_ONE, skips_children
from migrate.links.skips import SkipAnalysis, SkipScope, has_several_instances
from migrate.model import Dag, find_reachable
from migrate.scan import Analyzer

type EndState = Literal["success", "success or skipped", "any"]


class RunGraph:
    """The tasks of `dag` without `removed_ids`. Each result holds in every order in which tasks can finish."""

    def __init__(
        self, analyzer: Analyzer, dag: Dag, removed_ids: Collection[str] = (), scope: SkipScope = "possible"
    ) -> None:
        self.dag = dag
        self.removed_ids = removed_ids
        self.parents = flow.get_parents_without(dag, removed_ids)
        self.skips = SkipAnalysis(analyzer, dag, self.parents, scope)
        self._analyzer = analyzer
        self._graphs_by_scope: dict[SkipScope, RunGraph] = {}

    def get_with_scope(self, scope: SkipScope) -> RunGraph:
        if scope not in self._graphs_by_scope:
            self._graphs_by_scope[scope] = RunGraph(self._analyzer, self.dag, self.removed_ids, scope)
        return self._graphs_by_scope[scope]

    @cached_property
    def leaf_ids(self) -> tuple[str, ...]:
        return tuple(flow.find_deciding_leaves(self.dag, self.removed_ids))

    def find_finished_ancestors(self, task_ids: Iterable[str], state: EndState) -> set[str]:
        """Return the tasks that can no longer run once each of `task_ids` has ended in `state`.

        It assumes that no short circuit has skipped its descendants.
        """
        start_nodes = [(task_id, state) for task_id in task_ids]
        return {task_id for task_id, _ in find_reachable(start_nodes, lambda node: self._get_finished_parents(*node))}

    def find_unfinished_tasks(self, task_ids: Collection[str], state: EndState) -> list[str]:
        """Return the last of the tasks that can still run after each of `task_ids` has ended in `state`."""
        unfinished_ids = self.parents.keys() - task_ids - self.find_finished_ancestors(task_ids, state)
        last_ids = unfinished_ids - self.find_finished_ancestors(unfinished_ids, "any")
        return [task_id for task_id in self.parents if task_id in last_ids]

    def does_failure_fail_run(self, task_id: str) -> bool:
        """Return whether every run in which `task_id` fails, or ends as `upstream_failed`, is a failed run."""
        if task_id in self.leaf_ids:
            return not self._can_lose_failure(task_id)
        stopped_ids = flow.find_stopped_by_failure(self.dag, task_id) - {task_id}

        def can_be_skipped_first(child_id: str) -> bool:
            return any(
                cause.task_id not in stopped_ids and not self.skips.precludes(cause, task_id)
                for cause in self.skips.get_causes(child_id)
            )

        def get_failing_children(parent_id: str) -> list[str]:
            return [
                child_id
                for child_id in self.dag.downstream[parent_id]
                if child_id in stopped_ids and (child_id in self.removed_ids or not can_be_skipped_first(child_id))
            ]

        failing_leaf_ids = find_reachable([task_id], get_failing_children).intersection(self.leaf_ids)
        return not all(map(self._can_lose_failure, failing_leaf_ids))

    def _can_lose_failure(self, task_id: str) -> bool:
        """Return whether `task_id` can fail before a branch above it ends, which then sets its state to `skipped`."""
        parent_ids = self.parents[task_id]
        never_waits = self.dag.tasks[task_id].trigger_rule in RULES_THAT_NEVER_WAIT
        for branch in map(self.dag.tasks.__getitem__, parent_ids):
            if not skips_children(branch) or (len(parent_ids) == 1 and not never_waits):
                continue
            if never_waits or branch.trigger_rule != "all_success":
                return True
            related_ids = {branch.id, *self.dag.get_ancestors([branch.id]), *self.dag.get_descendants([branch.id])}
            if self.dag.get_ancestors([task_id]).difference(related_ids, self.removed_ids):
                return True
        return False

    def _get_finished_parents(self, task_id: str, state: EndState) -> list[tuple[str, EndState]]:
        rule = self.dag.tasks[task_id].trigger_rule
        parent_ids = list(self.parents[task_id])
        if not isinstance(rule, str) or rule in RULES_THAT_NEVER_WAIT:
            return []
        parent_state = _get_parent_state(rule, state)
        if len(parent_ids) == 1 and not has_several_instances(self.dag.tasks[parent_ids[0]]):
            return [(parent_ids[0], parent_state)]
        if state == "any" or rule in RULES_THAT_WAIT_FOR_ONE:
            return []
        if state == "success or skipped":
            causes = [cause for cause in self.skips.get_early_causes(task_id) if cause.kind != "short-circuit"]
            parent_ids = [
                parent_id for parent_id in parent_ids if all(self.skips.precludes(cause, parent_id) for cause in causes)
            ]
        return [(parent_id, parent_state) for parent_id in parent_ids]


def _get_parent_state(rule: str, state: EndState) -> EndState:
    """Return the state of the finished parents of a task with the trigger `rule` that has ended in `state`."""
    if rule == "all_success":
        return state
    if rule in NONE_FAILED_RULES and state != "any":
        return "success or skipped"
    return "any"
