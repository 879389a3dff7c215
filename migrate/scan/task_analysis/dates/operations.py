"""Whether the time of day of a datetime survives the operations that code or a template applies to it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_DAY_PRECISION_OPERATIONS = {
    *("date", "year", "month", "day", "weekday", "isoweekday", "isocalendar", "day_of_week", "quarter", "toordinal"),
    *("week_of_year", "days_in_month", "days", "to_date_string", "ds", "ds_nodash", "normalize", "day_name"),
}
_DAY_PRECISION_SLICES = (":10", ":8", ":7", ":4")  # of an ISO 8601 string, with or without dashes
# The result of each of these denotes the same instant as its operand.
_CONVERSIONS = {
    *("astimezone", "in_timezone", "in_tz", "tz_convert"),
    *("isoformat", "to_iso8601_string", "string", "str", "int"),
}
_SHIFTS = ("+", "-", "add", "subtract", "replace")
_STRFTIME_TIME_DIRECTIVE = re.compile(r"%[-_]?[HIMSTRXcfsklp]")
_PENDULUM_TIME_TOKEN = re.compile(r"[HhmsXx]")
_SUB_DAY_UNIT = re.compile(r"hour|minute|second", re.IGNORECASE)
_PANDAS_SUB_DAY_FREQUENCIES = ("h", "min", "s")
_VARIABLE = re.compile(r"[A-Za-z_][\w.]*")
_CONSTANT_HOUR = re.compile(r"hour=\d")


class Operation(NamedTuple):
    """An attribute, method, filter or operator that is applied to a date."""

    name: str
    arguments: str = ""  # as source text


def preserves_time_of_day(operations: Iterable[Operation]) -> bool:
    """Return whether the result of `operations` may depend on the time of day of their operand."""
    for name, arguments in operations:
        if name in _DAY_PRECISION_OPERATIONS:
            return False
        if name == "slice" and arguments.lstrip("0") in _DAY_PRECISION_SLICES:
            return False
        if name in ("strftime", "format") and arguments:
            return _may_format_time_of_day(arguments)
        if name in ("start_of", "end_of", "floor"):
            return _is_sub_day_unit(arguments)
        if name == "replace" and _CONSTANT_HOUR.search(arguments):
            return False
        shifts_by_whole_days = name in _SHIFTS and not _may_shift_within_day(arguments)
        if name not in _CONVERSIONS and not shifts_by_whole_days:
            return True
    return True


def _may_shift_within_day(arguments: str) -> bool:
    if _VARIABLE.fullmatch(arguments):
        return "day" not in arguments.lower()
    return _SUB_DAY_UNIT.search(arguments) is not None


def _may_format_time_of_day(format_source: str) -> bool:
    if not format_source.startswith(("'", '"')):
        return True
    if "%" in format_source:
        return _STRFTIME_TIME_DIRECTIVE.search(format_source) is not None
    return _PENDULUM_TIME_TOKEN.search(format_source) is not None


def _is_sub_day_unit(unit_source: str) -> bool:
    return bool(_SUB_DAY_UNIT.search(unit_source)) or unit_source.strip("'\"").lower() in _PANDAS_SUB_DAY_FREQUENCIES
