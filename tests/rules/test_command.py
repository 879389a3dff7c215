import json

import pytest

from tests.projects import read_contents, write_project
from tests.rules.test_findings import build_sensor_consumer

HINTS = ["holds-worker", "no-failed-states", "no-existence-check"]
SHARED_SENSOR_FACTORY = """
def wait_for(name, hours):
    return ExternalTaskSensor(task_id=name, external_dag_id="raw", execution_delta=hours)

with $CONSUMER:
    wait_for("wrong", timedelta(hours=1)) >> $BUILD

with DAG("audit", schedule="0 7 * * *", start_date=START):
    wait_for("right", timedelta(hours=3)) >> $BUILD
"""


@pytest.fixture
def get_codes(run_migrate):
    def get_codes(*arguments):
        findings = run_migrate("check", "--format", "json", *arguments).json["findings"]
        return [finding["code"] for finding in findings]

    return get_codes


@pytest.fixture
def broken_project(directory):
    return write_project(directory, {"mart.py": build_sensor_consumer('external_task_id="copy"')})


def test_codes_are_selected_by_flags_settings_and_comments(broken_project, get_codes):
    assert get_codes() == ["never-matches", *HINTS]
    assert get_codes("--airflow-version", "3.1") == ["never-matches", *HINTS[:2]]
    assert get_codes("--select", "error,holds-worker") == ["never-matches", "holds-worker"]
    (broken_project / "pyproject.toml").write_text('[tool.migrate]\ncheck-ignore = ["hint"]')
    assert get_codes() == ["never-matches"]
    assert get_codes("--select", "holds-worker") == ["holds-worker"]
    file = broken_project / "mart.py"
    file.write_text(file.read_text().rstrip() + "  # migrate: ignore[never-matches]\n")
    assert get_codes() == []


def test_an_unknown_code_names_the_nearest(broken_project, run_migrate):
    assert run_migrate("check", "--select", "deadlok") == (
        2,
        "",
        "Error: There is no finding 'deadlok'. Did you mean 'deadlock'?\n",
    )


def test_a_baseline_is_stable_across_edits_and_hides_no_new_finding(broken_project, run_migrate, get_codes):
    assert run_migrate("check", "--write-baseline", "baseline.json").status == 0
    file = broken_project / "mart.py"
    file.write_text("\n\n" + file.read_text())
    assert run_migrate("check", "--baseline", "baseline.json").status == 0
    file.write_text(file.read_text().replace('"copy"', '"cpy"'))
    assert get_codes("--baseline", "baseline.json") == ["task-missing"]


def test_a_baseline_of_format_1_is_read_with_a_byte_order_mark(broken_project, get_codes):
    entry = {"code": "never-matches", "dag": "mart", "task": "wait", "subject": ""}
    (broken_project / "baseline.json").write_text(json.dumps({"format": 1, "findings": [entry]}), "utf-8-sig")
    (broken_project / "pyproject.toml").write_text('[tool.migrate]\nbaseline = "baseline.json"')
    assert get_codes() == HINTS


@pytest.mark.parametrize(
    ("text", "expected_message"), [("{", "not JSON"), ("[]", "not a baseline"), ('{"format": 9}', "Upgrade")]
)
def test_an_invalid_baseline_is_an_error(broken_project, run_migrate, text, expected_message):
    (broken_project / "baseline.json").write_text(text)
    outcome = run_migrate("check", "--baseline", "baseline.json")
    assert outcome.status == 2
    assert expected_message in outcome.err


@pytest.mark.parametrize("output_format", ["text", "json", "github", "sarif"])
def test_output_matches_the_snapshot_of_its_format(broken_project, run_migrate, assert_snapshot, output_format):
    outcome = run_migrate("check", "--format", output_format)
    assert outcome.status == 1
    if output_format == "sarif":  # its list of rules repeats their documentation
        assert_snapshot(json.dumps(outcome.json["runs"][0]["results"][0], indent=2), "check/sarif.txt")
    else:
        assert_snapshot(outcome.out, f"check/{output_format}.txt")


def test_fix_corrects_the_delta_at_the_call_and_adds_arguments_in_the_factory(
    directory, run_migrate, get_codes, assert_snapshot
):
    before = read_contents(write_project(directory, {"mart.py": SHARED_SENSOR_FACTORY}))
    dry_run = run_migrate("check", "--fix", "--dry-run")
    assert (dry_run.status, read_contents(directory)) == (1, before)
    assert_snapshot(dry_run.out, "check/fix.txt")
    assert run_migrate("check", "--fix", "--airflow-version", "2.10").status == 0
    assert get_codes() == []


@pytest.mark.parametrize(
    "source",
    [
        build_sensor_consumer("", "0 1 * * *"),
        build_sensor_consumer("", "0 7 * * 1"),
        build_sensor_consumer("").rstrip() + "  # migrate: ignore\n",
    ],
    ids=["producer fires later", "other cadence", "ignored"],
)
def test_fix_leaves_a_delta_that_is_not_certain(directory, run_migrate, source):
    before = read_contents(write_project(directory, {"mart.py": source}))
    assert run_migrate("check", "--fix", "--select", "error").status == 1
    assert read_contents(directory) == before
