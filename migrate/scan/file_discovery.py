"""Lists the Python and data files that a scan covers."""

import os
from typing import NamedTuple
lazy import zipfile

from migrate.model import UnreadFile
from migrate.scan.files import RUNTIME_FILE, ProjectFiles
from migrate.scan.ignore_rules import IgnoreRules
from migrate.settings import Settings
from migrate.settings.directories import NEVER_SCANNED

_DATA_SUFFIXES = (".yml", ".yaml", ".json", ".toml")
_VIRTUAL_ENVIRONMENT_MARKERS = {"pyvenv.cfg", "conda-meta"}


class DiscoveredFiles(NamedTuple):
    python_files: list[str]
    data_files: list[str]
    unread_paths: list[UnreadFile]  # directories, links and archives that may hold DAG files
    uncertain_paths: frozenset[str] = frozenset()  # those of the above that Airflow may ignore


class _Entry(NamedTuple):
    path: str
    real_path: str
    is_directory: bool
    rules: IgnoreRules
    is_uncertain: bool  # Airflow may ignore a directory above it


def discover_files(root: str, files: ProjectFiles, settings: Settings) -> DiscoveredFiles:
    """Return the files below `root` that Airflow may load. Ignored files can still be imported."""
    return _DirectoryWalker(root, files).walk_root(IgnoreRules(root, files, settings).add_inherited_files())


class _DirectoryWalker:
    def __init__(self, root: str, files: ProjectFiles) -> None:
        self._root = root
        self._files = files
        self._discovered = DiscoveredFiles([], [], [])
        self._uncertain_paths: set[str] = set()
        self._visited_real_paths: set[str] = set()
        self._symlinks: list[_Entry] = []

    def walk_root(self, rules: IgnoreRules) -> DiscoveredFiles:
        self._visit_entry(_Entry(self._root, os.path.realpath(self._root), True, rules, is_uncertain=False))
        # Symbolic links come last, so that a file with several paths is listed under its real one.
        for symlink in self._symlinks:
            self._visit_entry(symlink)
        return self._discovered._replace(uncertain_paths=frozenset(self._uncertain_paths))

    def _visit_entry(self, entry: _Entry) -> None:
        path = entry.path
        status = entry.rules.get_status(path, is_directory=entry.is_directory)
        if status == "ignored" or entry.real_path in self._visited_real_paths:
            return
        self._visited_real_paths.add(entry.real_path)
        if status == "uncertain" or entry.is_uncertain:
            self._uncertain_paths.add(path)
        if entry.real_path != path and not self._files.contains(path):
            self._discovered.unread_paths.append(UnreadFile(path, "it is a link out of the project"))
        elif entry.is_directory:
            self._visit_directory(entry)
        elif entry.real_path != path and not os.path.exists(path):  # such as the lock file of an editor
            return
        elif path.endswith(".py"):
            self._discovered.python_files.append(path)
        elif path.endswith(_DATA_SUFFIXES):
            self._discovered.data_files.append(path)
        elif _is_dag_archive(path):
            self._discovered.unread_paths.append(UnreadFile(path, "it is a zip archive of Python files"))

    def _visit_directory(self, directory: _Entry) -> None:
        try:
            children = sorted(os.scandir(directory.path), key=lambda child: child.name)
        except OSError as error:
            self._discovered.unread_paths.append(UnreadFile(directory.path, error.strerror or "it cannot be listed"))
            return
        names = {child.name for child in children}
        if directory.path != self._root and names & _VIRTUAL_ENVIRONMENT_MARKERS:
            return
        rules = directory.rules.enter_directory(directory.path, names)
        is_uncertain = directory.path in self._uncertain_paths
        for child in children:
            if child.name in NEVER_SCANNED or child.name == RUNTIME_FILE:
                continue
            if child.is_symlink():
                is_directory = os.path.isdir(child.path)
                if is_directory or child.name.endswith(".py"):
                    real_path = os.path.realpath(child.path)
                    self._symlinks.append(_Entry(child.path, real_path, is_directory, rules, is_uncertain))
            elif child.is_dir() or child.name.endswith((".py", ".zip", *_DATA_SUFFIXES)):
                real_path = os.path.join(directory.real_path, child.name)
                self._visit_entry(_Entry(child.path, real_path, child.is_dir(), rules, is_uncertain))


def _is_dag_archive(path: str) -> bool:
    """Airflow imports the top-level modules of a zip archive."""
    if not os.path.isfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(".py") and "/" not in name for name in archive.namelist())
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return False
