import pytest

from tests.transform.helpers import (
    assert_edited,
    insert_emitter,
    insert_keep_dates,
    remove_statement,
    replace_schedule,
    set_outlets,
    set_schedule,
)

SET_OUTLETS = set_outlets("Op(...", "D('ingest/load')")
WRAPPING_CASES = {
    "onto one inner line": (
        'task_number_one = Op(task_id="a")  # c',
        'task_number_one = Op(\n    task_id="a", outlets=[D("ingest/load")]\n)  # c',
    ),
    "one per line": (
        'with Op(task_id="a", x=lambda a, b: 1) as t: ...',
        'with Op(\n    task_id="a",\n    x=lambda a, b: 1,\n    outlets=[D("ingest/load")],\n) as t: ...',
    ),
    "an inner line": (
        't = Op(\n    task_id="a", command="load.sh"\n)',
        't = Op(\n    task_id="a",\n    command="load.sh",\n    outlets=[D("ingest/load")],\n)',
    ),
    "packed": (
        't = Op(task_id="a",\n       b=1, command="load.sh")',
        't = Op(task_id="a",\n       b=1, command="load.sh",\n       outlets=[D("ingest/load")])',
    ),
    "too long already": (
        't = Op(task_id="a", command="a long command, too long")',
        't = Op(task_id="a", command="a long command, too long", outlets=[D("ingest/load")])',
    ),
}


@pytest.mark.parametrize(("before", "expected"), WRAPPING_CASES.values(), ids=WRAPPING_CASES)
def test_edited_line_is_wrapped_to_line_length(before, expected):
    assert_edited(before, [SET_OUTLETS], expected, line_length=48)


@pytest.mark.parametrize(
    ("statement", "lines"),
    [
        (
            "keep('0 6 * * *', {'first/load': 1, 'second/load': 2, 'third': 3})",
            'keep(\n\t"0 6 * * *",\n\t{\n\t\t"first/load": 1,\n\t\t"second/load": 2,\n\t\t"third": 3,\n\t},\n)',
        ),
        ("[a, b] >> Empty(task_id='done', outlets=[d])", '[a, b] >> Empty(\n\ttask_id="done", outlets=[d]\n)'),
        (
            "the_first_task >> the_second_task >> the_third_task",
            "(\n\tthe_first_task\n\t>> the_second_task\n\t>> the_third_task\n)",
        ),
    ],
)
def test_new_statement_is_wrapped(statement, lines):
    assert_edited("if x:\n\ta", [insert_emitter("if x...", statement)], f"if x:\n\ta\n{lines}", line_length=40)


def test_long_import_is_parenthesized():
    expected = "from datetime import (\n    datetime,\n    timedelta,\n)\ntimedelta"
    assert_edited(
        "from datetime import datetime\nx", [replace_schedule("x", "__timedelta__")], expected, line_length=30
    )


def test_replaced_argument_that_is_alone_on_its_line_is_wrapped_like_a_new_line():
    before = "DAG(\n    schedule=cron,  # a comment that is too long\n)"
    expected = "DAG(\n    schedule=[\n        dataset\n    ],  # a comment that is too long\n)"
    assert_edited(before, [set_schedule("DAG(...", "[dataset]")], expected, line_length=40)


def test_new_line_is_wrapped_beside_an_edited_line_that_was_too_long():
    before = 'Op(\n    command="a long command, too long for the limit"\n)'
    expected = 'Op(\n    command="a long command, too long for the limit",\n    outlets=[\n        D("a/long/name/of/a/dataset/uri")\n    ]\n)'
    assert_edited(before, [set_outlets("Op(...", "D('a/long/name/of/a/dataset/uri')")], expected, line_length=44)


def test_new_statement_is_wrapped_in_place_of_a_removed_line_that_was_too_long():
    edits = [remove_statement("wait(..."), insert_keep_dates("wait(...", "keep(first_argument, second_argument)")]
    expected = "keep(\n    first_argument,\n    second_argument,\n)"
    assert_edited("wait(first_argument, second_argument)", edits, expected, line_length=30)
