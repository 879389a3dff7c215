"""What the summary and the reports say when a run renews the runtime module."""

import pytest

from tests.projects import VERSIONS, write_project
from tests.runtime.test_copies import CONVERTED_DAGS, RELEASES


@pytest.fixture
def write_released_project(directory):
    def write_released_project(major):
        write_project(directory, {"raw.py": CONVERTED_DAGS}, major)
        (directory / "dataset_dates.py").write_bytes(RELEASES[major].read_bytes())

    return write_released_project


@pytest.mark.parametrize("major", VERSIONS)
def test_the_summary_says_what_changes_once(write_released_project, run_migrate, assert_snapshot, major):
    write_released_project(major)
    arguments = ["--airflow-version", VERSIONS[major]]
    assert_snapshot(run_migrate("--dry-run", *arguments).err, f"renewal/summary-{major}.txt")
    assert "Renewed: dataset_dates.py" in run_migrate(*arguments).err
    assert "Renewed" not in run_migrate(*arguments).err


@pytest.mark.parametrize("file", ["review.md", "review.html"])
def test_a_report_says_what_changes(write_released_project, directory, run_migrate, file):
    write_released_project(2)
    run_migrate("--dry-run", "--report", file)
    assert "replaces the keep_dates task" in (directory / file).read_text()


def test_an_edited_module_is_not_described_as_renewed(write_released_project, directory, run_migrate):
    write_released_project(2)
    with (directory / "dataset_dates.py").open("a") as file:
        file.write("LIMIT = 1\n")
    assert "renew" not in run_migrate("--dry-run").err.lower()


@pytest.mark.parametrize(("version", "is_renewed"), [("3.0.4", False), ("3.0.5", True)])
def test_a_module_is_renewed_only_where_the_dispatcher_can_run(
    write_released_project, run_migrate, version, is_renewed
):
    write_released_project(3)
    assert ("dataset_dates.py" in run_migrate("--dry-run", "--airflow-version", version).out) == is_renewed
