"""The schema of the JSON that `describe_dags.py` writes."""

from typing import TypedDict


class TaskDescription(TypedDict):
    operator: str
    upstream: list[str]
    trigger_rule: str
    outlets: list[str]
    external_dag_id: str | None  # None unless the task is an ExternalTaskSensor


class DagDescription(TypedDict):
    file: str
    schedule: str
    cron: str | None  # with its time zone; also that of a timetable that combines a cron with datasets
    inputs: list[str]  # the datasets of its schedule
    tasks: dict[str, TaskDescription]


class DagBagDescription(TypedDict):
    version: str  # of Airflow
    errors: dict[str, str]  # the last line of each import error, by file
    dags: dict[str, DagDescription]
