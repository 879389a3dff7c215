from datetime import timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor

from common import START, defaults

with DAG(
    "fraud",
    description="Flags suspicious orders.",
    schedule="0 5 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("risk"),
):
    wait_for_orders = ExternalTaskSensor(
        task_id="wait_for_orders",
        external_dag_id="ingest",
        external_task_id="load",
        execution_delta=timedelta(hours=3),
    )
    update_blocklist = BashOperator(task_id="update_blocklist", bash_command="riskctl sync blocklist")
    flag = BashOperator(task_id="flag", bash_command="riskctl flag --day {{ ds }}")

    [wait_for_orders, update_blocklist] >> flag
