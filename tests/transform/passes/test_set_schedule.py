import libcst as cst
import pytest

from migrate.transform import EditFailedError
from migrate.transform.passes.set_schedule import SetSchedule
from migrate.transform.syntax.arguments import find_keyword_argument, remove_arguments
from tests.transform.helpers import (
    assert_edited,
    assert_transformed,
    edit_bytes,
    rename_schedule_argument,
    rename_schedule_key,
    replace_schedule,
    set_schedule,
)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("f(old=2, b=3)", "f(schedule=1, b=3)"),
        ("f(old=2, b=3, schedule=4)", "f(b=3, schedule=1)"),
        ("f(b=3)", "f(b=3, schedule=1)"),
        ("f(schedule=(2), b=3)", "f(schedule=1, b=3)"),
        ("f(\n  old        = 2,\n  start_date = 3,\n)", "f(\n  schedule   = 1,\n  start_date = 3,\n)"),
    ],
)
def test_schedule_replaces_the_old_keyword(before, expected):
    assert_transformed(SetSchedule, before, [set_schedule("f(...", "1", "old")], expected)


def test_rename_keeps_the_value():
    assert_transformed(
        SetSchedule, "f(old=(2), b=3)", [rename_schedule_argument("f(...", "old")], "f(schedule=(2), b=3)"
    )


def test_bare_decorator_becomes_a_call():
    assert_transformed(
        SetSchedule, "@dag\ndef f(): ...", [set_schedule("dag", "[d]")], "@dag(schedule=[d])\ndef f(): ..."
    )


def test_dict_key_and_value_are_replaced():
    edits = [rename_schedule_key("'schedule_interval'"), replace_schedule("'@daily'", "[d]")]
    assert_transformed(SetSchedule, "ARGS = {'schedule_interval': '@daily'}", edits, "ARGS = {'schedule': [d]}")


def test_import_that_only_the_old_value_uses_is_removed():
    assert_edited("from m import T\nf(old=T())", [set_schedule("f(...", "1", "old")], "f(schedule=1)")


REMOVAL_CASES = {
    "only": ("f(k=1)", "f()"),
    "only, on its own line": ("f(\n    k=1,\n)", "f()"),
    "first": ("f(k=1, b=2)", "f(b=2)"),
    "last": ("f(a, k=1)", "f(a)"),
    "with its comments": ("f(\n    a,  # a\n    # k\n    k=1,  # k\n)", "f(\n    a,  # a\n)"),
    "shared comment": ("f(\n    # both\n    k=1,\n    b=2,\n)", "f(\n    # both\n    b=2,\n)"),
    "next comment": ("f(\n    k=1,\n    # b\n    b=2,\n)", "f(\n    # b\n    b=2,\n)"),
    "aligned first": ("f(k=1,\n  b=2)", "f(b=2)"),
    "aligned last": ("f(a,\n  k=1)", "f(a)"),
    "commas first": ("f(a  # a\n  , k=1  # k\n  )", "f(a  # a\n  )"),
}


@pytest.mark.parametrize(("before", "expected"), REMOVAL_CASES.values(), ids=REMOVAL_CASES)
def test_redundant_keyword_is_removed_in_the_style_of_the_call(before, expected):
    call = cst.parse_expression(before)
    result = remove_arguments(call, {find_keyword_argument(call, "k").value})
    assert cst.Module([]).code_for_node(result) == expected


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([rename_schedule_argument("f(...", "missing")], "cannot be renamed"),
        ([set_schedule("f(...", "1", "a"), rename_schedule_argument("f(...", "a")], "disagree"),
        ([set_schedule("b", "1")], "no call"),
    ],
)
def test_invalid_edit_is_rejected(edits, message):
    with pytest.raises(EditFailedError, match=message):
        edit_bytes(b"f(a=b)\n", *edits)
