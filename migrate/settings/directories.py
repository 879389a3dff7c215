"""File system queries: the project root and the directory to scan for a PATH argument."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

NEVER_SCANNED = frozenset({"__pycache__", "node_modules", "site-packages", "dist-packages", ".git", ".hg", ".tox"})
_PROJECT_MARKERS = (".git", "pyproject.toml", "airflow.cfg")
_MAX_SAMPLED_FILES = 50


class ScanRoot(NamedTuple):
    directory: Path
    is_widened: bool = False  # `directory` is an ancestor of PATH that was chosen heuristically


def list_ancestors(directory: Path) -> list[Path]:
    """Return `directory` and its parents, nearest first."""
    return [directory, *directory.parents]


def is_readable_file(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK)


def find_project_root(directory: Path) -> Path:
    """Return the nearest ancestor of `directory` that has a project marker, or `directory` if there is none.

    The parent of the nearest `dags` ancestor takes precedence, unless the marker is above that `dags` directory.
    """
    marked_directory = next(filter(_has_project_marker, _iterate_project_ancestors(directory)), None)
    dags_directories = _list_dags_ancestors(directory)
    if dags_directories and (marked_directory is None or marked_directory.is_relative_to(dags_directories[0])):
        return dags_directories[0].parent
    return marked_directory or directory


def find_scan_root(directory: Path, project_root: Path) -> ScanRoot:
    """Return the DAG directory that contains `directory`. If none is named `dags`, infer it from neighbouring files."""
    dags_directories = [path for path in _list_dags_ancestors(directory) if path.is_relative_to(project_root)]
    if dags_directories:
        return ScanRoot(dags_directories[-1])
    if (directory / "dags").is_dir():
        return ScanRoot(directory)

    search_limit = project_root
    if project_root == directory and not (directory / ".git").exists():
        search_limit = Path.cwd()
    scan_root = directory
    for ancestor in _iterate_project_ancestors(directory.parent):
        if not ancestor.is_relative_to(search_limit):
            break
        if (ancestor / ".airflowignore").exists() or _has_dag_files(ancestor, excluded_directory=scan_root):
            scan_root = ancestor
    return ScanRoot(scan_root, is_widened=scan_root != directory)


def _list_dags_ancestors(directory: Path) -> list[Path]:
    return [ancestor for ancestor in list_ancestors(directory) if ancestor.name == "dags"]


def _iterate_project_ancestors(directory: Path) -> Iterator[Path]:
    """Yield `directory` and its parents, stopping before `~` or `/`, whose files belong to no single project."""
    for ancestor in list_ancestors(directory):
        if ancestor == ancestor.parent or str(ancestor) == os.path.expanduser("~"):
            return
        yield ancestor


def _has_project_marker(directory: Path) -> bool:
    return any((directory / name).exists() for name in _PROJECT_MARKERS)


def _has_dag_files(directory: Path, excluded_directory: Path) -> bool:
    """Return whether a sample of the Python files in the top two levels of `directory` contains a DAG file."""
    for pattern in ("*.py", "*/*.py"):
        files = (
            file
            for file in directory.glob(pattern)
            if not file.is_relative_to(excluded_directory) and "test" not in file.name
        )
        if any(_looks_like_dag_file(file) for file in islice(files, _MAX_SAMPLED_FILES)):
            return True
    return False


def _looks_like_dag_file(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        source = file.read_bytes()
    except OSError:
        return False
    return b"airflow" in source and (b"DAG(" in source or b"@dag" in source)
