"""A converted consumer has no run on a date whose input failed. These tests cover the code that can observe that."""

import pytest

from tests.projects import write_project

STAGGER = """
    with DAG("orders", schedule="0 4 * * *", start_date=START, catchup={producer_catchup}):
        SQLExecuteQueryOperator(task_id="load", conn_id="db", sql="INSERT INTO dw.orders SELECT 1"{producer_task})
    with DAG("report", schedule="0 6 * * *", start_date=START{consumer}):
        SQLExecuteQueryOperator(task_id="build", conn_id="db", sql="INSERT INTO dw.report SELECT * FROM dw.orders")
"""
STAGGER_IMPORT = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator"


@pytest.fixture
def get_verdicts(directory, run_migrate):
    def get_verdicts(files):
        write_project(directory, files)
        return run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11").verdicts

    return get_verdicts


@pytest.mark.parametrize(
    ("producer_catchup", "producer_task", "consumer", "expected_verdict"),
    [
        (False, "", ", catchup=False", ("convert",)),
        (True, "", ", catchup=True", ("convert", "dates")),
        (False, "", ", catchup=True", ("ask", "run-history")),
        (False, "", "", ("ask", "run-history")),
        (False, "", ', catchup=False, default_args={"depends_on_past": True}', ("ask", "run-history")),
        (False, ", end_date=START", ", catchup=False", ("ask", "run-history")),
    ],
)
def test_a_stagger_asks_if_it_needs_dates_that_its_producer_lacks(
    get_verdicts, producer_catchup, producer_task, consumer, expected_verdict
):
    source = STAGGER.format(producer_catchup=producer_catchup, producer_task=producer_task, consumer=consumer)
    assert get_verdicts({"stagger.py": f"    {STAGGER_IMPORT}{source}"})["report"] == expected_verdict


@pytest.mark.parametrize(
    "arguments",
    [
        'allowed_states=["success", "failed"]',
        'external_task_id="build", allowed_states=["success", "upstream_failed"]',
        'external_task_id="build", skipped_states=["upstream_failed"]',
    ],
)
def test_a_consumer_asks_if_another_sensor_accepts_its_failure(get_verdicts, arguments):
    cleanup = f"""
        with DAG("cleanup", schedule="0 7 * * *", start_date=START):
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="mart", {arguments})
            wait >> BashOperator(task_id="clean", bash_command="clean")
    """
    verdicts = get_verdicts({"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", "cleanup.py": cleanup})
    assert verdicts["mart"] == ("ask", "failure-handling")


@pytest.mark.parametrize(
    ("arguments", "expected_verdict"),
    [
        ('failed_states=["failed"], soft_fail=True', ("ask", "failure-handling")),
        ('external_task_id="build", failed_states=["upstream_failed"], soft_fail=True', ("ask", "failure-handling")),
        ('external_task_id="build", failed_states=["failed"], soft_fail=True', ("convert", "dates")),
        ('failed_states=["failed"], on_failure_callback=print', ("convert", "dates")),
    ],
    ids=["run stays", "task stays", "state that a missing input never caused", "converts too"],
)
def test_a_consumer_asks_if_a_remaining_sensor_fails_on_its_failure(get_verdicts, arguments, expected_verdict):
    follower = f"""
        with DAG("mail", schedule="0 7 * * *", start_date=START):
            ExternalTaskSensor(task_id="wait", external_dag_id="mart", {arguments}) >> $BUILD
    """
    verdicts = get_verdicts({"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", "mail.py": follower})
    assert verdicts["mart"] == expected_verdict


def test_a_sensor_that_never_fail_skips_asks(get_verdicts):
    sensor = 'ExternalTaskSensor(task_id="wait", $ON_COPY, never_fail=True, failed_states=["failed"])'
    assert get_verdicts({"mart.py": f"with $CONSUMER:\n    {sensor} >> $BUILD"})["mart"] == ("ask", "failure-handling")
