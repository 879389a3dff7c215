"""Fixtures shared by all tests."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pytest

from migrate.cli import main, options
from tests.projects import read_contents

ROOT = Path(__file__).parents[1]
VENVS = Path(os.environ.get("MIGRATE_TEST_VENVS", ROOT / ".venvs"))


@pytest.fixture(scope="session")
def airflow_venv():
    """A function from a major version to the directory of the Airflow 2.11 or 3.4 virtualenv."""

    def get_venv(major):
        venv = VENVS / f"airflow-{major}"
        if not (venv / "bin/python").exists():
            pytest.fail(f"{venv} does not exist: `make test` creates it, and `make quick` deselects this test")
        return venv

    return get_venv


class Outcome(NamedTuple):
    """The exit status, stdout and stderr of a command."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def verdicts(self):
        """By consumer id, or `?` if unknown: the verdict, then the reason codes or else the form.

        The form is `dates` or `gated`, and is omitted if plain. The gate that Airflow 3 implies does not count. A
        sensor that stays in a consumer with other links has the key `consumer/producer`.
        """
        links = self.json["links"]
        candidates = {link["consumer"] for link in links if link["verdict"] != "keep"}
        verdicts = {}
        for link in links:
            details = sorted(link["reasons"])
            if not details and link["keeps_dates"]:
                is_gated = any(not reason.startswith("Airflow 3") for reason in link["time_gate_reasons"])
                details = ["gated" if is_gated else "dates"]
            key = link["consumer"] or "?"
            if link["verdict"] == "keep" and key in candidates:
                key += f"/{link['producer']}"
            verdicts[key] = (link["verdict"], *details)
        return verdicts


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """An empty working directory, with no project files in its ancestors."""
    path = tmp_path / "project"
    path.mkdir()
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def run_migrate(capfdbinary, monkeypatch):
    """A function that runs the command in this process, with a fixed current time, and returns its `Outcome`."""
    monkeypatch.setattr(options, "get_current_time", lambda: datetime(2026, 2, 10, 12, tzinfo=UTC))

    def run_migrate(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        stdout, stderr = capfdbinary.readouterr()
        return Outcome(exit_info.value.code, stdout.decode(errors="surrogateescape"), stderr.decode())

    return run_migrate


def count_sensors_without_dag(document):
    return sum(link["consumer"] is None for link in document["links"])


@pytest.fixture
def rewrite_project(run_migrate, directory):
    """A function that rewrites `directory`, asserts every rewrite's invariants, and returns the dry run's outcome."""

    def rewrite_project(*arguments):
        original_contents = read_contents(directory)
        first_plan = run_migrate("--dry-run", "--format", "json", *arguments).json
        dry_run = run_migrate("--dry-run", *arguments)
        assert dry_run.status == 0, dry_run.err
        assert read_contents(directory) == original_contents, "--dry-run modified a file"

        patched_directory = shutil.copytree(directory, directory.with_name("patched"), symlinks=True)
        if dry_run.out:
            patch = dry_run.out.encode(errors="surrogateescape")
            subprocess.run(["git", "apply"], input=patch, cwd=patched_directory, check=True)
        assert run_migrate(*arguments).status == 0
        assert read_contents(directory) == read_contents(patched_directory), "the written files differ from the patch"
        shutil.rmtree(patched_directory)

        second_plan = run_migrate("--dry-run", "--format", "json", *arguments).json
        assert not second_plan["changed_files"], "the rewrite is not idempotent"
        assert count_sensors_without_dag(second_plan) <= count_sensors_without_dag(first_plan), (
            "the rewrite detached a sensor from its DAG"
        )
        return dry_run

    return rewrite_project


@pytest.fixture
def example(directory):
    """The working directory, containing a copy of `examples/before`."""
    return shutil.copytree(ROOT / "examples/before", directory, dirs_exist_ok=True)


@pytest.fixture
def assert_snapshot(snapshot):
    """A function that compares `text` with the file `tests/snapshots/<name>`."""

    def assert_snapshot(text, name):
        snapshot.snapshot_dir = (ROOT / "tests/snapshots" / name).parent
        snapshot.assert_match(text, Path(name).name)

    return assert_snapshot
