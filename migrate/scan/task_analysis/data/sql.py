"""Finds candidate tables in SQL with regular expressions. `sql_parser` confirms the few candidates that matter."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from migrate.model import DEFAULT_SCHEMAS, MASKED_TEMPLATE, PROCEDURE, RUN_DAY, TEMPLATE_DELIMITER, UNKNOWN_SUBSTRING
from migrate.scan.task_analysis.jinja_syntax import JINJA_COMMENT, JINJA_EXPRESSION, JINJA_STATEMENT

_UNKNOWN_PLACEHOLDER = TEMPLATE_DELIMITER * 2

_STATEMENT_START = re.compile(
    r"(?:^|;)[\s(]*+"
    r"(?:(?:select|with|insert|update|delete|merge|create|copy|truncate|refresh|call)\s|replace\s+into|unload\b)",
    re.IGNORECASE,
)
_WRITING_STATEMENT = re.compile(
    r"\b(?:insert|update|delete|merge|create|drop|alter|copy|truncate|refresh|call|exec|execute|into|unload)\s",
    re.IGNORECASE,
)
# After an unclosed `/*`, the rest of the text is kept like a string, and not searched again.
_STRING_OR_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/|(?P<string>'[^'\n]*'|/\*.*)", re.DOTALL)
_PATH_LITERAL = re.compile(
    r"(?:\b(?P<write_keyword>to|into)\s+|\b(?:from|join)\s+|\b(?:read_\w+|\w+_scan)\s*\(\s*)"
    r"'(?P<path>[^'\n/]*/[^'\n]*)'",
    re.IGNORECASE,
)

_REPEATED_SPACES = re.compile("  +")
_DISABLED_BLOCK = re.compile(r"\{%-?\s*if\s+(?:[Ff]alse|0)\s*-?%\}(?:(?!\{%).)*\{%-?\s*endif\s*-?%\}", re.DOTALL)
_IF_ELSE_BLOCK = re.compile(
    r"\{%-?\s*if\b[^%]*%\}((?:(?!\{%).)*)\{%-?\s*else\s*-?%\}((?:(?!\{%).)*)\{%-?\s*endif\s*-?%\}", re.DOTALL
)
_IF_BOUNDARY = re.compile(r"\{%-?\s*(if|endif)\b[^%]*%\}")
_SUBSTITUTION = re.compile(
    rf"(?P<expression>{JINJA_EXPRESSION})|{JINJA_STATEMENT}|{JINJA_COMMENT}"
    rf"|[{UNKNOWN_SUBSTRING}{RUN_DAY}]+|%\(\w+\)s|%s\b",
    re.DOTALL,
)

# The remaining patterns apply to lowercase text.
# `\w` excludes combining marks, such as the vowel signs of Indic scripts and Thai.
_IDENTIFIER = r'(?:[\w$#\u0300-\u167f\u1681-\u1fff\u3099\u309a-]+|"[^"\n]+"|`[^`\n]+`|\[[^\[\]\n]+\])'
_TABLE = rf"{_IDENTIFIER}(?:[.:]{_IDENTIFIER}){{0,3}}"
_WRITE_KEYWORD = r"into|update|table|view|copy|truncate|merge|insert|overwrite|delete\s+from|delete"
_MODIFIERS = r"(?:(?:if\s+(?:not\s+)?exists|table|into|only|overwrite|concurrently|from)\s+)*"
_WRITTEN_TABLE = re.compile(rf"\b(?:{_WRITE_KEYWORD})\s+{_MODIFIERS}({_TABLE})")
_READ_TABLE_LIST = re.compile(rf"\b(?:from|join|using|copy)\s[\s(]*((?:{_TABLE}(?:\s+(?:as\s+)?\w+)?\s*,\s*)*{_TABLE})")
_TABLE_AFTER_SUBQUERY = re.compile(rf"\)\s*(?:as\s+)?\w+\s*,\s*({_IDENTIFIER}(?:\.{_IDENTIFIER})+)")
_TABLE_IN_LIST = re.compile(rf"(?:^|,)\s*({_TABLE})")
_LOADED_TABLE = re.compile(
    rf"\b(?:refresh\s+materialized\s+view(?:\s+concurrently)?|replace\s+into|infile\s+\S+\s+into\s+table)\s+({_TABLE})"
)
_SWAPPED_TABLE = re.compile(rf"\btable\s+({_TABLE})\s+swap\s+with\b")
_RENAMED_TABLE = re.compile(rf"(?<![\w$#-])({_TABLE})\s+(?:rename\s+)?to\s+({_TABLE})(?=\s*(?:[;,]|$))")
_TEMPORARY_TABLE = re.compile(rf"\b(?:temp|temporary|volatile)\s+(?:table|view)\s+(?:if\s+not\s+exists\s+)?({_TABLE})")
_PROCEDURE_CALL = re.compile(r"(?m)(?:^|;)[^\S\n]*(?:call|exec|execute)\s+\w")
_USE_STATEMENT = re.compile(r"(?:^|;)\s*(?:use(?!\s+(?:warehouse|role))|set\s+search_path)\s+([^;\n]+)")


class Reference(NamedTuple):
    """A table or a path in a query."""

    writes: bool
    name: str
    line: int = 1


class QuerySummary(NamedTuple):
    tables: list[Reference]  # may contain false positives
    temporary_tables: set[str]
    selected_databases: list[str]  # by `USE` and `SET search_path`


def looks_like_sql(text: str) -> bool:
    return _STATEMENT_START.search(strip_comments(text)) is not None


def is_read_only(text: str) -> bool:
    """Return whether `text` is a query without any keyword that starts a write."""
    return looks_like_sql(text) and not _WRITING_STATEMENT.search(strip_comments(text))


def mask_templates(text: str) -> str:
    """Replace each template expression and query parameter with an identifier, so that `text` can be parsed.

    Equal expressions get equal identifiers.
    """
    text = _REPEATED_SPACES.sub(" ", text)  # this halves a typical query's length, and the time to search it
    text = _DISABLED_BLOCK.sub(_get_line_breaks, text)
    if _IF_ELSE_BLOCK.search(text):
        # The two branches may be invalid SQL in sequence, so each gets a copy of the query.
        text = _IF_ELSE_BLOCK.sub(r"\1", text) + ";\n" + _IF_ELSE_BLOCK.sub(r"\2", text)
    return _SUBSTITUTION.sub(_mask_substitution, text)


def find_conditional_writes(template: str) -> set[str]:
    """Return the tables that `template` writes only inside `{% if %}` blocks."""
    if not _IF_BOUNDARY.search(template):
        return set()
    return _find_written_tables(template) - _find_written_tables(_strip_conditional_blocks(template))


def _find_written_tables(template: str) -> set[str]:
    return {table.name for table in summarize_query(mask_templates(template)).tables if table.writes}


def _strip_conditional_blocks(template: str) -> str:
    unconditional_parts = []
    depth = 0
    for index, part in enumerate(_IF_BOUNDARY.split(template)):
        if index % 2:
            depth += 1 if part == "if" else -1
        elif depth <= 0:
            unconditional_parts.append(part)
    return " ".join(unconditional_parts)


def strip_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\g<string>", text)


@lru_cache(maxsize=16384)
def normalize_table_name(table: str) -> str:
    """Return `table` in lowercase, without quotes, a `$` partition decorator or a default schema.

    A last component that consists only of templates becomes UNKNOWN_SUBSTRING. `table` must be masked by
    `mask_templates`.
    """
    unquoted_table = re.sub(r'["`\[\]]', "", unicodedata.normalize("NFC", table.casefold()))
    components = unquoted_table.partition("$")[0].replace(":", ".").split(".")
    if len(components) == 2 and components[0] in DEFAULT_SCHEMAS:
        del components[0]
    components = [component.replace(_UNKNOWN_PLACEHOLDER, UNKNOWN_SUBSTRING) for component in components]
    known_text = MASKED_TEMPLATE.sub("", components[-1]).replace(UNKNOWN_SUBSTRING, "")
    if known_text != components[-1] and not any(map(str.isalnum, known_text)):
        components[-1] = UNKNOWN_SUBSTRING
    return ".".join(components)


def find_paths(text: str) -> list[Reference]:
    """Return the files that statements such as `COPY ... TO '...'` access. Their lines are not computed."""
    if "/" not in text or "'" not in text:
        return []
    return [
        Reference(writes=match["write_keyword"] is not None, name=match["path"])
        for match in _PATH_LITERAL.finditer(strip_comments(text))
    ]


@lru_cache(maxsize=1024)
def summarize_query(masked_query: str) -> QuerySummary:
    query = masked_query.lower()
    tables = list(_find_tables(query))
    tables += [Reference(writes=True, name=name) for name in find_replaced_tables(query)]
    if _PROCEDURE_CALL.search(query):
        tables.append(Reference(writes=True, name=PROCEDURE))
    temporary_tables = set()
    if "temp" in query or "volatile" in query:
        temporary_tables = {normalize_table_name(table) for table in _TEMPORARY_TABLE.findall(query)}
    return QuerySummary(tables, temporary_tables, _USE_STATEMENT.findall(query))


def find_replaced_tables(lowercase_query: str) -> list[str]:
    """Return the tables that are written by statements which sqlglot does not parse in every dialect."""
    tables = []
    if any(keyword in lowercase_query for keyword in ("refresh", "replace", "infile")):
        tables += _LOADED_TABLE.findall(lowercase_query)
    if "swap" in lowercase_query:
        tables += _SWAPPED_TABLE.findall(lowercase_query)
    if "rename" in lowercase_query:
        for old_name, new_name in _RENAMED_TABLE.findall(lowercase_query):
            schema = old_name.rpartition(".")[0]
            if schema and "." not in new_name:
                new_name = f"{schema}.{new_name}"
            tables.append(new_name)
    return [normalize_table_name(table) for table in tables]


def _get_line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _mask_substitution(match: re.Match[str]) -> str:
    if match["expression"] is not None:
        replacement = TEMPLATE_DELIMITER + re.sub(r"\W+", "", match["expression"]) + TEMPLATE_DELIMITER
    elif match[0].startswith("{"):  # a Jinja statement or comment
        replacement = " "
    else:
        replacement = _UNKNOWN_PLACEHOLDER
    return replacement + _get_line_breaks(match)


def _find_tables(query: str) -> Iterator[Reference]:
    """`query` is in lowercase."""
    write_offsets = {match[1]: match.start() for match in _WRITTEN_TABLE.finditer(query)}
    # A statement that changes existing rows depends on the task that wrote them, so it is also a read.
    read_offsets = {table: offset for table, offset in write_offsets.items() if not query.startswith("insert", offset)}
    for match in (*_READ_TABLE_LIST.finditer(query), *_TABLE_AFTER_SUBQUERY.finditer(query)):
        for table in _TABLE_IN_LIST.findall(match[1]):
            read_offsets[table] = min(read_offsets.get(table, len(query)), match.start())
    yield from _build_references(query, write_offsets, writes=True)
    yield from _build_references(query, read_offsets, writes=False)


def _build_references(query: str, offsets_by_table: dict[str, int], *, writes: bool) -> Iterator[Reference]:
    newline_offsets = [newline.start() for newline in re.finditer("\n", query)]
    for table, offset in offsets_by_table.items():
        if name := normalize_table_name(table):  # empty for a parameter such as `$1`
            yield Reference(writes, name, line=bisect_left(newline_offsets, offset) + 1)
