"""The immutable types that hold command-line flags and resolved settings."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

lazy from pathspec import GitIgnoreSpec

from migrate.errors import MigrateError
from migrate.model import Airflow
from migrate.settings.dags_links import DagsLink


class Flags(NamedTuple):
    """The command-line options that affect `Settings`. An empty value defers to `[tool.migrate]`."""

    airflow_version: str | None = None
    accept: Sequence[str] = ()
    link: Sequence[str] = ()
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    no_runtime_module: bool = False


class StatedLink(NamedTuple):
    """A dependency that the user declared with `--link` or the `link` setting."""

    producer: str
    task: str | None  # None for the whole producer DAG
    consumer: str

    @classmethod
    def parse(cls, text: str) -> Self:
        source, _, consumer = text.strip().partition(":")
        producer, slash, task = source.partition("/")
        if not producer or not consumer or (slash and not task):
            raise MigrateError(f"Invalid link {text!r}: expected PRODUCER[/TASK]:CONSUMER.")
        return cls(producer, task or None, consumer)


@dataclass(frozen=True)
class Settings:
    """The resolved settings. All paths, including the `file` arguments of the methods, are absolute."""

    path: str  # the PATH argument; only files under it are edited
    scan_root: str  # the directory whose DAG files are analysed
    boundary: str  # no file outside this directory is read
    airflow: Airflow
    dags_directory: str | None = None  # the `dags-folder` setting, if it applies to `path`
    dags_links: tuple[DagsLink, ...] = ()
    runtime_module: str | None = None  # the `runtime-module` setting: a dotted import name
    is_scan_root_widened: bool = False  # `scan_root` is an ancestor of `path` that was chosen heuristically
    config_file: str | None = None  # the `pyproject.toml` in which settings are saved; it may not exist yet
    accept: tuple[str, ...] = ()
    links: tuple[StatedLink, ...] = ()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    dataset_name: str = "{dag}/{task}"
    dag_dataset_name: str = "{dag}"
    always_time_gate: bool = False
    no_runtime_module: bool = False
    line_length: int = 88
    check_select: tuple[str, ...] = ()
    check_ignore: tuple[str, ...] = ()
    baseline: Path | None = None

    def is_accepted(self, code: str, dag_id: str) -> bool:
        """Return whether an entry of `accept` covers the reason `code` for the DAG `dag_id`."""
        return not self._accept_set.isdisjoint(("all", code, f"all:{dag_id}", f"{code}:{dag_id}"))

    def is_named_in_accept(self, code: str, dag_id: str) -> bool:
        """Like `is_accepted`, but without `all`, which answers questions and gives up no safeguard."""
        return not self._accept_set.isdisjoint((code, f"{code}:{dag_id}"))

    def is_in_path(self, file: str) -> bool:
        return file == self.path or file.startswith(os.path.join(self.path, ""))

    def may_edit(self, file: str) -> bool:
        return self.is_in_path(file) and not self.is_excluded(file)

    def is_excluded(self, file: str) -> bool:
        """Return whether a pattern in `exclude` matches `file`.

        A pattern may be absolute, or relative to the working directory, `boundary`, `scan_root` or `path`.
        """
        if not self.exclude:
            return False
        base_directories = {os.getcwd(), self.boundary, self.scan_root, self.path} - {"/"}
        if any(os.path.isabs(pattern) for pattern in self.exclude):
            base_directories.add("/")
        for directory in base_directories:
            prefix = os.path.join(directory, "")
            if file.startswith(prefix) and self._exclude_spec.match_file(file.removeprefix(prefix)):
                return True
        return False

    def get_named_dags_directory(self, file: str) -> str | None:
        """Return `dags_directory` if it is set, else the outermost `dags` directory of `file` within `boundary`.

        A file that a `dags` directory links to belongs to that directory.
        """
        if self.dags_directory:
            return self.dags_directory
        for link in self.dags_links:
            if link.leads_to(file):
                return link.dags_directory
        boundary_parent = os.path.dirname(self.boundary.rstrip("/"))
        index = file.find("/dags/", len(boundary_parent.rstrip("/")))
        if index < 0:
            return None
        return file[: index + len("/dags")]

    def get_airflow_import_roots(self, dags_directory: str) -> list[str]:
        """Return the entries that Airflow appends to `sys.path`, if the parent of `dags_directory` is its home."""
        airflow_home = os.path.dirname(dags_directory)
        other_roots = [f"{airflow_home}/config", f"{airflow_home}/plugins"]
        if self.airflow.version < (2, 10):
            return [dags_directory, *other_roots]
        return [*other_roots, dags_directory]

    def get_import_roots(self, file: str) -> list[str]:
        """Return the directories in which the imports of `file` are searched: Airflow's, then all likely additions."""
        dags_directory = self.get_named_dags_directory(file) or self.scan_root
        roots = [
            *self.get_airflow_import_roots(dags_directory),
            f"{self.scan_root}/dags",
            f"{self.scan_root}/plugins",
            os.path.dirname(dags_directory),
            self.scan_root,
            self.boundary,
        ]
        directory = os.path.dirname(file)
        while len(directory) > len(self.boundary):
            roots.append(directory)
            directory = os.path.dirname(directory)
        return list(dict.fromkeys(roots))

    @cached_property
    def _accept_set(self) -> frozenset[str]:
        return frozenset(self.accept)

    @cached_property
    def _exclude_spec(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in self.exclude)
