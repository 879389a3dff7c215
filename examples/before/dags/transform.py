from datetime import timedelta

from airflow import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sensors.external_task import ExternalTaskSensor

from common import START, defaults

with DAG(
    "transform",
    description="Sums the day's revenue.",
    schedule="0 6 * * *",
    start_date=START,
    catchup=False,
    default_args=defaults("analytics"),
):
    # ingest runs four hours before us.
    wait_for_orders = ExternalTaskSensor(
        task_id="wait_for_orders",
        external_dag_id="ingest",
        external_task_id="load",
        execution_delta=timedelta(hours=4),
        timeout=3 * 60 * 60,
    )
    revenue = SQLExecuteQueryOperator(task_id="revenue", conn_id="warehouse", sql="sql/revenue.sql")

    wait_for_orders >> revenue
