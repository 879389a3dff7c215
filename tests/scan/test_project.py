"""The facts that a scan reports: files, schedules, unreached sensors and tasks without a DAG."""

import os
from datetime import timedelta

import pytest

from migrate.model import TimeSchedule, Unknown, Unscheduled
from tests.scan.helpers import scan_files


def test_unreached_sensor_is_reported_if_its_function_escapes(directory):
    code = "import external\ndef build():\n    $WAIT\ndef unused():\n    $WAIT\nexternal.register(build)"
    sensors = scan_files(directory, {"a.py": code}).sensors_without_dag
    assert [(task.sensor.dag_id, task.location.line) for task in sensors] == [("raw", 7)]


@pytest.mark.parametrize(
    ("arguments", "version", "expected"),
    [
        ("", "2.11", TimeSchedule(timedelta(days=1), "UTC", True)),
        ("", "3.4", Unscheduled()),
        ("default_args={'schedule_interval': '@hourly'}", "2.11", TimeSchedule(timedelta(days=1), "UTC", True)),
        ("schedule='@once'", "2.11", Unscheduled()),
        ("schedule='@daily', start_date=pendulum.datetime(2024, 1, 1, tz='Asia/Tokyo')", "3.4", TimeSchedule("@daily", "Asia/Tokyo", False)),
    ],
)  # fmt: skip
def test_schedule_arguments_and_defaults(directory, arguments, version, expected):
    (dag,) = scan_files(directory, {"a.py": f"import pendulum\nDAG('a', {arguments})"}, version).dags
    assert dag.schedule == expected


def test_unknown_start_date_makes_the_schedule_unknown(directory):
    code = "import external\nDAG('a', schedule='@daily', start_date=external.start())"
    assert isinstance(scan_files(directory, {"a.py": code}).dags[0].schedule, Unknown)


@pytest.mark.parametrize(("version", "ignore_pattern"), [("2.11", r"^old_\d"), ("3.4", "old_*.py")])
def test_ignored_and_symlinked_files_are_not_scanned(directory, version, ignore_pattern):
    outside_directory = directory.with_name("outside")
    outside_directory.mkdir()
    (outside_directory / "linked.py").write_text("from airflow import DAG\nDAG('linked')")
    os.symlink(outside_directory, directory / "link")
    os.symlink(directory, directory / "loop")
    files = {f"{name}.py": f"DAG('{name}')" for name in ("kept", "old_1", "build/generated", "tools/lib/external")}
    ignore_files = {".airflowignore": ignore_pattern, ".gitignore": "build/", "tools/pyvenv.cfg": ""}
    assert list(scan_files(directory, files | ignore_files, version).dags_by_id) == ["kept"]


def test_dag_is_incomplete_if_external_code_may_assign_a_task_to_it(directory):
    code = "import external\ndag = DAG('a')\nexternal.registry.add(dag.dag_id, EmptyOperator(task_id='t'))"
    (dag,) = scan_files(directory, {"a.py": code}).dags
    assert not dag.is_known_to_lack("t")
