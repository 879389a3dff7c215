"""`keep_dates` follows the assignment of each attribute that it copies to the dispatcher."""

import pytest

from tests.projects import write_project

CONSUMER = """
import os

def page(context):
    print("failed")

with $CONSUMER as dag:
    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")
"""


@pytest.mark.parametrize(
    "assignment",
    [
        "dag.on_failure_callback = page",
        "dag.dagrun_timeout = timedelta(hours=1)",
        'if os.getenv("STAGE") == "prod":\n    dag.on_failure_callback = page',
    ],
)
def test_the_call_follows_the_assignment(directory, rewrite_project, assignment):
    write_project(directory, {"mart.py": f"{CONSUMER}{assignment}\n"})
    rewrite_project("--airflow-version", "2.11")
    assert (directory / "mart.py").read_text().splitlines()[-1] == 'keep_dates("0 7 * * *", dag=dag)'
