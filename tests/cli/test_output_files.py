"""`--report` and `--write-baseline` replace only their own files, and never leave one partly written."""

import json
import os
import resource
import subprocess
import sys

import pytest

from tests.projects import read_contents, write_project

OUTPUT_OPTIONS = [
    pytest.param(["--dry-run", "--report"], "review.md", id="markdown"),
    pytest.param(["--dry-run", "--report"], "review.html", id="html"),
    pytest.param(["check", "--write-baseline"], "baseline.json", id="baseline"),
]


@pytest.fixture(autouse=True)
def project(directory):
    write_project(directory, {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD"})


@pytest.mark.parametrize(
    ("arguments", "name", "content"),
    [
        (["check", "--write-baseline"], "helpers.py", "TABLE = 'orders'\n"),
        (["check", "--write-baseline"], "__init__.py", ""),
        (["check", "--write-baseline"], "package.json", '{"format": 1, "findings": [], "name": "ours"}'),
        (["check", "--write-baseline"], "review.md", "# Nothing converts\n\nNo link can be converted as it stands.\n"),
        (["check", "--dry-run", "--write-baseline"], "tables.json", "[]"),
        (["--dry-run", "--report"], "README.md", "# Schedule 2 DAGs on datasets\n\nOur own plan.\n"),
        (["--report"], "index.html", '<!doctype html>\n<html lang="en">\n<head>\n<title>Ours</title>'),
    ],
)
def test_a_file_that_migrate_did_not_write_is_refused(directory, run_migrate, arguments, name, content):
    (directory / name).write_text(content)
    before = read_contents(directory)
    outcome = run_migrate(*arguments, name)
    option = arguments[-1]
    assert outcome.status == 2
    assert outcome.err == (
        f"Error: {option} {name}: the file exists, and was not written by {option}. "
        "Choose another name, or delete the file. Nothing was written.\n"
    )
    assert read_contents(directory) == before


@pytest.mark.parametrize(("arguments", "name"), OUTPUT_OPTIONS)
def test_a_link_to_a_source_file_is_refused(directory, run_migrate, arguments, name):
    (directory / name).symlink_to("raw.py")
    before = read_contents(directory)
    assert run_migrate(*arguments, name).status == 2
    assert read_contents(directory) == before


@pytest.mark.parametrize("create", [os.mkdir, os.mkfifo, lambda name: os.symlink("missing", name)])
def test_only_a_regular_file_is_replaced(run_migrate, create):
    create("review.md")
    expected = "Error: --report review.md: it is not a regular file. Nothing was written.\n"
    assert run_migrate("--dry-run", "--report", "review.md").err == expected


@pytest.mark.parametrize(("arguments", "name"), OUTPUT_OPTIONS)
def test_an_empty_file_and_the_output_of_an_earlier_run_are_replaced(directory, run_migrate, arguments, name):
    (directory / name).touch()
    assert run_migrate(*arguments, name).status == 0
    assert "mart" in (directory / name).read_text()
    (directory / "mart.py").unlink()
    for _ in range(2):
        assert run_migrate(*arguments, name).status == 0
        assert '"mart"' not in (directory / name).read_text()
        assert " mart" not in (directory / name).read_text()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("review.md", "# Schedule 1,200 DAGs on datasets\r\n\r\nThis replaces 1,200 sensors with dataset schedules"),
        (
            "review.html",
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>Dataset migration review</title>',
        ),
    ],
)
def test_a_report_of_release_0_2_0_is_replaced(directory, run_migrate, name, content):
    (directory / name).write_text(content)
    assert run_migrate("--dry-run", "--report", name).status == 0
    assert "mart" in (directory / name).read_text()


@pytest.mark.parametrize(
    "content",
    ['\ufeff{"findings":[],"format":1}', '{\n  "format": 1,\n  "findings": [\n<<<<<<< HEAD\n'],
    ids=["reformatted", "merge-conflict"],
)
def test_an_edited_baseline_is_replaced(directory, run_migrate, content):
    (directory / "baseline.json").write_text(content)
    assert run_migrate("check", "--write-baseline", "baseline.json").status == 0
    assert json.loads((directory / "baseline.json").read_text())["findings"][0]["dag"] == "mart"


@pytest.mark.parametrize(("arguments", "name"), OUTPUT_OPTIONS)
def test_a_write_that_runs_out_of_space_leaves_the_old_file(directory, run_migrate, arguments, name):
    assert run_migrate(*arguments, name).status == 0
    before = read_contents(directory)
    process = subprocess.run(
        [sys.executable, "-B", "-m", "migrate", *arguments, name],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
    )
    assert process.returncode == 2
    assert process.stderr == f"Error: Cannot write {name}: File too large. Nothing was written.\n"
    assert read_contents(directory) == before


def test_no_report_is_written_if_a_dag_file_cannot_be(directory, run_migrate):
    (directory / "mart.py").chmod(0o444)
    before = read_contents(directory)
    outcome = run_migrate("--report", "review.md", "--airflow-version", "2.10")
    assert outcome.err.endswith("the file is read-only. Nothing was written.\n")
    assert read_contents(directory) == before


def test_a_dry_run_names_the_reports_that_it_wrote(run_migrate):
    summary = run_migrate("--dry-run", "--report", "a.md", "--report", "b.html", "--report", "./a.md").err
    assert summary.endswith(
        "Saved a.md and b.html.\nA write stops until you state what is assumed above.\n"
        "2 files would change; nothing else was written. To apply: migrate\n"
    )
