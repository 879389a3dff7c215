import ast
import subprocess
import sys
from dataclasses import dataclass

import pytest

from migrate.model import SourceRange
from migrate.model.edits import Code, RemoveSensorStatement, SetSensorArgument
from migrate.transform import EditFailedError, apply_edits, editor
from migrate.transform.parsing import MAX_TREE_DEPTH
from migrate.transform.passes.base import EditPass
from tests.transform.helpers import (
    FILE,
    assert_edited,
    build_code,
    edit_bytes,
    insert_emitter,
    insert_keep_dates,
    locate_edit,
    remove_expression,
    remove_statement,
    replace_argument,
    set_argument,
    set_outlets,
)


def test_nested_and_duplicate_edits_are_applied_once():
    inner = set_argument("g()", "k", "1")
    edits = [inner, inner, set_argument("f(...", "b", "2"), replace_argument("old", "new"), remove_expression("h(old)")]
    assert_edited("f(g(), h(old))", edits, "f(g(k=1), b=2)")


def test_insertions_keep_their_order_and_replace_a_removed_anchor():
    edits = [
        insert_emitter("w", "z", "y"),
        remove_statement("w"),
        insert_emitter("w", "x"),
        insert_emitter("w", "z", "y"),
    ]
    assert_edited("if c:\n  a\n\n  w\n\n  b", edits, "if c:\n  a\n\n  z\n  y\n  x\n\n  b")


def test_each_line_keeps_its_newline():
    data = b"a\r\n\x0c\nw\rf(\r\n  b,\r\n)\nc"
    result = edit_bytes(data, remove_statement("w"), set_argument("f(b)", "k", "1"), remove_statement("c"))
    assert result == b"a\r\n\x0c\nf(\r\n  b,\r\n  k=1,\r\n)"


PRESERVED_SYNTAX = {
    "byte-order mark": "\ufeff'é'; f()\n",
    "final bare CR": "a\rf()\r",
    "leading form feed": "\fa\n\ff()\n\fb\n",
    "form feed in the first line of a block": "if x:\n\f  a\n  f()\n  b\n",
    "form feed before else": "if x:\n  a\n\felse:\n  f()\n",
    "space before the colon of except": "try:\n  f()\nexcept E :\n  b\n",
    "edit in the line of except": "try:\n  a\nexcept E  : f()\n",
    "lazy imports": "lazy import a\nlazy from b import (c,)\nf()\n",
    "t-string": "g(t'{a!r:>{w}}', f())\n",
    "unpacking in comprehensions": "[*f() for a in b], {**a for a in b}\n",
    "except without parentheses": "try:\n  a\nexcept A, B:\n  f()\n",
    "type parameters": "def g[T: int = bool](a: T = f(), *b: *T) -> T: ...\n",
    "match": "match a:\n  case [b, C(d=1)] if f(): pass\n",
    "slices": "a[b:c, *d, f()]\n",
    "boolean operators": "a or b and c or (d or e) or f()\n",
    "nested brackets": "[" * 150 + "f()" + "]" * 150 + "\n",
    "long string concatenation": "f(), (" + "'a' " * 2000 + ")\n",
    "long elif series": "if a: b\n" + "elif a: b\n" * 1000 + "else: f()\n",
}


@pytest.mark.parametrize("text", PRESERVED_SYNTAX.values(), ids=PRESERVED_SYNTAX)
def test_no_other_byte_changes(text):
    result = edit_bytes(text.encode(), locate_edit(ast.Call, "f()", SetSensorArgument, "k", Code("1")))
    assert result.decode() == text.replace("f()", "f(k=1)")


def test_lines_that_do_not_round_trip_are_restored_after_a_removal():
    data = b"w\n\x0ca\nw2\ntry:\n  b\nexcept E :\n  c\n"
    result = edit_bytes(data, remove_statement("w"), insert_emitter("b", "n"))
    assert result == b"\x0ca\nw2\ntry:\n  b\n  n\nexcept E :\n  c\n"


def edit_first_statement(text):
    """Remove a statement above `text`, without the recursion of `locate_edit` over `text`."""
    return apply_edits([RemoveSensorStatement(SourceRange(FILE, 1, 0, 1, 1))], {FILE: f"w\n{text}\n".encode()}, 88)


DEEP_EXPRESSIONS = {
    "chain": lambda depth: " >> ".join(["a"] * depth),
    "method calls": lambda depth: "a" + ".b()" * (depth // 2),
    "boolean operators": lambda depth: " or ".join(["a"] * depth),
}


@pytest.mark.parametrize("build_text", DEEP_EXPRESSIONS.values(), ids=DEEP_EXPRESSIONS)
def test_tree_depth_is_limited_before_the_native_parser_can_overflow_the_stack(build_text):
    text = build_text(MAX_TREE_DEPTH - 10)
    assert edit_first_statement(text)[0].after.decode() == f"{text}\n"
    with pytest.raises(EditFailedError, match="nested too deeply"):
        edit_first_statement(build_text(MAX_TREE_DEPTH + 10))


@pytest.mark.parametrize("text", ["\\\na", "(a): int = 1", "t'a' t'b'"])
def test_valid_python_that_libcst_rejects_is_reported(text):
    with pytest.raises(EditFailedError, match="LibCST cannot"):
        edit_first_statement(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("\t    wait()\n\t    f(a)\n", "\t    f(a, outlets=[d])\n\t    keep()\n"),
        (
            "\t    f(a)\n\t    if z:\n\t\t    wait()\n",
            "\t    f(a, outlets=[d])\n\t    keep()\n\t    if z:\n\t\t    pass\n",
        ),
    ],
)
def test_a_block_whose_indentation_does_not_extend_its_parents(block, expected, newline):
    def build_file(body):
        return f"if x:\n    if y:\n{body}    g(\n\t1)\n".replace("\n", newline).encode()

    edits = remove_statement("wait()"), set_outlets("f(a)", "d"), insert_keep_dates("f(a)", "keep()")
    assert edit_bytes(build_file(block), *edits) == build_file(expected)


def test_location_without_a_node_is_reported():
    with pytest.raises(EditFailedError, match="line 1 has no statement"):
        apply_edits([RemoveSensorStatement(SourceRange(FILE, 1, 1, 1, 2))], {FILE: b"abc\n"}, 88)


@dataclass(frozen=True)
class ReplaceCallee:
    location: SourceRange
    callee: Code


class ReplaceCallees(EditPass):
    def __init__(self, context):
        super().__init__(context)
        self._edits = context.claim_expressions(ReplaceCallee)
        for call in self._edits:
            context.discard_node(call.func)

    def leave_Call(self, original_node, updated_node):
        for edit in self._edits.get(original_node, ()):
            updated_node = updated_node.with_changes(func=self.context.generator.build_expression(edit.callee))
        return updated_node


def test_new_pass_needs_only_an_edit_type_and_an_entry_in_the_list(monkeypatch):
    before = "from m import Old\nOld(1)"
    edit = locate_edit(ast.Call, "Old(1)", ReplaceCallee, build_code("__timedelta__"))
    with pytest.raises(EditFailedError, match="no pass handles ReplaceCallee"):
        edit_bytes(before.encode(), edit)
    monkeypatch.setattr(editor, "PASSES", [ReplaceCallees, *editor.PASSES])
    assert_edited(before, [edit], "from datetime import timedelta\n\ntimedelta(1)")


def test_libcst_is_loaded_only_for_an_edit():
    script = (
        "import sys, migrate.transform; migrate.transform.apply_edits([], {}, 88); sys.exit('libcst' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
