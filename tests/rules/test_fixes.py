"""Which arguments `check --fix` writes, and which deltas `check` suggests."""

from datetime import UTC, datetime, timedelta

import pytest

from migrate.links import build_sensor_index
from migrate.pipeline import fix_findings
from migrate.rules import collect_findings
from tests.plan.helpers import scan_project

ALL_KEYWORDS = {"mode", "failed_states", "check_existence"}
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def build_consumer(arguments="", *, tail="", options="", target="$ON_COPY"):
    return f"""
import os
with DAG("mart", schedule="0 7 * * *", start_date=START, {options}):
    wait = ExternalTaskSensor(task_id="wait", {target}, {arguments})
    build = $BUILD
    wait >> build
    {tail}
"""


def build_watcher(arguments, trigger_rule="all_success"):
    return f"""
with DAG("mail", schedule="0 7 * * *", start_date=START):
    wait = ExternalTaskSensor(task_id="wait", external_dag_id="mart", {arguments})
    wait >> BashOperator(task_id="send", bash_command="send", trigger_rule="{trigger_rule}")
"""


def build_waiting_dag(dag_id, producer_id, cron, arguments):
    return f"""
with DAG("{dag_id}", schedule="{cron}", start_date=START):
    ExternalTaskSensor(task_id="wait", external_dag_id="{producer_id}", {arguments}) >> $BUILD
"""


def check_project(directory, files):
    """Return the findings, and the fixed ones of the DAG `mart` as a mapping from keyword to value."""
    project_index = build_sensor_index(*scan_project(directory, files))
    findings = collect_findings(project_index, datetime(2026, 2, 10, tzinfo=UTC))
    fixed_findings = fix_findings(project_index, findings).findings
    return findings, dict(finding.fix for finding in fixed_findings if finding.dag.name == "mart")


FIX_CASES = {
    "ordinary sensor": (build_consumer(), ALL_KEYWORDS),
    "execution_timeout": (build_consumer("execution_timeout=timedelta(hours=1)"), ALL_KEYWORDS - {"mode"}),
    "inherited execution_timeout": (
        build_consumer(options='default_args={"execution_timeout": timedelta(hours=1), "retries": 2}'),
        ALL_KEYWORDS - {"mode"},
    ),
    "assigned execution_timeout": (
        build_consumer(tail="wait.execution_timeout = timedelta(hours=1)"),
        ALL_KEYWORDS - {"mode"},
    ),
    "execution_timeout before the last poke": (
        build_consumer("timeout=3600, poke_interval=600, execution_timeout=timedelta(minutes=65)"),
        ALL_KEYWORDS - {"mode"},
    ),
    "execution_timeout that never expires": (
        build_consumer("timeout=3600, execution_timeout=timedelta(hours=2)"),
        ALL_KEYWORDS,
    ),
    "on_execute_callback": (build_consumer("on_execute_callback=print"), ALL_KEYWORDS - {"mode"}),
    "inherited pre_execute": (build_consumer(options='default_args={"pre_execute": print}'), ALL_KEYWORDS - {"mode"}),
    "soft_fail": (build_consumer("soft_fail=True"), {"mode"}),
    "unknown soft_fail": (build_consumer('soft_fail=os.getenv("SOFT") == "1"'), {"mode"}),
    "never_fail": (build_consumer("never_fail=True"), {"mode"}),
    "silent_fail": (build_consumer("silent_fail=True"), {"mode"}),
    "fail_stop": (build_consumer(options="fail_stop=True"), {"mode"}),
    "deferrable": (build_consumer("deferrable=True"), set()),
    "unknown deferrable": (build_consumer('deferrable=os.getenv("DEFER") == "1"'), set()),
    "all_done task": (build_consumer(tail='build >> EmptyOperator(task_id="end", trigger_rule="all_done")'), {"mode"}),
    "one_failed task": (build_consumer(tail='wait >> EmptyOperator(task_id="x", trigger_rule="one_failed")'), {"mode"}),
    "teardown": (
        build_consumer(tail='build >> EmptyOperator(task_id="down").as_teardown(setups=EmptyOperator(task_id="up"))'),
        {"mode"},
    ),
    "none_failed task": (
        build_consumer(tail='build >> EmptyOperator(task_id="end", trigger_rule="none_failed")'),
        ALL_KEYWORDS,
    ),
    "all_done task elsewhere": (
        build_consumer(tail='EmptyOperator(task_id="a") >> EmptyOperator(task_id="b", trigger_rule="all_done")'),
        ALL_KEYWORDS,
    ),
    "task of an unknown library": (build_consumer(tail="import vendor; build >> vendor.add_cleanup()"), {"mode"}),
    "watcher accepts failure": (build_consumer() + build_watcher('allowed_states=["success", "failed"]'), {"mode"}),
    "watcher fails into a handler": (
        build_consumer() + build_watcher('failed_states=["failed"]', "all_done"),
        {"mode"},
    ),
    "watcher only fails": (build_consumer() + build_watcher('failed_states=["failed"]'), ALL_KEYWORDS),
    "producer outside the scan": (build_consumer(target='external_dag_id="far"'), ALL_KEYWORDS - {"check_existence"}),
}


@pytest.mark.parametrize(("source", "expected_keywords"), FIX_CASES.values(), ids=FIX_CASES)
def test_fix_writes_only_the_arguments_that_change_nothing_else(directory, source, expected_keywords):
    _, fixes = check_project(directory, {"mart.py": source})
    assert fixes.keys() == expected_keywords


@pytest.mark.parametrize("keyword", ["external_task_id", "external_task_ids", "external_task_group_id"])
def test_a_target_that_may_be_none_gets_only_the_states_of_a_run(directory, keyword):
    target = f'external_dag_id="raw", {keyword}=os.getenv("TARGET"), execution_delta=timedelta(hours=3)'
    _, fixes = check_project(directory, {"mart.py": build_consumer(target=target)})
    assert fixes == {"mode": "reschedule", "failed_states": ("failed",)}


def test_a_cluster_policy_may_set_the_execution_timeout(directory):
    policy = "def task_policy(task):\n    task.execution_timeout = timedelta(hours=1)\n"
    _, fixes = check_project(directory, {"mart.py": build_consumer(), "config/airflow_local_settings.py": policy})
    assert fixes.keys() == ALL_KEYWORDS - {"mode"}


@pytest.mark.parametrize(("seconds", "is_rescheduled"), [("3600", False), ("", True)])
def test_airflows_configuration_may_set_the_execution_timeout(directory, seconds, is_rescheduled):
    config = f"[core]\ndefault_task_execution_timeout = {seconds}\n"
    _, fixes = check_project(directory, {"mart.py": build_consumer(), "airflow.cfg": config})
    assert ("mode" in fixes) == is_rescheduled


def test_a_conditional_task_gets_no_existence_check(directory):
    producer = 'import os\nwith $PRODUCER:\n    if os.getenv("COPY"):\n        $COPY\n'
    _, fixes = check_project(directory, {"mart.py": build_consumer(), "raw.py": producer})
    assert fixes.keys() == ALL_KEYWORDS - {"check_existence"}


def test_an_argument_without_effect_is_not_advised(directory):
    findings, _ = check_project(directory, {"mart.py": build_consumer("deferrable=True")})
    assert findings == []


def test_advice_that_is_not_applied_names_its_effect(directory):
    source = build_consumer("soft_fail=True, check_existence=True, execution_timeout=timedelta(hours=1)")
    findings, _ = check_project(directory, {"mart.py": source})
    assert [finding.repair for finding in findings] == [
        'Replace execution_timeout, which would limit only one poke, with timeout, then set mode="reschedule".',
        "Set failed_states=['failed', 'upstream_failed', 'skipped'] only if you accept that with soft_fail it is "
        "skipped at once, and the run succeeds without its input.",
    ]


MISSING = "execution_delta=timedelta(minutes=7)"
DELTA_CASES = {
    "own DAG": (build_waiting_dag("mart", "mart", "0 7 * * *", MISSING), {"mart": DAY}),
    "own task": (build_waiting_dag("mart", "mart", "@hourly", f'external_task_id="build", {MISSING}'), {"mart": HOUR}),
    "own DAG by a function": (
        build_waiting_dag("mart", "mart", "0 7 * * *", "execution_date_fn=lambda date: date - timedelta(hours=1)"),
        {"mart": DAY},
    ),
    "both of a cycle": (
        build_waiting_dag("mart", "mail", "0 7 * * *", MISSING)
        + build_waiting_dag("mail", "mart", "0 7 * * *", MISSING),
        {"mart": DAY, "mail": DAY},
    ),
    "producer waits for the later run": (
        build_waiting_dag("mart", "mail", "0 7 * * *", MISSING)
        + build_waiting_dag("mail", "mart", "0 6 * * *", "execution_delta=timedelta(hours=-1)"),
        {"mart": DAY + HOUR},
    ),
    "producer waits for the previous run": (
        build_waiting_dag("mart", "mail", "0 7 * * *", MISSING)
        + build_waiting_dag("mail", "mart", "0 6 * * *", "execution_delta=timedelta(hours=23)"),
        {"mart": HOUR},
    ),
    "several runs": (
        build_waiting_dag(
            "mart", "raw", "0 7 * * *", "execution_date_fn=lambda date: [date, date - timedelta(days=1)]"
        ),
        {"mart": None},
    ),
}


@pytest.mark.parametrize(("source", "expected_deltas"), DELTA_CASES.values(), ids=DELTA_CASES)
def test_a_suggested_delta_neither_deadlocks_nor_drops_a_run(directory, source, expected_deltas):
    findings, fixes = check_project(directory, {"mart.py": source})
    deltas = {finding.dag.name: finding.suggested_delta for finding in findings if finding.code == "never-matches"}
    assert deltas == expected_deltas
    assert "execution_delta" not in fixes
