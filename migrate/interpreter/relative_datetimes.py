"""Arithmetic on `RelativeDatetime`, which tracks a time zone and a lower bound of the lag behind the current time."""

from dataclasses import replace
from datetime import UTC, timedelta

from migrate.interpreter.frames import Invocation
from migrate.interpreter.values import RelativeDatetime, Value

IMPORT_TIME_CAUSE = "the time of the import"
SHIFT_METHODS = frozenset({"add", "subtract", "start_of", "replace"})

_SECONDS_BY_UNIT = {"microsecond": 1e-6, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
_DAY_RANGE_BY_UNIT = {"month": (28, 31), "year": (365, 366)}
_MAX_AMOUNT = 1_000_000


def get_current_time(call: Invocation, zone: Value) -> RelativeDatetime:
    return RelativeDatetime(IMPORT_TIME_CAUSE, call.location, zone=zone, min_lag=timedelta())


def get_start_of_day(call: Invocation, zone: Value, days_ago: Value) -> RelativeDatetime:
    if not _is_valid_amount(days_ago):
        return RelativeDatetime(IMPORT_TIME_CAUSE, call.location, zone=zone, is_utc_midnight=zone is UTC)
    shifted = shift_datetime(get_current_time(call, zone), timedelta(days=-days_ago))
    return replace(shifted, is_utc_midnight=zone is UTC)


def shift_datetime(value: RelativeDatetime, offset: timedelta) -> RelativeDatetime:
    min_lag = None
    if value.min_lag is not None and _is_valid_amount(value.min_lag.days) and _is_valid_amount(offset.days):
        min_lag = value.min_lag - offset
    return replace(
        value, may_be_future=value.may_be_future or offset > timedelta(), is_utc_midnight=False, min_lag=min_lag
    )


def call_shift_method(value: RelativeDatetime, method: str, call: Invocation) -> RelativeDatetime:
    """Apply one of `SHIFT_METHODS` to `value`, assuming the latest result that the method can have."""
    value = replace(value, zone=call.kwargs.get("tzinfo", value.zone))
    if method == "start_of":
        return shift_datetime(value, timedelta())
    unbounded = RelativeDatetime(value.cause, value.location, zone=value.zone, may_be_future=True)
    if call.args:
        return unbounded
    total_offset = timedelta()
    for keyword, amount in call.kwargs.items():
        if keyword == "tzinfo":
            continue
        offset = _get_max_offset(method, str(keyword).removesuffix("s"), amount)
        if offset is None:
            return unbounded
        total_offset += offset
    return shift_datetime(value, total_offset)


def _get_max_offset(method: str, unit: str, amount: Value) -> timedelta | None:
    """Return the largest offset that `method(unit=amount)` can add, or None if it has no known bound."""
    if not _is_valid_amount(amount) or (method == "replace" and unit == "year"):
        return None
    if method == "replace" and unit in ("day", "month"):
        amount -= 1  # these fields start at 1
    elif method == "subtract":
        amount = -amount
    if unit in _DAY_RANGE_BY_UNIT:
        min_days, max_days = _DAY_RANGE_BY_UNIT[unit]
        return timedelta(days=max(amount * min_days, amount * max_days))
    if unit in _SECONDS_BY_UNIT:
        return timedelta(seconds=amount * _SECONDS_BY_UNIT[unit])
    return None


def _is_valid_amount(value: Value) -> bool:
    return type(value) is int and abs(value) < _MAX_AMOUNT
