"""Runs on Airflow's interpreter, next to the module: calls each `check_*` function, and writes `tracebacks.json`."""

import json
import pickle
import random
import sys
import traceback
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace
from unittest import TestCase, mock

import pendulum
from airflow.timetables.base import TimeRestriction
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.utils.state import TaskInstanceState
from dataset_dates import AIRFLOW_VERSION, DagContext, LatestRun, Schedule, exceptions, keep_dates

IS_AIRFLOW_2 = AIRFLOW_VERSION < (3, 0)
if IS_AIRFLOW_2:
    from airflow import DAG, Dataset
    from airflow.decorators import dag as dag_function
    from airflow.models import BaseOperator
    from airflow.operators.bash import BashOperator
else:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, BaseOperator
    from airflow.sdk import Asset as Dataset
    from airflow.sdk import dag as dag_function

START = pendulum.datetime(2024, 1, 1)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
SCHEDULES = ["30 2 * * *", "0 6,18 * * *", "15 * * * *", "0 */3 * * *", "0 9 * * 1-5", "@weekly", 7 * HOUR]
TIMEZONES = ["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe"]
DAYS_BEFORE_TRANSITIONS = [(3, 8), (3, 29), (4, 5), (10, 4), (10, 25), (11, 1)]
RULES = [
    [],
    4 * HOUR,
    timedelta(days=-6, hours=1),
    lambda date: date.replace(hour=3, minute=0),
    lambda date: date.previous(pendulum.FRIDAY),
    lambda date: date.start_of("month") - DAY,
    lambda date: [date - hours * HOUR for hours in range(24)],
    [DAY, 3 * DAY],
    LatestRun("0 1 * * *", timezone="Asia/Tokyo"),
]
assert_raises = TestCase().assertRaisesRegex


class MemoryBackend:
    """Replaces the metadata database. `states` has the key (DAG id, task id or "" for the run, logical date)."""

    def __init__(self):
        self.states, self.emitters, self.created_dates, self.query_count = {}, {}, [], 0

    def is_paused(self, dag_id):
        return False

    def iterate_events(self, run):
        return run.events

    def find_emitter(self, name):
        return self.emitters.get(name, ("", ""))

    def find_scheduled_date(self, dag_id, earliest, latest):
        dates = (date for key, _, date in self.states if key == dag_id and earliest <= date <= latest)
        return max(dates, default=None)

    def has_run(self, dag_id, date):
        return bool(self.get_states(dag_id, "", date))

    def get_states(self, dag_id, task_id, date):
        self.query_count += 1
        return set(self.states.get((dag_id, task_id, date), "").split())

    def create_run(self, date, run_after):
        self.states["mart", "", date] = "queued"
        self.created_dates.append(date)


class Pipeline:
    """The consumer `mart` and its dispatcher, on a `MemoryBackend`. A run is dated at the start of its interval."""

    def __init__(self, schedule="0 6 * * *", inputs=None, names=("raw/load",), dag_options=None, **arguments):
        options = {"start_date": START, "catchup": False, **(dag_options or {})}
        with collect_dags() as self.dags, DAG("mart", schedule=[Dataset(name) for name in names], **options) as dag:
            BashOperator(task_id="work", bash_command="true")
            keep_dates(schedule, inputs, **{"intervals": True, **arguments})
        self.consumer, self.task = dag.dated_consumer, self.dags["mart__dispatcher"].get_task("dispatch")
        self.backend = self.consumer.backend = MemoryBackend()

    def set_state(self, target, state, *days, hour=2):
        dag_id, _, task_id = target.partition("/")
        self.backend.states.update({(dag_id, task_id, build_date(day, hour)): state for day in days})

    def send_event(self, day, now, name="raw/load"):
        return self.poke(SimpleNamespace(run_id="triggered", events=[(name, build_date(day, 2))]), now)

    def fire_cron(self, day, now=None):
        run = SimpleNamespace(run_id="scheduled__", logical_date=build_date(day), events=[])
        return self.poke(run, now or build_date(day + 1))

    def poke(self, run, now):
        with mock.patch("pendulum.now", return_value=now):
            return self.task.poke({"dag_run": run})

    @property
    def created_days(self):
        return [(date - START).days + 1 for date in self.backend.created_dates]


@contextmanager
def collect_dags():
    """Yield a dictionary that receives, by id, the DAGs that a DagBag would register."""
    dags = {}
    with mock.patch.object(DagContext, "current_autoregister_module_name", __name__):
        yield dags
    dags.update({dag.dag_id: dag for dag, _ in DagContext.autoregistered_dags})
    DagContext.autoregistered_dags.clear()


def build_date(day, hour=6):
    return START + (day - 1) * DAY + hour * HOUR


def list_intervals(timetable, start, count):
    """Return the first `count` data intervals that the scheduler would create."""
    intervals, restriction = [None], TimeRestriction(start, None, catchup=True)
    for _ in range(count):
        info = timetable.next_dagrun_info(last_automated_data_interval=intervals[-1], restriction=restriction)
        intervals.append(info.data_interval)
    return intervals[1:]


def iterate_schedules(generator):
    """Yield a schedule, its time zone, and its data intervals around a clock change."""
    for schedule in SCHEDULES:
        for timezone in TIMEZONES:
            if (schedule, timezone) == ("15 * * * *", "Australia/Lord_Howe"):
                continue  # at a change of 30 minutes, Airflow's own dates depend on where its iteration began
            for month, day in generator.sample(DAYS_BEFORE_TRANSITIONS, 2):
                if isinstance(schedule, timedelta):
                    timetable = DeltaDataIntervalTimetable(schedule)
                else:
                    timetable = CronDataIntervalTimetable(schedule, timezone)
                count = 80 if schedule == "15 * * * *" else 30
                yield schedule, timezone, list_intervals(timetable, pendulum.datetime(2024, month, day), count)


def check_logical_dates_match_airflows_timetables():
    for expression, timezone, intervals in iterate_schedules(random.Random(4)):
        schedule = Schedule(expression, timezone, True, intervals[0].start)
        for start, end in intervals:
            dates = [schedule.round_down(start), schedule.round_down(end - timedelta(seconds=1))]
            assert [*dates, schedule.get_last_due(end)] == [start] * 3, (expression, timezone, start)
            assert schedule.get_run_after(start) == end, (expression, timezone, start)


def check_an_event_finds_every_date_that_needs_it():
    generator = random.Random(5)
    for schedule, timezone, intervals in iterate_schedules(generator):
        rule, options = generator.choice(RULES), {"start_date": intervals[0].start.in_timezone(timezone)}
        consumer = Pipeline(schedule, {"raw/load": rule}, dag_options=options).consumer
        ranges = {start: consumer.get_input_ranges("raw/load", start) for start, _ in intervals}
        source_date = generator.choice(generator.choice(generator.choice(list(ranges.values()))))
        expected = {date for date in ranges if any(first <= source_date <= last for first, last in ranges[date])}
        assert set(consumer.find_dates("raw/load", source_date)) & set(ranges) == expected, (schedule, timezone, rule)


def check_the_cron_for_a_timedelta_covers_each_logical_date():
    for period in (DAY, 7 * HOUR, 1.5 * HOUR, 3 * DAY):
        start = START.add(hours=5, minutes=20)
        timetable = Schedule(period, "UTC", True, start).build_cron_timetable()
        expected = {(start + index * period, start + (index + 1) * period) for index in range(4)}
        assert expected <= set(list_intervals(timetable, start, 40)), period


def check_a_cron_time_between_the_dates_of_a_timedelta_does_not_wait():
    pipeline = Pipeline(2 * DAY, dag_options={"start_date": build_date(1)})
    assert [pipeline.fire_cron(day, now=build_date(day + 2)) for day in (1, 2, 3)] == [False, True, False]


def check_the_default_input_is_the_same_local_day_or_hour():
    options = {"start_date": pendulum.datetime(2024, 1, 1, tz="Europe/Berlin")}
    expected_ranges = {
        "0 6 * * *": ("2024-03-31T04:00", "2024-03-30T23:00", "2024-03-31T21:59:59"),
        "15 * * * *": ("2024-10-27T01:15", "2024-10-27T01:00", "2024-10-27T01:59:59"),
        "*/15 * * * *": ("2024-01-05T01:15",) * 3,
    }
    for cron, texts in expected_ranges.items():
        date, *expected = map(pendulum.parse, texts)
        assert Pipeline(cron, dag_options=options).consumer.get_input_ranges("raw/load", date) == [tuple(expected)]


def check_latest_run_is_the_last_one_due_at_the_old_time():
    consumer = Pipeline(inputs={"raw/load": LatestRun("0 */4 * * *", intervals=True)}).consumer
    assert consumer.get_input_ranges("raw/load", build_date(5)) == [(build_date(6, 0),) * 2]


def check_the_time_gate_holds_a_date_until_its_old_time():
    for time_gate in (False, True):
        pipeline = Pipeline(time_gate=time_gate)
        pipeline.set_state("raw/load", "success", 5)
        pipeline.send_event(5, now=build_date(6, 3))
        assert pipeline.created_days == ([5] if IS_AIRFLOW_2 and not time_gate else [])
        assert pipeline.fire_cron(5, now=build_date(6).subtract(seconds=2))  # the worker's clock is behind
        assert pipeline.created_days == [5]


def check_every_watched_task_and_mapped_instance_must_succeed():
    pipeline = Pipeline(watched={"raw/load": ["raw/group.first", "raw/group.second"]})
    pipeline.backend.emitters["raw/load"] = ("raw", "group.first")
    pipeline.set_state("raw/group.first", "success", 5)
    pipeline.set_state("raw/group.second", "success failed", 5)
    assert not pipeline.fire_cron(5)
    pipeline.set_state("raw/group.second", "success", 5)
    assert pipeline.fire_cron(5)
    assert pipeline.created_days == [5]


def check_a_dataset_with_any_uri_is_judged_by_its_emitter():
    for name in ("s3://bucket/orders", "warehouse/orders", "orders", "raw/orders"):
        pipeline = Pipeline(inputs={name: 4 * HOUR}, names=[name])
        pipeline.backend.emitters[name] = ("raw", "load")
        assert not pipeline.fire_cron(5)
        pipeline.set_state("raw/load", "success", 5)
        assert pipeline.fire_cron(5), name


def check_catchup_runs_every_missed_date_and_otherwise_only_the_last():
    for catchup, expected in ((True, [3, 4, 6, 7]), (False, [7])):
        pipeline = Pipeline(dag_options={"catchup": catchup})
        pipeline.set_state("raw/load", "success", 1, 2, 3, 4, 6, 7)
        pipeline.set_state("mart", "success", 2, hour=6)
        pipeline.fire_cron(7)
        assert pipeline.created_days == expected


def check_dates_outside_the_start_and_end_dates_get_no_run():
    pipeline = Pipeline(dag_options={"start_date": build_date(3), "end_date": build_date(4), "catchup": True})
    pipeline.set_state("raw/load", "success", 2, 3, 4, 5)
    pipeline.send_event(2, now=build_date(6))
    assert pipeline.fire_cron(6)
    assert pipeline.created_days == [3, 4]


def check_depends_on_past_holds_later_dates_until_a_repair_or_a_mark():
    for repaired_target, hour, expected in (("raw/load", 2, [3, 4, 5]), ("mart__dispatcher/dispatch", 6, [4, 5])):
        pipeline = Pipeline(dag_options={"default_args": {"depends_on_past": True}})
        pipeline.set_state("raw/load", "success", 4, 5)
        pipeline.set_state("mart__dispatcher/dispatch", "skipped", 2, hour=6)
        pipeline.set_state("mart__dispatcher/dispatch", "failed", 3, 4, hour=6)
        assert not pipeline.fire_cron(5)
        assert "2024-01-03" in pipeline.task.wait_reason
        pipeline.set_state(repaired_target, "success", 3, hour=hour)
        assert pipeline.fire_cron(5)
        assert pipeline.created_days == expected


def check_the_query_count_does_not_grow_with_the_history():
    query_counts = set()
    for day in (10, 1000):
        pipeline = Pipeline(dag_options={"catchup": True, "default_args": {"depends_on_past": True}})
        pipeline.set_state("raw/load", "success", *range(1, day + 1))
        pipeline.set_state("mart", "success", *range(1, day), hour=6)
        pipeline.send_event(day, now=build_date(day + 1))
        assert pipeline.created_days == [day]
        query_counts.add(pipeline.backend.query_count)
    assert len(query_counts) == 1


def check_failed_states_fail_the_task_with_the_sensors_retries():
    for retries in (0, 3):
        pipeline = Pipeline(failed_states=[TaskInstanceState.FAILED], retries=retries)
        assert not pipeline.fire_cron(5)
        pipeline.set_state("raw/load", "failed", 5)
        with assert_raises(exceptions.AirflowException, "mart .*raw/load.* 2024-01-05") as raised:
            pipeline.fire_cron(5)
        assert isinstance(raised.exception, exceptions.AirflowFailException) == (retries == 0)


def check_failed_states_match_the_failed_dispatcher_of_a_converted_producer():
    for name, state in (("raw/load", "upstream_failed"), ("raw", "failed")):
        pipeline = Pipeline(names=(name,), failed_states=[state])
        pipeline.set_state("raw__dispatcher/dispatch", "failed", 4, 6)
        pipeline.set_state("raw__dispatcher/dispatch", "up_for_reschedule", 5)
        assert not pipeline.fire_cron(5)
        pipeline.set_state("raw__dispatcher/dispatch", "failed", 5)
        with assert_raises(exceptions.AirflowFailException, f"The state of {name} is in failed_states"):
            pipeline.fire_cron(5)
        pipeline.set_state(name, "running", 5)  # the producer's input was repaired
        assert not pipeline.fire_cron(5)


def check_a_callback_can_read_the_missing_input_from_the_task():
    pipeline = Pipeline(names=("raw/load", "rates"), watched={"rates": "rates/copy"})
    assert not pipeline.fire_cron(5)
    assert (pipeline.task.external_dag_id, pipeline.task.external_task_id) == ("raw", "load")
    pipeline.set_state("raw/load", "success", 5)
    assert not pipeline.fire_cron(5)
    assert (pipeline.task.external_dag_id, pipeline.task.external_task_id) == ("rates", "copy")


def check_a_callback_can_read_any_key_of_default_args():
    pipeline = Pipeline(dag_options={"default_args": {"channel": "#sales", "depends_on_past": True}})
    assert pipeline.task.dag.default_args["channel"] == "#sales"
    assert not pipeline.task.depends_on_past


def check_a_date_that_only_the_scheduler_computes_gets_its_run():
    """At a clock change, the dates of Airflow 2.4 to 2.7 depend on where the iteration over the cron began."""
    pipeline = Pipeline(inputs={"raw/load": 5 * HOUR})
    run = SimpleNamespace(run_id="scheduled__", logical_date=build_date(5, hour=7), events=[])
    assert not pipeline.poke(run, build_date(6))
    pipeline.set_state("raw/load", "success", 5)
    assert pipeline.poke(run, build_date(6))
    assert pipeline.backend.created_dates == [build_date(5, hour=7)]


def check_soft_fail_in_default_args_does_not_suppress_the_alert():
    assert not Pipeline(dag_options={"default_args": {"soft_fail": True}}).task.soft_fail


def check_execution_timeout_ends_the_wait_as_in_poke_mode():
    arguments = {"execution_timeout": HOUR, "retries": 2, "retry_delay": 0.5 * HOUR, "timeout": 86400}
    assert Pipeline(**arguments).task.timeout == 4 * 3600
    assert Pipeline(**arguments, mode="reschedule").task.timeout == 86400


def check_the_dispatcher_inherits_alerts_but_not_dependencies():
    default_args = {"owner": "data", "email": "a@example.com", "timeout": 900, "depends_on_past": True}
    options = {"default_args": default_args, "tags": ["sales"], "params": {"region": "eu"}}
    task = Pipeline(dag_options=options, email="b@example.com", poke_interval=120).task
    assert (task.owner, task.email, task.timeout, task.poke_interval) == ("data", "b@example.com", 900, 120)
    assert (list(task.dag.tags), task.params["region"], task.depends_on_past) == (["sales"], "eu", False)


def check_a_moving_start_date_is_removed_from_the_tasks():
    pipeline = Pipeline(dag_options={"start_date": build_date(9)}, moving_start=True)
    pipeline.set_state("raw/load", "success", 5)
    pipeline.send_event(5, now=build_date(10))
    assert pipeline.created_days == [5]
    assert pipeline.task.start_date.year == 1970


def check_a_run_that_lost_its_sensor_fails_without_its_inputs():
    pipeline = Pipeline()
    with assert_raises(exceptions.AirflowFailException, "raw/load"):
        pipeline.consumer.check_run("scheduled", build_date(5))
    with assert_raises(exceptions.AirflowSkipException, "An event"):
        pipeline.consumer.check_run("dataset_triggered", build_date(5).add(microseconds=7))
    pipeline.set_state("raw/load", "success", 5)
    pipeline.consumer.check_run("scheduled", build_date(5))


def check_each_dag_style_gets_a_dispatcher_and_no_task():
    @dag_function(schedule=[Dataset("raw/load")], start_date=START)
    def decorated():
        BashOperator.partial(task_id="work").expand(bash_command=["true"])
        keep_dates("@daily", scheduled_ids=True)

    with collect_dags() as dags:
        decorated()
        assigned = DAG("assigned", schedule=[Dataset("raw/load")], default_args={"start_date": START})
        BaseOperator(task_id="work", dag=assigned)
        keep_dates(DAY, dag=assigned)
        with DAG("unscheduled", schedule=None, start_date=START):
            keep_dates("@daily")
    expected = {"decorated", "unscheduled", "decorated__dispatcher", "assigned__dispatcher"}
    assert {dag_id for dag_id in dags if not dag_id.endswith("_1")} == expected
    assert dags["decorated"].task_ids == assigned.task_ids == ["work"]
    if IS_AIRFLOW_2:  # a virtualenv task pickles its context
        assert pickle.loads(pickle.dumps(assigned)).task_ids == ["work"]


def check_invalid_arguments_are_named_in_the_error():
    with assert_raises(TypeError, r"does not take \['timout'\]"):
        Pipeline(timout=5)
    with assert_raises(TypeError, "LatestRun in inputs, not 4"):
        Pipeline(inputs={"raw/load": 4})
    with assert_raises(ValueError, "'raw/other', which is not in the schedule of mart"):
        Pipeline(watched={"raw/other": "raw"})
    for dag in (None, Pipeline().consumer.dag):
        with assert_raises(ValueError, "once for each DAG, inside its block or with dag="):
            keep_dates("@daily", dag=dag)


def run_check(function):
    try:
        function()
    except BaseException:  # some of Airflow's exceptions derive from it directly
        return traceback.format_exc()
    return None


tracebacks = {name: run_check(value) for name, value in list(globals().items()) if name.startswith("check_")}
Path(sys.argv[0]).with_name("tracebacks.json").write_text(json.dumps(tracebacks))
