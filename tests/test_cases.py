"""Checks the verdicts of each case in `cases/`, and a snapshot of its patch and summary."""

import re

import pytest

from tests.projects import VERSIONS, read_cases, write_project

CASES = list(read_cases())
# A case has a snapshot only for the first of its Airflow major versions.
SNAPSHOT_MAJOR_BY_CASE = {case.name: case.major for case in reversed(CASES)}
RUNTIME_MODULE_HUNK_PATTERN = re.compile(r"(\+\+\+ b/\S*dataset_dates\.py\n)@@.*\n(?:\+.*\n)+")


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.name}-{case.major}")
def test_case_has_the_expected_verdicts_and_patch(case, directory, run_migrate, rewrite_project, assert_snapshot):
    write_project(directory, case.files, case.major)
    arguments = [*case.arguments, "--airflow-version", VERSIONS[case.major]]
    assert run_migrate("--dry-run", "--format", "json", *arguments).verdicts == case.verdicts
    outcome = rewrite_project(*arguments)
    assert bool(outcome.out) == any(verdict[0] == "convert" for verdict in case.verdicts.values())
    if case.major == SNAPSHOT_MAJOR_BY_CASE[case.name]:
        abbreviated_patch = RUNTIME_MODULE_HUNK_PATTERN.sub(r"\1(the module)\n", outcome.out)
        assert_snapshot(abbreviated_patch + outcome.err, f"{case.name}.txt")
