"""The fast paths for unions and scalars agree with Python, and keep what is unknown."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.interpreter import UnionValue
from migrate.model import Unknown
from tests.interpreter.helpers import assert_matches_python, interpret

SCALARS = st.sampled_from([None, True, False, 0, 1, 2, 0.0, 1.0, "", "a", "1"])
SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def interpret_with_union(options, expression):
    """Return the value of `expression`, in which `value` is one of `options`."""
    return interpret(f"import os\nvalue = {dict(enumerate(options))!r}[os.getpid()]\n{expression}").value


@SEEDED
@given(left=SCALARS, right=SCALARS)
def test_scalar_comparisons_match_python(left, right):
    assert_matches_python(
        f"a, b = {left!r}, {right!r}\n[a == b, a != b, a is None, a is not None, not a, a in {{b: 1}}]"
    )


@SEEDED
@given(
    options=st.lists(SCALARS, min_size=1, max_size=8),
    expression=st.sampled_from(["not value", "value is None", "value == 1", "value != 'a'", "value in {'a': 1, 0: 2}"]),
)
def test_a_test_of_a_union_is_known_only_if_all_options_agree(options, expression):
    expected = {eval(expression, {"value": option}) for option in options}
    result = interpret_with_union(options, expression)
    if len(expected) == 1:
        assert result is expected.pop()
    else:
        assert type(result) is Unknown


@pytest.mark.parametrize(
    ("options", "expected_type"),
    [([*range(8)], UnionValue), ([*range(8), *range(8)], UnionValue), ([*range(9)], Unknown), ([3] * 20, int)],
)
def test_the_option_limit_counts_distinct_options(options, expected_type):
    assert type(interpret_with_union(options, "value")) is expected_type


@pytest.mark.parametrize("statement", ["if os.getpid(): mapping['b'] = 2", "mapping[os.getcwd() + 'b'] = 2"])
def test_membership_of_a_key_that_may_be_absent_is_unknown(statement):
    assert isinstance(interpret(f"import os\nmapping = {{'a': 1}}\n{statement}\n'b' in mapping").value, Unknown)
