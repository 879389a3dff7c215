"""Three stages, an hour apart so that each has time to finish."""

from airflow import DAG
from airflow.datasets import Dataset
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from common import START, defaults
from dataset_dates import keep_dates

SETTINGS = {"start_date": START, "catchup": False, "default_args": defaults("web")}

with DAG("clicks", schedule="0 4 * * *", **SETTINGS):
    SQLExecuteQueryOperator(
        task_id="copy",
        conn_id="warehouse",
        sql="INSERT INTO web.clicks SELECT * FROM inbox.clicks WHERE day = '{{ ds }}'",
        outlets=[Dataset("clicks/copy")],
    )

with DAG("sessions", schedule=[Dataset("clicks/copy")], **SETTINGS):
    SQLExecuteQueryOperator(
        task_id="build",
        conn_id="warehouse",
        sql="INSERT INTO web.sessions SELECT visitor, min(ts) FROM web.clicks WHERE day = '{{ ds }}' GROUP BY 1",
        outlets=[Dataset("sessions/build")],
    )
    keep_dates("0 5 * * *")

with DAG("top_visitors", schedule=[Dataset("sessions/build")], **SETTINGS):
    SQLExecuteQueryOperator(
        task_id="rank",
        conn_id="warehouse",
        sql="TRUNCATE web.top_visitors; INSERT INTO web.top_visitors SELECT visitor FROM web.sessions LIMIT 100",
    )
