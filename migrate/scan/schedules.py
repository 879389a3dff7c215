"""Reads the arguments that determine when a DAG runs: its schedule and its date limits."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from migrate.interpreter import (
    IMPORT_TIME_CAUSE,
    MISSING,
    RelativeDatetime,
    UnionValue,
    Value,
    containers,
    get_options,
)
from migrate.libraries.airflow import schedules, time_zones
from migrate.libraries.airflow.graph import DagNode, TaskNode
from migrate.libraries.airflow.names import SCHEDULE_ARGUMENTS
from migrate.model import (
    Airflow,
    DagKey,
    DatasetSchedule,
    KeptDates,
    MovingStart,
    Schedule,
    SourceRange,
    TimeSchedule,
    Unknown,
    Unscheduled,
)
from migrate.scan.arguments import get_unknown_cause, strip_dataset_names, strip_unknown
from migrate.scan.kept_dates import KeepDatesReader


class ScheduleReader:
    def __init__(self, dag: DagNode, airflow: Airflow) -> None:
        self._dag = dag
        self._airflow = airflow
        self._zone = time_zones.get_dag_zone(dag.initial_start_dates, airflow)
        self._start_date = _get_dag_date(dag, "start_date")
        self._schedule_argument = _get_schedule_argument(dag)

    def read_schedule(self) -> Schedule:
        schedule = schedules.read_schedule(self._schedule_argument, self._zone, self._airflow)
        if isinstance(schedule, TimeSchedule):
            schedule = _validate_time_schedule(schedule)
        if isinstance(schedule, DatasetSchedule):
            return DatasetSchedule(strip_dataset_names(schedule.names), schedule.needs_all)
        if not isinstance(schedule, Unknown):
            return schedule
        if schedule.location:
            return strip_unknown(schedule)
        return Unknown(schedule.cause, self._dag.call_stack[0].location)

    def is_sometimes_unscheduled(self) -> bool:
        unscheduled = [self._is_unscheduled(option) for option in get_options(self._schedule_argument)]
        return any(unscheduled) and not all(unscheduled)

    def find_scheduled_branch(self) -> SourceRange | None:
        """Return the location of `cron` if the schedule is `cron if condition else None`, in either order."""
        argument = self._schedule_argument
        if not isinstance(argument, UnionValue) or len(argument.options) != 2 or not argument.arms:
            return None
        if not self.is_sometimes_unscheduled():
            return None
        if self._is_unscheduled(argument.options[0]):
            return argument.arms[1]
        return argument.arms[0]

    def read_date(self, name: str) -> datetime | Unknown | None:
        return _read_date(_get_dag_date(self._dag, name), self._airflow)

    def read_moving_start(self) -> MovingStart | None:
        """Return the smallest lag of any start date that is relative to the import time, or None if none is.

        The scheduler uses the DAG's start date, and each task the later of that and its own.
        """
        start_dates = [self._start_date]
        start_dates += [task.get_explicit_argument("start_date") for task in self._dag.tasks.values()]
        lags = []
        for start_date in start_dates:
            for option in get_options(start_date):
                if isinstance(option, Unknown) and option.cause == IMPORT_TIME_CAUSE:
                    lags.append(option.min_lag if isinstance(option, RelativeDatetime) else None)
        if not lags:
            return None
        at_midnight = isinstance(self._start_date, RelativeDatetime) and self._start_date.is_utc_midnight
        if None in lags:
            return MovingStart(None, at_midnight)
        return MovingStart(min(lag for lag in lags if lag is not None), at_midnight)

    def may_start_later(self) -> bool:
        """Return whether `start_date` is unknown and may be in the future."""
        for option in get_options(self._start_date):
            is_in_past = isinstance(option, RelativeDatetime) and not option.may_be_future
            if isinstance(option, Unknown) and not is_in_past:
                return True
        return False

    def read_kept_dates(self, key: DagKey) -> KeptDates | None:
        call = self._dag.keep_dates_call
        if call is None:
            return None
        return KeepDatesReader(call, key, self._zone, self._airflow).read_call()

    def _is_unscheduled(self, value: Value) -> bool:
        return schedules.read_schedule(value, self._zone, self._airflow) == Unscheduled()


def read_task_date_limits(task: TaskNode, airflow: Airflow) -> tuple[datetime | Unknown | None, ...]:
    """Return the `start_date` and `end_date` of `task`, with None for one that it shares with its DAG."""
    limits: list[datetime | Unknown | None] = []
    for name in ("start_date", "end_date"):
        date = task.get_explicit_argument(name)
        if date is None or (task.dag and date is _get_dag_date(task.dag, name)):
            limits.append(None)
        else:
            limits.append(_read_date(date, airflow))
    return tuple(limits)


def _get_schedule_argument(dag: DagNode) -> Value:
    """Return the value of whichever schedule argument is given, or MISSING."""
    argument_names = [name for name in SCHEDULE_ARGUMENTS if name in dag.arguments]
    if len(argument_names) > 1:
        return Unknown("it has two schedule arguments")
    if argument_names:
        return dag.get_argument(argument_names[0], MISSING)
    return dag.get_argument("schedule", MISSING)  # an unknown `**kwargs` may contain it


def _get_dag_date(dag: DagNode, name: str) -> Value:
    return dag.get_argument(name) or containers.look_up_key(dag.default_args, name, None)


def _read_date(value: Value, airflow: Airflow) -> datetime | Unknown | None:
    value = time_zones.parse_date(value)
    if value is None:
        return None
    if not isinstance(value, datetime):
        return get_unknown_cause(value, "not a date")
    if value.tzinfo:
        return value
    return value.replace(tzinfo=ZoneInfo(airflow.zone))


def _validate_time_schedule(schedule: TimeSchedule) -> TimeSchedule | Unknown:
    if isinstance(schedule.every, (str, timedelta)):
        return schedule
    return Unknown(schedules.UNSUPPORTED_TIMETABLE_CAUSE)
