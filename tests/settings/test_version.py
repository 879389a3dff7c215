"""The precedence of evidence for the Airflow version, and what an uncertain version stops."""

import pytest

from migrate.errors import MigrateError
from tests.projects import read_contents, write_project
from tests.settings.helpers import load_airflow

pytestmark = pytest.mark.usefixtures("directory")

SDK_DAG = "from airflow.sdk import DAG\nDAG('a', schedule=None)"
SCHEDULE_DAG = "from airflow import DAG\nDAG('a', schedule=None)"
INTERVAL_DAG = "from airflow.decorators import dag\n@dag(schedule_interval=None)\ndef b(): ..."
CONSUMER = 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Dockerfile": "FROM apache/airflow:3.1.0", "requirements.txt": "apache-airflow==2.7.3"}, ("3.1", "from Dockerfile")),
        ({"Pipfile.lock": '{"default": {"apache-airflow": {"version": "==2.9.0"}}}', "requirements.txt": "apache-airflow==2.7.3"}, ("2.9", "from Pipfile.lock")),
        ({"requirements.txt": "apache-airflow>=2.5", "requirements-dev.txt": "apache-airflow==2.7.3"}, ("2.7", "from requirements-dev.txt")),
        ({"requirements.txt": "apache-airflow==2.7.3", "dags/a.py": SDK_DAG}, ("2.7", "from requirements.txt")),
        ({"requirements.txt": "apache-airflow==2.7.3", "tools/requirements.txt": "apache-airflow==2.0.1"}, ("2.7", "from requirements.txt")),
        ({"ci/requirements.txt": "apache-airflow==2.7.3"}, ("2.7", "from ci/requirements.txt")),
        ({"etl/requirements_local.txt": "apache-airflow==2.5.1", "etl/dags/a.py": ""}, ("2.5", "from etl/requirements_local.txt")),
        ({"Dockerfile": "FROM apache/airflow:2.7.3", "tests/Dockerfile": "FROM apache/airflow:3.0.0"}, ("2.7", "from Dockerfile")),
        ({"Dockerfile": "FROM apache/airflow:2.7.3", "a/dags/a.py": "", "b/dags/b.py": ""}, ("2.7", "from Dockerfile")),
        ({"Dockerfile": "FROM apache/airflow:2.2.0", "pyproject.toml": '[tool.migrate]\nairflow-version="2.9"'}, ("2.9", "from [tool.migrate]")),
        ({"requirements.txt": "apache-airflow>=2.9,<3"}, ("2.9", "from requirements.txt")),
        ({"requirements.txt": "apache-airflow>=3.1", "a.py": SDK_DAG, "b.py": "import airflow.decorators"}, ("3.1", "from requirements.txt")),
        ({"requirements.txt": "apache-airflow>=2.9", "a.py": INTERVAL_DAG}, ("2.9", "from requirements.txt; a.py passes schedule_interval")),
        ({"a.py": SCHEDULE_DAG, "b.py": INTERVAL_DAG}, ("2.4", "a.py passes schedule; b.py passes schedule_interval")),
        ({"flows/deep/a.py": "\ufeff" + SDK_DAG}, ("3.0", "flows/deep/a.py imports airflow.sdk")),
    ],
)  # fmt: skip
def test_the_strongest_evidence_decides(files, expected):
    airflow = load_airflow(files)
    assert (airflow.label, airflow.origin) == expected
    assert airflow.assumptions == ()


NOTHING_STATED = "2.10 is assumed: no file states the version, and the code also allows versions before 2.4"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, NOTHING_STATED),
        ({"a.py": INTERVAL_DAG}, NOTHING_STATED),
        ({"requirements.txt": "apache-airflow-providers-google==10.1\napache-airflow"}, NOTHING_STATED),
        ({"env/pyvenv.cfg": "", "env/a.py": SDK_DAG, "env/requirements.txt": "apache-airflow==3.0.0"}, NOTHING_STATED),
        ({"a.py": "try:\n    import airflow.sdk\nexcept ImportError:\n    pass\n'''\nimport airflow.sdk\n'''"}, NOTHING_STATED),
        ({"a.py": "from airflow.operators import BashOperator", "b.py": INTERVAL_DAG}, NOTHING_STATED),
        ({"a.py": SCHEDULE_DAG}, "2.10 is assumed: no file states the version, and the code also allows Airflow 3"),
        ({"requirements.txt": "apache-airflow>=2.9"}, "2.9 is assumed: requirements.txt also allows Airflow 3"),
        ({"requirements.txt": "apache-airflow>=2.2,<3"}, "2.4 is assumed: requirements.txt also allows versions before 2.4"),
        ({"a.py": SDK_DAG, "b.py": INTERVAL_DAG}, "3.0 is assumed: the evidence conflicts (a.py imports airflow.sdk; b.py passes schedule_interval)"),
        ({"a.py": SDK_DAG, "b.py": "import airflow.decorators"}, "3.0 is assumed: a.py imports airflow.sdk, but b.py has only imports of Airflow 2"),
        (
            {"Dockerfile": "FROM apache/airflow:2.9.0", "k8s/values.yaml": "airflowVersion: 2.2.5"},
            "2.9 is assumed: the versions conflict: k8s/values.yaml has 2.2, Dockerfile has 2.9",
        ),
        (
            {"requirements.txt": "apache-airflow==3.0.1", "requirements-ci.txt": "apache-airflow==2.9.0"},
            "2.9 is assumed: the versions conflict: requirements-ci.txt has 2.9, requirements.txt has 3.0",
        ),
        (
            {"main.tf": 'resource "aws_mwaa_environment" "a" {\n  airflow_version = var.v\n}', "env/a.tfvars": 'v = "2.9.2"', "env/b.tfvars": 'v = "2.2.2"'},
            "2.9 is assumed: the versions conflict: main.tf has 2.2, main.tf has 2.9",
        ),
        (
            {"Dockerfile": "FROM apache/airflow:2.9.0", "requirements.txt": "apache-airflow==2.2.2"},
            "2.9 is assumed: the versions conflict: requirements.txt has 2.2, Dockerfile has 2.9",
        ),
        (
            {"Dockerfile": "FROM apache/airflow", "requirements.txt": "apache-airflow==2.9.0"},
            "2.9 is assumed: the version that Dockerfile selects is not known",
        ),
        (
            {"compose.yaml": "services: [airflow", "requirements.txt": "apache-airflow==2.9.0"},
            "2.9 is assumed: the version that compose.yaml selects is not known",
        ),
        (
            {"a/Dockerfile": "FROM apache/airflow:2.5.1", "a/dags/a.py": "", "b/Dockerfile": "FROM apache/airflow:3.0.1", "b/dags/b.py": ""},
            "2.5 is assumed: b/dags runs on 3.0 (from b/Dockerfile)",
        ),
        ({"a/Dockerfile": "FROM apache/airflow:2.5.1", "a/dags/a.py": "", "b/dags/b.py": ""}, NOTHING_STATED),
        (
            {"requirements.txt": "apache-airflow>=2.7,<3", "airflow.cfg": "[scheduler]\ncreate_cron_data_intervals = False"},
            "2.7 is assumed: the project allows versions before and after 2.9, the first that reads create_cron_data_intervals",
        ),
    ],
)  # fmt: skip
def test_an_uncertain_version_is_an_assumption(files, expected):
    assert load_airflow(files).assumptions == (f"Airflow {expected}. Pass --airflow-version.",)


def test_the_other_projects_in_the_user_directory_are_ignored(directory, monkeypatch):
    monkeypatch.setenv("HOME", str(directory))
    files = {
        "dags/a.py": "",
        "requirements.txt": "apache-airflow==2.9.0",
        "course/Dockerfile": "FROM apache/airflow:3.0.0",
    }
    assert load_airflow(files, path="dags").label == "2.9"


def test_the_deployment_of_dags_outside_the_path_is_ignored():
    files = {"old/Dockerfile": "FROM apache/airflow:2.0.1", "old/dags/a.py": "", "new/dags/b.py": ""}
    airflow = load_airflow(files | {"infra/values.yaml": "airflowVersion: 2.9.0"}, path="new/dags")
    assert (airflow.label, airflow.assumptions) == ("2.9", ())


@pytest.mark.parametrize(
    "files",
    [
        {"Dockerfile": "FROM ours/our-airflow:1.10.14"},
        {"Dockerfile": "FROM vendor/airflow:2.2.4-python3.9-onbuild", "requirements.txt": "apache-airflow>=2"},
        {"Dockerfile": "FROM quay.io/astronomer/astro-runtime:5.0.8"},
        {"etl/requirements.txt": "apache-airflow==2.0.1", "etl/dags/a.py": ""},
        {"requirements.txt": "apache-airflow>=2.1,<2.4"},
        {"a.py": "from airflow.operators import BashOperator"},
    ],
)
def test_a_version_without_datasets_is_rejected(files):
    with pytest.raises(MigrateError, match=r"Datasets need Airflow 2\.4"):
        load_airflow(files)
    assert load_airflow(files, "2.9").label == "2.9"


@pytest.mark.parametrize("command", [("--report", "review.md"), ("check", "--fix")])
def test_an_assumed_version_stops_a_write_and_not_a_dry_run(directory, run_migrate, command):
    write_project(directory, {"mart.py": CONSUMER, "requirements.txt": "apache-airflow>=2.9"})
    before = read_contents(directory)
    assumption = "Airflow 2.9 is assumed: requirements.txt also allows Airflow 3. Pass --airflow-version."

    refusal = run_migrate(*command)
    assert (refusal.status, read_contents(directory)) == (2, before)
    assert assumption in refusal.err

    dry_run = run_migrate(*command, "--dry-run")
    assert dry_run.status == 0
    assert "+++ b/mart.py" in dry_run.out
    assert assumption in dry_run.err
    assert run_migrate(*command, "--dry-run", "--format", "json").json["airflow"]["assumptions"] == [assumption]

    assert run_migrate(*command, "--airflow-version", "2.9").status == 0
    assert read_contents(directory)["mart.py"] != before["mart.py"]


@pytest.mark.parametrize("name", ["review.md", "review.html"])
def test_a_report_states_the_assumption(directory, run_migrate, name):
    write_project(directory, {"mart.py": CONSUMER})
    run_migrate("--dry-run", "--report", name)
    assert "Airflow 2.10 is assumed: no file states the version" in (directory / name).read_text()


def test_a_run_without_changes_needs_no_version(directory, run_migrate):
    write_project(directory, {})
    assert run_migrate().status == 0


def test_the_generated_module_does_not_change_the_detected_version(directory, run_migrate):
    write_project(directory, {"mart.py": CONSUMER, "requirements.txt": "apache-airflow>=2.9,<3"})
    before = run_migrate("--format", "json").json
    assert "dataset_dates.py" in before["changed_files"]
    assert run_migrate("--dry-run", "--format", "json").json["airflow"] == before["airflow"]
