"""Finds the directories of a repository that may hold the deployment of the scanned DAGs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.settings.directories import NEVER_SCANNED

_MAX_DEPTH = 5
_UNRELATED_DIRECTORY_NAMES = frozenset({"test", "tests", "doc", "docs", "example", "examples", "logs", "dbt_packages"})
_VIRTUAL_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
# Subdirectories whose requirements are Airflow's, and not those of another program in the repository.
_AIRFLOW_DIRECTORY_NAMES = frozenset({"airflow", "dags", "docker", "requirements"})


class DeploymentLayout(NamedTuple):
    homes: list[Path]  # the parent of each scanned DAG directory; never empty
    files: list[Path]  # all files outside the homes of DAGs that are not scanned

    def applies_to(self, file: Path, home: Path) -> bool:
        """Return whether `file` may describe the deployment of `home`, because it is in no other home."""
        return all(home.is_relative_to(other) for other in self.homes if file.is_relative_to(other))

    def is_distant(self, file: Path, home: Path) -> bool:
        directory = file.parent
        if directory.name in _AIRFLOW_DIRECTORY_NAMES:
            directory = directory.parent
        return not home.is_relative_to(directory)


def find_layout(boundary: Path, scan_root: Path) -> DeploymentLayout:
    homes = []
    files = []
    for directory, subdirectory_names, file_names in _walk_repository(boundary, scan_root):
        if "dags" in subdirectory_names and directory.is_relative_to(scan_root):
            homes.append(directory)
        files += [directory / name for name in sorted(file_names)]
    return DeploymentLayout(homes or [scan_root], files)


def is_virtual_environment(subdirectory_names: list[str], file_names: list[str]) -> bool:
    return not _VIRTUAL_ENVIRONMENT_MARKERS.isdisjoint([*subdirectory_names, *file_names])


def _walk_repository(boundary: Path, scan_root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Walk like `os.walk`, down to `scan_root` and to `_MAX_DEPTH` levels below each directory on the way."""
    user_directory = Path(os.path.expanduser("~"))
    depths = {boundary: 0}
    for directory_name, subdirectory_names, file_names in os.walk(boundary):
        directory = Path(directory_name)
        depth = depths.pop(directory)
        is_other_home = "dags" in subdirectory_names and not directory.is_relative_to(scan_root)
        if depth and (is_other_home or is_virtual_environment(subdirectory_names, file_names)):
            subdirectory_names.clear()
            continue
        yield directory, subdirectory_names, file_names

        # The subdirectories of `/` and `~` belong to no single project.
        is_shared = directory in (Path(directory.anchor), user_directory) and directory != scan_root
        has_deployment_subdirectories = depth < _MAX_DEPTH and directory.name != "dags" and not is_shared
        entered_names = []
        for name in sorted(subdirectory_names):
            subdirectory = directory / name
            if scan_root.is_relative_to(subdirectory):
                depths[subdirectory] = 0
            elif has_deployment_subdirectories and not _is_unrelated(name):
                depths[subdirectory] = depth + 1
            else:
                continue
            entered_names.append(name)
        subdirectory_names[:] = entered_names


def _is_unrelated(directory_name: str) -> bool:
    if directory_name.startswith("."):
        return directory_name not in (".docker", ".helm")
    return directory_name in NEVER_SCANNED or directory_name in _UNRELATED_DIRECTORY_NAMES
