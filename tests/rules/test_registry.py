"""The order in which checks run, which is the order of reasons and findings in the output."""

import pytest

from migrate.rules.documentation import RuleDocumentation
from migrate.rules.registry import Hook, Registry, Rule
from tests.projects import write_project

LETTER = Hook()
DIGIT = Hook()


def build_rule(code, hook, before=None):
    """Return a rule with one check, which yields `code:subject`."""
    rule = Rule(RuleDocumentation(code, "ask", "", "", "", {}))
    rule.register(hook, before=before)(lambda subject: [f"{code}:{subject}"])
    return rule


def test_consecutive_checks_on_one_hook_run_subject_by_subject():
    rules = [build_rule("w", LETTER), build_rule("x", LETTER), build_rule("y", DIGIT), build_rule("z", LETTER)]
    results = Registry(rules).run_checks({DIGIT: "1", LETTER: "ab"})
    assert list(results) == ["w:a", "x:a", "w:b", "x:b", "y:1", "z:a", "z:b"]


def test_the_checks_of_other_hooks_do_not_run():
    registry = Registry([build_rule("x", LETTER), build_rule("y", DIGIT)])
    assert list(registry.run_checks({DIGIT: "1"})) == ["y:1"]


def test_before_moves_a_check_and_not_its_documentation():
    registry = Registry([build_rule("x", LETTER), build_rule("y", LETTER), build_rule("z", LETTER, before="y")])
    assert list(registry.run_checks({LETTER: "a"})) == ["x:a", "z:a", "y:a"]
    assert list(registry.documentation) == ["x", "y", "z"]


def test_before_must_name_a_registered_code():
    with pytest.raises(ValueError, match="A check of x has before='y'"):
        Registry([build_rule("x", LETTER, before="y")])


def test_findings_at_one_location_are_grouped_by_sensor(directory, run_migrate):
    source = """
        for name in ["a", "b"]:
            with DAG(name, schedule="0 7 * * *", start_date=START):
                $WAIT >> $BUILD
    """
    write_project(directory, {"mart.py": source})
    findings = run_migrate("check", "--format", "json").json["findings"]
    hints = ["holds-worker", "no-failed-states", "no-existence-check"]
    assert [finding["code"] for finding in findings] == [*hints, *hints]
