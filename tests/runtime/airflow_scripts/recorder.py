"""Imported by the DAGs under test: their tasks and callbacks record the dates that they receive."""

import json
import os
from pathlib import Path


def append_record(dag, label, *dates):
    with Path(os.environ["AIRFLOW_HOME"], "records.jsonl").open("a") as file:
        file.write(json.dumps([dag.dag_id, label, *(date.isoformat() for date in dates)]) + "\n")


def fail_if_marked(dag, ds):
    if Path(os.environ["AIRFLOW_HOME"], f"fail-{dag.dag_id}-{ds}").exists():
        raise RuntimeError(f"the failure marker for {ds} exists")


def record_dates(rendered, dag, task, logical_date, data_interval_start, data_interval_end):
    assert rendered == f"{logical_date:%Y-%m-%d %Y%m%dT%H%M%S}"
    append_record(dag, task.task_id, logical_date, data_interval_start, data_interval_end)


def record_run_id(dag, run_id):
    append_record(dag, run_id)


def record_task_id(dag, task):
    """Read no date, so that the task also succeeds in a run that has none."""
    append_record(dag, task.task_id)


def record_failure(context):
    error = context.get("exception")
    label = "failure"
    if error:
        label = f"task failure: {error} (external_dag_id={getattr(context['task'], 'external_dag_id', None)})"
    append_record(context["dag"], label, context["logical_date"])


def raise_error():
    raise RuntimeError("this task always fails")


def record_success(context):
    append_record(context["dag"], "callback", context["logical_date"])
