"""Reads the arguments of an ExternalTaskSensor."""

from datetime import timedelta

from migrate.interpreter import CallResult, Class, Object, Value
from migrate.libraries.airflow import names
from migrate.libraries.airflow.graph import TaskNode
from migrate.model import DEFAULT_TIMEOUT, Airflow, DateFunction, Sensor, TaskKey, Unknown
from migrate.scan.alerts import read_alert_arguments
from migrate.scan.arguments import get_unknown_cause, read_duration, read_flag, read_id, read_ids
from migrate.scan.date_functions import find_portable_source

_MAX_TIMEOUT_SECONDS = 1e12  # `timedelta` overflows at about 8.6e13 seconds


def read_sensor(task: TaskNode, key: TaskKey, airflow: Airflow) -> Sensor:
    group_id = task.get_argument("external_task_group_id")
    date_function = task.get_argument("execution_date_fn")
    return Sensor(
        dag_id=read_id(task.get_argument("external_dag_id")),
        task_ids=_read_task_ids(task),
        group_id=None if group_id is None else read_id(group_id),
        delta=read_duration(task.get_argument("execution_delta")),
        date_function=_read_date_function(date_function, key),
        date_function_source=find_portable_source(date_function, task),
        allowed_states=_read_states(task.get_argument("allowed_states") or ["success"]),
        failed_states=_read_states(task.get_argument("failed_states") or ()),
        skipped_states=_read_states(task.get_argument("skipped_states") or ()),
        soft_fail=read_flag(task.get_argument("soft_fail", False)),
        never_fail=read_flag(task.get_argument("never_fail", False)),
        silent_fail=read_flag(task.get_argument("silent_fail", False)),
        mode=read_id(task.get_argument("mode", "poke")),
        deferrable=read_flag(task.get_argument("deferrable", airflow.defers_sensors_by_default)),
        check_existence=read_flag(task.get_argument("check_existence", False)),
        timeout=_read_timeout(task),
        alert_arguments=read_alert_arguments(task.get_argument),
        custom=_describe_customization(task),
    )


def _read_task_ids(task: TaskNode) -> tuple[str, ...] | Unknown:
    task_id = task.get_argument("external_task_id")
    if task_id is not None:
        return read_ids([task_id])
    return read_ids(task.get_argument("external_task_ids") or ())


def _read_date_function(function: Value, key: TaskKey) -> DateFunction | Unknown | None:
    if function is None:
        return None
    if isinstance(function, Object):
        return DateFunction(key)
    return get_unknown_cause(function, "a value that is no function")


def _read_states(values: Value) -> frozenset[str] | Unknown:
    states = read_ids(values)
    if isinstance(states, Unknown):
        return states
    return frozenset(states)


def _read_timeout(task: TaskNode) -> timedelta | Unknown:
    timeout = task.get_argument("timeout")
    # `execution_timeout` limits one try, which is the whole wait only in poke mode without retries.
    if timeout is None and task.get_argument("mode", "poke") == "poke" and not task.get_argument("retries"):
        timeout = task.get_argument("execution_timeout")
    if type(timeout) in (int, float) and abs(timeout) < _MAX_TIMEOUT_SECONDS:
        timeout = timedelta(seconds=timeout)
    return read_duration(timeout) or DEFAULT_TIMEOUT


def _describe_customization(task: TaskNode) -> str | None:
    """Return why the class of `task` may wait differently from Airflow's sensor, or None if it cannot."""
    if names.get_unqualified_name(task.operator) != names.SENSOR or not names.is_airflow(task.operator):
        return f"{task.class_name} is not Airflow's {names.SENSOR}"
    if task.instance is None:
        return None
    for base in task.instance.cls.mro:
        if isinstance(base, Class):
            for name, member in base.namespace.items():
                if name != "__init__" and isinstance(member, (Object, CallResult)):
                    return f"{base.name} has its own `{name}`"
        elif not names.is_airflow(getattr(base, "name", "")):
            return "it has a base class outside the scanned code"
    return None
