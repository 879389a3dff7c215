"""Finds the listener plugins that Airflow notifies of a failure, such as the timeout of a sensor."""

import re
from collections.abc import Iterable

from migrate.scan.files import ProjectFiles

_FAILURE_HOOK = re.compile(rb"(?m)^[^#\n]*\bon_(?:task_instance|dag_run)_failed\b")


def has_failure_listener(files: ProjectFiles, hook_files: Iterable[str]) -> bool:
    """Search the text, which also covers a `specname` and a file that cannot be parsed."""
    sources = (files.get_source(file) or b"" for file in hook_files)
    return any(b"hookimpl" in source and _FAILURE_HOOK.search(source) for source in sources)
