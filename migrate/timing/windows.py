"""Whether one schedule triggers shortly before the runs of another."""

from datetime import timedelta
from functools import cache

from migrate.timing.sampling import sample_logical_dates
from migrate.timing.timetables import Timetable


@cache
def triggers_before_runs(other: Timetable, timetable: Timetable, duration: timedelta) -> bool:
    """Return whether `other` triggers at the `run_after` of a run of `timetable`, or less than `duration` before it."""
    seconds = int(duration.total_seconds())
    for logical_date in sample_logical_dates(timetable, [other], [seconds]):
        run_after = timetable.get_run_after(logical_date)
        if other.trigger_times.find_latest(run_after) > run_after - seconds:
            return True
    return False
