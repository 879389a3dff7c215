"""When a schedule creates runs, and which runs of two schedules pair up."""

from migrate.timing.formatting import describe_duration, format_timedelta, split_duration
from migrate.timing.pairing import Pairing, UnmatchedRun, have_equal_cadence, pair_by_target_dates, pair_with_latest
from migrate.timing.timetables import (
    WINDOW_END,
    WINDOW_START,
    Run,
    Timetable,
    find_cron_error,
    get_timetable,
    start_date_outruns_schedule,
)
from migrate.timing.windows import triggers_before_runs

__all__ = [
    "WINDOW_END",
    "WINDOW_START",
    "Pairing",
    "Run",
    "Timetable",
    "UnmatchedRun",
    "describe_duration",
    "find_cron_error",
    "format_timedelta",
    "get_timetable",
    "have_equal_cadence",
    "pair_by_target_dates",
    "pair_with_latest",
    "split_duration",
    "start_date_outruns_schedule",
    "triggers_before_runs",
]
