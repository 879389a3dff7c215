"""Why a task can end as `skipped`, and which other tasks the same cause keeps from running."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple

from migrate.links.propagation import (
    RULES_SKIPPED_ON_SUCCESS,
    RULES_THAT_IGNORE_SKIPS,
    RULES_THAT_JOIN_BRANCHES,
    SKIPPING_KINDS,
    TEARDOWN_RULE,
    is_setup_open,
)
from migrate.model import UNKNOWN_SUBSTRING, Dag, Task, Unknown
from migrate.scan import Analyzer

type SkipScope = Literal[
    "likely",  # assumes that a branch follows one of its children, and that a mapped list is not empty
    "possible",  # every cause that the scanned code shows
    "unproven",  # also assumes that code outside the scan can skip its task
]


class SkipCause(NamedTuple):
    task_id: str
    kind: Literal[
        "own",  # the task is skipped after its parents have finished
        "empty",  # the task maps over an empty list
        "rule",  # the task's trigger rule skips it, possibly before all of its parents have finished
        "choice",  # the task skips `child_id`, or all of its children if that is empty
        "short-circuit",  # the task skips all of its descendants, whatever their trigger rules
        "setup",  # the task is a skipped setup, which skips the tasks in its scope whatever their trigger rules
    ]
    child_id: str = ""


def has_several_instances(task: Task) -> bool:
    return task.mapped or task.is_external or UNKNOWN_SUBSTRING in task.id


class SkipAnalysis:
    """`parents` maps each task id of `dag` that takes part to the ids of its parents."""

    def __init__(self, analyzer: Analyzer, dag: Dag, parents: Mapping[str, Collection[str]], scope: SkipScope) -> None:
        self._analyzer = analyzer
        self._dag = dag
        self._parents = parents
        self._scope = scope
        self._causes: dict[str, frozenset[SkipCause]] = {}

    def get_causes(self, task_id: str) -> frozenset[SkipCause]:
        """Return the causes that can skip `task_id`. Only its ancestors are analysed."""
        pending_ids = [task_id]
        entered_ids = set()
        while pending_ids:
            current_id = pending_ids[-1]
            if current_id in self._causes:
                pending_ids.pop()
            elif current_id in entered_ids:
                self._causes[current_id] = frozenset(self._find_causes(self._dag.tasks[current_id]))
            else:
                entered_ids.add(current_id)
                pending_ids += [parent_id for parent_id in self._parents[current_id] if parent_id not in entered_ids]
        return self._causes[task_id]

    def get_early_causes(self, task_id: str) -> list[SkipCause]:
        """Return the causes that can skip `task_id` while one of its parents is still running."""
        return [cause for cause in self.get_causes(task_id) if cause.task_id != task_id or cause.kind == "rule"]

    def get_causes_from(self, parent_id: str) -> Iterator[SkipCause]:
        """Yield the causes that would skip a new child of `parent_id`, whatever its trigger rule."""
        parent = self._dag.tasks[parent_id]
        if parent.kind in SKIPPING_KINDS:
            yield _build_skipping_cause(parent, child_id=UNKNOWN_SUBSTRING)
        for cause in self.get_causes(parent_id):
            if cause.kind == "short-circuit" or (cause.kind == "setup" and is_setup_open(self._dag, cause.task_id)):
                yield cause
        if parent.setup and self.get_causes(parent_id) and is_setup_open(self._dag, parent_id):
            yield SkipCause(parent_id, "setup")

    def precludes(self, cause: SkipCause, task_id: str) -> bool:
        """Return whether no instance of `task_id` can be running, or fail, once `cause` has occurred."""
        task = self._dag.tasks[task_id]
        affects_one_instance = has_several_instances(self._dag.tasks[cause.task_id]) and cause.kind != "empty"
        if affects_one_instance and has_several_instances(task):
            return False
        if cause.task_id == task_id:
            return True
        if cause.kind == "short-circuit":
            return task.trigger_rule != TEARDOWN_RULE and cause in self.get_causes(task_id)
        return cause.kind != "setup" and isinstance(task.trigger_rule, str) and cause in self.get_causes(task_id)

    def _find_causes(self, task: Task) -> Iterator[SkipCause]:
        # Only a cycle leaves a parent without an entry.
        causes_by_parent = {parent_id: self._causes.get(parent_id, frozenset()) for parent_id in self._parents[task.id]}
        for parent_id, causes in causes_by_parent.items():
            parent = self._dag.tasks[parent_id]
            yield from (cause for cause in causes if cause.kind in ("short-circuit", "setup"))
            if parent.setup and causes:
                yield SkipCause(parent_id, "setup")
            if parent.kind in SKIPPING_KINDS and not self._is_always_followed(parent, task.id):
                yield _build_skipping_cause(parent, task.id)
        if causes_by_parent:
            yield from self._apply_trigger_rule(task, list(causes_by_parent.values()))
        if task.may_map_to_nothing and self._scope != "likely":
            yield SkipCause(task.id, "empty")
        if self._may_skip_itself(task):
            yield SkipCause(task.id, "own")

    def _apply_trigger_rule(self, task: Task, parent_causes: list[frozenset[SkipCause]]) -> Iterator[SkipCause]:
        rule = task.trigger_rule
        if rule in RULES_SKIPPED_ON_SUCCESS or (isinstance(rule, Unknown) and self._scope != "likely"):
            yield SkipCause(task.id, "rule")
        if rule in RULES_THAT_JOIN_BRANCHES:
            common_causes = frozenset.intersection(*parent_causes)
            yield from common_causes
            is_skipped_by_failures = rule == "one_done" and self._scope != "likely"
            if is_skipped_by_failures or self._can_coincide([causes - common_causes for causes in parent_causes]):
                yield SkipCause(task.id, "own")
        elif rule not in RULES_THAT_IGNORE_SKIPS and rule not in RULES_SKIPPED_ON_SUCCESS:
            for causes in parent_causes:
                yield from causes

    def _can_coincide(self, alternatives: list[frozenset[SkipCause]]) -> bool:
        """Return whether one cause of each set in `alternatives` can occur in the same run."""
        if not all(alternatives):
            return False
        if self._scope != "likely":
            return True
        # Each of these sets needs a branch not to follow a child. No branch rejects all of its children.
        rejected_ids: dict[str, set[str]] = {}
        for causes in alternatives:
            if all(cause.child_id for cause in causes):
                for cause in causes:
                    rejected_ids.setdefault(cause.task_id, set()).add(cause.child_id)
        return not any(
            len(child_ids) > 1 and child_ids.issuperset(self._dag.downstream[branch_id])
            for branch_id, child_ids in rejected_ids.items()
        )

    def _is_always_followed(self, parent: Task, child_id: str) -> bool:
        """A branch also follows each child that is a descendant of the selected one."""
        if self._scope != "likely" or parent.kind != "branch":
            return False
        sibling_ids = set(self._dag.downstream[parent.id]) - {child_id}
        if not sibling_ids or len(self._parents[child_id]) == 1:
            return False
        return sibling_ids <= self._dag.get_ancestors([child_id])

    def _may_skip_itself(self, task: Task) -> bool:
        if task.soft_fail or (task.sensor and task.sensor.skipped_states) or self._analyzer.may_skip(task):
            return True
        return self._scope == "unproven" and self._runs_unknown_code(task)

    def _runs_unknown_code(self, task: Task) -> bool:
        """Airflow's own operators skip only through arguments that `Analyzer.may_skip` reads."""
        analysis = self._analyzer.analyze_dates(task)
        unsure_names = {read.name for read in analysis.reads if read.kind == "unsure"}
        if task.takes_outlets:
            unsure_names.discard(task.operator)
        return bool(unsure_names or analysis.incomplete)


def _build_skipping_cause(parent: Task, child_id: str) -> SkipCause:
    if parent.kind == "branch":
        return SkipCause(parent.id, "choice", child_id)
    if parent.kind == "short-circuit" and not parent.skips_children_only:
        return SkipCause(parent.id, "short-circuit")
    return SkipCause(parent.id, "choice")
