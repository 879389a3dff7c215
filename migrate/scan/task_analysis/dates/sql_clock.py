"""The reads of the database's clock in a query."""

import re
from collections.abc import Iterator

from migrate.model import DateRead, SourceRange
from migrate.scan.task_analysis.dates.names import TIME_ZONE

_CLOCK = re.compile(
    r"(?<![\w.])"
    r"(?:(?:now(?:64)?|get(?:utc)?date|sys(?:utc)?datetime|curtime|(?:unix|clock|statement|transaction)_timestamp)"
    r"\s*\(\s*\)"
    r"|(?:current_(?:timestamp|datetime|time)|utc_timestamp|sysdate|systimestamp|localtimestamp)\b"
    r"|'now'::timestamp\w*"
    r"|datetime\s*\(\s*'now'[^()]{0,80}\))"
    r"(?:\s*\(\s*\))?"
)
# Ten times as fast as `_CLOCK`.
_CLOCK_PREFILTER = re.compile("now|get|current_|sysdate|sysutc|curtime|timestamp|offset")
_DATE_IN_ZONE = re.compile(rf"(?i:current_date|current_timestamp|now\(\))[^\n;]{{0,30}}?['\"]({TIME_ZONE.pattern})")
# The next five patterns apply to this many characters before or after a match of `_CLOCK`.
_CONTEXT_LENGTH = 80
_COMPARISON_BEFORE = re.compile(
    r"(?:[<>]=?|\bbetween|\band|\bwhere|\bor)\s*(?:\w*\s*\(\s*(?:'?\w+'?\s*,\s*|-\d+\s*,\s*)*)*$"
)
_TIME_FUNCTION_BEFORE = re.compile(
    r"(?:diff|\bage|\bhour|(?:extract|date_?part|date_trunc)(?=\s*\(\s*'?(?:hour|minute|epoch)))\s*\([^()]*$"
)
_OPERATOR_AFTER = re.compile(r"\s*(?:[<>]|-|between\b)")
_TRUNCATION_BEFORE = re.compile(
    r"\b(?:date|to_date|trunc|date_trunc\s*\(\s*'?(?:day|week|month|quarter|year)'?\s*,)\s*\(?\s*$"
)
_TRUNCATION_AFTER = re.compile(r"\s*\)?\s*(?:::\s*date\b|as\s+date\b|,\s*(?:day|week|month|quarter|year)\b)")

# Snowflake's time travel, and BigQuery's current date in a zone that is neither named nor UTC.
_IMPLICIT_TIME_OF_DAY = re.compile(
    r"\b(?:at|before)\s*\(\s*offset\s*=>|\bcurrent_date\s*\(\s*+(?!\)|['\"](?:utc|[a-z]+/[\w/]+)['\"])"
)

# These apply to the expression that contains a match of `_CLOCK`.
_CLAUSE_BOUNDARY = re.compile(
    r"\b(?:(?P<predicate>where|and|or|on|when|having)|select|set|values|then|else|from|join|by|union|limit)\b|;"
)
_DATE_CONVERSION = re.compile(r"\b(?:date|to_date|trunc|date_trunc|to_char|date_format|format\w*)\b")
# A whole time of day, such as `HH24:MI`, is the format of a timestamp column.
_SUB_DAY_UNIT = re.compile(r"(?<![a-z_])(?:hours?|minutes?|hh(?:24|12)?)\b(?!:)|%[hk]\b(?!:)|/\s*24\b")
_ZONE_CONVERSION = re.compile(
    r"\b(?:at\s+time\s+zone|timezone\s*\()(?!\s*'utc')|\b(?:convert_tz|convert_timezone|from_utc_timestamp)\b"
)


def find_sql_clock_reads(text: str, location: SourceRange) -> Iterator[DateRead]:
    """A clock value that is only selected or stored is a timestamp column, and filters no rows."""
    lowercase_text = text.lower()
    if not _CLOCK_PREFILTER.search(lowercase_text):
        return
    for zone in _DATE_IN_ZONE.findall(text):
        yield DateRead("clock", "the current date", location, zone=zone)
    if _IMPLICIT_TIME_OF_DAY.search(lowercase_text):
        yield DateRead("clock", "the current time", location, uses_time_of_day=True)
    for match in _CLOCK.finditer(lowercase_text):
        start, end = match.span()
        before = lowercase_text[max(start - _CONTEXT_LENGTH, 0) : start]
        after = lowercase_text[end : end + _CONTEXT_LENGTH]
        if _compares_time_of_day(before, after):
            yield DateRead("clock", match[0], location, uses_time_of_day=True)
            continue
        expression, is_predicate = _extract_expression(before, after)
        if not is_predicate and not _DATE_CONVERSION.search(expression):
            continue
        if _SUB_DAY_UNIT.search(expression):
            yield DateRead("clock", match[0], location, uses_time_of_day=True)
        elif _ZONE_CONVERSION.search(expression):
            context = text[max(start - _CONTEXT_LENGTH, 0) : end + _CONTEXT_LENGTH]
            zones = [zone for zone in TIME_ZONE.findall(context) if zone.lower() in expression]
            yield from (DateRead("clock", "the current date", location, zone=zone) for zone in zones)
            if not zones:  # the day of a zone that is not known can change at any time
                yield DateRead("clock", match[0], location, uses_time_of_day=True)


def _compares_time_of_day(before: str, after: str) -> bool:
    if _TRUNCATION_BEFORE.search(before) or _TRUNCATION_AFTER.match(after):
        return False
    return bool(
        _COMPARISON_BEFORE.search(before) or _TIME_FUNCTION_BEFORE.search(before) or _OPERATOR_AFTER.match(after)
    )


def _extract_expression(before: str, after: str) -> tuple[str, bool]:
    """Return the predicate or the column around a clock value, without that value, and whether it is a predicate."""
    is_predicate = False
    if boundaries := list(_CLAUSE_BOUNDARY.finditer(before)):
        is_predicate = boundaries[-1]["predicate"] is not None
        before = before[boundaries[-1].end() :]
    if boundary := _CLAUSE_BOUNDARY.search(after):
        after = after[: boundary.start()]

    clause = before + after
    start = depth = 0
    for index, character in enumerate(clause):
        if character == "(":
            depth += 1
        elif character == ")":
            depth = max(depth - 1, 0)
        elif character == "," and depth == 0:
            if index >= len(before):
                return clause[start:index], is_predicate
            start = index + 1
    return clause[start:], is_predicate
