"""Runs converted DAGs under a real scheduler, and checks the dates that their tasks and callbacks record."""

import os
import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from migrate.pipeline import migrate
from migrate.runtime import build_module_source
from migrate.scan import scan
from migrate.settings import Flags, load_settings
from tests.projects import VERSIONS, expand_source, write_project
from tests.runtime.deployment import SCRIPTS_DIRECTORY, Deployment

pytestmark = [pytest.mark.airflow, pytest.mark.scheduler]
BERLIN = ZoneInfo("Europe/Berlin")
SOURCE_HEADER = """
import pendulum
import recorder

LOCAL = pendulum.datetime(2024, 1, 1, tz="Europe/Berlin")
"""
DATED_TASK = """PythonOperator(task_id="work", python_callable=recorder.record_dates,
        op_kwargs={"rendered": "{{ ds }} {{ ts_nodash }}"})"""
UNDATED_TASK = 'PythonOperator(task_id="work", python_callable=recorder.record_task_id)'
FOUR_HOURS = "execution_delta=timedelta(hours=4)"

# As release 0.2.0 wrote them: a reused outlet has no `watched` entry, and several tasks are watched as their DAG.
LEGACY_DAGS = f"""
import recorder
from legacy.dataset_dates import keep_dates

ORDERS, STOCK = Dataset("s3://lake/orders"), Dataset("stock/first_and_load")

with DAG("orders", schedule="0 2 * * *", start_date=START, catchup=False):
    PythonOperator(task_id="load", python_callable=recorder.fail_if_marked, outlets=[ORDERS])

with DAG("stock", schedule="0 2 * * *", start_date=START, catchup=False):
    done = EmptyOperator(task_id="first_and_load_done", outlets=[STOCK])
    [EmptyOperator(task_id="first"), EmptyOperator(task_id="load")] >> done
    PythonOperator(task_id="unwatched", python_callable=recorder.raise_error)

with DAG("upgraded", schedule=$SCHEDULE, start_date=datetime(2025, 6, 1), end_date=datetime(2025, 6, 9), catchup=True):
    {DATED_TASK}
    inputs = {{"s3://lake/orders": timedelta(hours=4), "stock/first_and_load": timedelta(hours=4)}}
    keep_dates("0 6 * * *", inputs, watched={{"stock/first_and_load": "stock"}})
"""
# Written by hand: a filtering factory under a cluster policy, a timedelta, a mapped producer and a task group.
OPTIONS_DAGS = """
import recorder
from dataset_dates import keep_dates
from $CONTEXT_MODULE import get_parsing_context

with DAG("sharded", schedule="0 2 * * *", start_date=START, catchup=False):
    load = PythonOperator(task_id="load", python_callable=recorder.fail_if_marked)
    with TaskGroup("group"):
        load >> PythonOperator.partial(
            task_id="shard", python_callable=len, trigger_rule="all_done", outlets=[Dataset("shards")]
        ).expand(op_args=[["a"], ["b"]])

if get_parsing_context().dag_id in (None, "options"):
    with DAG("options", schedule=[Dataset("shards")], start_date=datetime(2025, 5, 30, 6), catchup=False,
             tags=["sales"], default_args={"owner": "data"}):
        PythonOperator.partial(task_id="work", python_callable=recorder.record_dates).expand(
            op_kwargs=[{"rendered": "2025-06-01 20250601T060000"}])
        keep_dates(timedelta(days=2), watched={"shards": ["sharded/group.shard", "sharded/load"]})
"""


def build_producer(name, cron="0 2 * * *", start="START"):
    return f"""
with DAG("{name}", schedule="{cron}", start_date={start}, catchup=False):
    PythonOperator(task_id="load", python_callable=recorder.fail_if_marked)
"""


def build_consumer(name, *producers, cron="0 6 * * *", start="START", sensor=FOUR_HOURS, work=DATED_TASK, options=""):
    sensors = (f'ExternalTaskSensor(task_id="{dag_id}", external_dag_id="{dag_id}", {sensor})' for dag_id in producers)
    return f"""
with DAG("{name}", schedule="{cron}", start_date={start}, catchup=False, {options}):
    [{", ".join(sensors)}] >> {work}
"""


def build_sensor_dags():
    text = SOURCE_HEADER + "".join(map(build_producer, ("pausing", "filling", "left", "right", "simple", "early")))
    text += build_consumer("paused", "pausing") + build_consumer("filled", "filling")
    text += build_consumer("deployed", "early") + build_consumer("plain", "simple", work=UNDATED_TASK)
    text += build_consumer("joined", "left", "right", options="on_success_callback=recorder.record_success")
    text += build_consumer("last", "joined", sensor="execution_delta=timedelta(0)")
    text += build_producer("local", "30 1 * * *", "LOCAL")
    text += build_consumer("shifted", "local", cron="30 5 * * *", start="LOCAL")
    date_function = "execution_date_fn=lambda date: [date - timedelta(hours=6), date - timedelta(hours=18)]"
    text += build_producer("twice", "0 0,12 * * *") + build_consumer("summed", "twice", sensor=date_function)
    return text + build_producer("slow") + build_consumer("moving", "slow", start='pendulum.today("UTC").add(days=-1)')


def build_date(day, hour):
    return datetime(2025, 6, day, hour, tzinfo=UTC)


def build_distant_cron():
    """Return a daily cron that does not fire during the tests."""
    return f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"


def write_converted_dags(directory, major):
    write_project(directory, {"raw.py": build_sensor_dags()}, major)
    shutil.copy(SCRIPTS_DIRECTORY / "recorder.py", directory)
    settings = load_settings(directory, Flags(VERSIONS[major], accept=["early-start", "misaligned:shifted"]))
    migration = migrate(*scan(settings), settings)
    assert migration.plan.converted == migration.plan.decisions
    migration.write()

    (directory / "legacy").mkdir()
    shutil.copy(SCRIPTS_DIRECTORY.parent / f"releases/0.2.0-airflow{major}.txt", directory / "legacy/dataset_dates.py")
    (directory / ".airflowignore").write_text("legacy/\n")
    legacy_source = LEGACY_DAGS.replace("$SCHEDULE", "[ORDERS, STOCK]" if major == 2 else "ORDERS | STOCK")
    (directory / "upgraded.py").write_text(expand_source(legacy_source, major))
    context_module = "airflow.utils.dag_parsing_context" if major == 2 else "airflow.sdk"
    (directory / "options.py").write_text(expand_source(OPTIONS_DAGS.replace("$CONTEXT_MODULE", context_module), major))


@pytest.fixture(
    scope="module",
    params=[pytest.param(major, marks=pytest.mark.xdist_group(f"scheduler-{major}")) for major in VERSIONS],
)
def airflow(request, airflow_venv, tmp_path_factory):
    major, home = request.param, tmp_path_factory.mktemp("airflow")
    write_converted_dags(home / "dags", major)
    with Deployment(major, airflow_venv(major), home) as deployment:
        deployment.start()
        yield deployment


def deploy_consumer(airflow, name, cron, arguments="", options=""):
    """Add the dated consumer `name`, which needs the run of the new producer `<name>_input` from four hours earlier."""
    source = f"""
import recorder
from dataset_dates import keep_dates

with DAG("{name}_input", schedule=None, start_date=START, catchup=False):
    PythonOperator(task_id="load", python_callable=recorder.fail_if_marked, outlets=[Dataset("{name}_input/load")])

with DAG("{name}", schedule=[Dataset("{name}_input/load")], start_date=START, catchup=False, {options}):
    {DATED_TASK}
    keep_dates("{cron}", {{"{name}_input/load": timedelta(hours=4)}}, {arguments})
"""
    airflow.deploy_file(f"{name}.py", expand_source(source, airflow.major))
    airflow.wait_until(lambda: airflow.select_scheduled_dates(f"{name}__dispatcher"))


def perform_actions(airflow, *actions):
    """Perform `actions` at once, and wait for all the runs that follow from them."""
    for action in actions:
        airflow.perform_action(*action)
    airflow.wait_until_idle()


def get_logical_dates(airflow, dag_id, label="work"):
    return sorted(datetime.fromisoformat(row[2]) for row in airflow.read_records() if row[:2] == (dag_id, label))


def test_a_late_input_alerts_once_and_its_run_then_starts_the_consumer(airflow):
    callback = "on_failure_callback=recorder.record_failure"
    deploy_consumer(airflow, "alerting", build_distant_cron(), f"timeout=4, poke_interval=2, {callback}", callback)
    airflow.wait_until(lambda: get_logical_dates(airflow, "alerting__dispatcher", "failure"))
    [date] = airflow.select_scheduled_dates("alerting__dispatcher")
    assert get_logical_dates(airflow, "alerting") == []
    perform_actions(airflow, ("run", "alerting_input", date - timedelta(hours=4)))
    assert get_logical_dates(airflow, "alerting") == [date]
    records = [row for row in airflow.read_records() if row[0] == "alerting__dispatcher"]
    dag_alert, task_alert = sorted(label for _, label, date_text in records if date_text == date.isoformat())
    assert dag_alert == "failure"
    assert task_alert.startswith(f"task failure: alerting lacks the inputs ['alerting_input/load'] for {date:%Y-%m-%d}")
    assert task_alert.endswith("(external_dag_id=alerting_input)")


def test_failed_states_alert_when_the_input_of_a_converted_producer_is_missing(airflow):
    cron = build_distant_cron()
    deploy_consumer(airflow, "middle", cron, "timeout=4, poke_interval=2")
    failed_runs_query = "select run_id from dag_run where dag_id = 'middle__dispatcher' and state = 'failed'"
    airflow.wait_until(lambda: airflow.execute_sql(failed_runs_query))
    source = f"""
import recorder
from dataset_dates import keep_dates

with DAG("follower", schedule=[Dataset("middle/work")], start_date=START, catchup=False):
    {DATED_TASK}
    keep_dates("{cron}", failed_states=["upstream_failed"], on_failure_callback=recorder.record_failure)
"""
    airflow.deploy_file("follower.py", expand_source(source, airflow.major))
    airflow.wait_until(lambda: any(row[0] == "follower__dispatcher" for row in airflow.read_records()))
    [label] = [row[1] for row in airflow.read_records() if row[0] == "follower__dispatcher"]
    assert "The state of middle/work is in failed_states" in label
    assert airflow.select_scheduled_dates("follower") == []


def test_the_time_gate_starts_the_run_at_the_old_time(airflow):
    old_time = (datetime.now(UTC) + timedelta(seconds=90)).replace(second=0, microsecond=0)
    date = old_time - timedelta(days=1) if airflow.major == 2 else old_time
    deploy_consumer(airflow, "gated", f"{old_time.minute} {old_time.hour} * * *", "time_gate=True")
    perform_actions(airflow, ("run", "gated_input", date - timedelta(hours=4)))
    airflow.wait_until(lambda: get_logical_dates(airflow, "gated"))
    [(start_text,)] = airflow.execute_sql("select queued_at from dag_run where dag_id = 'gated'")
    assert datetime.fromisoformat(start_text).replace(tzinfo=UTC) >= old_time
    assert get_logical_dates(airflow, "gated") == [date]


def test_a_plain_consumer_runs_once_for_each_producer_run(airflow):
    perform_actions(airflow, ("run", "simple", build_date(1, 2)))
    assert airflow.read_records().count(("plain", "work")) == 1


def test_a_fan_in_and_its_follower_keep_their_dates_after_a_late_repair(airflow):
    perform_actions(airflow, ("run", "left", build_date(1, 2)), ("fail", "right", build_date(1, 2)))
    assert get_logical_dates(airflow, "joined") == []
    perform_actions(airflow, ("run", "left", build_date(2, 2)), ("run", "right", build_date(2, 2)))
    assert get_logical_dates(airflow, "joined") == [build_date(2, 6)]
    perform_actions(airflow, ("clear", "right", build_date(1, 2)), ("clear", "left", build_date(2, 2)))
    expected_dates = [build_date(1, 6), build_date(2, 6)]
    airflow.wait_until(lambda: len(get_logical_dates(airflow, "joined", "callback")) >= 2)
    assert get_logical_dates(airflow, "joined") == get_logical_dates(airflow, "joined", "callback") == expected_dates
    assert get_logical_dates(airflow, "last") == airflow.select_scheduled_dates("joined") == expected_dates


def test_logical_dates_keep_their_local_time_across_a_dst_transition(airflow):
    days = [datetime(2025, 3, day, tzinfo=BERLIN) for day in (29, 30, 31)]
    perform_actions(airflow, *(("run", "local", day.replace(hour=1, minute=30)) for day in days))
    assert get_logical_dates(airflow, "shifted") == [day.replace(hour=5, minute=30) for day in days]
    first = min(row for row in airflow.read_records() if row[0] == "shifted")
    length = datetime.fromisoformat(first[4]) - datetime.fromisoformat(first[3])
    assert length == timedelta(hours=23 if airflow.major == 2 else 0)


def test_a_run_waits_for_every_date_of_its_function(airflow):
    perform_actions(airflow, ("run", "twice", build_date(2, 0)))
    assert get_logical_dates(airflow, "summed") == []
    perform_actions(airflow, ("run", "twice", build_date(1, 12)))
    assert get_logical_dates(airflow, "summed") == [build_date(2, 6)]


def test_a_paused_consumer_gets_no_runs_and_resumes_with_the_last_missed_date(airflow):
    perform_actions(airflow, ("pause", "paused"), *(("run", "pausing", build_date(day, 2)) for day in (1, 2)))
    assert airflow.select_scheduled_dates("paused") == []
    perform_actions(airflow, ("unpause", "paused"), ("run", "pausing", build_date(3, 2)))
    assert get_logical_dates(airflow, "paused") == [build_date(2, 6), build_date(3, 6)]


def test_a_backfill_of_the_producer_reaches_the_consumer(airflow):
    perform_actions(airflow, ("backfill", "filling", build_date(1, 2), build_date(2, 2)))
    assert get_logical_dates(airflow, "filled") == [build_date(1, 6), build_date(2, 6)]


def test_an_input_that_succeeded_before_the_deployment_counts(airflow):
    perform_actions(airflow, ("history", "early", build_date(1, 2)), ("run", "early", build_date(2, 2)))
    assert get_logical_dates(airflow, "deployed") == [build_date(1, 6), build_date(2, 6)]


def test_a_dynamic_start_date_drops_no_late_run(airflow):
    perform_actions(airflow, ("run", "slow", build_date(2, 2)))
    assert get_logical_dates(airflow, "moving") == [build_date(2, 6)]


def test_a_factory_with_a_timedelta_waits_for_every_watched_task(airflow):
    perform_actions(airflow, ("fail", "sharded", build_date(1, 2)))
    assert get_logical_dates(airflow, "options") == []
    perform_actions(airflow, ("clear", "sharded", build_date(1, 2)))
    assert get_logical_dates(airflow, "options") == [build_date(1, 6)]


def test_the_upgrade_from_0_2_0_repeats_and_loses_no_date(airflow):
    perform_actions(airflow, ("run", "orders", build_date(1, 2)), ("run", "stock", build_date(1, 2)))
    perform_actions(airflow, ("run", "stock", build_date(2, 2)))
    assert get_logical_dates(airflow, "upgraded") == [build_date(1, 6)]

    (airflow.home / "dags/legacy/dataset_dates.py").write_bytes(build_module_source())
    airflow.deploy_file("upgraded.py", (airflow.home / "dags/upgraded.py").read_text())
    airflow.wait_until(lambda: airflow.select_scheduled_dates("upgraded__dispatcher"))
    perform_actions(airflow, ("clear", "orders", build_date(1, 2)), ("run", "orders", build_date(2, 2)))
    assert get_logical_dates(airflow, "upgraded") == [build_date(1, 6), build_date(2, 6)]


def test_a_paused_dispatcher_returns_its_consumer_to_the_old_schedule(airflow):
    deploy_consumer(airflow, "orphan", build_distant_cron())
    [date] = airflow.select_scheduled_dates("orphan__dispatcher")
    airflow.wait_until_idle()
    perform_actions(airflow, ("pause", "orphan__dispatcher"), ("history", "orphan_input", date - timedelta(hours=4)))
    if airflow.major == 3:  # there the pause shows only when a producer has run since a missed dispatcher run
        os.utime(airflow.home / "dags/dataset_dates.py", (0, 0))
        for dag_id, column, age in (("orphan__dispatcher", "run_after", 72), ("orphan_input", "start_date", 1)):
            statement = f"update dag_run set {column} = datetime('now', '-{age} hours') where dag_id = ?"
            airflow.execute_sql(statement, dag_id)
    airflow.deploy_file("orphan.py", (airflow.home / "dags/orphan.py").read_text())
    airflow.wait_until(lambda: get_logical_dates(airflow, "orphan"))
    assert get_logical_dates(airflow, "orphan") == [date]
