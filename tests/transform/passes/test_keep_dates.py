import pytest

from migrate.transform.passes.keep_dates import KeepDates
from tests.transform.helpers import (
    assert_edited,
    assert_transformed,
    edit_bytes,
    insert_emitter,
    insert_keep_dates,
    remove_statement,
)

CASES = {
    "after a with block": ("with dag:\n    a\n    # end\nb", "with...", "with dag:\n    a\n    # end\nkeep()\nb"),
    "after a paragraph": ("import m\n\na\n\nb", "a", "import m\n\na\n\nkeep()\n\nb"),
    "after a nested function": ("if x:\n  def f(): a", "def f...", "if x:\n  def f(): a\n\n  keep()"),
    "below the comment of the last statement": ("if x:\n  a\n  # c\nb", "a", "if x:\n  a\n  # c\n  keep()\nb"),
}


@pytest.mark.parametrize(("before", "anchor", "expected"), CASES.values(), ids=CASES)
def test_call_is_inserted(before, anchor, expected):
    assert_transformed(KeepDates, before, [insert_keep_dates(anchor, "keep()")], expected)


def test_call_precedes_a_whitespace_only_line_after_its_block():
    assert edit_bytes(b"with dag:\n  a\n  \nb\n", insert_keep_dates("with...", "keep()")) == (
        b"with dag:\n  a\n\nkeep()\n  \nb\n"
    )


def test_call_follows_the_emitters_of_the_same_statement():
    assert_edited("a", [insert_keep_dates("a", "keep()"), insert_emitter("a", "emit()")], "a\nemit()\nkeep()")


def test_blank_line_above_a_removed_last_statement_separates_the_call_from_the_block():
    before = "for x in y:\n  with dag:\n    a\n\n    w"
    edits = [remove_statement("w"), insert_keep_dates("with...", "keep()")]
    assert_edited(before, edits, "for x in y:\n  with dag:\n    a\n\n  keep()")


def test_call_is_inserted_after_a_removed_statement():
    assert_edited("if x:\n  w", [remove_statement("w"), insert_keep_dates("w", "keep()")], "if x:\n  keep()")
