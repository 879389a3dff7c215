"""Formats schedules and durations as English text or as Python source."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from migrate.timing.cron import Cron, MonthDays, Weekdays
from migrate.timing.zones import DAY, HOUR, MINUTE

_SECONDS_BY_UNIT = frozendict(days=DAY, hours=HOUR, minutes=MINUTE, seconds=1)
# Keyed by cron weekday number, in display order.
_WEEKDAY_NAMES = frozendict(
    {1: "Monday", 2: "Tuesday", 3: "Wednesday", 4: "Thursday", 5: "Friday", 6: "Saturday", 0: "Sunday"}
)
_MAX_LISTED_TIMES = 4


def split_duration(duration: timedelta) -> dict[str, int]:
    """Return the nonzero `timedelta` keyword arguments for `abs(duration)`, largest unit first, in whole seconds."""
    remaining_seconds = abs(int(duration.total_seconds()))
    count_by_unit = {}
    for unit, unit_seconds in _SECONDS_BY_UNIT.items():
        count, remaining_seconds = divmod(remaining_seconds, unit_seconds)
        if count:
            count_by_unit[unit] = count
    return count_by_unit


def format_timedelta(duration: timedelta) -> str:
    """Return Python source for `duration`, such as `timedelta(hours=-3)`."""
    sign = "-" if duration < timedelta() else ""
    arguments = [f"{unit}={sign}{count}" for unit, count in split_duration(duration).items()]
    return f"timedelta({', '.join(arguments) or 0})"


def describe_duration(duration: timedelta) -> str:
    """Return `abs(duration)` in English, such as `1 day 4 hours`."""
    parts = []
    for unit, count in split_duration(duration).items():
        noun = unit.removesuffix("s") if count == 1 else unit
        parts.append(f"{count} {noun}")
    return " ".join(parts) or "0 minutes"


def describe_period(period: timedelta) -> str:
    """Return `period` as a frequency, such as `every hour` or `every 1 day 4 hours`."""
    description = describe_duration(period)
    if len(split_duration(period)) == 1:
        description = description.removeprefix("1 ")
    return f"every {description}"


def describe_cron(cron: Cron) -> str | None:
    """Return `cron` in English, or None if that would be no clearer than the expression."""
    days = _describe_weekdays(cron.days) if isinstance(cron.days, Weekdays) else _describe_month_days(cron.days)
    if days is None:
        return None
    if len(cron.times) <= _MAX_LISTED_TIMES:
        return f"{days} at {_format_list([_format_time(time) for time in cron.times])}"
    times = _describe_regular_times(cron.times)
    if times is None:
        return None
    if cron.days.cycle_seconds == DAY:
        return times
    return f"{times} {days}"


def _describe_weekdays(days: Weekdays) -> str:
    if len(days.numbers) == 7:
        return "every day"
    if days.numbers == {1, 2, 3, 4, 5}:
        return "on weekdays"
    names = [f"{name}s" for number, name in _WEEKDAY_NAMES.items() if number in days.numbers]
    return f"on {_format_list(names)}"


def _describe_month_days(days: MonthDays) -> str | None:
    """Describe `days` if it is a single day of every month, otherwise return None."""
    day_field, *other_fields = days.fields.lower().split()
    if other_fields != ["*", "*"]:
        return None
    if day_field == "l":
        return "on the last day of every month"
    if day_field.isdigit():
        return f"on day {int(day_field)} of every month"
    return None


def _describe_regular_times(times: Sequence[int]) -> str | None:
    """Describe `times` of day if they are evenly spaced, otherwise return None."""
    intervals = {later - earlier for earlier, later in pairwise(times)}
    if len(intervals) > 1:
        return None
    interval = intervals.pop()
    frequency = describe_period(timedelta(seconds=interval))
    if interval * len(times) != DAY:
        return f"{frequency} from {_format_time(times[0])} to {_format_time(times[-1])}"
    if times[0] > 0:
        return f"{frequency} from {_format_time(times[0])}"
    return frequency


def _format_time(seconds_after_midnight: int) -> str:
    hour, remainder = divmod(seconds_after_midnight, HOUR)
    minute, second = divmod(remainder, MINUTE)
    if second:
        return f"{hour:02}:{minute:02}:{second:02}"
    return f"{hour:02}:{minute:02}"


def _format_list(items: Sequence[str]) -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"
