"""Wraps the lines that the edits made too long, and no others."""

import ast
from bisect import bisect_right
from collections import Counter
from itertools import groupby

from migrate.transform.layout.line_breaker import LineBreaker, get_width
from migrate.transform.layout.logical_line import LogicalLine
from migrate.transform.layout.row_map import RowMap
from migrate.transform.source import Source

_NESTED_FIELDS = ("decorator_list", "body", "handlers", "orelse", "finalbody", "cases")


def wrap_long_lines(text: str, original: Source, row_map: RowMap, line_length: int) -> str:
    """Wrap each line of `text` that exceeds `line_length`, unless it already did in `original`."""
    edited = Source(text)
    rows = _find_rows_to_wrap(edited, original, row_map, line_length)
    if not rows:
        return text
    offsets = _find_statement_offsets(edited)
    first_rows = sorted(offsets)
    lines = list(edited.lines)
    for first_row, group in groupby(rows, lambda row: first_rows[max(bisect_right(first_rows, row) - 1, 0)]):
        breaker = LineBreaker(LogicalLine(edited, offsets[first_row]), line_length, original.indent_unit)
        for row in group:
            lines[row] = breaker.break_row(row)
    return "".join(lines)


def _find_rows_to_wrap(edited: Source, original: Source, row_map: RowMap, line_length: int) -> list[int]:
    new_rows = _find_long_rows(edited, line_length)
    if not new_rows:
        return []
    old_rows = _find_long_rows(original, line_length)
    old_lines = Counter(original.lines[row] for row in old_rows)
    new_lines = Counter(edited.lines[row] for row in new_rows)
    if new_lines <= old_lines:
        return []
    if all(new_lines[line] == count for line, count in old_lines.items()):
        # No edit has touched a long line, so the text identifies them without the cost of `row_map`.
        return [row for row in new_rows if edited.lines[row] not in old_lines]
    exempt_rows = {row_map.find_new_row(row) for row in old_rows}
    unchanged_lines = {line for line, count in old_lines.items() if new_lines[line] <= count}
    return [row for row in new_rows if row not in exempt_rows and edited.lines[row] not in unchanged_lines]


def _find_long_rows(source: Source, line_length: int) -> list[int]:
    return [row for row, line in enumerate(source.lines) if get_width(line) > line_length]


def _find_statement_offsets(source: Source) -> dict[int, int]:
    """Map each row on which a statement, an `except` clause or a decorator starts to the offset of the first one."""
    offsets: dict[int, int] = {}
    nodes: list[ast.AST] = [*source.tree.body]
    for node in nodes:
        if isinstance(node, ast.expr):  # a decorator, whose expression may be parenthesized
            row = node.lineno - 1
            if source.lines[row].lstrip().startswith("@"):
                offsets[row] = source.line_offsets[row] + source.lines[row].index("@")
            continue
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            offset = source.get_offset(node.lineno, node.col_offset)
            offsets[node.lineno - 1] = min(offset, offsets.get(node.lineno - 1, offset))
        for field in _NESTED_FIELDS:
            nodes += getattr(node, field, ())
    return offsets
