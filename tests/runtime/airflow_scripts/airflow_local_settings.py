"""Cluster policies. One ends the producers' schedules in the past, so that only the tests create their runs."""

import pendulum
from airflow.exceptions import AirflowClusterPolicyViolation


def dag_policy(dag):
    if dag.has_task("load") and not dag.dag_id.endswith("_input"):
        dag.end_date = pendulum.today("UTC").subtract(days=3)


def task_policy(task):
    if task.task_id == "dispatch" and task.timeout > 60:
        task.poke_interval = 3600  # no producer runs for today, and each poke of a waiting run costs CPU time
    if task.dag_id.startswith("options") and (task.owner != "data" or "sales" not in task.dag.tags):
        raise AirflowClusterPolicyViolation(f"{task.dag_id} lacks the required owner or tag")
