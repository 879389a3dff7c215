"""Copies a project to a temporary directory, so that its DAG files run outside the original."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from migrate.model.edits import Change

_EXCLUDED_DIRECTORY_NAMES = {".git", ".hg", ".tox", "__pycache__", "node_modules"}
_MAX_FILE_BYTES = 50_000_000


def copy_project(source: Path, destination: Path, changes: Iterable[Change]) -> None:
    """Copy the directory `source` to `destination`, and apply `changes` to the copy."""

    def find_excluded_names(directory: str, names: list[str]) -> list[str]:
        return [name for name in names if _is_excluded(Path(directory, name), destination)]

    shutil.copytree(source, destination, symlinks=True, ignore=find_excluded_names, copy_function=shutil.copyfile)
    for directory, directory_names, file_names in os.walk(destination):
        os.chmod(directory, 0o700)  # `copytree` preserves a read-only mode
        for name in (*directory_names, *file_names):
            path = Path(directory, name)
            if path.is_symlink():
                _retarget_symlink(path, source, destination)
    for change in changes:
        relative_path = Path(os.path.realpath(change.file)).relative_to(source)
        (destination / relative_path).write_bytes(change.after)


def _is_excluded(path: Path, destination: Path) -> bool:
    """Exclude tool directories, virtualenvs, ancestors of `destination`, and special, unreadable or large files."""
    if path.is_symlink():
        return False
    if path.is_dir():
        is_virtualenv = (path / "pyvenv.cfg").exists()
        return path.name in _EXCLUDED_DIRECTORY_NAMES or is_virtualenv or destination.is_relative_to(path)
    return not path.is_file() or not os.access(path, os.R_OK) or path.stat().st_size >= _MAX_FILE_BYTES


def _retarget_symlink(symlink: Path, source: Path, destination: Path) -> None:
    """Point `symlink` at the copy of its original target, or at the original if that is outside `source`."""
    target = Path(os.path.realpath(source / symlink.relative_to(destination)))
    if target.is_relative_to(source):
        target = destination / target.relative_to(source)
    symlink.unlink()
    symlink.symlink_to(target)
