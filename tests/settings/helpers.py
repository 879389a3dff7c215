"""Loads the deployment of a project in the working directory."""

import textwrap
from pathlib import Path

from migrate.settings import Flags, load_settings


def load_airflow(files, version=None, path="."):
    """Write `files`, whose values are text or bytes, and return the `Airflow` for the PATH argument `path`."""
    Path(".git").mkdir(exist_ok=True)
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return load_settings(Path(path), Flags(airflow_version=version)).airflow
