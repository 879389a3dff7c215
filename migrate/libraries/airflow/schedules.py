"""Datasets and timetables, and the meaning of a DAG's schedule argument."""

import ast
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, timedelta

from migrate.interpreter import (
    MISSING,
    Interpreter,
    Invocation,
    Object,
    UnionValue,
    Value,
    copy_unknown,
    find_unknown,
    unwrap_enum,
)
from migrate.libraries.airflow.time_zones import get_zone_name
from migrate.model import Airflow, DatasetSchedule, Schedule, TimeSchedule, Unknown, Unscheduled

TIMETABLE_CLASSES = ("CronTriggerTimetable", "CronDataIntervalTimetable", "DeltaDataIntervalTimetable")
UNSUPPORTED_TIMETABLE_CAUSE = "a timetable that is not a cron or a period"


@dataclass(eq=False, repr=False)
class DatasetExpression(Object):
    """One dataset, or several that are combined with `&` and `|`."""

    names: tuple[str | Unknown, ...]
    needs_all: bool = True

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in ("uri", "name") and len(self.names) == 1:
            return self.names[0]
        return MISSING

    def apply_operator(
        self, interpreter: Interpreter, operator: type[ast.operator], other: Value, reflected: bool
    ) -> Value:
        if operator not in (ast.BitAnd, ast.BitOr):
            return NotImplemented
        operands = [other, self] if reflected else [self, other]
        return _combine_datasets(operands, needs_all=operator is ast.BitAnd)


@dataclass(eq=False, repr=False)
class TimetableObject(Object):
    cron_or_delta: Value
    zone: Value
    has_data_intervals: bool


def create_dataset(interpreter: Interpreter, call: Invocation) -> DatasetExpression:
    name = unwrap_enum(call.get_argument(0, "name", call.kwargs.get("uri")))
    if isinstance(name, str):
        if len(call.args) + len(call.kwargs) > 1 or "uri" in call.kwargs:
            name = Unknown("a dataset with more than a name", call.location, name)
    elif not isinstance(name, Unknown):
        name = interpreter.make_unknown("a dataset's name", call.node)
    return DatasetExpression((name,))


def create_conjunction(interpreter: Interpreter, call: Invocation) -> DatasetExpression:
    return _combine_datasets(call.args, needs_all=True)


def create_disjunction(interpreter: Interpreter, call: Invocation) -> DatasetExpression:
    return _combine_datasets(call.args, needs_all=False)


def create_timetable(class_name: str, interpreter: Interpreter, call: Invocation) -> TimetableObject | Unknown:
    if call.kwargs.keys() - {"cron", "delta", "timezone"}:
        return interpreter.make_unknown(f"a {class_name} with options", call.node)
    return TimetableObject(
        cron_or_delta=call.get_argument(0, "cron", call.kwargs.get("delta")),
        zone=call.get_argument(1, "timezone", UTC),
        has_data_intervals="DataInterval" in class_name,
    )


def get_dataset_names(value: Value) -> tuple[str | Unknown, ...]:
    """Return the name of each dataset in `value`, and an `Unknown` for each part that may be a dataset."""
    if isinstance(value, (list, tuple, set)):
        return tuple(name for element in value for name in get_dataset_names(element))
    if isinstance(value, DatasetExpression):
        return value.names
    if unknown := find_unknown(value):
        return (copy_unknown(unknown),)
    return ()


def read_schedule(value: Value, zone: str | Unknown, airflow: Airflow) -> Schedule:
    """Interpret the schedule argument `value`, which is MISSING if there is none, of a DAG in the time zone `zone`."""
    value = unwrap_enum(value)
    if value is MISSING:
        value = timedelta(days=1) if airflow.major == 2 else None
    if isinstance(value, UnionValue):
        return _read_union_schedule(value, zone, airflow)
    if value is None or value == "@once" or value == []:
        return Unscheduled()
    if isinstance(value, TimetableObject):
        return _read_timetable(value)
    if isinstance(value, timedelta):
        if isinstance(zone, Unknown):  # a fixed period does not depend on the zone
            zone = "UTC"
        return TimeSchedule(timedelta(seconds=value.total_seconds()), zone, airflow.has_delta_intervals)
    if isinstance(value, str) and value != "@continuous":
        if isinstance(zone, Unknown):
            return zone
        return TimeSchedule(value, zone, airflow.has_cron_intervals)
    if isinstance(value, (list, tuple, set)):
        value = _combine_datasets(value, needs_all=True)
    if isinstance(value, DatasetExpression):
        return DatasetSchedule(value.names, value.needs_all)
    return copy_unknown(find_unknown(value) or Unknown(UNSUPPORTED_TIMETABLE_CAUSE))


def _read_union_schedule(union: UnionValue, zone: str | Unknown, airflow: Airflow) -> Schedule:
    """Return the schedule that all options of `union` share, ignoring those that never start a run."""
    if "@once" in union.options:
        return copy_unknown(union)
    schedules = {read_schedule(option, zone, airflow) for option in union.options} - {Unscheduled()}
    if not schedules:
        return Unscheduled()
    if len(schedules) == 1:
        return schedules.pop()
    return copy_unknown(union)


def _read_timetable(timetable: TimetableObject) -> TimeSchedule | Unknown:
    zone = get_zone_name(timetable.zone)
    if unknown := find_unknown([timetable.cron_or_delta, zone]):
        return unknown
    return TimeSchedule(timetable.cron_or_delta, str(zone), timetable.has_data_intervals, timetable=True)


def _combine_datasets(operands: Collection[Value], *, needs_all: bool) -> DatasetExpression:
    has_disjunction = any(isinstance(operand, DatasetExpression) and not operand.needs_all for operand in operands)
    return DatasetExpression(get_dataset_names(operands), needs_all and not has_disjunction)
