"""Loads a DAG directory and writes its description as JSON, in the schema of `descriptions.py`.

Usage: python describe_dags.py DAGS_DIRECTORY PROJECT_ROOT OUTPUT_FILE [IMPORT_ROOT ...]

This script runs on Airflow's interpreter, so it must be valid on Python 3.8 and must not import `migrate`.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from typing import Any


def describe_dag_bag(dags_directory: str, project_root: str) -> dict[str, Any]:
    """Load `dags_directory` into a DagBag and describe it, with paths relative to `project_root`."""
    version = importlib.import_module("airflow").__version__
    dag_bag = _import_dag_bag_class()(dag_folder=dags_directory)
    errors = {}
    for file, message in dag_bag.import_errors.items():
        relative_path = os.path.relpath(os.path.join(dags_directory, file), project_root)
        errors[relative_path] = str(message).strip().splitlines()[-1]
    dags = {dag_id: _describe_dag(dag, project_root) for dag_id, dag in dag_bag.dags.items()}
    return {"version": version, "errors": errors, "dags": dags}


def _import_dag_bag_class() -> Any:
    try:
        return importlib.import_module("airflow.dag_processing.dagbag").DagBag
    except ImportError:  # an older Airflow
        return importlib.import_module("airflow.models.dagbag").DagBag


def _describe_dag(dag: Any, project_root: str) -> dict[str, Any]:
    timetable = dag.timetable
    condition = getattr(timetable, "asset_condition", None) or getattr(timetable, "dataset_condition", None)
    if condition is None:
        condition = getattr(dag, "dataset_triggers", ())
    return {
        "file": os.path.relpath(dag.fileloc, project_root),
        "schedule": _describe_timetable(timetable),
        "cron": _describe_cron(getattr(timetable, "timetable", timetable)),
        "inputs": _get_dataset_names(condition),
        "tasks": {task.task_id: _describe_task(task) for task in dag.tasks},
    }


def _describe_timetable(timetable: Any) -> str:
    summary = (
        getattr(timetable, "expression", None) or getattr(timetable, "delta", None) or getattr(timetable, "summary", "")
    )
    return f"{type(timetable).__name__} {summary}"


def _describe_cron(timetable: Any) -> str | None:
    expression = _get_attribute(timetable, "expression")
    if expression is None:
        return None
    zone = _get_attribute(timetable, "timezone")
    return f"{expression} {getattr(zone, 'name', zone)}"


def _get_attribute(timetable: Any, name: str) -> Any:
    """The attributes of a timetable are public only on some Airflow versions."""
    return getattr(timetable, name, None) or getattr(timetable, f"_{name}", None)


def _describe_task(task: Any) -> dict[str, Any]:
    operator_class = getattr(task, "operator_class", None)  # a mapped task is not an instance of its operator
    if not isinstance(operator_class, type):
        operator_class = type(task)
    external_dag_id = None
    if any(base.__name__ == "ExternalTaskSensor" for base in operator_class.__mro__):
        external_dag_id = str(getattr(task, "external_dag_id", ""))
    return {
        "operator": task.task_type,
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": str(getattr(task.trigger_rule, "value", task.trigger_rule)),
        "outlets": _get_dataset_names(task.outlets or ()),
        "external_dag_id": external_dag_id,
    }


def _get_dataset_names(value: Any) -> list[str]:
    """Return the dataset names in `value`: a dataset, a condition over datasets, or a list of either."""
    if isinstance(value, (list, tuple)):
        return [name for element in value for name in _get_dataset_names(element)]
    if hasattr(value, "uri"):
        return [getattr(value, "name", None) or value.uri]
    return _get_dataset_names(list(getattr(value, "objects", ())))


def main() -> None:
    dags_directory, project_root, output_file, *import_roots = sys.argv[1:]
    del sys.path[0]  # the modules in this script's directory must not shadow the user's
    sys.path += import_roots  # after the installed packages, as Airflow adds them
    description = describe_dag_bag(dags_directory, project_root)
    with open(output_file, "w", encoding="utf-8") as stream:
        json.dump(description, stream)


if __name__ == "__main__":
    main()
