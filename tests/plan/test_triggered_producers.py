"""A manual run can replace a scheduled run of the producer, and the dispatcher finds it only through `inputs`."""

import pytest

from tests.plan.helpers import get_form
from tests.projects import write_project

DATED_CONSUMER = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")'
DEFAULT_CALL = 'keep_dates("0 7 * * *")'
EXPLICIT_CALL = 'keep_dates("0 7 * * *", {"raw/copy": timedelta(hours=3)})'
WATCHDOG = """
from airflow.api.common.trigger_dag import trigger_dag
from airflow.models import DagModel
def recover(session, logical_date):
    for model in session.query(DagModel).all():
        trigger_dag(dag_id=model.dag_id, execution_date=logical_date)
"""
RUN_CREATOR = """
from airflow.models import DagBag
def recover(logical_date):
    DagBag().get_dag("raw").create_dagrun(state="queued", execution_date=logical_date, run_type="manual")
"""
RECOVER_TASK = 'PythonOperator(task_id="t", python_callable=recover)'


def build_recovery_dag(task, preamble=""):
    return f'{preamble}\nwith DAG("recovery", schedule="0 20 * * *", start_date=START):\n    {task}'


def build_trigger_dag(arguments):
    return build_recovery_dag(f'TriggerDagRunOperator(task_id="t", {arguments})')


CASES = {
    "operator with a date": (EXPLICIT_CALL, build_trigger_dag('trigger_dag_id="raw", logical_date="{{ params.date }}"')),
    "operator without a date": (DEFAULT_CALL, build_trigger_dag('trigger_dag_id="raw"')),
    "operator on another DAG": (DEFAULT_CALL, build_trigger_dag('trigger_dag_id="billing", logical_date="{{ ts }}"')),
    "command line": (EXPLICIT_CALL, build_recovery_dag('BashOperator(task_id="t", bash_command="airflow dags trigger raw -e $DATE")')),
    "watchdog of all DAGs": (EXPLICIT_CALL, build_recovery_dag(RECOVER_TASK, WATCHDOG)),
    "create_dagrun": (EXPLICIT_CALL, build_recovery_dag(RECOVER_TASK, RUN_CREATOR)),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_inputs_entry_is_written_if_the_producer_may_be_triggered_with_a_date(directory, rewrite_project, name):
    expected_call, recovery_source = CASES[name]
    write_project(directory, {"mart.py": DATED_CONSUMER, "recovery.py": recovery_source})
    rewrite_project("--airflow-version", "2.11")
    assert (directory / "mart.py").read_text().splitlines()[-1].strip() == expected_call


def test_consumer_is_dated_if_code_creates_runs_of_the_producer(directory):
    files = {
        "mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD",
        "recovery.py": build_recovery_dag(RECOVER_TASK, RUN_CREATOR),
    }
    assert get_form(directory, files) == "dated"


def test_equal_logical_dates_are_stated_as_a_zero_delta(directory, rewrite_project):
    consumer_source = """
        with DAG("mart", schedule="0 4 * * *", start_date=START):
            ExternalTaskSensor(task_id="wait", external_dag_id="raw", external_task_id="copy") >> $BUILD
    """
    write_project(directory, {"mart.py": consumer_source, "recovery.py": build_recovery_dag(RECOVER_TASK, WATCHDOG)})
    rewrite_project("--airflow-version", "2.11")
    source = (directory / "mart.py").read_text()
    assert source.splitlines()[-1].strip() == 'keep_dates("0 4 * * *", {"raw/copy": timedelta(0)})'
