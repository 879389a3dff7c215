import pytest

from migrate.model.edits import Code, Import
from migrate.placement.snippets import build_call, build_string
from migrate.placement.unification import unify_snippets

DATASET = Import("airflow.datasets", "Dataset")


def test_equal_snippets_need_no_scope():
    snippet = build_call(DATASET, build_string('a "é"'))
    assert unify_snippets([snippet, snippet], []) == Code('__Dataset__("a \\"é\\"")', (DATASET,))


@pytest.mark.parametrize(
    ("strings", "scopes", "expected"),
    [
        (["raw_eu/copy", "raw_us/copy"], [{"region": "eu"}, {"region": "us"}], 'f"raw_{region}/copy"'),
        (["raw_eu", "raw_us"], [{"key": "eu", "name": "raw_eu"}, {"key": "us", "name": "raw_us"}], 'f"{name}"'),
        (["eu", "us"], [{"dag.dag_id": "eu", "name": "eu"}, {"dag.dag_id": "us", "name": "us"}], 'f"{name}"'),
        (["abc", "xyz"], [{"long": "ab", "head": "a", "tail": "bc"}, {"long": "xy", "head": "x", "tail": "yz"}], 'f"{head}{tail}"'),
        (['{"eu"}', '{"us"}'], [{"name": "eu"}, {"name": "us"}], 'f"{{\\"{name}\\"}}"'),
    ],
    ids=["one variable", "longest value", "shortest expression", "backtracking", "escapes"],
)  # fmt: skip
def test_differing_strings_become_an_f_string(strings, scopes, expected):
    assert unify_snippets([build_string(string) for string in strings], scopes) == Code(expected)
    assert [eval(expected, dict(scope)) for scope in scopes] == strings


@pytest.mark.parametrize(
    "snippets",
    [
        [build_string("north"), build_string("south")],
        [build_string("eu"), build_string("us_east")],
        [("eu",), ("us",)],
        [build_string("eu"), (*build_string("us"), ".strip()")],
    ],
    ids=["no matching variable", "unmatched suffix", "source text differs", "lengths differ"],
)
def test_snippets_without_common_code_are_rejected(snippets):
    assert unify_snippets(snippets, [{"region": "eu"}, {"region": "us"}]) is None
