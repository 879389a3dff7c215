"""Selects the hunks of the patch that belong to one consumer."""

import os
import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from migrate.model import Dag, SourceRange
from migrate.output.formatting import format_path
from migrate.output.patch import format_file_diff
lazy from migrate.pipeline import Migration

_HUNK_START = re.compile(r"^(?=@@ -\d)", re.MULTILINE)
_OLD_RANGE = re.compile(r"@@ -(?P<start>\d+),(?P<count>\d+)")
_CHANGED_IMPORT = re.compile(r"^[-+](from|import) ", re.MULTILINE)
_MAX_IMPORT_HUNKS = 2  # only this many leading hunks of a file are searched for imports
_MAX_DIFF_LINES = 200


class _Hunk(NamedTuple):
    start_line: int  # in the old file
    end_line: int  # the first line after the hunk
    text: str

    def overlaps(self, location: SourceRange) -> bool:
        return location.line <= self.end_line and self.start_line <= location.end_line


class HunkIndex:
    """The hunks of a migration's patch, by the consumer that needs them."""

    def __init__(self, migration: Migration) -> None:
        self._changes = migration.source_changes
        self._locations_by_consumer: dict[Dag | None, list[SourceRange]] = defaultdict(list)
        for edit, consumers in migration.edits.items():
            for consumer in consumers:
                self._locations_by_consumer[consumer].append(edit.location)

    def format_diffs(self, consumer: Dag | None) -> dict[str, str]:
        """Return the hunks for `consumer` by relative path, truncated to `_MAX_DIFF_LINES` lines for each file."""
        locations_by_file: dict[str, list[SourceRange]] = defaultdict(list)
        for location in sorted(self._locations_by_consumer[consumer]):
            locations_by_file[location.file].append(location)
        return {
            format_path(file): _truncate_diff(self._select_hunks(file, locations))
            for file, locations in locations_by_file.items()
        }

    def _select_hunks(self, file: str, locations: list[SourceRange]) -> str:
        """Join the hunks of `file` that overlap one of `locations` or change the imports."""
        texts = []
        for index, hunk in enumerate(self._hunks_by_file.get(file, ())):
            changes_imports = index < _MAX_IMPORT_HUNKS and _CHANGED_IMPORT.search(hunk.text)
            if changes_imports or any(map(hunk.overlaps, locations)):
                texts.append(hunk.text)
        return "".join(texts)

    @cached_property
    def _hunks_by_file(self) -> dict[str, list[_Hunk]]:
        return {change.file: _parse_hunks(format_file_diff(change, os.getcwd())) for change in self._changes}


def _parse_hunks(diff: str) -> list[_Hunk]:
    hunks = []
    for text in _HUNK_START.split(diff):
        if match := _OLD_RANGE.match(text):
            start_line = int(match["start"])
            hunks.append(_Hunk(start_line, start_line + int(match["count"]), text))
    return hunks


def _truncate_diff(diff: str) -> str:
    *lines, remainder = diff.split("\n", _MAX_DIFF_LINES)
    if remainder:
        lines.append("@@ the patch has the rest")
    return "\n".join(lines)
