"""A consumer asks if a task reads its stored schedule or next run time, since the conversion clears both."""

from pathlib import Path

import pytest

from tests.plan.helpers import PLAIN_CONSUMER, build_planner, get_form
from tests.projects import write_project

MONITOR = """
import requests
from airflow.models import DagModel
from checks import list_overdue
def check(session, now, dag):
    {statement}
with DAG("monitor", schedule="0 20 * * *", start_date=START):
    PythonOperator(task_id="check", python_callable=check)
"""
HELPER = """
def list_overdue(session, model, now, excluded=()):
    return [row for row in session.query(model) if row.next_dagrun_create_after < now and row.dag_id not in excluded]
"""
ASKS = "ask monitored"
STATEMENTS = {
    "column filter": (ASKS, "return session.query(DagModel).filter(DagModel.next_dagrun < now).all()"),
    "helper that receives the model": (ASKS, "return list_overdue(session, DagModel, now)"),
    "another DAG is excluded": (ASKS, 'return list_overdue(session, DagModel, now, excluded=["raw"])'),
    "stored cron": (ASKS, "return session.query(DagModel.dag_id, DagModel.schedule_interval).all()"),
    "SQL": (ASKS, 'return session.execute("select dag_id from dag where next_dagrun < now()")'),
    "REST field": (ASKS, 'return [row["next_dagrun_run_after"] for row in requests.get("/dags").json()["dags"]]'),
    "row of the consumer": (ASKS, 'return DagModel.get_dagmodel("mart").next_dagrun'),
    "row of another DAG": ("plain", 'return DagModel.get_dagmodel("raw").next_dagrun'),
    "row of the monitor": ("plain", "return DagModel.get_current(dag_id=dag.dag_id).next_dagrun"),
    "another column": ("plain", "return session.query(DagModel.is_paused).all()"),
    "schedule of the monitor": ("plain", "return dag.schedule_interval"),
    "timetable method": ("plain", "return dag.next_dagrun_info(None)"),
}


def build_files(statement):
    return {**PLAIN_CONSUMER, "monitor.py": MONITOR.format(statement=statement), "checks.py": HELPER}


@pytest.mark.parametrize("name", STATEMENTS)
def test_consumer_asks_only_if_its_stored_schedule_may_be_read(directory, name):
    expected, statement = STATEMENTS[name]
    assert get_form(directory, build_files(statement)) == expected


def test_every_monitor_is_reported(directory):
    files = build_files("return list_overdue(session, DagModel, now)")
    listing_source = MONITOR.format(statement="return session.query(DagModel.schedule_interval).all()")
    files["listing.py"] = listing_source.replace('"monitor"', '"listing"')
    (decision,) = build_planner(directory, files).build_plan().decisions
    assert sorted(Path(reason.location.file).name for reason in decision.reasons) == ["checks.py", "listing.py"]


def test_consumer_converts_once_accepted(directory, run_migrate):
    write_project(directory, build_files("return list_overdue(session, DagModel, now)"))
    result = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11", "--accept", "monitored")
    assert result.verdicts["mart"] == ("convert",)
