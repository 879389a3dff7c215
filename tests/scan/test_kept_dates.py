"""`KeptDates` describes a `keep_dates(...)` call as plain data."""

import pickle
from datetime import UTC, datetime, timedelta

from migrate.model import InputFunction, LatestRun, TimeSchedule, Unknown
from tests.scan.helpers import scan_with_analyzer


def scan_call(directory, arguments, version="2.11"):
    source = f"""
        from dataset_dates import LatestRun, keep_dates
        from settings import UNKNOWN
        with DAG("mart", schedule=[Dataset("a"), Dataset("b")], start_date=START):
            keep_dates({arguments})
    """
    project, analyzer = scan_with_analyzer(directory, {"mart.py": source}, version)
    (dag,) = project.dags
    assert pickle.loads(pickle.dumps(dag.kept_dates)) == dag.kept_dates
    return dag.kept_dates, analyzer


def test_a_call_without_inputs_has_no_entries(tmp_path):
    kept_dates, _ = scan_call(tmp_path, '"0 6 * * *", time_gate=True')
    assert kept_dates.schedule == TimeSchedule("0 6 * * *", "UTC", intervals=True)
    assert (kept_dates.inputs, kept_dates.deltas, kept_dates.watched, kept_dates.sensor_arguments) == ((), (), {}, {})
    assert kept_dates.time_gate


def test_every_kind_of_rule_is_read(tmp_path):
    rules = '[lambda date: date - timedelta(days=1), LatestRun("0 2 * * *", "Asia/Tokyo", intervals=False), UNKNOWN()]'
    kept_dates, analyzer = scan_call(tmp_path, f'"0 6 * * *", {{"a": timedelta(0), "b": {rules}}}')
    assert (kept_dates.inputs, kept_dates.deltas) == (("a", "b"), (timedelta(), None))
    function, latest_run, unknown = kept_dates.rules["b"]
    assert isinstance(function, InputFunction)
    assert analyzer.get_date_resolver(function)(datetime(2028, 1, 2, tzinfo=UTC)) == (datetime(2028, 1, 1, tzinfo=UTC),)
    assert latest_run == LatestRun(TimeSchedule("0 2 * * *", "Asia/Tokyo", intervals=False))
    assert isinstance(unknown, Unknown)


def test_unknown_inputs_are_not_read_as_absent(tmp_path):
    kept_dates, _ = scan_call(tmp_path, '"0 6 * * *", UNKNOWN')
    assert [type(name) for name in kept_dates.inputs] == [Unknown]


def test_watched_and_sensor_arguments_are_read(tmp_path):
    watched = '{"a": "raw", "b": ["raw/x", "raw/y"]}'
    sensor_arguments = 'timeout=60 * 60, failed_states=["failed"], on_failure_callback=lambda context: None'
    kept_dates, _ = scan_call(tmp_path, f'"0 6 * * *", watched={watched}, {sensor_arguments}')
    assert kept_dates.watched == {"a": ("raw",), "b": ("raw/x", "raw/y")}
    arguments = dict(kept_dates.sensor_arguments)
    assert isinstance(arguments.pop("on_failure_callback"), Unknown)
    assert arguments == {"timeout": 3600, "failed_states": ("failed",)}
