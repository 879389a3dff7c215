from datetime import timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor

from common import START, defaults

with DAG(
    "report",
    description="Refreshes the revenue dashboard.",
    schedule="0 8 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("analytics"),
):
    wait_for_transform = ExternalTaskSensor(
        task_id="wait_for_transform",
        external_dag_id="transform",
        execution_delta=timedelta(hours=2),
        mode="reschedule",
    )
    refresh = BashOperator(task_id="refresh", bash_command="bictl refresh revenue")
    announce = BashOperator(task_id="announce", bash_command="chatctl post '#sales' 'The dashboard is fresh'")

    wait_for_transform >> refresh >> announce
