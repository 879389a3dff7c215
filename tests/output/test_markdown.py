"""The Markdown report."""

import re
import shlex

import pytest

from tests.conftest import ROOT
from tests.projects import read_contents


@pytest.fixture
def report(example, run_migrate):
    run_migrate("--dry-run", "--report", "../review.md")
    return (example.parent / "review.md").read_text()


def test_the_report_matches_the_snapshot(report, assert_snapshot):
    assert_snapshot(report, "example/review.md")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["forward", "reverse"])
def test_the_wave_commands_give_the_full_rewrite_in_any_order(report, example, run_migrate, order):
    wave_arguments = re.findall(r"(?m)^migrate (--only .*)", report)
    assert len(wave_arguments) == 2
    for index in order:
        run_migrate(*shlex.split(wave_arguments[index]))
    assert read_contents(example) == read_contents(ROOT / "examples/after")
