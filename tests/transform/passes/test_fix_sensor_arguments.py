import pytest

from migrate.transform import EditFailedError
from migrate.transform.passes.fix_sensor_arguments import FixSensorArguments
from tests.transform.helpers import FILE, assert_transformed, edit_bytes, replace_argument, set_argument

KEYWORD_CASES = {
    "empty": ("f()", "f(k=1)"),
    "packed": ("f(a, b=2)", "f(a, b=2, k=1)"),
    "packed with a trailing comma": ("f(a,)", "f(a, k=1,)"),
    "no spaces": ("f(a,b=2)", "f(a,b=2,k=1)"),
    "padded brackets": ("f( a )", "f( a, k=1 )"),
    "spaced equals": ("f(a = 2)", "f(a = 2, k = 1)"),
    "aligned equals": ("f(\n  a   = 2,\n  bcd = 3,\n)", "f(\n  a   = 2,\n  bcd = 3,\n  k   = 1,\n)"),
    "one per line": ("f(\n    a,\n    b,\n)", "f(\n    a,\n    b,\n    k=1,\n)"),
    "no trailing comma": ("f(\n    a,\n    b\n)", "f(\n    a,\n    b,\n    k=1\n)"),
    "trailing comment": ("f(\n    a  # why\n)", "f(\n    a,  # why\n    k=1\n)"),
    "packed under a comment": ("f(\n    a, b,  # why\n)", "f(\n    a, b,  # why\n    k=1,\n)"),
    "comment at the end": ("f(\n    a,\n    # b,\n)", "f(\n    a,\n    k=1,\n    # b,\n)"),
    "only a comment": ("f(\n    # none\n)", "f(\n    k=1,\n    # none\n)"),
    "aligned": ("f(a,\n  b)", "f(a,\n  b,\n  k=1)"),
    "one inner line": ("f(\n    a, b\n)", "f(\n    a, b, k=1\n)"),
    "before kwargs": ("f(a, **b, **c)", "f(a, k=1, **b, **c)"),
    "only kwargs": ("f(**b)", "f(k=1, **b)"),
    "kwargs keep their comment": (
        "f(\n    a,  # a\n    # shared\n    **b,\n)",
        "f(\n    a,  # a\n    k=1,\n    # shared\n    **b,\n)",
    ),
    "kwargs in the middle": ("f(**b, c=2)", "f(**b, c=2, k=1)"),
    "star after a keyword": ("f(c=2, *b)", "f(c=2, *b, k=1)"),
    "generator": ("f(x for x in y)", "f((x for x in y), k=1)"),
    "bracketed generator": ("f((x for x in y))", "f((x for x in y), k=1)"),
    "redundant parentheses": ("(f  # (\n)((a))", "(f  # (\n)((a), k=1)"),
    "non-ASCII": ("'é日本'; f('ü')", "'é日本'; f('ü', k=1)"),
    "present": ("f(k=(2), b=3)  # c", "f(k=1, b=3)  # c"),
    "keyword and comment with similar text": (
        "f(part0_=2,  # partx0_\n  b=3)",
        "f(part0_=2,  # partx0_\n  b=3,\n  k=1)",
    ),
}


@pytest.mark.parametrize(("before", "expected"), KEYWORD_CASES.values(), ids=KEYWORD_CASES)
def test_keyword_is_set_in_the_style_of_the_call(before, expected):
    assert_transformed(FixSensorArguments, before, [set_argument("f(...", "k", "1")], expected)


def test_bare_decorator_becomes_a_call():
    edits = [set_argument("task.python", "a", "1"), set_argument("task.python", "b", "2")]
    assert_transformed(
        FixSensorArguments, "@task.python  # c\ndef f(): ...", edits, "@task.python(a=1, b=2)  # c\ndef f(): ..."
    )


def test_argument_value_is_replaced():
    before = "ARGS = {'mode': 'poke'}  # c"
    assert_transformed(
        FixSensorArguments, before, [replace_argument("'poke'", '"reschedule"')], "ARGS = {'mode': 'reschedule'}  # c"
    )


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([set_argument("f(...", "k", "1"), set_argument("f(...", "k", "2")], "disagree"),
        ([set_argument("f(...", "k", "1"), replace_argument("f(...", "x")], "disagree"),
        ([replace_argument("b", "x"), replace_argument("b", "y")], "disagree"),
        ([set_argument("b", "k", "1")], "no call"),
        ([set_argument("f(...", "k", "1 +")], "valid Python"),
    ],
)
def test_invalid_edit_reports_the_file_and_the_reason(edits, message):
    with pytest.raises(EditFailedError, match=message) as error:
        edit_bytes(b"f(a=b)\n", *edits)
    assert error.value.file == FILE
