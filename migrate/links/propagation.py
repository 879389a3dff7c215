"""The trigger rules and the kinds of task, grouped by how they propagate states."""

from migrate.model import Dag, Task

SKIPPING_KINDS = ("branch", "latest-only", "short-circuit")
"""The kinds of task that succeed and skip other tasks."""

TEARDOWN_RULE = "all_done_setup_success"
NONE_FAILED_RULES = ("none_failed", "none_failed_min_one_success", "none_failed_or_skipped")
RULES_THAT_NEVER_WAIT = ("always", "dummy")
RULES_THAT_WAIT_FOR_ONE = ("one_success", "one_failed", "one_done")
RULES_STOPPED_BY_ANY_FAILURE = ("all_success", *NONE_FAILED_RULES)
RULES_THAT_JOIN_BRANCHES = ("one_success", "one_done", "none_failed_min_one_success", "none_failed_or_skipped")
RULES_THAT_IGNORE_SKIPS = ("none_failed", "all_done", TEARDOWN_RULE, *RULES_THAT_NEVER_WAIT)
RULES_SKIPPED_ON_SUCCESS = ("one_failed", "all_failed", "all_skipped")


def skips_children(task: Task) -> bool:
    """Return whether `task` can skip its direct children, and leaves their descendants to their trigger rules."""
    return task.kind in SKIPPING_KINDS and (task.kind != "short-circuit" or task.skips_children_only)


def is_setup_open(dag: Dag, setup_id: str) -> bool:
    """Return whether the setup task has no teardown, so that all of its descendants are in its scope."""
    return all(dag.tasks[child_id].trigger_rule != TEARDOWN_RULE for child_id in dag.downstream[setup_id])
