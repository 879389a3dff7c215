"""Classifies Airflow's names. Most are matched unqualified, since their modules differ between Airflow releases."""

import sys
from functools import cache, lru_cache

from migrate.interpreter import ConditionalValue, Invocation
from migrate.model import TaskKind

SENSOR = "ExternalTaskSensor"
UNKNOWN_OPERATOR = "unknown"
TASKFLOW_PREFIX = "task."  # the operator of a `@task` function is named after its decorator, as in `task.branch`
OPERATOR_SUFFIXES = ("Operator", "Sensor")
LINK_KINDS = ("sensor", "marker", "trigger")
ENUMS = {"State", "DagRunState", "TaskInstanceState", "DagRunType", "TriggerRule", "WeightRule"}
DECORATOR_MODULES = ("airflow.decorators", "airflow.sdk")
SCHEDULE_ARGUMENTS = ("schedule", "schedule_interval", "timetable")
CALLBACK_ARGUMENTS = (
    "on_success_callback",
    "on_failure_callback",
    "on_retry_callback",
    "on_execute_callback",
    "on_skipped_callback",
    "pre_execute",
    "post_execute",
    "sla",
    "email",
)
# Functions and methods that are called for a side effect, which is never a change to a DAG.
INERT_CALLABLES = {"debug", "info", "warning", "warn", "error", "exception", "set", "doc", "cli", "test"}

_TASK_KINDS: dict[str, TaskKind] = {
    SENSOR: "sensor",
    "ExternalTaskMarker": "marker",
    "TriggerDagRunOperator": "trigger",
    "EmptyOperator": "empty",
    "DummyOperator": "empty",
    "LatestOnlyOperator": "latest-only",
    "ShortCircuitOperator": "short-circuit",
    "task.short_circuit": "short-circuit",
}
# These accept `task_id=`, but create no task.
_NON_OPERATORS = {"TaskInstance", "TaskInstanceKey", "xcom_pull", "get_one", "get_many", "get_task", "dict", "format"}


def get_unqualified_name(name: str) -> str:
    """Return `name` without its module. The name of a TaskFlow operator has no module."""
    if name.startswith(TASKFLOW_PREFIX):
        return name
    return name.rpartition(".")[2]


def get_package(name: str) -> str:
    if is_airflow(name):
        return "airflow"
    return name.partition(".")[0]


def is_airflow(name: str) -> bool:
    return name.startswith(("airflow.", TASKFLOW_PREFIX))


def is_standard_library(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names


@lru_cache(maxsize=4096)
def is_inert(name: str) -> bool:
    """Return whether calling `name`, a qualified name or a method name, cannot modify a DAG."""
    return get_unqualified_name(name) in INERT_CALLABLES or ("." in name and is_standard_library(name))


@cache
def get_task_kind(operator: str) -> TaskKind:
    name = get_unqualified_name(operator)
    if name in _TASK_KINDS:
        return _TASK_KINDS[name]
    if "branch" in name.lower():
        return "branch"
    if "shortcircuit" in name.lower() or name == "SkipMixin":  # the mixin lets an operator skip any descendant
        return "short-circuit"
    return "work"


def looks_like_operator_call(name: str, call: Invocation) -> bool:
    """Return whether `call` creates a task. `name` is the unqualified name of a callee outside the scan."""
    if name in _NON_OPERATORS or name in INERT_CALLABLES:
        return False
    if "task_id" in call.kwargs or name in _TASK_KINDS:
        return True
    # An unknown `**kwargs` may contain `task_id`.
    return name.endswith(OPERATOR_SUFFIXES) and ConditionalValue in map(type, call.kwargs)
