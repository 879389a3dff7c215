"""The self-check: each kind of wrong edit is reported when the rewritten files are scanned again."""

import os

import pytest

from migrate.confirm import find_mismatches
from migrate.model.edits import Change
from migrate.model.plan import Plan, SensorFix
from migrate.pipeline import migrate
from migrate.scan import Rescan, scan
from migrate.settings import Flags, load_settings
from tests.projects import write_project

FILES = {
    "raw.py": """
        with $PRODUCER:
            $COPY
            BashOperator(task_id="index", bash_command="index")
    """,
    "mart.py": """
        with $CONSUMER:
            build = $BUILD
            ship = BashOperator(task_id="ship", bash_command="ship")
            $WAIT >> build >> ship
    """,
    "mail.py": """
        with DAG("mail", schedule="0 4 * * *", start_date=START):
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="raw", timeout=timedelta(hours=1))
            wait >> BashOperator(task_id="send", bash_command="send {{ ds }}")
    """,
    "audit.py": """
        with DAG("audit", schedule="0 9 * * *", start_date=START):
            ExternalTaskSensor(task_id="wait", external_dag_id="remote", timeout=60)
    """,
}
KEEP_DATES = 'from dataset_dates import keep_dates; keep_dates("0 7 * * *", {"raw/copy": timedelta(hours=3)})'

# The file, a text in its rewritten source, the replacement for that text, and the expected message.
WRONG_EDITS = {
    "new DAG": ("mart.py", "with DAG(", 'DAG("extra")\nwith DAG(', "there would be a new DAG, extra"),
    "lost DAG": ("mart.py", 'DAG("mart"', 'open("mart"', "mart would be gone"),
    "syntax error": ("mart.py", "build >> ship", "build >>", "the file could not be read again: line"),
    "undefined name": ("mart.py", "build >> ship", "build >> ship; wait", "`wait` is not defined"),
    "sensor argument": ("audit.py", "timeout=60", "timeout=61", "in audit, the sensor wait would not be as planned"),
    "DAG argument": ("mart.py", "start_date=START", "start_date=START, catchup=True", "other settings of mart would change"),
    "producer schedule": ("raw.py", "0 4 * * *", "0 5 * * *", "the schedule of raw would change"),
    "consumer schedule": ("mart.py", '"raw/copy"', '"raw/index"', "the new schedule would not reach mart"),
    "kept cron": ("mail.py", '"0 4 * * *"', '"0 5 * * *"', "the dates of mail would not be kept"),
    "kept delta": ("mail.py", 'keep_dates("0 4 * * *"', 'keep_dates("0 4 * * *", {"raw": timedelta(1)}', "the dates of mail would not be kept"),
    "unplanned keep_dates": ("mart.py", "build >> ship", f"build >> ship; {KEEP_DATES}", "mart would keep dates that it does not need"),
    "added task": ("mart.py", "build >> ship", 'build >> ship >> BashOperator(task_id="x")', "in mart, the task x would be added"),
    "lost task": ("raw.py", 'task_id="index"', 'task_id="other"', "in raw, the task index would be lost"),
    "trigger rule": ("mart.py", 'task_id="ship"', 'task_id="ship", trigger_rule="always"', "in mart, the task ship would change"),
    "lost edge": ("mart.py", "build >> ship", "pass", "in mart, the task ship would run in another order"),
    "added edge": ("mart.py", "build >> ship", "ship >> build", "in mart, the task build would run in another order"),
    "outlet": ("raw.py", '"raw/copy"', '"other"', "in raw, the outlets of copy would not be the planned ones"),
    "emitter outlet": ("raw.py", 'Dataset("raw")', 'Dataset("other")', "in raw, the task dag_done would not emit when the sensor passed"),
    "emitter upstream": ("raw.py", 'get_task("index")', 'get_task("copy")', "in raw, the task dag_done would not emit when the sensor passed"),
}  # fmt: skip


@pytest.fixture
def migration(directory):
    settings = load_settings(write_project(directory, FILES), Flags("2.11"))
    return migrate(*scan(settings), settings)


def find_messages(migration, plan, changes):
    rescan = Rescan(migration.project, migration.settings, changes)
    return [mismatch.message for mismatch in find_mismatches(migration.project, plan, rescan)]


def test_the_planned_edits_have_no_mismatch(migration):
    assert {decision.consumer.name for decision in migration.plan.converted} == {"mart", "mail"}
    assert find_messages(migration, migration.plan, migration.source_changes) == []


@pytest.mark.parametrize(("name", "old", "new", "expected"), WRONG_EDITS.values(), ids=WRONG_EDITS)
def test_a_wrong_edit_is_reported(migration, name, old, new, expected):
    file = os.path.abspath(name)
    changes = {change.file: change for change in migration.source_changes}
    before = migration.project.sources[file]
    after = changes[file].after if file in changes else before
    assert old.encode() in after, after.decode()
    changes[file] = Change(file, before, after.replace(old.encode(), new.encode()))
    messages = find_messages(migration, migration.plan, changes.values())
    assert any(message.startswith(expected) for message in messages), messages


def test_a_planned_change_that_no_edit_makes_is_reported(migration):
    messages = find_messages(migration, migration.plan, [])
    assert "the new schedule would not reach mart" in messages
    assert "in raw, the task dag_done would be lost" in messages


@pytest.mark.parametrize(
    ("states", "expected"),
    [('["skipped", "failed"]', []), ('["failed"]', ["in audit, the sensor wait would not be as planned"])],
)
def test_a_sensor_fix_is_compared_with_its_planned_value(migration, states, expected):
    (dag,) = migration.project.dags_by_id["audit"]
    plan = Plan(
        sensor_fixes=(SensorFix(dag, dag.tasks["wait"], "failed_states", ("failed", "skipped"), "failed_states"),)
    )
    before = migration.project.sources[dag.entry_file]
    after = before.replace(b"timeout=60", f"timeout=60, failed_states={states}".encode())
    assert find_messages(migration, plan, [Change(dag.entry_file, before, after)]) == expected
