"""Which Python files Airflow executes: those that pass its safe mode, and the modules that they import."""

import os
from collections.abc import Callable, Iterable
from functools import cached_property

from migrate.model import Airflow, Project, find_reachable
from migrate.settings import Settings


def passes_safe_mode(source: bytes, airflow: Airflow) -> bool:
    """Return whether Airflow imports a file with this `source` that it finds in its DAG directory."""
    if not airflow.dag_discovery_safe_mode:
        return True
    source = source.lower()
    return b"airflow" in source and (b"dag" in source or (airflow.major > 2 and b"asset" in source))


def find_loaded_files(
    entry_files: Iterable[str], list_imports: Callable[[str], Iterable[str]], settings: Settings
) -> set[str]:
    """Return `entry_files` and the files that they import.

    An entry outside a named DAG directory, such as a test, does not make Airflow load a file inside one.
    """

    def list_unnamed_imports(file: str) -> list[str]:
        return [imported for imported in list_imports(file) if not settings.get_named_dags_directory(imported)]

    loaded_files = set(entry_files)
    named_files = {file for file in loaded_files if settings.get_named_dags_directory(file)}
    unnamed_files = loaded_files - named_files
    loaded_files |= find_reachable(named_files, list_imports)
    return loaded_files | find_reachable(unnamed_files, list_unnamed_imports)


class DagDirectories:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._settings = settings

    def may_contain(self, path: str) -> bool:
        """Return whether `path` may be in a directory that Airflow searches for DAG files."""
        if self._settings.get_named_dags_directory(f"{path}/"):
            return True
        if self._has_named_directory:
            return path.startswith(self._other_directories)
        return path.startswith(f"{self._project.root}/")

    @cached_property
    def _has_named_directory(self) -> bool:
        return any(self._settings.get_named_dags_directory(dag.entry_file) for dag in self._project.dags)

    @cached_property
    def _other_directories(self) -> tuple[str, ...]:
        """The unnamed directories that hold DAG files, each with a trailing slash."""
        files = {dag.entry_file for dag in self._project.dags} - self._project.importers.keys()
        unnamed_files = [file for file in files if not self._settings.get_named_dags_directory(file)]
        return tuple({f"{os.path.dirname(file)}/" for file in unnamed_files})
