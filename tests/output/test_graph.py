"""`migrate graph`."""

import re

import pytest

from tests.projects import write_project


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "--after",
        "--dag report --tasks",
        "--dag transform --after --format mermaid",
        "--dag transform --after --format dot",
        "--dag transform --after --format svg",
        "--dag transform --after --format json",
    ],
)
def test_output_matches_the_snapshot(example, run_migrate, assert_snapshot, arguments):
    snapshot_name = "-".join(re.findall(r"\w+", arguments)) or "before"
    assert_snapshot(run_migrate("graph", *arguments.split()).out, f"graph/{snapshot_name}.txt")


def test_every_source_task_is_in_the_first_column_and_a_mapped_task_is_one_node(directory, run_migrate):
    source = """
        with $CONSUMER:
            a, b, c, d = (EmptyOperator(task_id=n) for n in 'abcd')
            a >> b >> c << d
            c >> BashOperator.partial(task_id='m').expand(bash_command=['x', 'y'])
    """
    write_project(directory, {"mart.py": source})
    nodes = run_migrate("graph", "--dag", "mart", "--tasks", "--format", "json").json["nodes"]
    assert {node["name"]: node["column"] for node in nodes} == {"a": 0, "d": 0, "b": 1, "c": 2, "m": 3}


def test_cycles_and_self_loops_are_rendered(directory, run_migrate):
    source = """
        for consumer, producer in ['ab', 'ba', 'cc']:
            with DAG(consumer):
                ExternalTaskSensor(task_id='w', external_dag_id=producer)
    """
    write_project(directory, {"raw.py": source})
    assert run_migrate("graph").out.count("(see above)") == 2
    assert run_migrate("graph", "--format", "svg").out.count("<path") == 3


def test_a_dispatcher_is_shown_as_its_consumer(example, run_migrate):
    run_migrate()
    assert "dispatcher" not in run_migrate("graph").out
    assert run_migrate("graph", "--dag", "churn__dispatcher").out == run_migrate("graph", "--dag", "churn").out
