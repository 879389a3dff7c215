"""Whether the project's cluster policies accept the tasks and the dispatcher DAG that a conversion adds."""

from collections.abc import Iterator, Set

from migrate.links.emitter_checks import Defect
from migrate.model import ClusterPolicy, Dag, Project, Unknown

# The arguments of `BaseOperator` that a dispatcher's task inherits from `default_args`.
_DISPATCHER_ARGUMENTS = {
    *("owner", "email", "email_on_failure", "email_on_retry", "retries", "retry_delay", "retry_exponential_backoff"),
    *("max_retry_delay", "queue", "pool", "priority_weight", "run_as_user", "executor", "executor_config"),
    *("execution_timeout", "on_failure_callback", "on_retry_callback"),
}
# Those that an added empty task inherits too.
_EMPTY_TASK_ARGUMENTS = _DISPATCHER_ARGUMENTS | {
    *("doc", "doc_md", "task_display_name", "pool_slots", "weight_rule", "resources", "max_active_tis_per_dag"),
    *("do_xcom_push", "inlets"),
}
# Those that neither inherits.
_DISABLED_ARGUMENTS = {"sla", "on_success_callback", "on_execute_callback", "on_skipped_callback"}
_TASK_IDENTITY = {"task_id", "task_type", "operator_name", "trigger_rule"}
_SCHEDULE_ATTRIBUTES = {"schedule", "schedule_interval", "timetable"}
# The attributes in which a dispatcher differs from its consumer.
_DISPATCHER_ATTRIBUTES = {
    *("dag_id", "dag_display_name", "doc_md", "owner_links", "default_args", "max_active_runs", "max_active_tasks"),
    *("is_paused_upon_creation", "max_consecutive_failed_dag_runs", "on_success_callback", "sla_miss_callback"),
    *("end_date",),
}


def find_empty_task_violations(project: Project, dag: Dag) -> Iterator[Defect]:
    """Yield why a policy may reject an `EmptyOperator` that is added to `dag`."""
    identity = _TASK_IDENTITY
    if any(task.kind == "empty" for task in dag.tasks.values()):
        identity = identity - {"task_type", "operator_name"}
    return _find_task_violations(project, dag, f"a task added to {dag.name}", _EMPTY_TASK_ARGUMENTS, identity)


def find_dispatcher_violations(project: Project, dag: Dag) -> Iterator[Defect]:
    subject = f"the dispatcher of {dag.name}"
    yield from _find_task_violations(project, dag, subject, _DISPATCHER_ARGUMENTS, _TASK_IDENTITY - {"trigger_rule"})
    for policy in project.get_policies("dag_policy"):
        yield from _find_checked_attribute(policy, subject, _DISPATCHER_ATTRIBUTES)


def find_schedule_violations(project: Project, dag: Dag) -> Iterator[Defect]:
    for policy in project.get_policies("dag_policy"):
        yield from _find_checked_attribute(policy, f"{dag.name} on a dataset schedule", _SCHEDULE_ATTRIBUTES)


def _find_task_violations(
    project: Project, dag: Dag, subject: str, inheritable: Set[str], identity: Set[str]
) -> Iterator[Defect]:
    """The new task takes `inheritable` from `default_args`, and differs from the others in `identity`."""
    inherited = frozenset() if isinstance(dag.default_args, Unknown) else dag.default_args & inheritable
    missing = dag.common_arguments & (_EMPTY_TASK_ARGUMENTS | _DISABLED_ARGUMENTS) - inherited
    for policy in project.get_policies("task_policy", "dag_policy"):  # a DAG's policy can iterate over its tasks
        for name in sorted(missing):
            if policy.checked_names is None or name in policy.checked_names:
                message = f"{subject} would lack {name}, which all tasks of {dag.name} have and a policy may require"
                yield Defect(message, policy.location)
        yield from _find_checked_attribute(policy, subject, identity)


def _find_checked_attribute(policy: ClusterPolicy, subject: str, attributes: Set[str]) -> Iterator[Defect]:
    if names := attributes & (policy.checked_names or frozenset()):
        yield Defect(f"a policy checks {min(names)}, and may reject {subject}", policy.location)
