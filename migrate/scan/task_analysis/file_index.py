"""Finds the repository's files by the end of their paths, since a deployment mounts them in another directory."""

import os
import re
from functools import cached_property
from importlib.util import decode_source
from typing import NamedTuple

from migrate.interpreter import Files
from migrate.model import UNKNOWN_SUBSTRING, Unknown
from migrate.settings.directories import NEVER_SCANNED

_FILE_EXTENSION = re.compile(r".\.[A-Za-z]{1,5}$")


class TextFile(NamedTuple):
    path: str
    text: str


class FileIndex:
    """The files below `root_directory`, except hidden files and virtualenvs."""

    def __init__(self, files: Files, root_directory: str) -> None:
        self.files = files
        self._root_directory = root_directory
        self._best_matches: dict[tuple[str, int], tuple[str, ...]] = {}

    @cached_property
    def paths_by_name(self) -> dict[str, list[str]]:
        paths_by_name: dict[str, list[str]] = {}
        visited_directories = {os.path.realpath(self._root_directory)}
        pending = self._list_entries(self._root_directory)
        while pending:
            path = pending.pop()
            # Testing the extension first avoids a system call for most files.
            if _FILE_EXTENSION.search(path) or (names := self.files.list_directory(path)) is None:
                paths_by_name.setdefault(os.path.basename(path), []).append(path)
                continue
            real_path = os.path.realpath(path)
            if real_path not in visited_directories and "pyvenv.cfg" not in names:
                visited_directories.add(real_path)
                pending += self._list_entries(path)
        return paths_by_name

    def read_file(self, path: str) -> TextFile | None:
        """Return None if `path` is missing, too large, outside the project or not UTF-8, which Airflow expects."""
        content = self.files.read_file(path)
        if content is None:
            return None
        try:
            return TextFile(path, decode_source(content) if path.endswith(".py") else content.decode("utf-8-sig"))
        except SyntaxError, UnicodeError, LookupError:
            return None

    def find_best_matches(self, path: str, min_component_count: int = 1) -> list[str]:
        """Return the files that share the most trailing components with `path`, which may be partially known."""
        key = (path, min_component_count)
        if key not in self._best_matches:
            self._best_matches[key] = tuple(self._compute_best_matches(path, min_component_count))
        return list(self._best_matches[key])

    def _compute_best_matches(self, path: str, min_component_count: int) -> list[str]:
        components = [component for component in reversed(path.split("/")) if component not in ("", ".")]
        if not components:
            return []
        patterns = [Unknown("", text=component) for component in components]
        match_counts = {file: _count_matching_components(patterns, file) for file in self._find_by_name(patterns[0])}
        best_count = max([min_component_count, *match_counts.values()])
        return [file for file, count in match_counts.items() if count == best_count]

    def _find_by_name(self, pattern: Unknown) -> list[str]:
        if UNKNOWN_SUBSTRING not in pattern.text:
            return self.paths_by_name.get(pattern.text, [])
        stem, _extension = os.path.splitext(pattern.text)
        if not stem.strip(UNKNOWN_SUBSTRING):
            return []
        return [path for name, paths in self.paths_by_name.items() if pattern.may_equal(name) for path in paths]

    def _list_entries(self, directory: str) -> list[str]:
        """Return the paths in descending order, so that a stack pops them in ascending order."""
        names = sorted(self.files.list_directory(directory) or (), reverse=True)
        return [f"{directory}/{name}" for name in names if not name.startswith(".") and name not in NEVER_SCANNED]


def _count_matching_components(patterns: list[Unknown], file: str) -> int:
    """`patterns` are in reverse order, starting with that of the file name."""
    count = 0
    for pattern, component in zip(patterns, reversed(file.split("/")), strict=False):
        if not pattern.may_equal(component):
            break
        count += 1
    return count
