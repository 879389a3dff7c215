from airflow import DAG
from airflow.operators.bash import BashOperator

from common import START, defaults

with DAG(
    "customers",
    description="Copies customers from the CRM.",
    schedule="0 3 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("platform"),
):
    BashOperator(task_id="load", bash_command="crmctl load customers --day {{ ds }}")
