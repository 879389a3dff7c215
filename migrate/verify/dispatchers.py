"""Treats a consumer and the dispatchers that `keep_dates` builds for it as one DAG, as the scan does."""

from typing import NamedTuple

from migrate.model import Project, find_dispatched_id
from migrate.verify.descriptions import DagBagDescription, DagDescription

_LEGACY_OPERATOR = "KeepDates"


class LoadedDag(NamedTuple):
    description: DagDescription
    dispatchers: list[DagDescription]  # before Airflow 2.9, one for the cron and one for each dataset

    @property
    def datasets(self) -> list[str]:
        """The sorted datasets that start the DAG or its dispatchers."""
        return sorted({name for dag in (self.description, *self.dispatchers) for name in dag["inputs"]})

    @property
    def cron(self) -> str | None:
        """The cron of its dispatchers, or its own if it has none."""
        for dag in self.dispatchers or [self.description]:
            if dag["cron"]:
                return dag["cron"]
        return None


def merge_dispatchers(project: Project, dag_bag: DagBagDescription) -> dict[str, LoadedDag]:
    """Return the DAGs of `dag_bag` by id, without the dispatchers. A DAG that `project` defines is no dispatcher."""
    dags = {dag_id: LoadedDag(description, []) for dag_id, description in dag_bag["dags"].items()}
    for dag_id, description in dag_bag["dags"].items():
        consumer_id = find_dispatched_id(dag_id)
        if consumer_id is not None and consumer_id in dags and dag_id not in project.dags_by_id:
            dags[consumer_id].dispatchers.append(description)
            del dags[dag_id]
    return dags


def find_legacy_task_ids(dag: DagDescription) -> set[str]:
    """Return the id of the first task that the runtime module of a release up to 0.2.0 adds, if `dag` has it."""
    return {task_id for task_id, task in dag["tasks"].items() if task["operator"] == _LEGACY_OPERATOR}
