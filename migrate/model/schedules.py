"""What starts the runs of a DAG."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

from migrate.model.source import SourceRange
from migrate.model.unknown import Unknown

DISPATCHER_SUFFIX = "__dispatcher"
_DISPATCHER_ID_PATTERN = rf"(.+){DISPATCHER_SUFFIX}(?:_\d+)?"  # before Airflow 2.9, each dataset has a numbered one


@dataclass(frozen=True)
class TimeSchedule:
    """A cron expression, a cron preset or a fixed period."""

    every: str | timedelta
    zone: str
    intervals: bool  # a run's logical date is the start of its data interval, not its trigger time
    timetable: bool = False  # it is written as a timetable object, so an Airflow upgrade does not change its meaning


@dataclass(frozen=True)
class DatasetSchedule:
    names: tuple[str | Unknown, ...]
    needs_all: bool = True  # False if the datasets are combined with `|`


@dataclass(frozen=True)
class Unscheduled:
    """`None`, `@once`, or no schedule argument on Airflow 3."""


Schedule = TimeSchedule | DatasetSchedule | Unscheduled | Unknown


@dataclass(frozen=True)
class InputFunction:
    """A date function in the `inputs` argument of `keep_dates`. `Analyzer.get_date_resolver` evaluates it."""

    entry_file: str  # with `dag_unique_name`, the key of the DAG
    dag_unique_name: str
    entry_index: int  # position of its entry in `inputs`
    rule_index: int  # position in that entry's list


@dataclass(frozen=True)
class LatestRun:
    """A `LatestRun(...)` in the `inputs` argument of `keep_dates`, with its defaults resolved."""

    schedule: TimeSchedule


type InputRule = timedelta | InputFunction | LatestRun | Unknown
"""Selects the producer runs that one consumer run needs. A timedelta is subtracted from its logical date."""

type SensorArgument = str | float | bool | timedelta | tuple[SensorArgument, ...] | Unknown | None
"""A list is a tuple, a set is a sorted tuple, and a callback or any other object is an `Unknown` that describes it."""


@dataclass(frozen=True)
class KeptDates:
    """The arguments of a DAG's `keep_dates(...)` call.

    A dataset of the schedule that is not a key of `rules` needs the producer's scheduled run of the same day, or of the
    same hour if the DAG runs more than once a day. An `inputs` or `watched` argument that is not a known dict gives
    one entry whose key is `Unknown`.
    """

    schedule: TimeSchedule | Unknown  # the schedule before the conversion
    location: SourceRange
    rules: Mapping[str | Unknown, tuple[InputRule, ...]] = frozendict()  # the `inputs` argument, by dataset
    watched: Mapping[str | Unknown, tuple[str | Unknown, ...]] = frozendict()  # dataset -> each "dag" or "dag/task"
    time_gate: bool = False  # the call has `time_gate=True`
    has_timezone: bool = False  # the call has a `timezone`, which may differ from the DAG's
    allows_moving_start: bool = False
    scheduled_ids: bool = False
    sensor_arguments: Mapping[str, SensorArgument] = frozendict()  # every other keyword, such as `timeout`

    @property
    def inputs(self) -> tuple[str | Unknown, ...]:
        """The keys of the `inputs` argument."""
        return tuple(self.rules)

    @property
    def deltas(self) -> tuple[timedelta | None, ...]:
        """For each of `inputs`, its timedelta. None if its entry is anything but one timedelta."""
        return tuple(map(_get_only_delta, self.rules.values()))


def _get_only_delta(rules: tuple[InputRule, ...]) -> timedelta | None:
    if len(rules) == 1 and isinstance(rules[0], timedelta):
        return rules[0]
    return None


def get_dispatcher_id(consumer_id: str) -> str:
    """Return the id of the DAG that `keep_dates` builds to create the runs of `consumer_id`."""
    return consumer_id + DISPATCHER_SUFFIX


def find_dispatched_id(dag_id: str) -> str | None:
    """Return the id of the consumer if `dag_id` has the form of a dispatcher's id."""
    match = re.fullmatch(_DISPATCHER_ID_PATTERN, dag_id)
    return match[1] if match else None


class MovingStart(NamedTuple):
    """A start date such as `days_ago(1)`, which changes each time that Airflow imports the file."""

    min_lag: timedelta | None  # lower bound of `now - start_date`; None if unknown
    at_midnight: bool  # in UTC
