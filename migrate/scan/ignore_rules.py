"""Which `.gitignore` and `.airflowignore` files apply to a path, and whether they show that Airflow skips it."""

import copy
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

lazy from pathspec import GitIgnoreSpec

from migrate.errors import MigrateError
from migrate.scan.airflow_ignore import IgnorePattern, is_ignored, join_patterns, parse_patterns
from migrate.scan.files import ProjectFiles
from migrate.settings import Settings

type IgnoreStatus = Literal["included", "uncertain", "ignored"]


class _GitIgnoreFile(NamedTuple):
    directory: str
    spec: GitIgnoreSpec


@dataclass(frozen=True)
class IgnoreRules:
    """The ignore files that apply in one directory below `root`, outermost first."""

    root: str
    files: ProjectFiles
    settings: Settings
    git_files: tuple[_GitIgnoreFile, ...] = ()
    patterns: tuple[IgnorePattern, ...] = ()  # as applied from the named DAG directory, or else from `root`
    # As applied if the DAG directory is `outermost_directory`, the first that has an `.airflowignore`.
    possible_patterns: tuple[IgnorePattern, ...] = ()
    outermost_directory: str | None = None
    dags_directory: str | None = None  # the named DAG directory, once it is entered

    def get_status(self, path: str, *, is_directory: bool) -> IgnoreStatus:
        airflow = self.settings.airflow
        if is_ignored(self.patterns, path, airflow, is_directory=is_directory):
            return "ignored"
        if self._is_ignored_by_git(f"{path}/" if is_directory else path):
            # Airflow loads an untracked file too, such as one that a build step generates.
            return "uncertain" if self.dags_directory else "ignored"
        if is_ignored(self.possible_patterns, path, airflow, is_directory=is_directory):
            return "uncertain"
        return "included"

    def enter_directory(self, directory: str, names: Collection[str]) -> IgnoreRules:
        """Return the rules for the entries `names` of `directory`."""
        rules = self
        if self.dags_directory is None and self.settings.get_named_dags_directory(f"{directory}/") == directory:
            rules = copy.replace(rules, dags_directory=directory, patterns=())  # Airflow reads no file above it
        if ".gitignore" in names:
            rules = rules._add_git_file(directory)
        if ".airflowignore" in names:
            patterns = rules._read_patterns(rules.patterns, directory, rules.dags_directory or self.root)
            rules = copy.replace(rules._add_possible_patterns(directory), patterns=patterns)
        return rules

    def add_inherited_files(self) -> IgnoreRules:
        """Return the rules with the ignore files between the top of the repository and `root`."""
        directories: list[str] = []
        directory = self.root
        while not os.path.exists(f"{directory}/.git") and directory != os.path.dirname(directory):
            directory = os.path.dirname(directory)
            directories.insert(0, directory)
        rules = self
        for directory in directories:
            names = self.files.list_directory(directory) or ()
            if ".gitignore" in names:
                rules = rules._add_git_file(directory)
            if ".airflowignore" in names and not self.settings.dags_directory:
                rules = rules._add_possible_patterns(directory)
        if rules.get_status(self.root, is_directory=True) != "included":  # the user named `root` explicitly
            return self
        return rules

    def _is_ignored_by_git(self, path: str) -> bool:
        """The innermost file with a matching pattern decides."""
        for directory, spec in reversed(self.git_files):
            is_excluded = spec.check_file(path[len(directory) + 1 :]).include
            if is_excluded is not None:
                return is_excluded
        return False

    def _add_git_file(self, directory: str) -> IgnoreRules:
        file = f"{directory}/.gitignore"
        # Git matches bytes, so an undecodable one must equal the same byte in a file name.
        lines = (self.files.read_file(file) or b"").decode("utf-8-sig", "surrogateescape").splitlines()
        try:
            git_file = _GitIgnoreFile(directory, GitIgnoreSpec.from_lines(lines))
        except (ValueError, re.PatternError) as error:
            raise MigrateError(f"{os.path.relpath(file)} has an invalid pattern: {error}") from error
        return copy.replace(self, git_files=(*self.git_files, git_file))

    def _add_possible_patterns(self, directory: str) -> IgnoreRules:
        outermost_directory = self.outermost_directory or self.dags_directory or directory
        patterns = self._read_patterns(self.possible_patterns, directory, outermost_directory)
        return copy.replace(self, possible_patterns=patterns, outermost_directory=outermost_directory)

    def _read_patterns(
        self, inherited_patterns: tuple[IgnorePattern, ...], directory: str, dags_directory: str
    ) -> tuple[IgnorePattern, ...]:
        file = f"{directory}/.airflowignore"
        airflow = self.settings.airflow
        content = self.files.read_file(file)
        if content is None:
            raise MigrateError(f"{os.path.relpath(file)} cannot be read, so it is not known which files Airflow loads.")
        return join_patterns([*inherited_patterns, *parse_patterns(file, content, dags_directory, airflow)], airflow)
