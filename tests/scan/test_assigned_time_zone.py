"""Airflow takes the zone of a cron from the constructor's arguments, and ignores attributes that are set later."""

import pytest

from migrate.model import TimeSchedule
from tests.projects import write_project
from tests.scan.helpers import scan_files

IMPORTS = "from zoneinfo import ZoneInfo\nimport pendulum\n"
TOKYO_DATE = 'pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")'


@pytest.mark.parametrize(
    ("arguments", "statement", "expected"),
    [
        ("start_date=START", f"dag.start_date = {TOKYO_DATE}", "UTC"),
        ("catchup=False", f"dag.default_args = dict(start_date={TOKYO_DATE})", "UTC"),
        ("default_args={}", f"dag.default_args['start_date'] = {TOKYO_DATE}", "UTC"),
        (f"start_date={TOKYO_DATE}", "dag.start_date = START", "Asia/Tokyo"),
        (f"default_args=dict(start_date={TOKYO_DATE})", "dag.default_args = {}", "Asia/Tokyo"),
    ],
)
def test_a_later_start_date_does_not_change_the_zone(directory, arguments, statement, expected):
    source = f'{IMPORTS}dag = DAG("mart", schedule="0 7 * * *", {arguments})\n{statement}\n'
    (dag,) = scan_files(directory, {"mart.py": source}).dags
    assert dag.schedule == TimeSchedule("0 7 * * *", expected, intervals=True)


@pytest.mark.parametrize("zone", ['ZoneInfo("Asia/Tokyo")', 'pendulum.timezone("Asia/Tokyo")'])
@pytest.mark.parametrize(("version", "major"), [("2.11", 2), ("3.4", 3)])
def test_a_dated_consumer_that_assigns_its_timezone_is_kept(directory, run_migrate, zone, version, major):
    task = 'BashOperator(task_id="build", bash_command="make {{ ds }}")'
    source = f"{IMPORTS}with $CONSUMER as dag:\n    dag.timezone = {zone}\n    $WAIT >> {task}\n"
    write_project(directory, {"mart.py": source}, major)
    outcome = run_migrate("--dry-run", "--format", "json", "--airflow-version", version)
    assert outcome.verdicts == {"mart": ("keep", "stored-date")}
    (detail,) = outcome.json["links"][0]["details"]
    assert detail["message"] == (
        "it reads ds, and it assigns dag.timezone, which its cron ignores and keep_dates would use"
    )


def test_an_assigned_timezone_does_not_prevent_the_plain_form(directory, run_migrate):
    assignment = 'dag.timezone = ZoneInfo("Asia/Tokyo")'
    files = {
        "raw.py": f"{IMPORTS}with $PRODUCER as dag:\n    {assignment}\n    $COPY\n",
        "mart.py": f"{IMPORTS}with $CONSUMER as dag:\n    {assignment}\n    $WAIT >> $BUILD\n",
    }
    write_project(directory, files)
    outcome = run_migrate("--dry-run", "--format", "json", "--airflow-version", "2.11")
    assert outcome.verdicts == {"mart": ("convert",)}
