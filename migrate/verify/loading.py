"""Loads copies of the project in Airflow's interpreter, each with a temporary `AIRFLOW_HOME`."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from migrate.errors import MigrateError
from migrate.model import Airflow, ImportRoot
from migrate.model.edits import Change
from migrate.pipeline import Migration
from migrate.verify.copying import copy_project
from migrate.verify.descriptions import DagBagDescription
from migrate.verify.layout import Layout, find_layout

_SCRIPT = Path(__file__).with_name("describe_dags.py")
# These environment variables would point Airflow at the user's database, secrets or logs.
_EXCLUDED_VARIABLE_PREFIXES = (
    "AIRFLOW_CONFIG",
    "AIRFLOW__DATABASE__",
    "AIRFLOW__CORE__SQL_",
    "AIRFLOW__SECRETS__",
    "AIRFLOW__LOGGING__",
)


class LoadResult(NamedTuple):
    before: DagBagDescription
    after: DagBagDescription


class _Workspace(NamedTuple):
    """The temporary files of one subprocess."""

    airflow_home: Path
    original_root: Path

    @property
    def project_root(self) -> Path:
        return self.airflow_home / "project"

    @property
    def log_file(self) -> Path:
        return self.airflow_home / "output"

    @property
    def description_file(self) -> Path:
        return self.airflow_home / "dags.json"

    def translate_path(self, path: str) -> str:
        """Return the counterpart of `path` in the copy, or `path` itself if it is outside `original_root`."""
        if not Path(path).is_relative_to(self.original_root):
            return path
        return str(self.project_root / os.path.relpath(path, self.original_root))


def load_before_and_after(migration: Migration, python: str, timeout_seconds: float) -> LoadResult:
    """Load the project without and with `migration.changes`, in two concurrent subprocesses of `python`."""
    executable = shutil.which(os.path.expanduser(python))
    if executable is None:
        raise MigrateError(f"--python {python} is not an executable file or a command on PATH.")
    executable = os.path.abspath(executable)
    deadline = time.monotonic() + timeout_seconds
    original_root = Path(migration.settings.boundary)
    with tempfile.TemporaryDirectory(prefix="migrate-verify-", ignore_cleanup_errors=True) as temporary_directory:
        before = _Workspace(Path(temporary_directory, "before").resolve(), original_root)
        after = _Workspace(Path(temporary_directory, "after").resolve(), original_root)
        with (
            _start_loader(executable, migration, before, changes=()) as before_process,
            _start_loader(executable, migration, after, changes=migration.changes) as after_process,
        ):
            try:
                for process in (before_process, after_process):
                    process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                message = f"DAG import took more than {timeout_seconds:g} seconds. Increase --timeout."
                raise MigrateError(message) from None
            return LoadResult(
                before=_read_description(before, python, before_process.returncode),
                after=_read_description(after, python, after_process.returncode),
            )


@contextmanager
def _start_loader(
    executable: str, migration: Migration, workspace: _Workspace, changes: Iterable[Change]
) -> Iterator[subprocess.Popen[bytes]]:
    """Copy the project with `changes` into `workspace`, and run `describe_dags.py` on it until the context exits."""
    copy_project(workspace.original_root, workspace.project_root, changes)
    layout = find_layout(migration)
    dags_directory = workspace.translate_path(layout.loaded_directory)
    entries = {root: _mount_root(root, workspace) for root in layout.import_roots}
    import_roots = entries.values()
    environment = _build_environment(migration.settings.airflow, layout, entries[layout.dags_root], workspace)
    with workspace.log_file.open("wb") as log:
        process = subprocess.Popen(
            [executable, _SCRIPT, dags_directory, workspace.project_root, workspace.description_file, *import_roots],
            cwd=workspace.project_root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        _kill_process_group(process)


def _mount_root(root: ImportRoot, workspace: _Workspace) -> str:
    """Return the `sys.path` entry for `root`, after linking it under its package name if it has one."""
    directory = workspace.translate_path(root.directory)
    if not root.package:
        return directory
    entry = tempfile.mkdtemp(dir=workspace.airflow_home)
    link = Path(entry, *root.package.split("."))
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(directory)
    return entry


def _build_environment(airflow: Airflow, layout: Layout, dags_directory: str, workspace: _Workspace) -> dict[str, str]:
    plugins_directory = str(workspace.airflow_home / "plugins")
    if layout.plugins_directory:
        plugins_directory = workspace.translate_path(layout.plugins_directory)
    inherited_roots = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_EXCLUDED_VARIABLE_PREFIXES)}
    return inherited | {
        "AIRFLOW_HOME": str(workspace.airflow_home),
        "AIRFLOW__CORE__DAGS_FOLDER": dags_directory,
        "AIRFLOW__CORE__PLUGINS_FOLDER": plugins_directory,
        "AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX": "glob" if airflow.has_glob_ignore_files else "regexp",
        "AIRFLOW__CORE__DAG_DISCOVERY_SAFE_MODE": str(airflow.dag_discovery_safe_mode),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DEFAULT_TIMEZONE": airflow.zone,
        "AIRFLOW__CORE__EXECUTOR": "SequentialExecutor" if airflow.major == 2 else "LocalExecutor",
        "PYTHONPATH": os.pathsep.join(map(workspace.translate_path, inherited_roots)),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def _kill_process_group(process: subprocess.Popen[bytes]) -> None:
    """Kill `process` and, where process groups exist, every process that the DAG files started."""
    with suppress(ProcessLookupError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    process.wait()


def _read_description(workspace: _Workspace, python: str, returncode: int) -> DagBagDescription:
    if not workspace.description_file.exists():
        message = f"DAG import failed: --python {python} exited with status {returncode}"
        if log_text := workspace.log_file.read_text("utf-8", "backslashreplace").strip():
            last_line = log_text.rpartition("\n")[2]
            raise MigrateError(f"{message}: {last_line}")
        raise MigrateError(f"{message} and no output.")
    # Error messages and dataset names can contain the path of the copy, which differs between the two workspaces.
    escaped_root = json.dumps(f"{workspace.project_root}/")[1:-1]
    text = workspace.description_file.read_text("utf-8").replace(escaped_root, "")
    description: DagBagDescription = json.loads(text)
    return description
