"""Airflow's options: where they are read, and what they change."""

import pytest

from tests.projects import read_contents, write_project
from tests.settings.helpers import load_airflow

pytestmark = pytest.mark.usefixtures("directory")

ZONE = "AIRFLOW__CORE__DEFAULT_TIMEZONE"
SERVICE = "services:\n  scheduler:\n    "
OSLO_CONFIG = {"airflow.cfg": "[core]\ndefault_timezone = Europe/Oslo"}
MWAA = 'resource "aws_mwaa_environment" "main" {\n  airflow_configuration_options = %s\n}\n'
COMPOSER = 'resource "google_composer_environment" "main" {\n  config {\n    software_config {\n      airflow_config_overrides = %s\n    }\n  }\n}\n'

# Each project runs in Asia/Seoul.
PROJECTS = {
    "airflow.cfg": {"config/airflow.cfg": "[core]\nDefault_Timezone = Asia/Seoul\nlog_format = %(message)s"},
    "variant of airflow.cfg": {"airflow-prod.cfg": "[core]\ndefault_timezone = Asia/Seoul", "airflow-test.cfg": "[core]\ndefault_timezone = utc"},
    "dockerfile beats airflow.cfg": {"Dockerfile": f'FROM python\nARG TZ=Asia/Seoul\nENV A=1 \\\n  {ZONE}="$TZ"', **OSLO_CONFIG},
    "compose beats dockerfile": {
        "compose.yaml": f"{SERVICE}build: .\n    environment: [{ZONE}=Asia/Seoul]",
        "Dockerfile": f"FROM python\nENV {ZONE} Europe/Oslo",
    },
    "environment beats env_file": {
        "compose.yaml": f"{SERVICE}env_file: a.env\n    environment: {{{ZONE}: Asia/Seoul}}",
        "a.env": f"{ZONE}=Europe/Oslo",
    },
    "last env_file": {
        "compose.yaml": f"{SERVICE}env_file: [a.env, {{path: b.env}}, missing.env]",
        "a.env": f"{ZONE}=Europe/Oslo",
        "b.env": f"{ZONE}=Asia/Seoul",
    },
    "compose variable": {"compose.yaml": f"{SERVICE}environment:\n      {ZONE}: ${{TZ:-UTC}}", ".env": "TZ=Asia/Seoul"},
    "compose name without a value": {"compose.yaml": f"{SERVICE}environment: [{ZONE}]", ".env": f"{ZONE}=Asia/Seoul"},
    "dotenv that compose does not pass": {
        "compose.yaml": f"{SERVICE}image: apache/airflow:2.9.0",
        ".env": f"{ZONE}=Europe/Oslo",
        "airflow.cfg": "[core]\ndefault_timezone = Asia/Seoul",
    },
    "dotenv of the astro cli": {".env": f'{ZONE}="Asia/Seoul"', **OSLO_CONFIG},
    "helm config": {"values.yaml": "config:\n  core:\n    default_timezone: Asia/Seoul"},
    "helm env": {"values.yaml": f"env:\n- name: {ZONE}\n  value: Asia/Seoul\nconfig:\n  core: {{default_timezone: utc}}"},
    "helm extraEnv": {"values.yaml": f"extraEnv: |\n  - name: {ZONE}\n    value: Asia/Seoul"},
    "community chart": {"values.yaml": f"airflow:\n  config:\n    {ZONE}: Asia/Seoul"},
    "mwaa": {"main.tf": MWAA % 'merge(local.base, { "core.default_timezone" = "Asia/Seoul" })' + "locals {\n  base = {}\n}"},
    "composer": {"main.tf": COMPOSER % "{ core-default_timezone = var.zone }" + 'variable "zone" {\n  default = "Asia/Seoul"\n}'},
    "tool.migrate": {"pyproject.toml": '[tool.migrate]\ndefault-timezone = "Asia/Seoul"', ".env": f"{ZONE}=$TZ"},
}  # fmt: skip


@pytest.mark.parametrize("name", PROJECTS)
def test_the_option_is_read(name):
    airflow = load_airflow(PROJECTS[name], "2.9")
    assert (airflow.zone, airflow.assumptions, airflow.warnings) == ("Asia/Seoul", (), ())


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"compose.yaml": f"{SERVICE}environment:\n      {ZONE}: ${{TZ}}"}, "UTC is assumed: its value in compose.yaml is not known"),
        ({"compose.yaml": f"{SERVICE}command: export {ZONE}=Asia/Seoul"}, "UTC is assumed: its value in compose.yaml is not known"),
        ({"values.yaml": f"env:\n- name: {ZONE}\n  valueFrom: {{}}"}, "UTC is assumed: its value in values.yaml is not known"),
        ({"airflow.cfg": "[core]\ndefault_timezone = {{ zone }}"}, "UTC is assumed: its value in airflow.cfg is not known"),
        ({"airflow.cfg": '[core]\ndefault_timezone = "Asia/Seoul"'}, "UTC is assumed: its value in airflow.cfg is not known"),
        ({"airflow.cfg": "default_timezone = Asia/Seoul"}, "UTC is assumed: its value in airflow.cfg is not known"),
        ({"main.tf": MWAA % '{ "core.default_timezone" = var.zone }'}, "UTC is assumed: its value in main.tf is not known"),
        (
            {"main.tf": MWAA % "{}", **OSLO_CONFIG},
            "Europe/Oslo is assumed: the values conflict: airflow.cfg has Europe/Oslo, main.tf has UTC",
        ),
        (
            {".env": f"{ZONE}=utc", "values.yaml": f"airflow:\n  config:\n    {ZONE}: Asia/Seoul"},
            "Asia/Seoul is assumed: the values conflict: values.yaml has Asia/Seoul, .env has UTC",
        ),
        (
            {"a/.env": f"{ZONE}=Asia/Seoul", "a/dags/a.py": "", "b/dags/b.py": ""},
            "Asia/Seoul is assumed: the values conflict: a/.env has Asia/Seoul, another deployment has UTC",
        ),
    ],
)  # fmt: skip
def test_an_uncertain_option_is_an_assumption(files, expected):
    message = f"default_timezone = {expected}. Set `default-timezone` in [tool.migrate]."
    assert load_airflow(files, "2.9").assumptions == (message,)


@pytest.mark.parametrize(
    ("version", "value", "expected"),
    [
        ("2.8", "False", (True, True)),
        ("2.9", "False", (False, True)),
        ("2.11", "0  # as on Airflow 3", (False, True)),
        ("3.0", "f", (False, False)),
        ("3.4", "TRUE", (True, True)),
    ],
)
def test_data_intervals_depend_on_the_version(version, value, expected):
    config = f"[scheduler]\ncreate_cron_data_intervals = {value}\ncreate_delta_data_intervals = False"
    airflow = load_airflow({"airflow.cfg": config}, version)
    assert (airflow.has_cron_intervals, airflow.has_delta_intervals) == expected


def test_a_terraform_boolean_is_read():
    files = {"main.tf": COMPOSER % "{ scheduler-catchup_by_default = false }"}
    assert load_airflow(files, "2.9").default_catchup is False


@pytest.mark.parametrize(
    ("version", "value", "expected"),
    [
        ("2.11", "True", 'keep_dates("0 7 * * *")'),
        ("2.11", "False", 'keep_dates("0 7 * * *", intervals=False)'),
        ("3.4", "True", 'keep_dates("0 7 * * *", intervals=True)'),
    ],
)
def test_keep_dates_states_the_intervals_of_the_deployment(directory, run_migrate, version, value, expected):
    files = {
        "mart.py": 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")',
        ".env": f"AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS={value}",
    }
    write_project(directory, files, int(version[0]))
    assert f"+    {expected}\n" in run_migrate("--dry-run", "--airflow-version", version).out


@pytest.mark.parametrize(("syntax", "expected_dag_count"), [("glob", 1), ("regexp", 0)])
@pytest.mark.parametrize("version", ["2.11", "3.4"])
def test_the_ignore_file_has_the_configured_syntax(directory, run_migrate, version, syntax, expected_dag_count):
    write_project(directory, {".airflowignore": "rax*", "airflow.cfg": f"[core]\ndag_ignore_file_syntax = {syntax}"})
    assert run_migrate("--dry-run", "--format", "json", "--airflow-version", version).json["dags"] == expected_dag_count


@pytest.mark.parametrize(("version", "expected"), [("2.6", ["holds-worker"]), ("2.7", [])])
def test_a_sensor_that_defers_by_default_holds_no_worker(directory, run_migrate, version, expected):
    files = {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", "airflow.cfg": "[operators]\ndefault_deferrable = True"}
    write_project(directory, files)
    outcome = run_migrate("check", "--select", "holds-worker", "--format", "json", "--airflow-version", version)
    assert [finding["code"] for finding in outcome.json["findings"]] == expected


def test_an_assumed_option_stops_a_write_until_it_is_stated(directory, run_migrate):
    write_project(directory, {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", ".env": f"{ZONE}=$TZ"})
    before = read_contents(directory)
    outcome = run_migrate("--airflow-version", "2.9")
    assert (outcome.status, read_contents(directory)) == (2, before)
    assert "Set `default-timezone` in [tool.migrate]." in outcome.err

    (directory / "pyproject.toml").write_text('[tool.migrate]\ndefault-timezone = "UTC"')
    assert run_migrate("--airflow-version", "2.9", "--format", "json").json["changed_files"] == ["mart.py", "raw.py"]
