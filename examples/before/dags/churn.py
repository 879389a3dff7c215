from datetime import timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.sensors.external_task import ExternalTaskSensor

from common import START, defaults


@task
def score(ds=None):
    print(f"Scoring customers as of {ds}")


with DAG(
    "churn",
    description="Scores each customer's risk of leaving.",
    schedule="0 7 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("data-science"),
):
    inputs = [
        ExternalTaskSensor(
            task_id=f"wait_for_{source}",
            external_dag_id=source,
            external_task_id="load",
            execution_delta=timedelta(hours=hours_before),
            mode="reschedule",
        )
        for source, hours_before in [("ingest", 5), ("customers", 4)]
    ]

    inputs >> score()
