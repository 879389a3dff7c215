"""The directories that `verify` gives Airflow: those that Airflow adds itself, and those that the imports show."""

import os
from pathlib import PurePath
from typing import NamedTuple

from migrate.links.module_locations import ModuleLocator
from migrate.model import ImportRoot
from migrate.pipeline import Migration


class Layout(NamedTuple):
    loaded_directory: str  # the files below it are loaded
    dags_root: ImportRoot  # its `sys.path` entry is Airflow's `dags_folder`
    plugins_directory: str | None
    import_roots: tuple[ImportRoot, ...]  # in the order of `sys.path`; `dags_root` is one of them


def find_layout(migration: Migration) -> Layout:
    project, settings = migration.project, migration.settings
    locator = ModuleLocator(project, settings)
    dags_by_directory = {locator.get_dags_directory(dag): dag for dag in project.dags}
    dags_directories = sorted(dags_by_directory) or [settings.scan_root]
    loaded_directory = os.path.commonpath(dags_directories)
    dags_roots = [locator.locate_module(dags_by_directory[path]).root for path in sorted(dags_by_directory)]
    dags_roots += [locator.locate_module(conversion.consumer).root for conversion in migration.plan.conversions]
    dags_roots = dags_roots or [ImportRoot(loaded_directory)]

    roots: list[ImportRoot] = []
    for directory in settings.get_airflow_import_roots(loaded_directory):
        if directory == loaded_directory:
            roots += dags_roots
        elif PurePath(directory).is_relative_to(settings.boundary):
            roots.append(ImportRoot(directory))
    plugins_directory = f"{os.path.dirname(loaded_directory)}/plugins"
    has_plugins = ImportRoot(plugins_directory) in roots
    for root in sorted({root for file_roots in project.import_roots.values() for root in file_roots}):
        # Airflow adds no subdirectory of a DAG directory.
        is_subdirectory = settings.get_named_dags_directory(root.directory) not in (None, root.directory)
        if root.role in ("primary", "additional") and not is_subdirectory:
            roots.append(root)
    return Layout(
        loaded_directory, dags_roots[0], plugins_directory if has_plugins else None, tuple(dict.fromkeys(roots))
    )
