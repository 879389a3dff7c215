"""Compares `migrate.timing` with the timetables of an installed Airflow."""

import json
import os
import random
import subprocess
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import pytest

from migrate.model import Airflow, ConstructorCall, Dag, DagKey, MovingStart, SourceRange, TimeSchedule, Unknown
from migrate.timing import find_cron_error, get_timetable, start_date_outruns_schedule
from migrate.timing.timetables import build_timetable
from migrate.timing.zones import DAY, HOUR, convert_to_datetime
from tests.timing.schedules import build_random_schedule

pytestmark = [pytest.mark.airflow, pytest.mark.parametrize("version", [(2, 11), (3, 4)], ids=["2.11", "3.4"])]


def get_timestamp(year, month, day):
    return int(datetime(year, month, day, tzinfo=UTC).timestamp())


START = get_timestamp(2028, 1, 1)
END = get_timestamp(2029, 1, 10)


@pytest.fixture
def query_airflow(airflow_venv, version, tmp_path):
    def query_airflow(queries):
        process = subprocess.run(
            [airflow_venv(version[0]) / "bin/python", Path(__file__).with_name("query_airflow_timetables.py")],
            input=json.dumps(queries),
            capture_output=True,
            text=True,
            env=os.environ | {"AIRFLOW_HOME": str(tmp_path)},
        )
        assert process.returncode == 0, process.stderr
        return json.loads(process.stdout.splitlines()[-1])

    return query_airflow


def build_query(schedule, argument_lists, function_name="list_runs"):
    """Return the arguments of `query_airflow_timetables.run_query`."""
    return {
        "schedule": schedule.every if isinstance(schedule.every, str) else schedule.every.total_seconds(),
        "zone": schedule.zone,
        "has_intervals": schedule.intervals,
        "argument_lists": argument_lists,
        "function_name": function_name,
    }


def build_dag(schedule, version, **fields):
    key, location = DagKey("example.py", "example"), SourceRange("example.py", 1)
    return Dag(key, "example", location, schedule, {}, Airflow(version), ConstructorCall(), **fields)


def has_dst_bug_before_3_4(timetable):
    """Return whether Airflow before 3.4 drops or moves runs of this cron at DST transitions. `Timetable` does not."""
    cron = timetable.trigger_times.cron
    zone = timetable.zone
    transitions = zone.find_transitions(START, END)
    if cron.has_wildcard_hour:
        return bool(transitions) and cron.days.cycle_seconds != DAY
    wall_times = [zone.get_day(transition) * DAY + time for transition in transitions for time in cron.times]
    nonexistent_times = [wall_time for wall_time in wall_times if not zone.resolve_wall_time(wall_time).exists]
    return len(nonexistent_times) > 1


def select_time_ranges(timetable, version):
    """Return the whole year, or for a frequent cron the days around each transition and the leap day."""
    if version < (3, 4) and has_dst_bug_before_3_4(timetable):
        return [(get_timestamp(2028, 6, 25), get_timestamp(2028, 7, 5))]
    if timetable.runs_per_week <= 14:
        return [(START, END)]
    midpoints = [get_timestamp(2028, 2, 29), *timetable.zone.find_transitions(START, END)]
    return [(midpoint - 4 * DAY, midpoint + 4 * DAY) for midpoint in midpoints]


def list_runs(timetable, start, end):
    """Return the runs of `timetable` in the format of `query_airflow_timetables.list_runs`."""
    runs = []
    for logical_date in timetable.iterate_logical_dates(start):
        run_after = timetable.get_run_after(logical_date)
        if run_after >= end:
            break
        runs.append([logical_date, run_after])
    return runs


def test_random_crons_create_the_same_runs(query_airflow, version):
    rng = random.Random(5)
    schedules = [build_random_schedule(rng) for _ in range(120)]
    for preset in ("@hourly", "@daily", "@weekly", "@quarterly", "@midnight"):
        schedules.append(TimeSchedule(preset, "Europe/Berlin", intervals=True))
    for expression in ("0 6 * * * 30", "0 6 15W * *", "0 6 * * L5", "0 22-2 * * fri-mon"):
        schedules.append(TimeSchedule(expression, "UTC", intervals=True))
    timetables = [build_timetable(schedule, 0) for schedule in schedules]
    queries = [build_query(timetable.schedule, select_time_ranges(timetable, version)) for timetable in timetables]

    run_count = 0
    for timetable, query, results in zip(timetables, queries, query_airflow(queries), strict=True):
        for (start, end), expected_runs in zip(query["argument_lists"], results, strict=True):
            assert list_runs(timetable, start, end) == expected_runs, timetable
            run_count += len(expected_runs)
    assert run_count > 10_000


def test_the_same_crons_are_rejected(query_airflow):
    expressions = ["0 6 * *", "60 6 * * *", "0 24 * * *", "0 6 0 * *", "0 6 * 13 *", "0 6 * * 8", "None", "", "daily"]
    expressions += ["@Daily", "@Quarterly", "@every 5m", "*/0 * * * *", "0 6 * * MON-FRI", " 0  6 * * * ", "H 6 * * *"]
    expressions += ["0 6 31 2 *", "0 6 ? * *", "0 6 * * * *", "0 6 * * 7", "0 6 * * 1#6", "0 6 1,L * *"]
    schedules = [TimeSchedule(expression, "UTC", intervals=True) for expression in expressions]

    results = query_airflow([build_query(schedule, []) for schedule in schedules])

    expected = {schedule for schedule, result in zip(schedules, results, strict=True) if result is None}
    assert {schedule for schedule in schedules if find_cron_error(schedule)} == expected
    assert 10 < len(expected) < len(schedules)


def test_timedelta_schedule_is_unknown_exactly_when_it_depends_on_the_unpause_time(query_airflow, version):
    periods = [timedelta(hours=6), timedelta(days=1), timedelta(days=7)]
    end = START + 60 * DAY
    dags = []
    queries = []
    for period, start, intervals, catchup in product(periods, [START, START + 2 * HOUR], [True, False], [True, False]):
        schedule = TimeSchedule(period, "Europe/Berlin", intervals)
        dags.append(build_dag(schedule, version, start_date=convert_to_datetime(start), catchup=catchup))
        unpause_times = [None, None] if catchup else [start - DAY, start + 20 * DAY + 5 * HOUR + 7]
        queries.append(build_query(schedule, [(start, end, unpause_time) for unpause_time in unpause_times]))

    for dag, (early_unpause_runs, late_unpause_runs) in zip(dags, query_airflow(queries), strict=True):
        timetable = get_timetable(dag)
        depends_on_unpause_time = early_unpause_runs[-1] != late_unpause_runs[-1]
        assert isinstance(timetable, Unknown) == depends_on_unpause_time, (dag.schedule, dag.start_date, dag.catchup)
        if not depends_on_unpause_time:
            assert list_runs(timetable, int(dag.start_date.timestamp()), end) == early_unpause_runs


def test_dynamic_start_date_with_a_small_lag_prevents_runs(query_airflow, version):
    schedules = [
        TimeSchedule(expression, "UTC", intervals)
        for expression, intervals in product(["0 6 * * *", "0 6 * * 1"], [True, False])
    ]
    lags = [-2 * HOUR, 0, 12 * HOUR, 2 * DAY, 8 * DAY]
    queries = [build_query(schedule, [(START, lag) for lag in lags], "has_due_run") for schedule in schedules]

    for schedule, results in zip(schedules, query_airflow(queries), strict=True):
        for lag, has_due_run in zip(lags, results, strict=True):
            dag = build_dag(schedule, version, moving_start=MovingStart(timedelta(seconds=lag), at_midnight=False))
            assert start_date_outruns_schedule(dag) == (not has_due_run), (schedule, lag)
