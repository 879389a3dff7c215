"""Creates and updates the copies of the runtime module. A file that the user wrote or edited is never replaced."""

import os
from pathlib import Path

from migrate import runtime
from migrate.errors import MigrateError
from migrate.model import Project
from migrate.model.edits import Change
from migrate.model.plan import Plan
from migrate.runtime.limits import supports_dispatcher


def build_module_changes(project: Project, plan: Plan) -> list[Change]:
    """Return the changes for `plan.modules`, and those that renew unedited copies from other releases.

    Raise `MigrateError` if an existing file or directory prevents a module that `plan` needs.
    """
    if not supports_dispatcher(project.airflow.version, project.airflow.patch):
        return []  # no consumer is dated, and a renewed copy would stop those that an earlier release converted
    changes = []
    for file in dict.fromkeys([*plan.module_files, *_find_modules_in_use(project)]):
        if not os.path.lexists(file):
            _require_no_package(file)
            _require_no_shadowed_module(file)
            changes.append(Change(file, None, runtime.build_module_source()))
            continue
        source = _read_module(file)
        if file in plan.module_files:
            _require_usable_module(file, source)
        if runtime.classify_module_copy(source) == "pristine" and not runtime.is_current_module(source):
            changes.append(Change(file, source, runtime.build_module_source()))
    return changes


def _find_modules_in_use(project: Project) -> list[str]:
    """Return the existing modules in the directories above each DAG that calls `keep_dates`, up to `project.root`."""
    directories = {directory for dag in project.dags if dag.kept_dates for directory in Path(dag.entry_file).parents}
    paths = [directory / f"{runtime.MODULE_NAME}.py" for directory in directories]
    return sorted(str(path) for path in paths if path.parent.is_relative_to(project.root) and path.is_file())


def _read_module(file: str) -> bytes:
    try:
        return Path(file).read_bytes()
    except OSError as error:
        raise MigrateError(f"{os.path.relpath(file)} cannot be read: {error.strerror}.") from error


def _require_no_package(file: str) -> None:
    directory = file.removesuffix(".py")
    if os.path.isdir(directory):
        raise MigrateError(
            f"The directory {os.path.relpath(directory)} has the name of the runtime module, "
            f"{runtime.MODULE_NAME}. Rename it."
        )


def _require_no_shadowed_module(file: str) -> None:
    """Airflow also imports from `plugins` and `config`, so a module there and `file` would compete for the name."""
    for directory_name in ("plugins", "config"):
        other_file = Path(file).parent.parent / directory_name / os.path.basename(file)
        if other_file.is_file():
            _require_usable_module(str(other_file), _read_module(str(other_file)))


def _require_usable_module(file: str, source: bytes) -> None:
    status = runtime.classify_module_copy(source)
    if status == "foreign":
        raise MigrateError(
            f"{os.path.relpath(file)} has the name of the runtime module, but migrate did not generate it. Rename it."
        )
    if status == "modified" and not runtime.has_dispatcher(source):
        raise MigrateError(
            f"{os.path.relpath(file)} was edited, and lacks the dispatcher that new `keep_dates(...)` calls need. "
            "Move the file, run this command again, and apply your edits to the new copy."
        )
