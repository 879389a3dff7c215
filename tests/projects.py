"""Builds small DAG projects from abbreviated source, and reads the test cases in `cases/`."""

import re
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

VERSIONS = {2: "2.11", 3: "3.4"}
SHORTHANDS = {
    "$CONSUMER": 'DAG("mart", schedule="0 7 * * *", start_date=START)',
    "$WAIT": 'ExternalTaskSensor(task_id="wait", $ON_COPY)',
    "$ON_COPY": 'external_dag_id="raw", external_task_id="copy", execution_delta=timedelta(hours=3)',
    "$BUILD": 'BashOperator(task_id="build", bash_command="make")',
    "$PRODUCER": 'DAG("raw", schedule="0 4 * * *", start_date=START)',
    "$COPY": 'BashOperator(task_id="copy", bash_command="cp a b")',
}
DEFAULT_PRODUCER = "with $PRODUCER:\n    $COPY\n"
_VERBATIM_MARKER = "# as written\n"
_STANDARD_PROVIDER_CLASSES = {
    "operators.bash": ["BashOperator"],
    "operators.empty": ["EmptyOperator"],
    "operators.latest_only": ["LatestOnlyOperator"],
    "operators.python": ["PythonOperator", "ShortCircuitOperator", "BranchPythonOperator"],
    "operators.trigger_dagrun": ["TriggerDagRunOperator"],
    "sensors.external_task": ["ExternalTaskMarker", "ExternalTaskSensor"],
}
# The module that exports each name on Airflow 2, and on Airflow 3.
_MODULES_BY_NAME = {
    "DAG": ("airflow", "airflow.sdk"),
    "Dataset": ("airflow.datasets", "airflow.sdk"),
    "@dag": ("airflow.decorators", "airflow.sdk"),
    "@task": ("airflow.decorators", "airflow.sdk"),
    "@task_group": ("airflow.decorators", "airflow.sdk"),
    "chain": ("airflow.models.baseoperator", "airflow.sdk"),
    "cross_downstream": ("airflow.models.baseoperator", "airflow.sdk"),
    "BaseOperator": ("airflow.models.baseoperator", "airflow.sdk"),
    "Variable": ("airflow.models", "airflow.sdk"),
    "Label": ("airflow.utils.edgemodifier", "airflow.sdk"),
    "TaskGroup": ("airflow.utils.task_group", "airflow.sdk"),
    "get_current_context": ("airflow.operators.python", "airflow.sdk"),
    "SQLExecuteQueryOperator": ("airflow.providers.common.sql.operators.sql",) * 2,
    **{
        name: (f"airflow.{module}", f"airflow.providers.standard.{module}")
        for module, names in _STANDARD_PROVIDER_CLASSES.items()
        for name in names
    },
}


def expand_source(text, major=2):
    """Return `text` with `SHORTHANDS` expanded, and `START` and the imports for Airflow `major` prepended.

    Nothing is prepended if `text` contains the comment `# as written`, which is removed.
    """
    source = textwrap.dedent(text).lstrip("\n")
    for shorthand, expansion in SHORTHANDS.items():
        source = source.replace(shorthand, expansion)
    if _VERBATIM_MARKER in source:
        return source.replace(_VERBATIM_MARKER, "")
    if re.search(r"\bSTART\b", source):
        source = f"START = datetime(2024, 1, 1)\n\n{source}"
    source = _build_datetime_imports(source) + _build_airflow_imports(source, major) + source
    if major == 3:
        return source.replace("Dataset", "Asset")
    return source


def _build_datetime_imports(source):
    names = [name for name in ("datetime", "timedelta") if re.search(rf"(?<![\w.]){name}[(.]", source)]
    if not names:
        return ""
    return f"from datetime import {', '.join(names)}\n\n"


def _build_airflow_imports(source, major):
    names_by_module = {}
    for name, (airflow_2_module, airflow_3_module) in _MODULES_BY_NAME.items():
        if re.search(rf"(?<![\w.]){name}\b", source):
            module = airflow_2_module if major == 2 else airflow_3_module
            names_by_module.setdefault(module, []).append(name.removeprefix("@"))
    if not names_by_module:
        return ""
    lines = [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(names_by_module.items())]
    return "\n".join(lines) + "\n\n"


def write_project(directory, files, major=2):
    """Write `files`, a mapping from relative path to text, applying `expand_source` to Python files.

    `raw.py` defaults to `DEFAULT_PRODUCER`. A file whose text is None is omitted. Return `directory`.
    """
    for name, text in {"raw.py": DEFAULT_PRODUCER, **files}.items():
        if text is None:
            continue
        if name.endswith(".py"):
            text = expand_source(text, major)
        file = directory / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    return directory


def read_contents(directory):
    """Return the bytes of each file under `directory` by relative path, except for tool caches."""
    files = [path for path in sorted(directory.rglob("*")) if path.is_file()]
    contents = {str(file.relative_to(directory)): file.read_bytes() for file in files}
    return {name: content for name, content in contents.items() if "_cache" not in name}


class Case(NamedTuple):
    name: str
    major: int  # the Airflow major version
    arguments: list[str]
    verdicts: dict[str, tuple[str, ...]]  # the expected `Outcome.verdicts`
    files: dict[str, str]
    loads: bool  # Airflow without extra packages imports it, and builds exactly the DAGs that the scan finds


def read_cases():
    """Yield each case in `cases/*.txt` once for each of its Airflow major versions.

    A case is a line `=== name`, then `key: value` lines, then files that each start with a line `--- path`. The keys
    are `airflow`, `arguments`, `loads` and the ids of consumers.
    """
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        _preamble, *case_texts = re.split(r"(?m)^=== ", file.read_text("utf-8"))
        for case_text in case_texts:
            yield from _parse_case(case_text, file.stem)


def _parse_case(case_text, group_name):
    header, *file_sections = re.split(r"(?m)^--- ", case_text)
    name, *field_lines = header.splitlines()
    fields = dict(line.split(": ", 1) for line in field_lines if line and not line.startswith("#"))
    majors = fields.pop("airflow", "2 3").split()
    arguments = shlex.split(fields.pop("arguments", ""))
    loads = fields.pop("loads", "yes") == "yes"
    verdicts = {consumer: tuple(verdict.split()) for consumer, verdict in fields.items()}
    files = {}
    for section in file_sections:
        path, _, text = section.partition("\n")
        files[path] = text.rstrip("\n") + "\n"
    return [Case(f"{group_name}/{name}", int(major), arguments, verdicts, files, loads) for major in majors]
