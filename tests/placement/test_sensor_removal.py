"""Which code is deleted with a sensor, and when the deletion fails."""

import textwrap

import pytest

from migrate.model.edits import RemovalEdit, RemoveSensorExpression, RemoveSensorStatement, ReplaceSensor
from migrate.plan.failures import TaskInUse, UnremovableTask
from tests.placement.helpers import get_source_text, place_first_plan

HEADER = """
with $CONSUMER:
    start = EmptyOperator(task_id="start")
    build = $BUILD
    wait = $WAIT
"""

# The code after `HEADER`, and its edits as pairs of type and edited source.
REMOVALS = {
    "whole chain": ("wait >> build", [(RemoveSensorStatement, "wait >> build")]),
    "inner operand": ("start >> wait >> build", [(RemoveSensorExpression, "wait")]),
    "reversed chain": ("build << wait << start", [(RemoveSensorExpression, "wait")]),
    "list element": ("[start, wait] >> build", [(RemoveSensorExpression, "wait")]),
    "chain function": ("chain(start, wait, build)", [(RemoveSensorExpression, "wait")]),
    "method of the sensor": ("wait.set_downstream(build)", [(RemoveSensorStatement, "wait.set_downstream(build)")]),
    "method of another task": ("build.set_upstream(wait)", [(RemoveSensorStatement, "build.set_upstream(wait)")]),
    "split chain": ("start >> wait\nwait >> build", [(ReplaceSensor, "wait"), (RemoveSensorStatement, "start >> wait")]),
    "emptied loop": (
        "for child in [build]:\n    label = 'unused'\n    wait >> child",
        [(RemoveSensorStatement, "wait >> child"), (RemoveSensorStatement, "for child in [build]: label = 'unused' wait >> child")],
    ),
    "loop that sets a variable in use": (
        "for child in [build]:\n    last = child\n    wait >> child\nstart >> last",
        [(RemoveSensorStatement, "wait >> child")],
    ),
    "local variable of the same name": (
        "wait >> build\ndef report(wait):\n    print(wait)",
        [(RemoveSensorStatement, "wait >> build")],
    ),
}  # fmt: skip

UNREMOVABLE = {
    "unpacked tuple": "first, second = wait, start\nfirst >> build",
    "two upstream operands": "start >> wait\n$COPY >> wait\nwait >> build",
    "upstream operand with side effects": "$COPY >> wait\nwait >> build",
    "reassigned in a loop": "for child in [build]:\n    wait >> child\n    wait = child",
    "header of a loop that stays": "for sensor in [wait]:\n    sensor >> build\n    $COPY",
}


def place_removal(directory, code):
    return place_first_plan(directory, {"mart.py": HEADER + textwrap.indent(code, "    ")})


@pytest.mark.parametrize(("code", "expected"), REMOVALS.values(), ids=REMOVALS)
def test_references_are_removed(directory, code, expected):
    placement = place_removal(directory, code)
    assert placement.failures == []
    edits = [(type(edit), get_source_text(edit.location)) for edit in placement.edits if isinstance(edit, RemovalEdit)]
    (definition,) = [edit for edit in edits if edit[1].startswith("wait = ExternalTaskSensor(")]
    assert [edit for edit in edits if edit != definition] == expected


@pytest.mark.parametrize("code", UNREMOVABLE.values(), ids=UNREMOVABLE)
def test_an_unremovable_sensor_is_reported(directory, code):
    (failure,) = place_removal(directory, code).failures
    assert isinstance(failure, UnremovableTask)
    assert failure.task.id == "wait"


def test_a_variable_that_a_function_reads_is_reported(directory):
    (failure,) = place_removal(directory, "wait >> build\ndef report():\n    print(wait)").failures
    assert isinstance(failure, TaskInUse)
    assert (failure.task.id, failure.consumer.name, get_source_text(failure.location)) == ("wait", "mart", "wait")
