"""The deployment rules in the summary and the reports."""

import re

from tests.projects import write_project


def build_dag(dag_id, hour, producer_hours=None, command="make"):
    """Return a daily DAG with a sensor on each producer in `producer_hours`."""
    lines = [
        f'with DAG("{dag_id}", schedule="0 {hour} * * *", start_date=START):',
        f'    work = BashOperator(task_id="work", bash_command="{command}")',
    ]
    for producer_id, producer_hour in (producer_hours or {}).items():
        target = f'external_dag_id="{producer_id}", external_task_id="work"'
        delta = f"timedelta(hours={hour - producer_hour})"
        lines.append(f'    ExternalTaskSensor(task_id="{producer_id}", {target}, execution_delta={delta}) >> work')
    return "\n".join(lines) + "\n"


def find_deployment_lines(directory, run_migrate, sources):
    write_project(directory, {"raw.py": None, **{f"dag_{index}.py": source for index, source in enumerate(sources)}})
    summary = run_migrate("--dry-run").err
    assert "0 to ask about, 0 kept" in summary
    return re.search(r"(?s)When to deploy\n(.*?)\n\n", summary)[1].strip().split("\n  ")


def build_rule(consumer_id, hour, producer_id, producer_hour):
    return (
        f"{consumer_id}: after its run (every day at {hour:02}:00 UTC) has finished, "
        f"and before the next run of {producer_id} (every day at {producer_hour:02}:00 UTC) starts."
    )


def test_each_plain_consumer_beside_a_fan_in_gets_its_own_times(directory, run_migrate):
    producer_hours = {"early": 1, "middle": 9, "late": 10}
    sources = [build_dag(dag_id, hour) for dag_id, hour in producer_hours.items()]
    sources += [
        build_dag("first", 2, {"early": 1}),
        build_dag("second", 11, {"middle": 9}),
        build_dag("fan_in", 12, producer_hours),
    ]
    assert sorted(find_deployment_lines(directory, run_migrate, sources)) == [
        "If no time suits them all, convert them in separate deployments with --only.",
        "The others: at any time.",
        build_rule("first", 2, "early", 1),
        build_rule("second", 11, "middle", 9),
    ]


def test_dated_consumers_need_no_rule(directory, run_migrate):
    sources = [build_dag("source", 1), build_dag("mart", 2, {"source": 1}, "make {{ ds }}")]
    assert find_deployment_lines(directory, run_migrate, sources) == ["At any time."]


def test_the_rule_of_a_plain_chain_names_its_first_producer(directory, run_migrate):
    sources = [build_dag("source", 1), build_dag("stage", 3, {"source": 1}), build_dag("mart", 5, {"stage": 3})]
    assert find_deployment_lines(directory, run_migrate, sources)[:2] == [
        build_rule("stage", 3, "source", 1),
        build_rule("mart", 5, "source", 1),
    ]


def test_a_consumer_that_fires_before_its_producer_must_not_be_waiting(directory, run_migrate):
    sources = [build_dag("source", 4), build_dag("mart", 3, {"source": 4})]
    assert find_deployment_lines(directory, run_migrate, sources) == [
        "mart: after its run (every day at 03:00 UTC) has finished, and before its next run starts."
    ]
