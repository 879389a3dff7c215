"""The handlers of Airflow's classes and functions. Operators have none: they are recognized by their calls."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, timedelta
from functools import partial

from migrate.interpreter import Interpreter, Invocation, Value, relative_datetimes, stdlib
from migrate.libraries.airflow import schedules, wiring
from migrate.libraries.airflow.dags import DagDecorator, create_dag
from migrate.libraries.airflow.decorators import Decorator, GroupDecorator, TaskDecorator
from migrate.libraries.airflow.graph import Arguments, unwrap_instance
from migrate.libraries.airflow.groups import create_group
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.tasks import TaskObject, TaskOutput

type Handler = Callable[[EvaluationState, Interpreter, Invocation], Value]


def record_kept_dates(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> None:
    """Evaluate `keep_dates(...)` of the generated module."""
    if dag := state.resolve_parents(call.kwargs.get("dag")).dag:
        dag.keep_dates_call = call
        dag.mark_modified(interpreter)


def _construct_dag(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> Value:
    return create_dag(state, interpreter, call, _bind_arguments(call, "dag_id", "description", "schedule"))


def _construct_group(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> Value:
    return create_group(state, interpreter, _bind_arguments(call, "group_id", "prefix_group_id"))


def _construct_label(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> Value:
    return wiring.Label(state)


def _construct_xcom_arg(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> Value:
    task = unwrap_instance(call.get_argument(0, "operator"))
    if isinstance(task, TaskObject):
        return TaskOutput(state, task)
    return interpreter.make_unknown("an XCom")


def _call_dag_decorator(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> Value:
    return DagDecorator(state).call(interpreter, call)


def _get_utc_now(interpreter: Interpreter, call: Invocation) -> Value:
    return relative_datetimes.get_current_time(call, UTC)


def _get_days_ago(interpreter: Interpreter, call: Invocation) -> Value:
    midnight = relative_datetimes.get_start_of_day(call, UTC, call.get_argument(0, "n"))
    if len(call.args) + len(call.kwargs) == 1:
        return midnight
    # The other arguments set the time of day, which is at most one day later.
    latest_time = relative_datetimes.shift_datetime(midnight, timedelta(days=1))
    return replace(latest_time, may_be_future=midnight.may_be_future)


def _bind_arguments(call: Invocation, *positional_names: str) -> Arguments:
    return dict(zip(positional_names, call.args, strict=False)) | call.kwargs


def _ignore_state(function: Callable[[Interpreter, Invocation], Value]) -> Handler:
    return lambda _, interpreter, call: function(interpreter, call)


HANDLERS: Mapping[str, Handler] = {
    "DAG": _construct_dag,
    "TaskGroup": _construct_group,
    "Label": _construct_label,
    "XComArg": _construct_xcom_arg,
    "airflow.models.dag.dag": _call_dag_decorator,
    "chain": wiring.apply_chain,
    "chain_linear": wiring.apply_chain_linear,
    "cross_downstream": wiring.apply_cross_downstream,
    "Dataset": _ignore_state(schedules.create_dataset),
    "Asset": _ignore_state(schedules.create_dataset),
    "DatasetAll": _ignore_state(schedules.create_conjunction),
    "AssetAll": _ignore_state(schedules.create_conjunction),
    "DatasetAny": _ignore_state(schedules.create_disjunction),
    "AssetAny": _ignore_state(schedules.create_disjunction),
    **{name: _ignore_state(partial(schedules.create_timetable, name)) for name in schedules.TIMETABLE_CLASSES},
    "days_ago": _ignore_state(_get_days_ago),
    "utcnow": _ignore_state(_get_utc_now),
    "apply_defaults": _ignore_state(stdlib.apply_identity_decorator),
}

# These names resolve to objects, because `task` has attributes, such as `task.branch`.
DECORATORS: Mapping[str, Callable[[EvaluationState], Decorator]] = {
    "dag": DagDecorator,
    "task_group": GroupDecorator,
    "task": TaskDecorator,
    "setup": partial(TaskDecorator, name="setup"),
    "teardown": partial(TaskDecorator, name="teardown"),
}
