"""The report's timeline: the times of day, in UTC, at which each DAG starts before and after conversion."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from itertools import islice
from typing import NamedTuple

from migrate.model import Dag
from migrate.model.plan import Decision
from migrate.output.formatting import describe_schedule
from migrate.timing import WINDOW_START, Timetable, get_timetable
from migrate.timing.zones import DAY

_MAX_MARKERS = 48


class StartMarker(NamedTuple):
    left_percent: float  # of the day
    label: str  # HH:MM


class StartInterval(NamedTuple):
    """A period before an old start time in which the converted DAG can start."""

    left_percent: float
    width_percent: float


class TimelineRow(NamedTuple):
    dag_name: str
    schedule: str
    markers: list[StartMarker]
    intervals: list[StartInterval]
    is_dense: bool = False  # the DAG starts more than `_MAX_MARKERS` times a day, and has no markers


def build_timeline_row(dag: Dag, decision: Decision | None) -> TimelineRow:
    """`decision` is None unless `dag` converts."""
    schedule = describe_schedule(dag)
    timetable = get_timetable(dag)
    if not isinstance(timetable, Timetable):
        return TimelineRow(dag.name, schedule, markers=[], intervals=[])
    start_seconds = _get_start_seconds(timetable)
    if len(start_seconds) > _MAX_MARKERS:
        return TimelineRow(dag.name, schedule, markers=[], intervals=[], is_dense=True)
    markers = [_build_marker(seconds) for seconds in start_seconds]
    intervals: list[StartInterval] = []
    if decision and not decision.is_time_gated and decision.start_advance > timedelta():
        for marker in markers:
            intervals += _build_intervals(marker.left_percent, decision.start_advance)
    return TimelineRow(dag.name, schedule, markers, intervals)


@cache
def _get_start_seconds(timetable: Timetable) -> list[int]:
    """Return up to `_MAX_MARKERS` + 1 start times within a day of the first run, in seconds after midnight."""
    first_date = next(timetable.iterate_logical_dates(WINDOW_START))
    dates = islice(timetable.iterate_logical_dates(first_date), _MAX_MARKERS + 1)
    return sorted({date % DAY for date in dates if date < first_date + DAY})


def _build_marker(seconds: int) -> StartMarker:
    hour, minute = divmod(seconds // 60, 60)
    return StartMarker(round(100 * seconds / DAY, 2), f"{hour:02}:{minute:02}")


def _build_intervals(end_percent: float, start_advance: timedelta) -> Iterator[StartInterval]:
    """Yield the interval of length `start_advance` that ends at `end_percent`, in two parts if it spans midnight."""
    width_percent = min(start_advance / timedelta(days=1), 1) * 100
    if width_percent <= end_percent:
        yield StartInterval(round(end_percent - width_percent, 2), round(width_percent, 2))
        return
    previous_day_percent = width_percent - end_percent
    yield StartInterval(0, end_percent)
    yield StartInterval(round(100 - previous_day_percent, 2), round(previous_day_percent, 2))
