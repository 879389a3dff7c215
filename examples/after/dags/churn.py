from airflow import DAG
from airflow.datasets import Dataset
from airflow.decorators import task

from common import START, defaults
from dataset_dates import keep_dates


@task
def score(ds=None):
    print(f"Scoring customers as of {ds}")


with DAG(
    "churn",
    description="Scores each customer's risk of leaving.",
    schedule=[Dataset("ingest/load"), Dataset("customers/load")],
    start_date=START,
    catchup=False,
    default_args=defaults("data-science"),
):
    score()

    keep_dates("0 7 * * *")
