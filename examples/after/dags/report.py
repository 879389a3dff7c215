from airflow import DAG
from airflow.datasets import Dataset
from airflow.operators.bash import BashOperator

from common import START, defaults

with DAG(
    "report",
    description="Refreshes the revenue dashboard.",
    schedule=[Dataset("transform")],
    start_date=START,
    catchup=False,
    default_args=defaults("analytics"),
):
    refresh = BashOperator(task_id="refresh", bash_command="bictl refresh revenue")
    announce = BashOperator(task_id="announce", bash_command="chatctl post '#sales' 'The dashboard is fresh'")

    refresh >> announce
