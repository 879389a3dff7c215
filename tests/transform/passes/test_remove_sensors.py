import ast

import pytest

from migrate.model.edits import RemoveSensorExpression
from migrate.transform import EditFailedError, apply_edits
from migrate.transform.passes.remove_sensors import RemoveSensors
from migrate.trees import get_location
from tests.transform.helpers import (
    FILE,
    assert_edited,
    assert_transformed,
    edit_bytes,
    insert_emitter,
    remove_expression,
    remove_statement,
    replace_schedule,
    replace_sensor,
    set_argument,
)

STATEMENT_CASES = {
    "in a paragraph": ("a\nw  # w\nb", "a\nb"),
    "a paragraph": ("a\n\nw\n\nb", "a\n\nb"),
    "before a definition": ("a\n\nw\n\n\ndef f(): ...", "a\n\n\ndef f(): ..."),
    "first of a block": ("if x:\n    w\n\n    b", "if x:\n    b"),
    "last of a block": ("if x:\n    a\n\n    w\n\n\nb", "if x:\n    a\n\n\nb"),
    "last of the file": ("a\n\nw", "a"),
    "own comment": ("a\n\n# about\n# w\nw\n\nb", "a\n\nb"),
    "own comment before the next one": ("a\n# w\nw\n# b\nb", "a\n# b\nb"),
    "shared comment": ("a\n\n# both\nw\nb", "a\n\n# both\nb"),
    "detached comment": ("a\n\n# note\n\nw\n\nb", "a\n\n# note\n\nb"),
    "banner": ("a\n\n# --- sensors ---\nw\n\nb", "a\n\n# --- sensors ---\n\nb"),
    "heading": ("a\n\n# Define tasks\nw\n\nb", "a\n\n# Define tasks\n\nb"),
    "heading of nothing else": ("a\n\n# Set dependencies\nw", "a"),
    "pragma": ("a\n# fmt: off\n# w\nw\n# fmt: on", "a\n# fmt: off\n# fmt: on"),
    "licence": ("# Copyright\nw\n\nb", "# Copyright\n\nb"),
    "string like a comment": ('a = """\n# text"""\nw', 'a = """\n# text"""'),
    "whole block": ("if x:\n\t# w\n\tw\nelse:\n\tb", "if x:\n\tpass\nelse:\n\tb"),
    "else clause": ("if x:\n  a\nelse:\n  w", "if x:\n  a\nelse:\n  pass"),
    "semicolon first": ("w; a  # c", "a  # c"),
    "semicolon last": ("a ;b; w", "a ;b"),
    "trailing semicolon": ("a\nw;\nb", "a\nb"),
    "one-line body": ("with x: w  # c", "with x: pass  # c"),
    "continued body": ("with x: \\\n  w", "with x: \\\n  pass"),
    "backslash": ("a\nw \\\n  ;\nb", "a\nb"),
}


@pytest.mark.parametrize(("before", "expected"), STATEMENT_CASES.values(), ids=STATEMENT_CASES)
def test_statement_is_removed(before, expected):
    assert_transformed(RemoveSensors, before, [remove_statement("w")], expected)


def test_comment_is_removed_with_a_paragraph_of_several_statements():
    edits = [remove_statement("v"), remove_statement("w")]
    assert_transformed(RemoveSensors, "a\n\n# waits\nv\nw\n\nb", edits, "a\n\nb")


def test_definition_is_removed_with_its_decorators_and_the_edits_inside():
    before = "a\n\n\n@one\n@two\ndef f():\n    g()\n    # end\n\n\nb"
    edits = [remove_statement("@one..."), set_argument("g()", "k", "__Dataset__"), insert_emitter("g()", "n")]
    assert_edited(before, edits, "a\n\n\nb")


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("if x:\n  a\nelif y:\n  b\nc", "if x:\n  a\nc"),
        ("if x: a\nelif z: d\n# about y\nelif y:\n  b\n  # b\nelse: e\nc", "if x: a\nelif z: d\nc"),
        ("if x:\n  a\n  # a\n# fmt: on\nelif y:\n  b\nc", "if x:\n  a\n  # a\n# fmt: on\nc"),
    ],
)
def test_elif_clause_is_removed(before, expected):
    assert_transformed(RemoveSensors, before, [remove_statement("if y...")], expected)


@pytest.mark.parametrize(
    ("before", "names", "expected"),
    [
        ("[a, w, b]", "w", "[a, b]"),
        ("[a, (w)]", "w", "[a]"),
        ("[a, *w]", "w", "[a]"),
        ("(a, w)", "w", "(a,)"),
        ("x = w, a", "w", "x = a,"),
        ("x = v, w", "vw", "x = ()"),
        ("[\n    v,\n    w,\n]", "vw", "[]"),
        ("{v, w}", "vw", "set()"),
        ("chain(w, a, k=1)", "w", "chain(a, k=1)"),
        ("w >> a >> b", "w", "a >> b"),
        ("a >> w >> b  # c", "w", "a >> b  # c"),
        ("a << b << w", "w", "a << b"),
        ("v >> w >> a << b", "vw", "a << b"),
        ("(v >> w) >> a >> b", "vw", "a >> b"),
        ("a >> (w >> b >> c)", "w", "a >> (b >> c)"),
        ("a>>(w)>>b", "w", "a>>b"),
        ("a >> [w, b] >> v", "vw", "a >> [b]"),
        ("w \\\n  >> a \\\n  >> v \\\n  >> b", "vw", "a \\\n  >> b"),
        ("(\n  w  # w\n  >> a  # a >= b\n  >> b\n)", "w", "(\n  a  # a >= b\n  >> b\n)"),
        ("(\n  a  # a\n  >> w  # w\n  >> b\n)", "w", "(\n  a  # a\n  >> b\n)"),
        ("(\n  a\n  >> b  # b\n  >> w  # w\n)", "w", "(\n  a\n  >> b  # b\n)"),
        ("(\n  a >>  # a\n  w >>  # w\n  b\n)", "w", "(\n  a >>  # a\n  b\n)"),
        ("(\n  w\n  >> a()\n)", "w", "a()"),
    ],
)
def test_elements_and_operands_are_removed(before, names, expected):
    assert_transformed(RemoveSensors, before, [remove_expression(name) for name in names], expected)


@pytest.mark.parametrize(
    ("other_edit", "expected"),
    [(set_argument("f(...", "k", "1"), "f(k=1)"), (replace_schedule("f(...", "g(a)"), "g(a)")],
)
def test_generator_argument_is_removed_after_another_pass_edits_its_call(other_edit, expected):
    assert_edited("f(x for x in y)", [remove_expression("(x for x in y)"), other_edit], expected)


def test_operand_is_edited_while_another_is_removed():
    assert_edited("w >> f(a) >> b", [remove_expression("w"), set_argument("f(a)", "k", "1")], "f(a, k=1) >> b")


@pytest.mark.parametrize(
    ("before", "old", "new", "expected"),
    [
        ("f(a)", "a", "b | c", "f(b | c)"),
        ("a.x", "a", "b | c", "(b | c).x"),
        ("f(a)", "a", "b, c", "f((b, c))"),
        ("f(a)", "a", "(b, c)", "f((b, c))"),
        ("x if[a]else y", "[a]", "b", "x if b else y"),
        ("x = ( a )", "a", "b", "x = ( b )"),
        ("[x for x in[a]if[a]]", "[a]", "b", "[x for x in b if[a]]"),
        ("x = y or[a].z", "[a]", "b", "x = y or b.z"),
        ("f(x for x in y)", "(x for x in y)", "b", "f(b)"),
    ],
)
def test_replacement_keeps_the_structure_of_its_parent(before, old, new, expected):
    assert_transformed(RemoveSensors, before, [replace_sensor(old, new)], expected)


@pytest.mark.parametrize(
    ("before", "names"), [(b"x = w\n", "w"), (b"v >> w\n", "vw"), (b"f'{[w]}'\n", "w"), (b"f(k=w)\n", "w")]
)
def test_removal_of_a_required_expression_is_rejected(before, names):
    with pytest.raises(EditFailedError, match="line 1"):
        edit_bytes(before, *map(remove_expression, names))


@pytest.mark.parametrize("operand_count", [1000, 2000, 8000])
def test_long_chain_is_edited(operand_count):
    data = " >> ".join(f"t{number}" for number in range(operand_count)).encode()
    names = [node for node in ast.walk(ast.parse(data)) if isinstance(node, ast.Name)]
    edits = [RemoveSensorExpression(get_location(name, FILE)) for name in names if int(name.id[1:]) % 2 == 0]
    [change] = apply_edits(edits, {FILE: data}, 88)
    assert change.after.decode() == " >> ".join(f"t{number}" for number in range(1, operand_count, 2))
