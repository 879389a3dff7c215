"""`migrate check` on DAGs that call `keep_dates`."""

import pytest

from tests.projects import VERSIONS, write_project

HOUR_SECONDS = 3600


def build_files(arguments, producer_cron="0 4 * * *", dataset="raw/copy", producer_start="START"):
    return {
        "raw.py": f"""
            import pendulum
            with DAG("raw", schedule={producer_cron!r}, start_date={producer_start}):
                BashOperator(task_id="copy", bash_command="cp a b", outlets=[Dataset("{dataset}")])
        """,
        "mart.py": f"""
            from dataset_dates import LatestRun, keep_dates
            from elsewhere import load_setting
            with DAG("mart", schedule=[Dataset("{dataset}")], start_date=START):
                BashOperator(task_id="build", bash_command="make {{{{ ds }}}} {{{{ dag_run.logical_date }}}}")
                keep_dates({arguments})
        """,
    }


def build_call(rule, cron="0 7 * * *"):
    return f'"{cron}", {{"raw/copy": {rule}}}'


@pytest.fixture(params=VERSIONS)
def check_files(request, directory, run_migrate):
    def check_files(files, *arguments):
        write_project(directory, files, request.param)
        options = ["--airflow-version", VERSIONS[request.param], "--ignore", "hint", "--format", "json"]
        return run_migrate("check", *options, *arguments).json["findings"]

    return check_files


VALID_CALLS = {
    "same-day": build_files('"0 7 * * *"'),
    "producer-moved-to-midnight": build_files('"0 7 * * *"', "0 0 * * *"),
    "producer-moved-past-the-consumer": build_files('"0 7 * * *"', "59 23 * * *"),
    "same-hour": build_files('"30 * * * *"', "10 * * * *"),
    "delta": build_files(build_call("timedelta(hours=3)")),
    "function": build_files(build_call("lambda date: date.replace(hour=4)")),
    "latest-run": build_files(build_call('LatestRun("0 4 * * 1-5")'), "0 4 * * 1-5"),
    "watched-task": build_files('"0 7 * * *", watched={"rows": "raw/copy"}', dataset="rows"),
    "watched-dag": build_files('"0 7 * * *", watched={"rows": "raw"}', dataset="rows"),
    "dataset-with-another-name": build_files('"0 7 * * *"', dataset="rows"),
    "normalized-uri": build_files('"0 7 * * *", {"s3://lake/raw/": timedelta(hours=3)}', dataset="s3://lake/raw"),
    "unknown-inputs": build_files('"0 7 * * *", load_setting()', "0 4 * * 1-5"),
    "unknown-watched": build_files('"0 7 * * *", watched=load_setting()', dataset="rows"),
}


@pytest.mark.parametrize("name", VALID_CALLS)
def test_a_valid_call_has_no_finding(name, check_files):
    assert check_files(VALID_CALLS[name]) == []


@pytest.mark.parametrize(
    ("files", "expected_code", "expected_hours"),
    [
        pytest.param(build_files(build_call("timedelta(hours=3)"), "0 5 * * *"), "never-matches", 2, id="delta"),
        pytest.param(build_files(build_call("timedelta(hours=27)"), "0 3 * * *"), "never-matches", 28, id="look-back"),
        pytest.param(
            build_files(build_call("[timedelta(hours=3), timedelta(hours=4)]")), "never-matches", 3, id="list"
        ),
        pytest.param(build_files(build_call("lambda date: date.replace(hour=5)")), "never-matches", 3, id="function"),
        pytest.param(build_files(build_call('LatestRun("0 5 * * *")')), "never-matches", None, id="latest-run"),
        pytest.param(build_files('"0 7 * * *"', None), "never-matches", None, id="unscheduled-producer"),
        pytest.param(build_files('"0 7 * * *"', "0 4 * * 1-5"), "sometimes-misses", None, id="weekdays"),
        pytest.param(build_files('"30 * * * *"', "0 */2 * * *"), "sometimes-misses", None, id="every-other-hour"),
        pytest.param(
            build_files(build_call("timedelta(hours=4)"), producer_start='pendulum.datetime(2024, 1, 1, tz="CET")'),
            "sometimes-misses",
            None,
            id="clock-change",
        ),
    ],
)
def test_a_pairing_that_misses_is_reported(files, expected_code, expected_hours, check_files):
    (finding,) = check_files(files)
    expected_seconds = expected_hours and expected_hours * HOUR_SECONDS
    assert (finding["code"], finding["dag"]) == (expected_code, "mart")
    assert finding["suggested_delta_seconds"] == expected_seconds


@pytest.mark.parametrize(
    ("files", "expected_text"),
    [
        pytest.param(build_files('"0 7 * * *", {"raw/cp": timedelta(hours=3)}'), "mean 'raw/copy'", id="inputs-key"),
        pytest.param(build_files('"0 7 * * *", watched={"rows": "raw"}'), "mean 'raw/copy'", id="watched-key"),
        pytest.param(build_files('"0 7 * * *", watched={"raw/copy": ["raw/cp"]}'), "mean 'copy'", id="watched-task"),
        pytest.param(build_files('"0 7 * * *", watched={"raw/copy": "row"}'), "mean 'raw'", id="watched-dag"),
    ],
)
def test_a_stale_name_is_reported(files, expected_text, check_files):
    (finding,) = check_files(files)
    assert finding["code"] == "stale-inputs"
    assert expected_text in finding["repair"]


def test_a_sensor_matches_a_dated_dag(check_files):
    audit = """
        with DAG("audit", schedule="0 7 * * *", start_date=START):
            ExternalTaskSensor(task_id="wait", external_dag_id="mart") >> $BUILD
    """
    assert check_files({**build_files('"0 7 * * *"'), "audit.py": audit}) == []


def test_an_invalid_cron_in_the_call_is_reported(check_files):
    assert [finding["code"] for finding in check_files(build_files('"7 30 * * *"'))] == ["invalid-cron"]


def test_an_ignore_comment_on_the_call_suppresses_its_finding(check_files):
    files = build_files('"0 7 * * *")  # migrate: ignore[sometimes-misses] (', "0 4 * * 1-5")
    assert check_files(files) == []


MESSAGE_CASES = {
    "input-delta": build_files(build_call("timedelta(hours=3)"), "0 5 * * *"),
    "input-weekdays": build_files('"0 7 * * *"', "0 4 * * 1-5"),
    "input-upgrade": build_files(build_call("timedelta(days=-6, hours=3)", "0 7 * * 1")),
    "input-renamed": build_files('"0 7 * * *", {"raw/copy": timedelta(hours=3)}', dataset="rows"),
}


@pytest.mark.parametrize("name", MESSAGE_CASES)
def test_the_message_names_the_input_and_the_repair(name, directory, run_migrate, assert_snapshot):
    write_project(directory, MESSAGE_CASES[name])
    assert_snapshot(run_migrate("check", "--ignore", "hint").out, f"findings/{name}.txt")
