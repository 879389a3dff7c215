from datetime import timedelta

from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor

from common import START, defaults

with DAG(
    "ledger",
    description="Books the ERP's export, which another team's repository makes.",
    schedule="0 9 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("finance"),
):
    wait_for_erp = ExternalTaskSensor(
        task_id="wait_for_erp",
        external_dag_id="erp_export",
        execution_delta=timedelta(hours=1),
    )

    wait_for_erp >> BashOperator(task_id="book", bash_command="ledgerctl book --day {{ ds }}")
