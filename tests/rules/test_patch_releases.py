"""The dispatcher cannot run on Airflow 3.0.0 to 3.0.4, so the patch release of the deployment decides a verdict."""

import pytest

from tests.projects import write_project

DATED_CONSUMER = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")\n'
KEPT = ("keep", "airflow-rejects")
CONVERTED = ("convert", "dates")
DEPLOYMENTS = [
    ("Dockerfile", "FROM apache/airflow:3.0.4-python3.12", KEPT),
    ("Dockerfile", "FROM apache/airflow:slim-3.0.5", CONVERTED),
    ("Dockerfile", "FROM apache/airflow:3.1.0", CONVERTED),
    ("Dockerfile", "FROM python:3.12\nENV AIRFLOW_VERSION=3.0.1", KEPT),
    ("Dockerfile", "FROM apache/airflow:3.0.6\nRUN pip install apache-airflow==3.0.2", KEPT),
    ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.0-1", KEPT),
    ("Dockerfile", "FROM astrocrpublic.azurecr.io/runtime:3.0-10", CONVERTED),
    ("compose.yaml", "services: {scheduler: {image: 'apache/airflow:3.0.0'}}", KEPT),
    ("values.yaml", "airflowVersion: 3.0.2", KEPT),
    ("uv.lock", '[[package]]\nname = "apache-airflow"\nversion = "3.0.3"', KEPT),
    ("requirements.txt", "apache-airflow==3.0.2", KEPT),
    ("requirements.txt", "apache-airflow~=3.0.2", CONVERTED),
    ("pyproject.toml", '[tool.migrate]\nairflow-version = "3.0.2"', KEPT),
]


@pytest.mark.parametrize(("file", "text", "expected"), DEPLOYMENTS)
def test_the_deployed_patch_release_decides(directory, run_migrate, file, text, expected):
    write_project(directory, {"mart.py": DATED_CONSUMER, file: text}, 3)
    assert run_migrate("--dry-run", "--format", "json").verdicts["mart"] == expected


@pytest.mark.parametrize(("version", "expected"), [("3.0.4", KEPT), ("3.0.5", CONVERTED), ("3.0", CONVERTED)])
def test_the_patch_release_of_the_flag_decides(directory, run_migrate, version, expected):
    write_project(directory, {"mart.py": DATED_CONSUMER}, 3)
    assert run_migrate("--dry-run", "--format", "json", "--airflow-version", version).verdicts["mart"] == expected


def test_a_plain_consumer_converts_on_any_patch_release(directory, run_migrate):
    write_project(directory, {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD\n"}, 3)
    assert run_migrate("--dry-run", "--format", "json", "--airflow-version", "3.0.0").verdicts["mart"] == ("convert",)
