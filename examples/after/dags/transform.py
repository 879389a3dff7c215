from airflow import DAG
from airflow.datasets import Dataset
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from common import START, defaults
from dataset_dates import keep_dates

with DAG(
    "transform",
    description="Sums the day's revenue.",
    schedule=[Dataset("ingest/load")],
    start_date=START,
    catchup=False,
    default_args=defaults("analytics"),
):
    # ingest runs four hours before us.
    revenue = SQLExecuteQueryOperator(
        task_id="revenue", conn_id="warehouse", sql="sql/revenue.sql", outlets=[Dataset("transform")]
    )

    keep_dates("0 6 * * *", time_gate=True, timeout=3 * 60 * 60)
