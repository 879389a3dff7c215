"""The patterns of `.airflowignore`, as each Airflow version parses and matches them."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

lazy import re2
lazy from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from migrate.errors import MigrateError
from migrate.model import Airflow

_COMMENT = re.compile(r"(?<!\s)\s*#.*")


class IgnorePattern(NamedTuple):
    text: str
    base_directory: str | None  # paths are matched relative to it; if None, only their last component is
    search: Callable[[str], object]
    is_negated: bool = False


def parse_patterns(file: str, content: bytes, dags_directory: str, airflow: Airflow) -> Iterator[IgnorePattern]:
    """Yield the patterns of the ignore file `file`. A byte-order mark and spaces are part of them, as in Airflow."""
    try:
        lines = [_COMMENT.sub("", line.decode()) for line in content.splitlines()]
        for line in filter(None, lines):
            if airflow.has_glob_ignore_files:
                yield from _compile_glob(line, os.path.dirname(file), airflow)
            else:
                yield from _compile_regexp(line, dags_directory, airflow)
    except (ValueError, re.PatternError) as error:
        raise MigrateError(f"{os.path.relpath(file)} is invalid, and Airflow fails on it too: {error}") from error


def join_patterns(patterns: Sequence[IgnorePattern], airflow: Airflow) -> tuple[IgnorePattern, ...]:
    """Up to Airflow 3.0, a repeated pattern counts only at its first position."""
    if airflow.version >= (3, 1):
        return tuple(patterns)
    unique_patterns: dict[tuple[str, str | None], IgnorePattern] = {}
    for pattern in patterns:
        unique_patterns.setdefault((pattern.text, pattern.base_directory), pattern)
    return tuple(unique_patterns.values())


def is_ignored(patterns: Sequence[IgnorePattern], path: str, airflow: Airflow, *, is_directory: bool) -> bool:
    """The last matching pattern decides."""
    for pattern in reversed(patterns):
        subject = os.path.basename(path)
        if pattern.base_directory is not None:
            subject = path[len(pattern.base_directory) + 1 :]
        if airflow.has_glob_ignore_files:
            if is_directory and (airflow.version >= (3, 1) or pattern.text.endswith("/")):
                subject += "/"
            elif not is_directory and airflow.version >= (3, 2) and pattern.text.rstrip().endswith("/"):
                continue
        if pattern.search(subject):
            return not pattern.is_negated
    return False


def _compile_glob(line: str, directory: str, airflow: Airflow) -> Iterator[IgnorePattern]:
    if line.strip() == "/":
        return
    strips_indentation = airflow.version < (2, 11) or airflow.version == (3, 0)  # these come with pathspec 0.x
    glob = GitIgnoreSpecPattern(line.lstrip() if strips_indentation else line)
    if glob.regex is not None:
        base_directory = directory if line.startswith("/") or "/" in line.rstrip("/") else None
        search = glob.match_file if airflow.version >= (3, 1) else glob.regex.match
        yield IgnorePattern(line, base_directory, search, is_negated=not glob.include)


def _compile_regexp(line: str, dags_directory: str, airflow: Airflow) -> Iterator[IgnorePattern]:
    """Airflow skips an invalid pattern. From 2.7 to 2.11 it uses RE2, which has no lookahead or backreference."""
    if not (2, 7) <= airflow.version < (3, 0):
        with suppress(re.PatternError):
            yield IgnorePattern(line, dags_directory, re.compile(line).search)
        return
    options = re2.Options()
    options.log_errors = False
    with suppress(re2.error):
        regexp = re2.compile(line.encode(), options)
        yield IgnorePattern(line, dags_directory, lambda subject: regexp.search(os.fsencode(subject)))
