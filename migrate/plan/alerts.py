"""Decides which arguments of a consumer's sensors `keep_dates` receives, so that it fails when and how they did."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from migrate.links import ConsumerContext, get_alert_argument
from migrate.model import SensorArgument, Task, Unknown
from migrate.model.links import Reason
from migrate.model.plan import CarriedArgument
from migrate.rules import build_alert_conflict_reason

_EMAIL_FLAGS = ("email_on_failure", "email_on_retry")


class MergedArguments(NamedTuple):
    arguments: tuple[CarriedArgument, ...]
    conflicts: tuple[str, ...]  # the keywords for which each sensor's value would lose, delay or add an alert


def merge_sensor_arguments(context: ConsumerContext) -> MergedArguments:
    """One dispatcher replaces all sensors, so each keyword takes the value of the sensor that alerts first."""
    arguments = []
    conflicts = []
    for keyword, sensors in _list_relevant_keywords(context):
        sensor = _select_sensor(keyword, sensors)
        if sensor is None:
            conflicts.append(keyword)
            sensor = sensors[0]
        elif keyword == "timeout" and len({_convert_to_number(_get_value(task, keyword)) for task in sensors}) > 1:
            conflicts.append(keyword)  # the shortest would alert for an input that is allowed to take longer
        value = _get_value(sensor, keyword)
        inherited_value = get_alert_argument(context.dag.default_alert_arguments, keyword)
        is_override = value != inherited_value and bool(value or inherited_value)
        # airflow.cfg can change the default of an email flag, so a written one is carried even if it is true.
        is_written_flag = keyword in _EMAIL_FLAGS and keyword in sensor.constructor_call.arguments
        if is_override or (is_written_flag and keyword not in context.dag.default_alert_arguments):
            arguments.append(CarriedArgument(keyword, value, sensor))
    return MergedArguments(tuple(arguments), tuple(conflicts))


def find_alert_reasons(context: ConsumerContext) -> Iterator[Reason]:
    if context.alert and context.can_be_dated:
        for keyword in merge_sensor_arguments(context).conflicts:
            yield build_alert_conflict_reason(keyword, context.sensors[0][0].location)


def _list_relevant_keywords(context: ConsumerContext) -> Iterator[tuple[str, list[Task]]]:
    """Yield each keyword that affects a failure of the wait, with the sensors whose value of it counts."""
    sensors = [task for task, _ in context.sensors]
    if not sensors:
        return
    yield "timeout", sensors
    yield "failed_states", sensors

    # In reschedule mode `execution_timeout` limits one poke, and in poke mode the whole wait.
    bounded_sensors = [
        task for task in sensors if _get_value(task, "execution_timeout") and _get_value(task, "mode") != "reschedule"
    ]
    if bounded_sensors:
        yield "execution_timeout", bounded_sensors
        yield "mode", bounded_sensors
    elif context.dag.default_alert_arguments.get("execution_timeout"):
        yield ("mode" if _get_value(sensors[0], "execution_timeout") else "execution_timeout"), sensors[:1]

    # Airflow retries a sensor after `failed_states` and `execution_timeout`, but not after `timeout`.
    retried_sensors = [task for task in sensors if _get_value(task, "failed_states") or task in bounded_sensors]
    if retried_sensors or context.alert:
        yield "poke_interval", sensors
    if retried_sensors:
        yield "retries", retried_sensors
    retried_sensors = [task for task in retried_sensors if _get_value(task, "retries")]
    if retried_sensors:
        yield "retry_delay", retried_sensors
        yield "on_retry_callback", retried_sensors

    yield "on_failure_callback", sensors
    yield "email", sensors
    if email_sensors := [task for task in sensors if _get_value(task, "email")]:
        yield "email_on_failure", email_sensors
        if retried_sensors:
            yield "email_on_retry", email_sensors


def _select_sensor(keyword: str, sensors: list[Task]) -> Task | None:
    """Return the sensor whose value of `keyword` loses and delays no alert of the others, if there is one."""
    sensor_by_value = {_get_value(task, keyword): task for task in reversed(sensors)}
    if len(sensor_by_value) == 1:
        return sensors[0]
    if keyword == "failed_states":
        return _select_superset(sensor_by_value)
    if keyword in ("on_failure_callback", "on_retry_callback", "email", *_EMAIL_FLAGS):
        alerting_sensors = [task for value, task in sensor_by_value.items() if value]
        if len(alerting_sensors) > 1:
            return None
        return [*alerting_sensors, *sensors][0]
    if keyword == "retries" and any(_get_value(task, "on_retry_callback") for task in sensors):
        return None  # fewer retries would lose calls of the callback, and more would delay the failure
    amounts = {task: _convert_to_number(value) for value, task in sensor_by_value.items()}
    if any(map(math.isnan, amounts.values())):
        return None
    return min(amounts, key=amounts.__getitem__)


def _select_superset(sensor_by_states: dict[SensorArgument, Task]) -> Task | None:
    if any(isinstance(states, Unknown) for states in sensor_by_states):
        return None
    all_states = {state for states in sensor_by_states if isinstance(states, tuple) for state in states}
    for states, sensor in sensor_by_states.items():
        if isinstance(states, tuple) and set(states) == all_states:
            return sensor
    return None


def _convert_to_number(value: SensorArgument) -> float:
    """Return a duration in seconds, or NaN if `value` is not a known amount."""
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, (int, float)):
        return value
    return math.nan


def _get_value(task: Task, keyword: str) -> SensorArgument:
    assert task.sensor
    return get_alert_argument(task.sensor.alert_arguments, keyword)
