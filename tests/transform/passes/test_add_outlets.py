import pytest

from migrate.transform import EditFailedError
from migrate.transform.passes.add_outlets import AddOutlets
from tests.transform.helpers import (
    append_outlet,
    assert_transformed,
    edit_bytes,
    insert_emitter,
    override_outlets,
    set_outlets,
)


@pytest.mark.parametrize(
    ("before", "target", "expected"),
    [
        ("Op(task_id=a)", "Op(...", "Op(task_id=a, outlets=[d])"),
        ("@task  # c\ndef f(): ...", "task", "@task(outlets=[d])  # c\ndef f(): ..."),
        ("@task(retries=1)\ndef f(): ...", "task(...", "@task(retries=1, outlets=[d])\ndef f(): ..."),
    ],
)
def test_outlets_argument_is_added(before, target, expected):
    assert_transformed(AddOutlets, before, [set_outlets(target, "d")], expected)


@pytest.mark.parametrize(
    ("before", "display", "expected"),
    [
        ("x = []", "[]", "x = [n]"),
        ("x = ()", "()", "x = (n,)"),
        ("x = (a,)", "(a,)", "x = (a, n)"),
        ("x = a,", "(a,)", "x = a, n"),
        ("x = (a), (b)", "(a, b)", "x = (a), (b), n"),
        ("x = {*a}", "{*a}", "x = {*a, n}"),
        ("x = [\n\ta,  # a\n]", "[a]", "x = [\n\ta,  # a\n\tn,\n]"),
    ],
)
def test_outlet_is_appended(before, display, expected):
    assert_transformed(AddOutlets, before, [append_outlet(display, "n")], expected)


def test_append_requires_a_display():
    with pytest.raises(EditFailedError, match="no list, tuple or set"):
        edit_bytes(b"x = a\n", append_outlet("a", "n"))


@pytest.mark.parametrize(
    ("before", "function", "expected"),
    [
        ("load(a)", "load", "load.override(outlets=[d])(a)"),
        ("tasks[ 'load' ](a)", "tasks['load']", "tasks[ 'load' ].override(outlets=[d])(a)"),
        ("(f or g)(a)", "f or g", "(f or g).override(outlets=[d])(a)"),
    ],
)
def test_override_wraps_the_original_function(before, function, expected):
    assert_transformed(AddOutlets, before, [override_outlets(function, "d")], expected)


INSERTION_CASES = {
    "tight block": ("if x:\n\ta  # c\n\tb", "if x:\n\ta  # c\n\tn\n\tb"),
    "block with blank lines": ("if x:\n  a\n\n  b", "if x:\n  a\n\n  n\n\n  b"),
    "end of such a block": ("if x:\n  b\n\n  a\nc", "if x:\n  b\n\n  a\n\n  n\nc"),
    "one-line body": ("with x: a", "with x: a; n"),
    "between semicolons": ("a; b", "a; n; b"),
    "in a case": ("match x:\n  case 1:\n    a\n    # c", "match x:\n  case 1:\n    a\n    # c\n    n"),
    "after semicolons": ("b; a", "b; a\nn"),
}


@pytest.mark.parametrize(("before", "expected"), INSERTION_CASES.values(), ids=INSERTION_CASES)
def test_emitter_is_inserted(before, expected):
    assert_transformed(AddOutlets, before, [insert_emitter("a", "n")], expected)


def test_nested_blocks_that_end_together_each_get_their_statement():
    edits = [insert_emitter("def f...", "outer"), insert_emitter("a", "inner")]
    assert_transformed(AddOutlets, "def f():\n    a", edits, "def f():\n    a\n    inner\n\n\nouter")


def test_insertion_after_an_elif_clause_is_rejected():
    with pytest.raises(EditFailedError, match="elif"):
        edit_bytes(b"if x:\n  a\nelif y:\n  b\n", insert_emitter("if y...", "n"))
