from datetime import timedelta

import pytest

from migrate.model import DatasetSchedule, TimeSchedule, Unknown, Unscheduled
from tests.libraries.helpers import scan_dag

IMPORTS = """
import pendulum
from datetime import timezone
from airflow.datasets import DatasetAll, DatasetAny
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable
"""
PARIS = "pendulum.datetime(2024, 1, 1, tz='Europe/Paris')"


def scan_schedule(directory, arguments, version="2.11"):
    return scan_dag(directory, f"{IMPORTS}\nmart = DAG('mart', {arguments})\n", version).schedule


@pytest.mark.parametrize(
    ("arguments", "on_airflow_2", "on_airflow_3"),
    [
        ("", TimeSchedule(timedelta(days=1), "UTC", intervals=True), Unscheduled()),
        (
            "schedule='@daily'",
            TimeSchedule("@daily", "UTC", intervals=True),
            TimeSchedule("@daily", "UTC", intervals=False),
        ),
    ],
)
def test_defaults_depend_on_the_airflow_version(tmp_path, arguments, on_airflow_2, on_airflow_3):
    assert scan_schedule(tmp_path / "2", arguments, "2.11") == on_airflow_2
    assert scan_schedule(tmp_path / "3", arguments, "3.4") == on_airflow_3


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("None", Unscheduled()),
        ("'@once'", Unscheduled()),
        ("[]", Unscheduled()),
        ("timedelta(hours=6)", TimeSchedule(timedelta(hours=6), "UTC", intervals=True)),
        ("'@daily' if Variable.get('x') else None", TimeSchedule("@daily", "UTC", intervals=True)),
        (
            "CronTriggerTimetable('0 4 * * *', timezone='Asia/Tokyo')",
            TimeSchedule("0 4 * * *", "Asia/Tokyo", intervals=False, timetable=True),
        ),
        (
            "CronDataIntervalTimetable('0 4 * * *', 'Asia/Tokyo')",
            TimeSchedule("0 4 * * *", "Asia/Tokyo", intervals=True, timetable=True),
        ),
        (
            "DeltaDataIntervalTimetable(delta=timedelta(hours=2))",
            TimeSchedule(timedelta(hours=2), "UTC", intervals=True, timetable=True),
        ),
        ("[Dataset('a'), Dataset('b')]", DatasetSchedule(("a", "b"), needs_all=True)),
        ("Dataset('a') & Dataset('b')", DatasetSchedule(("a", "b"), needs_all=True)),
        ("Dataset('a') & (Dataset('b') | Dataset('c'))", DatasetSchedule(("a", "b", "c"), needs_all=False)),
        ("DatasetAll(Dataset('a'), Dataset('b'))", DatasetSchedule(("a", "b"), needs_all=True)),
        ("DatasetAny(Dataset('a'), Dataset('b'))", DatasetSchedule(("a", "b"), needs_all=False)),
    ],
)
def test_schedule(tmp_path, schedule, expected):
    assert scan_schedule(tmp_path, f"schedule={schedule}") == expected


@pytest.mark.parametrize(
    ("arguments", "zone"),
    [
        (f"start_date={PARIS}", "Europe/Paris"),
        (f"default_args={{'start_date': {PARIS}}}", "Europe/Paris"),
        (f"start_date=pendulum.now('Asia/Tokyo'), default_args={{'start_date': {PARIS}}}", "Asia/Tokyo"),
        ("start_date=datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=3)))", "Etc/GMT-3"),
        ("default_args={'start_date': '2024-01-01T00:00:00-05:00'}", "Etc/GMT+5"),
        ("start_date=datetime(2024, 1, 1)", "UTC"),
    ],
)
def test_the_zone_comes_from_the_start_date(tmp_path, arguments, zone):
    assert scan_schedule(tmp_path, f"schedule='@daily', {arguments}").zone == zone


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("schedule='@continuous'", "a timetable that is not a cron or a period"),
        ("schedule='@daily', schedule_interval='@daily'", "it has two schedule arguments"),
        (
            "schedule=CronTriggerTimetable('@daily', timezone='UTC', interval=timedelta(days=1))",
            "a CronTriggerTimetable with options",
        ),
        (
            "schedule='@daily', start_date=datetime(2024, 1, 1, tzinfo=timezone(timedelta(minutes=330)))",
            "a time zone with a fixed offset that is no whole hour",
        ),
        (
            "schedule='@daily', start_date='soon'",
            "its time zone comes from its start date: a date that cannot be read",
        ),
    ],
)
def test_unknown_schedule(tmp_path, arguments, cause):
    assert scan_schedule(tmp_path, arguments).cause == cause


def test_two_possible_schedules_are_unknown(tmp_path):
    assert type(scan_schedule(tmp_path, "schedule='@daily' if Variable.get('x') else '@hourly'")) is Unknown
