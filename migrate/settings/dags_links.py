"""The symbolic links through which Airflow sees files that the project stores outside a `dags` directory."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.settings.directories import list_ancestors


class DagsLink(NamedTuple):
    """A `dags` directory that is a symbolic link, or a symbolic link directly inside one."""

    path: str
    target: str
    dags_directory: str  # resolved, so it equals `target` if the link itself is named `dags`

    def leads_to(self, path: str) -> bool:
        return path == self.target or path.startswith(f"{self.target}/")


def find_dags_links(path_argument: Path, project_root: Path) -> tuple[DagsLink, ...]:
    """Return the links of the `dags` directories on or beside the unresolved `path_argument`, or near the root."""
    candidates = [path for path in list_ancestors(path_argument.absolute()) if path.name == "dags"]
    for ancestor in list_ancestors(path_argument.resolve()):
        if ancestor.is_relative_to(project_root):
            candidates.append(ancestor / "dags")
    candidates += sorted(project_root.glob("*/dags"))
    links = [link for candidate in dict.fromkeys(candidates) for link in _list_links(candidate)]
    return tuple(link for link in links if Path(link.target).is_relative_to(project_root))


def _list_links(directory: Path) -> Iterator[DagsLink]:
    if not os.path.isdir(directory):
        return
    dags_directory = os.path.realpath(directory)
    if directory.is_symlink():
        yield DagsLink(str(directory), dags_directory, dags_directory)
    with suppress(OSError), os.scandir(dags_directory) as entries:  # the scan reports an unreadable directory
        for path in sorted(entry.path for entry in entries if entry.is_symlink()):
            target = os.path.realpath(path)
            if not Path(dags_directory).is_relative_to(target):
                yield DagsLink(path, target, dags_directory)
