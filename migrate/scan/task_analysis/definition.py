"""The input of an analysis: what the scan knows about a task, a callback of a DAG or a cluster policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from migrate.interpreter import Instance, Modules, Value
from migrate.model import SourceRange, Unknown
from migrate.scan.task_analysis.caches import FileCache, ProjectCache

CALLBACK_OPERATOR = "callback"
"""The `TaskDefinition.operator` of the callbacks of a DAG. Its `arguments` hold only callbacks."""

POLICY_OPERATOR = "policy"
"""The `TaskDefinition.operator` of a cluster policy."""

# These arguments control how a task is scheduled. They matter only if an operator renders a template in them.
_SCHEDULING_ARGUMENTS = {
    *("task_id", "dag", "task_group", "default_args", "owner", "email", "email_on_failure", "email_on_retry", "pool"),
    *("retries", "retry_delay", "max_retry_delay", "retry_exponential_backoff", "start_date", "end_date", "queue"),
    *("depends_on_past", "wait_for_downstream", "priority_weight", "weight_rule", "pool_slots", "execution_timeout"),
    *("trigger_rule", "sla", "doc", "doc_md", "inlets", "outlets", "executor_config", "task_display_name", "tags"),
    *("poke_interval", "timeout", "mode", "deferrable", "max_active_tis_per_dag", "schedule_interval", "catchup"),
}
_EXECUTION_HOOKS = ("pre_execute", "post_execute", "on_execute_callback")


@dataclass(frozen=True)
class TaskDefinition:
    key: str  # unique in the project
    operator: str  # the dotted name of the library's class, `task.<flavor>`, "unknown" or a constant above
    instance: Instance | None  # set if the operator's class is user-defined
    arguments: Mapping[Value, Value]  # including later assignments
    defaults: Mapping[Value, Value]  # from `default_args`
    location: SourceRange
    dag_arguments: Mapping[Value, Value]
    dag_file: str
    airflow_major: int
    file_cache: FileCache
    project_cache: ProjectCache

    @property
    def modules(self) -> Modules:
        return self.file_cache.modules

    @property
    def operator_name(self) -> str:
        """The class name without its module."""
        return self.operator.rpartition(".")[2]

    @property
    def is_decorated(self) -> bool:
        """Whether a `@task` decorator created the task."""
        return self.operator.startswith("task.")

    @property
    def is_bash_function(self) -> bool:
        """Whether the task is a `@task.bash` function, whose return value is rendered and run as a command."""
        return self.operator == "task.bash"

    @property
    def effective_arguments(self) -> dict[Value, Value]:
        return {**self.defaults, **self.arguments}

    def get_inputs(self) -> list[Value]:
        """Return the values that can affect what the task computes, including a user-defined operator class."""
        values = _select_inputs(self.effective_arguments)
        values += [name for name in self.arguments if isinstance(name, Unknown)]
        if self.instance:
            values += [self.instance.cls, _select_inputs(self.instance.attributes)]
        return values

    def get_execution_hooks(self) -> list[Value]:
        """Return the inputs that Airflow calls with the context as their first argument."""
        arguments = self.effective_arguments
        return [arguments[name] for name in _EXECUTION_HOOKS if name in arguments]

    def get_callbacks(self) -> dict[str, Value]:
        return {name: value for name, value in self.effective_arguments.items() if _is_callback_argument(name)}


def _select_inputs(arguments: Mapping[Value, Value]) -> list[Value]:
    return [
        value
        for name, value in arguments.items()
        if not _is_callback_argument(name) and (not _is_scheduling_argument(name) or _may_be_rendered(name, value))
    ]


def _is_callback_argument(name: Value) -> bool:
    if not isinstance(name, str) or name in _EXECUTION_HOOKS:
        return False
    return name.startswith(("on_", "sla_")) and name.endswith("_callback")


def _may_be_rendered(name: str, value: Value) -> bool:
    return isinstance(value, str) and "{{" in value and not name.startswith("doc")


def _is_scheduling_argument(name: Value) -> bool:
    return name in _SCHEDULING_ARGUMENTS or (isinstance(name, str) and name.endswith("conn_id"))
