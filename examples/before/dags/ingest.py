from airflow import DAG
from airflow.operators.bash import BashOperator

from common import START, defaults

with DAG(
    "ingest",
    description="Copies the day's orders from the shop.",
    schedule="0 2 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("platform"),
):
    extract = BashOperator(task_id="extract", bash_command="shopctl export orders --day {{ ds }}")
    load = BashOperator(task_id="load", bash_command="shopctl load orders --day {{ ds }}")

    extract >> load
