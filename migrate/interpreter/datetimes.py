"""The functions and constants of `datetime`, `zoneinfo`, pendulum, pytz and dateutil."""

import calendar
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

lazy import pendulum
lazy from dateutil import relativedelta

from migrate.interpreter.core import CallHandler, Interpreter
from migrate.interpreter.frames import Invocation
from migrate.interpreter.objects import NativeFunction
from migrate.interpreter.pure_calls import call_pure, wrap_pure
from migrate.interpreter.relative_datetimes import get_current_time, get_start_of_day
from migrate.interpreter.values import MISSING, RelativeDatetime, Value
from migrate.model import Unknown

_PENDULUM_WEEKDAYS = frozenset({"MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"})
_DATEUTIL_WEEKDAYS = frozenset({"MO", "TU", "WE", "TH", "FR", "SA", "SU"})
_UTC_NAMES = frozenset(
    {"datetime.timezone.utc", "datetime.UTC", "pendulum.UTC", "pytz.utc", "pytz.UTC", "dateutil.tz.UTC"}
)
_ZONE_CONSTRUCTORS = (
    "dateutil.tz.gettz",
    "pendulum.Timezone",
    "pendulum.timezone",
    "pendulum.tz.timezone",
    "pytz.timezone",
    "zoneinfo.ZoneInfo",
)


def find_datetime_constant(name: str) -> Value:
    """Return the value of the dotted `name`, or MISSING."""
    if name in _UTC_NAMES:
        return UTC
    if name == "datetime.time.min":
        return time.min
    module, _, attribute = name.rpartition(".")
    if attribute in _PENDULUM_WEEKDAYS and module.startswith("pendulum"):
        return pendulum.WeekDay[attribute]
    if attribute in _DATEUTIL_WEEKDAYS and module == "dateutil.relativedelta":
        return NativeFunction(wrap_pure(getattr(relativedelta, attribute)))
    return MISSING


def _resolve_zone(name: str | tzinfo | None) -> tzinfo | None:
    if name == "local":
        raise ValueError("the time zone 'local' depends on the scheduler's host")
    return ZoneInfo(name) if isinstance(name, str) else name


def _make_aware_datetime(*args: int, tz: str | tzinfo | None = UTC, **kwargs: Any) -> datetime:
    return datetime(*args, **kwargs, tzinfo=_resolve_zone(tz))  # type: ignore[misc, arg-type]


def _parse_aware_datetime(value: str, tz: str | tzinfo = UTC) -> datetime:
    return _add_default_zone(datetime.fromisoformat(value), tz)


def _add_default_zone(value: datetime, tz: str | tzinfo = UTC) -> datetime:
    if value.tzinfo:
        return value
    return value.replace(tzinfo=_resolve_zone(tz))


def _call_strptime(interpreter: Interpreter, call: Invocation) -> Value:
    """Parse a datetime. An unknown result is still known to be naive if the format has no `%z`."""
    result = call_pure(interpreter, datetime.strptime, call)
    date_format = call.get_argument(1, "format")
    if isinstance(result, Unknown) and isinstance(date_format, str) and "%z" not in date_format:
        return RelativeDatetime(result.cause, result.location, may_be_future=True)
    return result


def _call_now(interpreter: Interpreter, call: Invocation) -> Value:
    return get_current_time(call, call.get_argument(0, "tz"))


def _call_duration(interpreter: Interpreter, call: Invocation) -> Value:
    if "months" in call.kwargs or "years" in call.kwargs:
        return call_pure(interpreter, pendulum.duration, call)
    return call_pure(interpreter, timedelta, call)


def _call_relativedelta(interpreter: Interpreter, call: Invocation) -> Value:
    return call_pure(interpreter, relativedelta.relativedelta, call)


def _get_pendulum_zone(interpreter: Interpreter, call: Invocation) -> Value:
    return call.get_argument(0, "tz", interpreter.make_unknown("the scheduler's own zone", call.node))


DATETIME_FUNCTIONS: dict[str, CallHandler] = {
    **{f"datetime.{cls.__name__}": wrap_pure(cls) for cls in (datetime, date, time, timedelta, timezone)},
    **dict.fromkeys(_ZONE_CONSTRUCTORS, wrap_pure(_resolve_zone)),
    "calendar.monthrange": wrap_pure(calendar.monthrange),
    "datetime.datetime.combine": wrap_pure(datetime.combine),
    "datetime.datetime.fromisoformat": wrap_pure(datetime.fromisoformat),
    "datetime.datetime.now": _call_now,
    "datetime.datetime.strptime": _call_strptime,
    "datetime.datetime.today": _call_now,
    "datetime.datetime.utcnow": _call_now,
    "dateutil.relativedelta.relativedelta": _call_relativedelta,
    "pendulum.datetime": wrap_pure(_make_aware_datetime),
    "pendulum.duration": _call_duration,
    "pendulum.instance": wrap_pure(_add_default_zone),
    "pendulum.now": lambda interpreter, call: get_current_time(call, _get_pendulum_zone(interpreter, call)),
    "pendulum.parse": wrap_pure(_parse_aware_datetime),
    "pendulum.today": lambda interpreter, call: get_start_of_day(call, _get_pendulum_zone(interpreter, call), 0),
    "pendulum.yesterday": lambda interpreter, call: get_start_of_day(call, _get_pendulum_zone(interpreter, call), 1),
}
