"""The dates that a shell command, a query or a script reads other than through a template."""

import re
from collections.abc import Iterator
from functools import lru_cache

from migrate.model import DateRead, SourceRange
from migrate.scan.task_analysis.dates import names
from migrate.scan.task_analysis.dates.sql_clock import find_sql_clock_reads

# A bare or partly unknown prefix may select any of the variables.
_ENVIRONMENT_VARIABLE = re.compile(r"AIRFLOW_CTX(?:_(?:EXECUTION_DATE|LOGICAL_DATE|DAG_RUN_ID)|_?(?![A-Z_]))")
_FORMAT_FIELD = re.compile(r"(?:(?<![{$])\{|%\()(\w+)[}:!.)]")  # filled by `.format(**context)` or `% context`

_DATE_COMMAND = re.compile(
    r"(?:(?P<substitution>\$\(|`)|^|[;&|])[ \t]*(?:TZ=\S+\s+)?"
    r"(?:/usr)?(?:/bin/)?g?date\b(?P<options>[^)`\n]*)",
    re.MULTILINE,
)
_FILE_AGE_OPTION = re.compile(r"\s-(?:[acm](?:min|time)|newer[acm]t)\s")
_INLINE_PYTHON_CLOCK = re.compile(r"\b(?:datetime|pendulum)\.(?:utcnow|now|today)\(|\btime\.(?:time|strftime)\(")
_INLINE_PYTHON = re.compile(r"\bpython[\d.]*\s++(?:-c|-?\s*<<)")
_ZONE_ASSIGNMENT = re.compile(r"\bTZ=([^\s;]+)")
_DATE_FORMAT_ARGUMENT = re.compile(r"\s[^;&|]{0,80}\+['\"]?%")
_COMMAND_CONTEXT_LENGTH = 1000  # characters before a match of `_DATE_COMMAND`
_DATE_FORMAT_OPTION = re.compile(r"\+|-I")
_DATE_TIME_OF_DAY_OPTION = re.compile(r"%[-_]?[HIMSTRXcsklN]|hour|min|-I[hms]")


@lru_cache(maxsize=16_384)  # the strings of a helper are reached from every task that uses it
def find_text_reads(text: str, location: SourceRange) -> tuple[DateRead, ...]:
    return tuple(_iterate_text_reads(text, location))


def _iterate_text_reads(text: str, location: SourceRange) -> Iterator[DateRead]:
    yield from _find_environment_reads(text, location)
    if "{" in text or "%(" in text:
        yield from _find_format_field_reads(text, location)
    if "date" in text:
        yield from _find_date_command_reads(text, location)
    if "find " in text and _FILE_AGE_OPTION.search(text):
        yield DateRead("clock", "the age of files", location, uses_time_of_day=True)
    if _INLINE_PYTHON.search(text) and _INLINE_PYTHON_CLOCK.search(text):
        yield DateRead("clock", "the clock in inline Python", location, uses_time_of_day=True)
    yield from find_sql_clock_reads(text, location)


def _find_environment_reads(text: str, location: SourceRange) -> Iterator[DateRead]:
    for variable in _ENVIRONMENT_VARIABLE.findall(text):
        if variable.endswith("RUN_ID"):
            yield DateRead("identity", variable, location, uses_time_of_day=True)
        else:
            yield DateRead("stored", variable, location, uses_time_of_day=True)


def _find_format_field_reads(text: str, location: SourceRange) -> Iterator[DateRead]:
    for key in _FORMAT_FIELD.findall(text):
        if key in names.CONTEXT_KEYS and key not in names.AMBIGUOUS_KEYS:
            yield names.build_context_read(key, location, uses_time_of_day=True)


def _find_date_command_reads(text: str, location: SourceRange) -> Iterator[DateRead]:
    zone_values = [value for value in _ZONE_ASSIGNMENT.findall(text) if value.strip("\"'").upper() != "UTC"]
    zones = {match[0] for value in zone_values if (match := names.TIME_ZONE.search(value))}
    # The day of a zone that is not known can change at any time. So can that of one of several zones.
    has_unknown_zone = len(zones) > 1 or not all(map(names.TIME_ZONE.search, zone_values))
    for match in _DATE_COMMAND.finditer(text):
        if not match["substitution"] and not _DATE_FORMAT_ARGUMENT.match(match["options"]):
            continue  # a word of a query, or a command that only logs the time
        if _DATE_FORMAT_OPTION.search(match["options"]):
            uses_time_of_day = _DATE_TIME_OF_DAY_OPTION.search(match["options"]) is not None or has_unknown_zone
        else:
            # The default format includes the time of day, which is irrelevant in a log message.
            uses_time_of_day = "echo" not in _get_last_command(text, match.start())
        yield DateRead("clock", "`date`", location, uses_time_of_day, zone=min(zones, default=None))


def _get_last_command(text: str, end: int) -> str:
    script = text[max(end - _COMMAND_CONTEXT_LENGTH, 0) : end]
    for separator in ("\n", ";", "&&"):
        script = script.rpartition(separator)[2]
    return script
