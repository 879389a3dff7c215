"""Runs on Airflow's interpreter: reads a JSON list of queries from stdin, and prints the result of each.

All times are timestamps, and all durations are in seconds.
"""

import json
import sys
from datetime import timedelta
from unittest import mock

import pendulum
from airflow.timetables import interval, trigger
from airflow.timetables.base import TimeRestriction


def build_timetable(schedule, zone, has_intervals):
    """`schedule` is a cron expression or a period."""
    if isinstance(schedule, str):
        timetable_class = interval.CronDataIntervalTimetable if has_intervals else trigger.CronTriggerTimetable
        return timetable_class(schedule, timezone=zone)
    timetable_class = interval.DeltaDataIntervalTimetable if has_intervals else trigger.DeltaTriggerTimetable
    return timetable_class(timedelta(seconds=schedule))


def list_runs(timetable, start, end, unpause_time=None):
    """Return `[logical_date, run_after]` for each run that a scheduler without delays creates before `end`.

    Passing `unpause_time` disables catchup.
    """
    restriction = TimeRestriction(pendulum.from_timestamp(start), None, catchup=unpause_time is None)
    now = pendulum.from_timestamp(unpause_time or start)
    runs = []
    last_interval = None
    with mock.patch.object(interval, "utcnow", lambda: now), mock.patch.object(trigger, "utcnow", lambda: now):
        while True:
            run = timetable.next_dagrun_info(last_automated_data_interval=last_interval, restriction=restriction)
            if run.run_after.timestamp() >= end or (last_interval and run.data_interval.end <= last_interval.end):
                return runs
            runs.append([run.logical_date.timestamp(), run.run_after.timestamp()])
            last_interval = run.data_interval
            now = max(now, run.run_after.add(seconds=5))


def has_due_run(timetable, start, lag):
    """Return whether a run is due within three weeks, if the DAG is parsed hourly with `start_date = now - lag`."""
    for hour in range(21 * 24):
        now = pendulum.from_timestamp(start).add(hours=hour, minutes=30)
        restriction = TimeRestriction(now.subtract(seconds=lag), None, catchup=True)
        with mock.patch.object(interval, "utcnow", lambda now=now: now):
            run = timetable.next_dagrun_info(last_automated_data_interval=None, restriction=restriction)
        if run.run_after <= now.add(hours=1):
            return True
    return False


def run_query(schedule, zone, has_intervals, argument_lists, function_name):
    """Call `function_name` with the timetable and each of `argument_lists`. Return None if Airflow rejects it."""
    try:
        timetable = build_timetable(schedule, zone, has_intervals)
        timetable.validate()
    except Exception:
        return None
    function = {"list_runs": list_runs, "has_due_run": has_due_run}[function_name]
    return [function(timetable, *arguments) for arguments in argument_lists]


print(json.dumps([run_query(**query) for query in json.load(sys.stdin)]))
