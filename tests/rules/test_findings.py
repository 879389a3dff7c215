import pytest

from migrate.rules import FINDINGS
from tests.projects import write_project


def build_sensor_consumer(sensor_arguments, cron="0 7 * * *", start_date="START"):
    header = f'import pendulum\nwith DAG("mart", schedule="{cron}", start_date={start_date}):\n'
    return f'{header}    ExternalTaskSensor(task_id="wait", external_dag_id="raw", {sensor_arguments}) >> $BUILD\n'


def build_dataset_consumer(schedule, command="make"):
    return f'with DAG("mart", schedule={schedule}):\n    BashOperator(task_id="b", bash_command="{command}")\n'


def build_dataset_producer(dag_id, *dataset_names):
    source = f'with DAG("{dag_id}", schedule="@daily", start_date=START):\n'
    for index, name in enumerate(dataset_names):
        source += f'    EmptyOperator(task_id="t{index}", outlets=[Dataset("{name}")])\n'
    return source


def build_sql_dag(dag_id, cron, sql):
    return f'with DAG("{dag_id}", schedule="{cron}"):\n    SQLExecuteQueryOperator(task_id="q", conn_id="c", sql="{sql}")\n'


MUTUAL_SENSORS = """
for own, other, days in [("a", "b", 0), ("b", "a", {})]:
    with DAG(own, schedule="@daily", start_date=START):
        ExternalTaskSensor(task_id="wait", external_dag_id=other, execution_delta=timedelta(days=days)) >> $BUILD
"""
GUARDED_SENSOR = """
with $CONSUMER:
    ShortCircuitOperator(task_id="is_weekday", python_callable=bool) >> $WAIT >> $BUILD
with DAG("raw", schedule="0 4 * * 1-5", start_date=START):
    $COPY
"""
KEEP_DATES_CONSUMER = (
    "from dataset_dates import keep_dates\n"
    + build_dataset_producer("a", "x")
    + build_dataset_consumer('[Dataset("x")], start_date=datetime.now() - timedelta(days=2)')
    + '    keep_dates("@daily", dict(x=timedelta(0)){})\n'
)
CASES = {
    "healthy": (build_sensor_consumer("execution_delta=timedelta(hours=3)"), []),
    "yesterdays-run-can-be-meant": (build_sensor_consumer("execution_delta=timedelta(days=1, hours=3)"), []),
    "no-delta": (build_sensor_consumer(""), ["never-matches"]),
    "summer-time": (
        build_sensor_consumer(
            "execution_delta=timedelta(hours=3)", "0 8 * * *", 'pendulum.datetime(2024, 1, 1, tz="Europe/Rome")'
        ),
        ["sometimes-misses"],
    ),
    "guarded-on-weekends": (GUARDED_SENSOR, []),
    "producer-on-datasets": (
        build_sensor_consumer("")
        + build_dataset_producer("far", "x")
        + build_dataset_consumer('[Dataset("x")]').replace("mart", "raw"),
        ["never-matches"],
    ),
    "triggered-first": (
        build_sensor_consumer("") + '    TriggerDagRunOperator(task_id="t", trigger_dag_id="raw", logical_date="x")',
        [],
    ),
    "typo": (build_sensor_consumer('external_task_id="cpy", execution_delta=timedelta(hours=3)'), ["task-missing"]),
    "marker": (
        'with $CONSUMER:\n    ExternalTaskMarker(task_id="m", external_dag_id="raw", external_task_id="cp")',
        ["dangling-marker"],
    ),
    "both": (
        build_sensor_consumer("execution_delta=timedelta(hours=3), execution_date_fn=lambda at: at"),
        ["delta-and-function"],
    ),
    "mutual": (MUTUAL_SENSORS.format(0), ["deadlock", "deadlock"]),
    "mutual-a-day-apart": (MUTUAL_SENSORS.format(1), []),
    "bad-cron": (build_sensor_consumer("", "0 25 * * *"), ["invalid-cron"]),
    "week-old": (build_sensor_consumer("execution_delta=timedelta(hours=3)", "0 7 * * 1"), ["stale-match"]),
    "tomorrows-run": (
        build_sensor_consumer("execution_delta=timedelta(hours=-21), timeout=600"),
        ["long-wait", "short-timeout"],
    ),
    "upgrade": (
        build_sensor_consumer("execution_delta=timedelta(days=-6, hours=3)", "0 7 * * 1"),
        ["changes-on-upgrade"],
    ),
    "unwired": ("with $CONSUMER:\n    $WAIT\n    $BUILD", ["gates-nothing"]),
    "ended": (
        build_sensor_consumer("execution_delta=timedelta(hours=3)")
        + 'with DAG("raw", schedule="0 4 * * *", start_date=START, end_date=datetime(2025, 1, 1)):\n    $COPY',
        ["producer-stops"],
    ),
    "never-due": (
        build_sensor_consumer("execution_delta=timedelta(hours=3)")
        + 'with DAG("raw", schedule="0 4 * * *", start_date=datetime.now()):\n    $COPY',
        ["producer-stops"],
    ),
    "moving-start": (KEEP_DATES_CONSUMER.format(""), ["drops-late-slots"]),
    "moving-start-allowed": (KEEP_DATES_CONSUMER.format(", moving_start=True"), []),
    "no-emitter": (
        build_dataset_producer("a", "orders") + build_dataset_consumer('[Dataset("order")]'),
        ["no-emitter"],
    ),
    "two-emitters": (
        build_dataset_producer("a", "x", "x") + build_dataset_consumer('[Dataset("x")]'),
        ["many-emitters"],
    ),
    "fan-in": (
        build_dataset_producer("a", "x")
        + build_dataset_producer("b", "y")
        + build_dataset_consumer('[Dataset("x"), Dataset("y")]'),
        ["bare-fan-in"],
    ),
    "two-outlets-of-one-dag": (
        build_dataset_producer("a", "x", "y") + build_dataset_consumer('[Dataset("x"), Dataset("y")]'),
        [],
    ),
    "dates": (
        build_dataset_producer("a", "x") + build_dataset_consumer('[Dataset("x")]', "make {{ ds }}"),
        ["dates-lost"],
    ),
    "reader-first": (
        build_sql_dag("a", "0 1 * * *", "SELECT * FROM s.t")
        + build_sql_dag("b", "0 2 * * *", "INSERT INTO s.t SELECT 1"),
        ["reads-before-write"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_check_reports_exactly_the_expected_codes(name, directory, run_migrate, assert_snapshot):
    source, expected = CASES[name]
    files = {"mart.py": source}
    if 'DAG("raw"' in source:
        files["raw.py"] = None
    write_project(directory, files)
    outcome = run_migrate("check", "--ignore", "hint", "--format", "json")
    assert [finding["code"] for finding in outcome.json["findings"]] == expected
    assert outcome.status == any(FINDINGS[code].level == "error" for code in expected)
    if expected:
        assert_snapshot(run_migrate("check", "--ignore", "hint").out, f"findings/{name}.txt")


def test_a_converted_project_has_no_errors_or_warnings(example, run_migrate):
    run_migrate()
    assert run_migrate("check", "--ignore", "hint").out == ""
