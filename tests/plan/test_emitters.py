"""Which task emits for each shape of producer, and when the consumer needs a dispatcher or a question."""

import textwrap

import pytest

from tests.plan.helpers import build_planner
from tests.projects import write_project

PRELUDE = """
from company_airflow import add_tasks, VendorOperator

def run(task_id, command="true", **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)

def branch(task_id):
    return BranchPythonOperator(task_id=task_id, python_callable=lambda: "full")

def circuit(task_id, **options):
    return ShortCircuitOperator(task_id=task_id, python_callable=lambda: True, **options)

def fan_out(task_id, commands):
    return BashOperator.partial(task_id=task_id).expand(bash_command=commands)
"""
GROUP = ', external_task_group_id="load"'


def plan_wait(directory, body, target="", dag_options=""):
    """Return the plan for a consumer with one sensor, whose producer has the statements `body`."""
    header = f'with DAG("raw", schedule="0 4 * * *", start_date=START{dag_options}) as dag:\n'
    sensor = f'ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_delta=timedelta(hours=3){target})'
    files = {
        "raw.py": PRELUDE + header + textwrap.indent(body, "    "),
        "mart.py": f"with $CONSUMER:\n    {sensor} >> $BUILD",
    }
    return build_planner(directory, files).build_plan()


def describe_plan(plan):
    """Return the verdict with its reasons, or the form, the emitter, its parents and those of its barrier."""
    (decision,) = plan.decisions
    if decision.verdict != "convert":
        return " ".join([decision.verdict, *sorted({reason.code for reason in decision.reasons})])
    (emitter,) = plan.conversions[0].emitters
    words = ["dated" if decision.keeps_dates else "plain", emitter.task_id]
    if emitter.kind == "added":
        words += [emitter.trigger_rule, *(emitter.upstream_ids or ["leaves"])]
    if emitter.barrier:
        words += ["barrier", *emitter.barrier.upstream_ids]
    return " ".join(words)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('run("a") >> [run("b"), run("c")] >> run("end")', "plain end"),
        ('run("a") >> [run("b"), run("c")] >> run("end", trigger_rule="all_done")', "plain end"),
        ('fan_out("a", ["true"]) >> run("end")', "plain end"),
        ('fan_out("a", run("list").output) >> run("end")', "plain dag_done none_failed end"),
        ('run("a") >> run("end", trigger_rule="all_skipped")', "plain dag_done none_failed end"),
        ('[VendorOperator(task_id="a"), run("b")] >> run("end")', "dated end"),
        ('VendorOperator(task_id="a") >> run("end")', "plain dag_done none_failed end"),
        ('run("a", "exit 99") >> [run("b"), run("c")] >> run("end")', "plain dag_done none_failed end"),
        ('branch("pick") >> [run("full"), run("delta")] >> run("end", trigger_rule="none_failed")', "plain end"),
        (
            'branch("pick") >> [run("full"), run("delta")] >> run("end")',
            "plain dag_done none_failed end barrier full delta",
        ),
        (
            '[run("a"), run("b")] >> run("end", trigger_rule="one_success")',
            "plain dag_done none_failed end barrier a b",
        ),
        (
            '[run("a"), run("b")] >> run("c") >> run("end", trigger_rule="all_done")',
            "plain dag_done none_failed end barrier a b",
        ),
        ('run("a") >> run("unlock").as_teardown()', "plain dag_done none_failed a barrier unlock"),
        ('run("a") >> run("unlock").as_teardown() >> run("b")', "plain dag_done none_failed a b"),
        ('circuit("check") >> [run("a"), run("b")]', "dated dag_done none_failed a b"),
        ('circuit("check") >> run("a"); run("b")', "ask failure-handling"),
        (
            'circuit("check", ignore_downstream_trigger_rules=False) >> run("a"); run("b")',
            "plain dag_done none_failed a b",
        ),
        ('branch("pick"); run("b")', "ask failure-handling"),
        ('[branch("pick"), run("a")] >> run("full")', "dated full"),
        ('run("a", wait_for_downstream=True); run("b")', "ask failure-handling"),
        ('run("a", end_date=datetime(2030, 1, 1)); run("b")', "ask failure-handling"),
        ('run("lock").as_setup() >> run("unlock").as_teardown()', "keep airflow-rejects"),
        ('run("a"); add_tasks()', "ask inexact-event"),
        ('run("a") >> add_tasks()', "ask inexact-event"),
        ('run("a"); unused = add_tasks()', "plain dag_done none_failed leaves"),
        ('run("a", pool=add_tasks())', "plain a"),
    ],
)
def test_wait_for_a_whole_dag(directory, body, expected):
    assert describe_plan(plan_wait(directory, body)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [('run("a")', "plain a"), ('run("a") >> run("b")', "dated b"), ('run("a"); run("b")', "ask failure-handling")],
)
def test_no_task_is_added_after_a_leaf_of_a_fail_fast_dag(directory, body, expected):
    assert describe_plan(plan_wait(directory, body, dag_options=", fail_stop=True")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('with TaskGroup("load"):\n    run("a"); run("b")', "plain load_done all_success load.a load.b"),
        ('with TaskGroup("load"):\n    run("a")\nadd_tasks()', "dated load.a"),
        ('with TaskGroup("load"):\n    run("a"); add_tasks()', "keep dynamic"),
        ('with TaskGroup("load"):\n    run("a"); tasks = [add_tasks(name) for name in "xy"]', "keep dynamic"),
        ('with TaskGroup("load"):\n    run("a")\n    with TaskGroup("inner"):\n        add_tasks()', "keep dynamic"),
        ('with TaskGroup("load") as group:\n    run("a")\nadd_tasks(task_group=group)', "keep dynamic"),
        ('with TaskGroup("load"):\n    run("a"); circuit("b")', "ask failure-handling"),
        ('with TaskGroup("load") as group:\n    run("a"); circuit("b")\ngroup >> run("c")', "ask failure-handling"),
        (
            'with TaskGroup("load") as group:\n    run("a"); run("b")\n[group, run("c", "exit 99")] >> run("end")',
            "ask failure-handling",
        ),
    ],
)
def test_wait_for_a_group(directory, body, expected):
    assert describe_plan(plan_wait(directory, body, GROUP)) == expected


JOIN = 'run("end", trigger_rule="none_failed_min_one_success")'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f'branch("pick") >> [run("full"), run("delta")] >> {JOIN}', "plain end"),
        (f'pick = branch("pick"); pick >> run("full") >> (end := {JOIN}); pick >> end', "plain end"),
        (
            f'pick = branch("pick"); pick >> run("other"); pick >> [run("full"), run("delta")] >> {JOIN}',
            "ask skippable",
        ),
        (f'[run("a", "exit 99"), run("b", "exit 99")] >> {JOIN}', "ask skippable"),
        (f'[run("a", "exit 99"), run("b")] >> {JOIN}', "plain end"),
        ('fan_out("a", run("list").output) >> run("end")', "plain end"),
    ],
)
def test_wait_for_a_task(directory, body, expected):
    assert describe_plan(plan_wait(directory, body, ', external_task_id="end"')) == expected


@pytest.mark.parametrize(
    ("parents", "expected_placeholders"),
    [('run("a")', []), ('circuit("a")', ["start"]), ('[run("a", "exit 99"), run("b")]', ["start"])],
)
def test_trigger_is_deleted_only_if_its_parents_have_the_same_effect(directory, parents, expected_placeholders):
    files = {
        "raw.py": f'{PRELUDE}with $PRODUCER:\n    {parents} >> TriggerDagRunOperator(task_id="start", trigger_dag_id="mart")',
        "mart.py": 'with DAG("mart", schedule=None, start_date=START):\n    $BUILD',
    }
    (conversion,) = build_planner(directory, files, accept=["trigger"]).build_plan().conversions
    assert [task.id for task in conversion.placeholder_tasks] == expected_placeholders


def test_barrier_is_written_once_and_its_emitter_is_reused(directory, rewrite_project):
    sensor = 'ExternalTaskSensor(task_id="wait", external_dag_id="raw", execution_delta=timedelta(hours=3))'
    producer = 'with $PRODUCER:\n    copy = $COPY\n    copy >> BashOperator(task_id="unlock", bash_command="true").as_teardown()\n'
    write_project(directory, {"raw.py": producer, "mart.py": f"with $CONSUMER:\n    {sensor} >> $BUILD\n"})
    rewrite_project("--airflow-version", "2.11")
    source = (directory / "raw.py").read_text()
    assert source.endswith(
        '    tasks_finished = EmptyOperator(task_id="tasks_finished", trigger_rule="all_done")\n'
        '    tasks_finished.dag.get_task("unlock") >> tasks_finished\n'
        "    [copy, tasks_finished] >> EmptyOperator(\n"
        '        task_id="dag_done", outlets=[Dataset("raw")], trigger_rule="none_failed"\n'
        "    )\n"
    )

    consumer = f'with DAG("audit", schedule="0 7 * * *", start_date=START):\n    {sensor} >> $BUILD\n'
    write_project(directory, {"raw.py": None, "audit.py": consumer})
    rewrite_project("--airflow-version", "2.11")
    assert (directory / "raw.py").read_text() == source
    assert 'schedule=[Dataset("raw")]' in (directory / "audit.py").read_text()
