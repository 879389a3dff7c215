"""Runs the scan and the pipeline for a command, with a progress bar on a terminal."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

lazy from rich.console import Console
lazy from rich.progress import track

lazy from migrate.model import Project
lazy from migrate.pipeline import Migration, migrate
lazy from migrate.scan import Analyzer, scan
lazy from migrate.settings import Flags, Settings, load_settings

_MIN_FILES_FOR_PROGRESS_BAR = 300


def scan_project(settings: Settings) -> tuple[Project, Analyzer]:
    return scan(settings, _track_progress)


def build_migration(path: Path, flags: Flags) -> Migration:
    """Scan the project at `path` and compute its changes. Write nothing."""
    settings = load_settings(path, flags)
    project, analyzer = scan_project(settings)
    return migrate(project, analyzer, settings)


def _track_progress(files: Sequence[str]) -> Iterable[str]:
    if len(files) < _MIN_FILES_FOR_PROGRESS_BAR or not sys.stderr.isatty():
        return files
    # No refresh thread, because the pipeline forks later.
    return track(files, "Reading", console=Console(stderr=True), transient=True, auto_refresh=False)
