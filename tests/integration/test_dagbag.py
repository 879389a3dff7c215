"""Compares the scan and the rewrite with Airflow's DagBag, on the cases, the example and random projects."""

import argparse
import json
import random
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from migrate import verify
from migrate.model import DatasetSchedule
from migrate.pipeline import migrate
from migrate.scan import scan
from migrate.settings import Flags, load_settings
from migrate.verify.comparing import find_differences, find_unchecked_dag_ids
from migrate.verify.dispatchers import merge_dispatchers
from tests.conftest import ROOT
from tests.integration.random_projects import build_random_project
from tests.projects import VERSIONS, read_cases, write_project
from tests.runtime.deployment import build_environment

pytestmark = [pytest.mark.airflow, pytest.mark.parametrize("major", VERSIONS)]


class TaskStructure(NamedTuple):
    upstream_task_ids: list[str]
    outlets: list[str]


class DagStructure(NamedTuple):
    input_datasets: list[str]
    has_dispatcher: bool
    tasks: dict[str, TaskStructure]


@pytest.fixture
def migrate_and_verify(airflow_venv, major, tmp_path):
    def migrate_and_verify(flags_by_directory):
        """Migrate a copy of each project, assert that Airflow agrees before and after, and return the migrations."""
        migrations = {}
        for directory, flags in flags_by_directory.items():
            migrated_directory = shutil.copytree(directory, Path(f"{directory}-after"))
            settings = load_settings(migrated_directory, flags._replace(airflow_version=VERSIONS[major]))
            migrations[directory] = migrate(*scan(settings), settings)
            migrations[directory].write()

        directories = [f"{directory}{suffix}" for directory in migrations for suffix in ("", "-after")]
        descriptions = describe_projects(directories, airflow_venv(major), airflow_home=tmp_path)

        for directory, migration in migrations.items():
            before = descriptions[str(directory)]
            after = descriptions[f"{directory}-after"]
            assert before["errors"] == after["errors"] == {}, directory
            assert get_scanned_structure(migration.project) == get_loaded_structure(migration.project, before), (
                directory
            )
            rescanned = migration.rescanned_project
            assert get_scanned_structure(rescanned) == get_loaded_structure(rescanned, after), directory
            assert list(find_differences(migration.project, migration.plan, before, after)) == [], directory
            assert not find_unchecked_dag_ids(migration.plan, before), directory
        return list(migrations.values())

    return migrate_and_verify


def describe_projects(directories, venv, airflow_home):
    """Load each of `directories` with the Airflow in `venv`, and return the descriptions by directory."""
    driver_script = Path(__file__).with_name("describe_projects.py")
    verify_script = Path(verify.__file__).with_name("describe_dags.py")
    command = [venv / "bin/python", driver_script, verify_script, *directories]
    process = subprocess.run(command, env=build_environment(venv, airflow_home), capture_output=True, text=True)
    assert process.returncode == 0, process.stderr[-3000:]
    return {directory: json.loads(Path(f"{directory}.json").read_text()) for directory in directories}


def get_scanned_structure(project):
    dags = {}
    for dag in project.dags:
        input_datasets = dag.schedule.names if isinstance(dag.schedule, DatasetSchedule) else ()
        tasks = {task.id: TaskStructure(sorted(task.upstream), sorted(task.outlets)) for task in dag.tasks.values()}
        dags[dag.id] = DagStructure(sorted(input_datasets), bool(dag.kept_dates and input_datasets), tasks)
    return dags


def get_loaded_structure(project, description):
    dags = {}
    for dag_id, dag in merge_dispatchers(project, description).items():
        tasks = {
            task_id: TaskStructure(task["upstream"], sorted(task["outlets"]))
            for task_id, task in dag.description["tasks"].items()
        }
        dags[dag_id] = DagStructure(dag.datasets, bool(dag.dispatchers), tasks)
    return dags


def parse_flags(arguments):
    parser = argparse.ArgumentParser()
    for option in ("--accept", "--link", "--only", "--exclude"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("--no-runtime-module", action="store_true")
    return Flags(**vars(parser.parse_args(arguments)))


def test_cases_match_the_dagbag(migrate_and_verify, major, tmp_path):
    flags_by_directory = {
        write_project(tmp_path / case.name, case.files, major): parse_flags(case.arguments)
        for case in read_cases()
        if case.major == major and case.loads
    }
    if major == 2:
        example_directory = shutil.copytree(ROOT / "examples/before", tmp_path / "example")
        flags_by_directory[example_directory] = Flags()
    migrations = migrate_and_verify(flags_by_directory)
    assert sum(len(migration.plan.converted) for migration in migrations) > 45


def test_random_projects_convert_and_match_the_dagbag(migrate_and_verify, major, tmp_path):
    rng = random.Random(major)
    directories = [write_project(tmp_path / f"project{index}", build_random_project(rng), major) for index in range(60)]
    migrations = migrate_and_verify(dict.fromkeys(directories, Flags()))
    decisions = [decision for migration in migrations for decision in migration.plan.decisions]
    assert len(decisions) > 100
    assert [reason for decision in decisions for reason in decision.reasons] == []
