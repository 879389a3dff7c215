"""Finds the imports and DAG arguments that work on only some Airflow versions."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.runtime import MODULE_NAME
from migrate.settings.deployment.evidence import ALL_VERSIONS, Version
from migrate.settings.deployment.layout import is_virtual_environment
from migrate.settings.directories import NEVER_SCANNED, is_readable_file


class Marker(NamedTuple):
    """A construct that limits the version of the Airflow that loads it."""

    description: str
    first_version: Version
    last_version: Version
    text_pattern: bytes  # a file without it is not parsed
    name_pattern: str  # for the names that `_list_names` returns

    @property
    def versions(self) -> frozenset[Version]:
        return frozenset(version for version in ALL_VERSIONS if self.first_version <= version <= self.last_version)


_OLDEST = min(ALL_VERSIONS)
_NEWEST = max(ALL_VERSIONS)
SDK_IMPORT = Marker("imports airflow.sdk", (3, 0), _NEWEST, rb"airflow\.sdk", r"airflow\.sdk\b")
# Airflow 3 has moved these modules, and still imports them with a warning.
AIRFLOW_2_IMPORT = Marker(
    "has an import of Airflow 2",
    (2, 0),
    _NEWEST,
    rb"airflow\.(decorators|operators\.(bash|python|empty)|sensors\.external_task)\b",
    r"airflow\.(decorators|operators\.(bash|python|empty)|sensors\.external_task)\b",
)
AIRFLOW_1_IMPORT = Marker(
    "has an import that works only on Airflow 1",
    _OLDEST,
    _OLDEST,
    rb"from airflow\.(operators|hooks|sensors|operators\.sensors) import",
    r"airflow\.(operators|hooks|sensors|operators\.sensors)\.[A-Z]",
)
_MARKERS = (
    SDK_IMPORT,
    AIRFLOW_2_IMPORT,
    AIRFLOW_1_IMPORT,
    Marker("imports airflow.datasets", (2, 4), (3, 1), rb"airflow\.datasets", r"airflow\.datasets\b"),
    Marker("passes schedule", (2, 4), _NEWEST, rb"schedule\s*=", r"DAG\(schedule\)"),
    Marker("passes schedule_interval", _OLDEST, (2, 11), rb"schedule_interval\s*=", r"DAG\(schedule_interval\)"),
    Marker(
        "has an import that Airflow 3 removed",
        _OLDEST,
        (2, 11),
        rb"days_ago|airflow\.(contrib|operators\.(dummy|\w+_operator))",
        r"airflow\.(utils\.dates\.days_ago|contrib|operators\.(dummy|(bash|dummy|python)_operator))\b",
    ),
)


def find_markers(root: Path) -> dict[Marker, Path]:
    """Return the first file under `root` for each marker that occurs.

    `AIRFLOW_2_IMPORT` counts only in a file without `SDK_IMPORT`.
    """
    files_by_marker: dict[Marker, Path] = {}
    for file in _iterate_python_files(root):
        source = file.read_bytes()
        if b"airflow" not in source:
            continue
        missing_markers = [marker for marker in _MARKERS if marker not in files_by_marker]
        if not any(re.search(marker.text_pattern, source) for marker in missing_markers):
            continue
        names = _list_names(source)
        markers = [marker for marker in _MARKERS if any(re.match(marker.name_pattern, name) for name in names)]
        for marker in markers:
            if marker is not AIRFLOW_2_IMPORT or SDK_IMPORT not in markers:
                files_by_marker.setdefault(marker, file)
    return files_by_marker


def _list_names(source: bytes) -> list[str]:
    """Return the qualified names that `source` always imports, and `DAG(keyword)` for the keywords of its DAGs.

    An import under `try` or `if` may fail or be skipped, so it is left out.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return []
    names = []
    constructors = set()
    for statement in module.body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            for alias in statement.names:
                names.append(f"{statement.module}.{alias.name}")
                if names[-1].startswith("airflow.") and alias.name in ("DAG", "dag"):
                    constructors.add(alias.asname or alias.name)

    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in constructors:
            names += [f"DAG({keyword.arg})" for keyword in node.keywords]
        if not isinstance(node, (ast.If, ast.IfExp, ast.Try)):
            pending += ast.iter_child_nodes(node)
    return names


def _iterate_python_files(root: Path) -> Iterator[Path]:
    for directory, subdirectory_names, file_names in os.walk(root):
        if directory != str(root) and is_virtual_environment(subdirectory_names, file_names):
            subdirectory_names.clear()
            continue
        subdirectory_names[:] = sorted(
            name for name in subdirectory_names if not name.startswith(".") and name not in NEVER_SCANNED
        )
        for name in sorted(file_names):
            if name == f"{MODULE_NAME}.py":  # the generated module imports from both major versions
                continue
            if name.endswith(".py") and is_readable_file(file := Path(directory, name)) and not file.is_symlink():
                yield file
