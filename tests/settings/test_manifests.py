"""The version and the options in files whose names do not show a deployment format."""

import pytest

from migrate.errors import MigrateError
from tests.settings.helpers import load_airflow

pytestmark = pytest.mark.usefixtures("directory")

PIN = {"requirements.txt": "apache-airflow==2.9.1"}


@pytest.mark.parametrize(
    "text",
    [
        "kind: Pod\nspec:\n  containers:\n  - image: apache/airflow:2.2.5",
        'airflowVersion: "2.2.5"',
        "Resources:\n  Main:\n    Properties:\n      Name: !Ref Name\n      AirflowVersion: 2.2.2",
    ],
)
def test_a_manifest_conflicts_with_a_pin(text):
    assert load_airflow({**PIN, "deploy/prod.yaml": text}).assumptions == (
        "Airflow 2.9 is assumed: the versions conflict: deploy/prod.yaml has 2.2, requirements.txt has 2.9. "
        "Pass --airflow-version.",
    )


def test_a_manifest_beats_a_range():
    with pytest.raises(MigrateError, match=r"pod\.yaml specifies 2\.3"):
        load_airflow({"requirements.txt": "apache-airflow>=2.4,<3", "pod.yaml": "image: apache/airflow:2.3.4"})


def test_a_dockerfile_beats_a_manifest():
    airflow = load_airflow({"Dockerfile": "FROM apache/airflow:2.9.1", "pod.yaml": "image: apache/airflow:2.7.3"})
    assert (airflow.version, airflow.assumptions) == ((2, 9), ())


def test_a_config_map_sets_an_option():
    airflow = load_airflow({**PIN, "k8s/env.yaml": "data:\n  AIRFLOW__CORE__DEFAULT_TIMEZONE: Asia/Seoul"})
    assert (airflow.zone, airflow.assumptions) == ("Asia/Seoul", ())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("startup.sh", "export AIRFLOW__CORE__DEFAULT_TIMEZONE=Asia/Seoul"),
        ("terragrunt.hcl", 'inputs = { options = { "core.default_timezone" = "Asia/Seoul" } }'),
        ("stack.yaml", "AirflowConfigurationOptions:\n  core.default_timezone: Asia/Seoul"),
    ],
)
def test_an_option_that_is_set_elsewhere_is_uncertain(name, text):
    assert load_airflow({**PIN, name: text}).assumptions == (
        f"default_timezone = UTC is assumed: its value in {name} is not known. Set `default-timezone` in [tool.migrate].",
    )


def test_unrelated_files_are_no_evidence():
    files = {"run.sh": "# AIRFLOW__CORE__DEFAULT_TIMEZONE=CET", "app.yaml": "default_timezone: CET", "chart.yaml": "{{"}
    airflow = load_airflow({**PIN, **files})
    assert (airflow.zone, airflow.assumptions, airflow.warnings) == ("UTC", (), ())
