"""The time zone of a DAG or a timetable."""

from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from migrate.interpreter import RelativeDatetime, Value, copy_unknown, find_unknown, get_options
from migrate.model import Airflow, Unknown

_MAX_OFFSET_HOURS = 12


def get_zone_name(zone: Value) -> str | Unknown:
    """Return the IANA name of `zone`, which is a name or a `tzinfo`."""
    if isinstance(zone, str):
        return zone
    if not isinstance(zone, tzinfo):
        return find_unknown(zone) or Unknown("a time zone that is not known")
    if isinstance(zone, ZoneInfo):
        return zone.key
    hours, remainder = divmod(zone.utcoffset(None) or timedelta(), timedelta(hours=1))
    if remainder or abs(hours) > _MAX_OFFSET_HOURS:
        return Unknown("a time zone with a fixed offset that is no whole hour")
    if not hours:
        return "UTC"
    return f"Etc/GMT{-hours:+}"  # these names have the opposite sign of the offset


def get_dag_zone(start_dates: Iterable[Value], airflow: Airflow) -> str | Unknown:
    """Return the zone of the first of `start_dates` that has one, or else the default zone of `airflow`."""
    for start_date in start_dates:
        zones = [_get_start_date_zone(parse_date(option)) for option in get_options(start_date)]
        if any(zone != zones[0] for zone in zones):
            return copy_unknown(start_date)
        if zones[0]:
            return zones[0]
    return airflow.zone


def parse_date(value: Value) -> Value:
    """Convert an ISO 8601 string to a `datetime`, and return any other `value` unchanged."""
    if not isinstance(value, str):
        return value
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return Unknown("a date that cannot be read")


def _get_start_date_zone(start_date: Value) -> str | Unknown | None:
    if isinstance(start_date, datetime):
        zone = start_date.tzinfo
    elif isinstance(start_date, RelativeDatetime):
        zone = start_date.zone
    elif unknown := find_unknown(start_date):
        return Unknown(f"its time zone comes from its start date: {unknown.cause}", unknown.location)
    else:
        return None
    return get_zone_name(zone) if zone else None
