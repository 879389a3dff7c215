"""Selects the value of each of Airflow's options from the evidence."""

import re
from collections.abc import Sequence
from os.path import relpath
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from migrate.errors import MigrateError, suggest_nearest
from migrate.model import Airflow
from migrate.settings.deployment.evidence import DefaultOptionEvidence, Evidence, OptionEvidence, Version

type OptionValue = str | bool

_BOOLEANS = frozendict({"t": True, "true": True, "1": True, "f": False, "false": False, "0": False})
_ZONE_NAME = re.compile(r"[\w+-]{1,32}(/[\w+-]{1,32}){0,2}")


class DetectedOption(NamedTuple):
    value: OptionValue | None  # None for Airflow's default
    uncertainty: str = ""  # why `value` is only an assumption


def detect_option(option: str, evidence_by_home: Sequence[Sequence[Evidence]], version: Version) -> DetectedOption:
    """Return the value of `option` on which the deployments of all homes agree."""
    default = get_default_value(option, version)
    sources_by_value: dict[OptionValue | None, str] = {}
    default_sources = []
    for evidence in evidence_by_home:
        statements = [item for item in evidence if isinstance(item, OptionEvidence) and item.option == option]
        top_rank = max((item.rank for item in statements), default=None)
        for item in statements:
            if item.rank == top_rank:
                sources_by_value.setdefault(_parse_value(option, item.value), relpath(item.file))
        for other in evidence:
            if isinstance(other, DefaultOptionEvidence) and other.option == option:
                default_sources.append(relpath(other.file))
        if not statements:
            default_sources.append("another deployment")

    unknown_source = sources_by_value.pop(None, None)
    value = next(iter(sources_by_value), None)
    if unknown_source:
        return DetectedOption(value, f"its value in {unknown_source} is not known")
    if default_sources:
        sources_by_value.setdefault(default, default_sources[0])
    if len(sources_by_value) > 1:
        statement_texts = [f"{source} has {stated_value}" for stated_value, source in sources_by_value.items()]
        return DetectedOption(value, f"the values conflict: {', '.join(statement_texts)}")
    return DetectedOption(value)


def get_default_value(option: str, version: Version) -> OptionValue:
    airflow = Airflow(version)
    defaults: dict[str, OptionValue] = {
        "default_timezone": airflow.zone,
        "dag_ignore_file_syntax": "glob" if airflow.has_glob_ignore_files else "regexp",
        "dag_discovery_safe_mode": airflow.dag_discovery_safe_mode,
        "create_cron_data_intervals": airflow.has_cron_intervals,
        "catchup_by_default": airflow.default_catchup,
        "default_deferrable": airflow.default_deferrable,
    }
    return defaults[option]


def validate_timezone(zone_name: str) -> str:
    """Return the IANA name for Airflow's `default_timezone`."""
    if zone_name.lower() == "utc":
        return "UTC"
    try:
        ZoneInfo(zone_name)
    except (KeyError, ValueError, OSError) as error:
        if zone_name == "system":
            hint = " Set `default-timezone` in [tool.migrate] to an IANA name."
        else:
            hint = suggest_nearest(zone_name, available_timezones())
        raise MigrateError(f"Unknown default time zone {zone_name!r}.{hint}") from error
    return zone_name


def _parse_value(option: str, text: str | None) -> OptionValue | None:
    """Return None for a text that is no value of `option`, such as a template. It is never shown."""
    if text is None:
        return None
    if option == "default_timezone":
        zone_name = text.strip()  # quotes are part of the value, which Airflow then does not recognise
        if zone_name.strip("\"'").lower() == "utc":
            return "UTC"
        return zone_name if _ZONE_NAME.fullmatch(zone_name) else None
    if option == "dag_ignore_file_syntax":
        return text if text in ("glob", "regexp") else None
    return _BOOLEANS.get(text.partition("#")[0].strip().lower())
