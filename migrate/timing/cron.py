"""Parses a cron expression into a set of days and a set of times of day.

The semantics are those of croniter, which Airflow uses. Days are numbered as in `zones`.
"""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Literal

lazy from croniter import CroniterBadDateError, croniter

from migrate.timing.zones import DAY, HOUR, MINUTE, NAIVE_EPOCH, WEEK

_AIRFLOW_PRESETS = frozendict(
    {
        "@hourly": "0 * * * *",
        "@daily": "0 0 * * *",
        "@midnight": "0 0 * * *",
        "@weekly": "0 0 * * 0",
        "@monthly": "0 0 1 * *",
        "@quarterly": "0 0 1 */3 *",
        "@yearly": "0 0 1 1 *",
        "@annually": "0 0 1 1 *",
    }
)
_RANDOM_FIELD_PATTERN = re.compile(r"r(\(.*\))?(/\d+)?", re.IGNORECASE)
_WILDCARD = ["*"]  # an unrestricted field in `croniter.expanded`
_EPOCH_WEEKDAY = 4  # 1970-01-01 was a Thursday
_LEAP_CYCLE_YEARS = range(2028, 2032)
_LEAP_CYCLE_DAY_COUNT = 4 * 365 + 1

type Direction = Literal[1, -1]


@dataclass(frozen=True)
class Weekdays:
    """Days that are the same in every week."""

    numbers: frozenset[int]  # Sunday is 0

    @property
    def cycle_seconds(self) -> int:
        return DAY if len(self.numbers) == 7 else WEEK

    @property
    def count_per_week(self) -> float:
        return len(self.numbers)

    def find_nearest_day(self, day: int, direction: Direction) -> int:
        """Return the first matching day, searching forwards (1) or backwards (-1) from `day` inclusive."""
        while (day + _EPOCH_WEEKDAY) % 7 not in self.numbers:
            day += direction
        return day


@dataclass(frozen=True)
class MonthDays:
    """Days that depend on the month. The interface is that of `Weekdays`."""

    fields: str  # the cron fields for day of month, month and day of week

    @property
    def cycle_seconds(self) -> None:
        return None

    @property
    def count_per_week(self) -> float:
        day_count = sum(len(_list_matching_days(self.fields, year)) for year in _LEAP_CYCLE_YEARS)
        return day_count * 7 / _LEAP_CYCLE_DAY_COUNT

    def find_nearest_day(self, day: int, direction: Direction) -> int:
        year = (NAIVE_EPOCH + timedelta(days=day)).year
        while True:
            days = _list_matching_days(self.fields, year)
            index = bisect_left(days, day) if direction > 0 else bisect_right(days, day) - 1
            if 0 <= index < len(days):
                return days[index]
            year += direction


@dataclass(frozen=True)
class Cron:
    times: tuple[int, ...]  # seconds after local midnight, ascending
    days: Weekdays | MonthDays
    has_wildcard_hour: bool  # only then does Airflow create runs in both occurrences of an ambiguous hour


@dataclass(frozen=True)
class UnsupportedCron:
    """An expression for which no `Timetable` can be built."""

    cause: str
    is_rejected_by_airflow: bool = False  # the DAG fails to import


@cache
def parse_cron(expression: str) -> Cron | UnsupportedCron:
    # Airflow's presets are case-sensitive and croniter's are not, so `@Daily` is valid and `@Quarterly` is not.
    expression = _AIRFLOW_PRESETS.get(expression, expression)
    try:
        parsed = croniter(expression, NAIVE_EPOCH)
    except (ValueError, IndexError) as error:
        return UnsupportedCron(str(error).rstrip("."), is_rejected_by_airflow=True)
    fields = _AIRFLOW_PRESETS.get(expression.lower(), expression).split()
    if any(_RANDOM_FIELD_PATTERN.fullmatch(field) for field in fields):
        return UnsupportedCron("it picks its time at random")

    minute_field, hour_field, day_field, month_field, weekday_field, *optional_fields = parsed.expanded
    second_field = optional_fields[0] if optional_fields else [0]
    if any(year_field != _WILDCARD for year_field in optional_fields[1:]):
        return UnsupportedCron("it fires only in certain years")

    hours = _expand_field(hour_field, 24)
    minutes = _expand_field(minute_field, 60)
    seconds = _expand_field(second_field, 60)
    if len(hours) * len(minutes) * len(seconds) > DAY // MINUTE:
        return UnsupportedCron("it fires more often than once a minute")
    times = tuple(hour * HOUR + minute * MINUTE + second for hour in hours for minute in minutes for second in seconds)

    days: Weekdays | MonthDays
    if day_field == month_field == _WILDCARD and not parsed.nth_weekday_of_month:
        days = Weekdays(frozenset(_expand_field(weekday_field, 7)))
    else:
        days = MonthDays(" ".join(fields[2:5]))
        try:
            _list_matching_days(days.fields, _LEAP_CYCLE_YEARS[0])
        except CroniterBadDateError:
            return UnsupportedCron("it names a day that never comes")
    return Cron(times, days, has_wildcard_hour=hour_field == _WILDCARD)


def _expand_field(field: list[Any], value_count: int) -> list[int]:
    """Return the ascending values of a field of `croniter.expanded`. A wildcard means `range(value_count)`."""
    if "*" in field:
        return list(range(value_count))
    return sorted(field)


@cache
def _list_matching_days(fields: str, year: int) -> list[int]:
    """Return the ascending days of `year` that match `fields`, which has the form of `MonthDays.fields`."""
    iterator = croniter(f"0 0 {fields}", datetime(year - 1, 12, 31))
    days = []
    while (midnight := iterator.get_next(datetime)).year == year:
        days.append((midnight - NAIVE_EPOCH).days)
    return days
