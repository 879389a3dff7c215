"""Combines the flags and the project's configuration files into `Settings`."""

import os
from pathlib import Path

from migrate.errors import MigrateError
from migrate.settings.dags_links import find_dags_links
from migrate.settings.deployment import resolve_airflow
from migrate.settings.directories import ScanRoot, find_project_root, find_scan_root, list_ancestors
from migrate.settings.files import SettingsFiles
from migrate.settings.line_length import find_line_length
from migrate.settings.pyproject import get_name_template, get_runtime_module_name, read_pyproject
from migrate.settings.values import Flags, Settings, StatedLink


def load_settings(path: Path, flags: Flags) -> Settings:
    """Return the settings for the PATH argument `path`. Raise `MigrateError` for any invalid value."""
    if not os.path.exists(path):
        raise MigrateError(f"{path} does not exist.")
    path_argument = path
    path = path.resolve()
    directory = path if path.is_dir() else path.parent
    project_root = find_project_root(directory)
    pyproject = read_pyproject(directory, project_root)
    table = pyproject.settings
    config_file = pyproject.file or project_root / "pyproject.toml"

    dags_directory = _resolve_dags_directory(table.get("dags-folder"), config_file, directory)
    dags_links = find_dags_links(path_argument, project_root)
    linked_directories = (Path(link.target) for link in dags_links if link.target == link.dags_directory)
    known_directory = dags_directory or next(filter(directory.is_relative_to, linked_directories), None)
    scan_root = ScanRoot(known_directory) if known_directory else find_scan_root(directory, project_root)
    readable_directories = [project_root, scan_root.directory]
    if table:
        readable_directories.append(config_file.parent)
    boundary = os.path.commonpath(readable_directories)
    config_directories = [ancestor for ancestor in list_ancestors(directory) if ancestor.is_relative_to(boundary)]

    return Settings(
        path=str(path),
        scan_root=str(scan_root.directory),
        boundary=boundary,
        airflow=resolve_airflow(flags.airflow_version, pyproject, Path(boundary), scan_root.directory),
        dags_directory=str(dags_directory) if dags_directory else None,
        dags_links=dags_links,
        runtime_module=get_runtime_module_name(pyproject),
        is_scan_root_widened=scan_root.is_widened,
        config_file=str(config_file),
        accept=(*table.get("accept", ()), *flags.accept),
        links=tuple(StatedLink.parse(text) for text in (*table.get("link", ()), *flags.link)),
        only=tuple(flags.only or table.get("only", ())),
        exclude=(*table.get("exclude", ()), *flags.exclude),
        dataset_name=get_name_template(pyproject, "dataset-name", Settings.dataset_name, ["dag", "task"]),
        dag_dataset_name=get_name_template(pyproject, "dag-dataset-name", Settings.dag_dataset_name, ["dag"]),
        always_time_gate=table.get("time-gate") == "always",
        no_runtime_module=flags.no_runtime_module,
        line_length=find_line_length(pyproject, config_directories, SettingsFiles(Path(boundary))),
        check_select=tuple(table.get("check-select", ())),
        check_ignore=tuple(table.get("check-ignore", ())),
        baseline=config_file.parent / table["baseline"] if "baseline" in table else None,
    )


def _resolve_dags_directory(setting: str | None, config_file: Path, directory: Path) -> Path | None:
    """Resolve the `dags-folder` setting. Return None if it is unset, or neither inside nor above `directory`."""
    if setting is None:
        return None
    dags_directory = (config_file.parent / setting).resolve()
    if not dags_directory.is_dir():
        raise MigrateError(f"`dags-folder` in {config_file} resolves to {dags_directory}, which is not a directory.")
    if dags_directory.is_relative_to(directory) or directory.is_relative_to(dags_directory):
        return dags_directory
    return None
