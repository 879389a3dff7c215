"""The logical dates and `run_after` times of a DAG's scheduled runs."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache, cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from migrate.model import Dag, TimeSchedule, Unknown
from migrate.timing.cron import UnsupportedCron, parse_cron
from migrate.timing.formatting import describe_cron, describe_period
from migrate.timing.trigger_times import CronTriggerTimes, PeriodicTriggerTimes, TriggerTimes
from migrate.timing.zones import Zone, convert_to_datetime, find_zone

# Timetables are compared over this fixed range of timestamps, so that no result depends on the current date.
WINDOW_START = 1830297600  # 2028-01-01
WINDOW_END = 1867363200  # 2029-03-05

_MIN_PERIOD = timedelta(minutes=1)
_MAX_PERIOD = timedelta(days=3660)
_EXTRA_PERIOD_SAMPLES = 11  # runs that `Timetable.period` samples beyond the first day


class Run(NamedTuple):
    logical_date: datetime  # the logical date, in UTC
    run_after: datetime


class Timetable:
    """The runs of a schedule, ignoring start and end dates. Equal schedules share one instance.

    A logical date or `run_after` of type `int` is a timestamp, which is much faster to compute with than a datetime.
    """

    def __init__(self, clock: TimeSchedule, zone: Zone, trigger_times: TriggerTimes) -> None:
        self.schedule = clock
        self.zone = zone
        self.trigger_times = trigger_times

    def __repr__(self) -> str:
        return f"Timetable({self.schedule})"

    @cached_property
    def period(self) -> timedelta:
        """The median interval between consecutive runs."""
        sample_size = self.trigger_times.max_count_per_day + _EXTRA_PERIOD_SAMPLES
        logical_dates = islice(self.iterate_logical_dates(WINDOW_START), sample_size)
        intervals = sorted(later - earlier for earlier, later in pairwise(logical_dates))
        return timedelta(seconds=intervals[(len(intervals) - 1) // 2])

    @property
    def runs_per_week(self) -> float:
        return self.trigger_times.count_per_week

    @property
    def time_of_day(self) -> int | None:
        """The local time, in seconds after midnight, of a cron that triggers at most once a day."""
        if isinstance(self.trigger_times, CronTriggerTimes) and len(self.trigger_times.cron.times) == 1:
            return self.trigger_times.cron.times[0]
        return None

    def describe_schedule(self) -> str:
        """Return the schedule in English, such as `every day at 06:00 UTC`."""
        if not isinstance(self.trigger_times, CronTriggerTimes):
            return describe_period(self.period)
        description = describe_cron(self.trigger_times.cron) or f"on the cron {self.schedule.every!r}"
        return f"{description} {self.schedule.zone}"

    def get_latest_run(self, max_run_after: datetime) -> Run:
        """Return the last run whose `run_after` is at or before `max_run_after`."""
        return self.build_run(self.get_latest_logical_date(math.floor(max_run_after.timestamp())))

    def get_surrounding_runs(self, date: datetime) -> tuple[Run, Run]:
        """Return the last run whose logical date is at or before `date`, and the run after it."""
        logical_date = self.trigger_times.find_latest(math.floor(date.timestamp()))
        return self.build_run(logical_date), self.build_run(self.trigger_times.find_next(logical_date))

    def build_run(self, logical_date: int) -> Run:
        return Run(convert_to_datetime(logical_date), convert_to_datetime(self.get_run_after(logical_date)))

    def has_logical_date(self, timestamp: float) -> bool:
        return self.trigger_times.find_latest(int(timestamp)) == timestamp

    def get_run_after(self, logical_date: int) -> int:
        if self.schedule.intervals:
            return self.trigger_times.find_next(logical_date)
        return logical_date

    def get_latest_logical_date(self, max_run_after: int) -> int:
        """Return the logical date of the last run whose `run_after` is at or before `max_run_after`."""
        run_after = self.trigger_times.find_latest(max_run_after)
        if self.schedule.intervals:
            return self.trigger_times.find_latest(run_after - 1)
        return run_after

    def iterate_logical_dates(self, start: int) -> Iterator[int]:
        """Yield the logical dates at or after `start`, indefinitely."""
        logical_date = start - 1
        while True:
            logical_date = self.trigger_times.find_next(logical_date)
            yield logical_date


def get_timetable(dag: Dag) -> Timetable | Unknown | None:
    """Return the timetable of the time schedule that `dag` has, or had before its conversion. None if there is none."""
    schedule = dag.kept_dates.schedule if dag.kept_dates else dag.schedule
    if isinstance(schedule, Unknown):
        return schedule
    if not isinstance(schedule, TimeSchedule):
        return None
    phase_seconds = _compute_phase(dag, schedule)
    if isinstance(phase_seconds, Unknown):
        return Unknown(phase_seconds.cause, dag.location)
    timetable = build_timetable(schedule, phase_seconds)
    if isinstance(timetable, Unknown):
        return Unknown(timetable.cause, dag.location)
    return timetable


@cache
def build_timetable(schedule: TimeSchedule, phase_seconds: int, /) -> Timetable | Unknown:
    """Return the shared timetable of `schedule`.

    `phase_seconds` is the offset of a timedelta schedule from one that starts at the epoch. A cron ignores it.
    """
    zone = find_zone(schedule.zone)
    if zone is None:
        return Unknown(f"the time zone {schedule.zone!r} is not known")
    if isinstance(schedule.every, timedelta):
        return Timetable(schedule, zone, PeriodicTriggerTimes(int(schedule.every.total_seconds()), phase_seconds))
    cron = parse_cron(schedule.every)
    if isinstance(cron, UnsupportedCron):
        return Unknown(f"the cron {schedule.every!r} has no calendar: {cron.cause}")
    return Timetable(schedule, zone, CronTriggerTimes(cron, zone))


def start_date_outruns_schedule(dag: Dag) -> bool:
    """Return whether a dynamic `start_date` can pass a run's logical date before that run's `run_after`.

    Airflow does not create such a run.
    """
    if dag.kept_dates or not dag.moving_start:
        return False
    timetable = get_timetable(dag)
    if not isinstance(timetable, Timetable):
        return False
    min_lag = dag.moving_start.min_lag
    data_interval = timetable.period if timetable.schedule.intervals else timedelta()
    return min_lag is None or min_lag < data_interval


def find_cron_error(schedule: TimeSchedule) -> str | None:
    """Return the error for which Airflow rejects the cron expression of `schedule`, or None."""
    if not isinstance(schedule.every, str):
        return None
    cron = parse_cron(schedule.every)
    if isinstance(cron, UnsupportedCron) and cron.is_rejected_by_airflow:
        return cron.cause
    return None


def _compute_phase(dag: Dag, schedule: TimeSchedule) -> int | Unknown:
    """Return the `phase_seconds` for `build_timetable`.

    With catchup, a timedelta schedule is anchored at `start_date`. Without, it is anchored at the time of unpausing.
    From Airflow 2.8, a data interval timetable rounds that time down to a multiple of the period since the epoch,
    unless `start_date` is later.
    """
    period = schedule.every
    if not isinstance(period, timedelta):
        return 0
    if not _MIN_PERIOD <= period <= _MAX_PERIOD or period.microseconds:
        return Unknown(f"a period of {period} has no calendar")

    start_date = dag.start_date
    period_divides_day = not timedelta(days=1) % period
    if dag.moving_start and dag.moving_start.at_midnight and period_divides_day:
        start_date = convert_to_datetime(0)  # every midnight gives the same phase
    zone = find_zone(schedule.zone)
    if not isinstance(start_date, datetime) or start_date.microsecond or zone is None:
        return Unknown("a timedelta schedule counts from a start date that is not known")
    start_timestamp = start_date.replace(tzinfo=start_date.tzinfo or zone.tzinfo).timestamp()
    phase_seconds = int(start_timestamp % period.total_seconds())

    has_catchup = dag.effective_catchup is True
    rounds_unpause_time = schedule.intervals and dag.airflow.version >= (2, 8)
    if has_catchup or (rounds_unpause_time and phase_seconds == 0):
        return phase_seconds
    return Unknown("without catch-up, the times of a timedelta schedule depend on when the DAG was unpaused")
