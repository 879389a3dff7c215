import pytest

from migrate.model import UNKNOWN_SUBSTRING, Unknown, find_reachable


@pytest.mark.parametrize(
    ("text", "candidate", "expected"),
    [
        (UNKNOWN_SUBSTRING, "anything", True),
        (f"raw_{UNKNOWN_SUBSTRING}", "raw_eu", True),
        (f"raw.{UNKNOWN_SUBSTRING}", "raw_eu", False),
    ],
)
def test_partly_known_text_matches_only_what_it_could_be(text, candidate, expected):
    assert Unknown("a Variable", text=text).may_equal(candidate) is expected


def test_reachable_includes_a_start_only_on_a_cycle():
    edges = {"a": "b", "b": "c", "c": "b"}
    assert find_reachable("a", edges.get) == {"b", "c"}
    assert find_reachable("b", edges.get) == {"b", "c"}
