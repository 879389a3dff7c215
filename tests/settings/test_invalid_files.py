"""Settings files that are invalid, oddly shaped, or links out of the project."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrate.errors import MigrateError
from tests.projects import write_project
from tests.settings.helpers import load_airflow

pytestmark = pytest.mark.usefixtures("directory")

PROPERTY_SETTINGS = settings(
    max_examples=150, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
INVALID_FILES = {
    "airflow.cfg": "sql_alchemy_conn = hunter2",
    "config/airflow.cfg": "[core]\nflag\n  hunter2\n= hunter2",
    "compose.yaml": "airflow: {password: hunter2",
    "values.yaml": "airflow: *hunter2",
    "main.tf": 'resource "aws_mwaa_environment" "a" {\n  password = hunter2 hunter2',
    "uv.lock": "apache-airflow = hunter2",
    "Pipfile": '[packages]\napache-airflow = "=>1hunter2"',
    "Pipfile.lock": "apache-airflow hunter2",
    "setup.cfg": "apache-airflow = hunter2",
    "setup.py": "apache-airflow hunter2",
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_an_invalid_file_is_named_and_its_content_is_not_shown(directory, run_migrate, name):
    write_project(directory, {"mart.py": "with $CONSUMER:\n    $WAIT >> $BUILD", name: INVALID_FILES[name]})
    for arguments in (["--dry-run"], ["--dry-run", "--format", "json"], ["check"], []):
        outcome = run_migrate(*arguments)
        assert f"{name} was not read: its syntax" in outcome.out + outcome.err
        assert "hunter2" not in outcome.out + outcome.err


def test_a_continuation_line_is_not_shown_as_part_of_a_value():
    airflow = load_airflow({"airflow.cfg": "[core]\ndefault_timezone = utc\n  fernet_key = hunter2"}, "2.9")
    assert airflow.assumptions == (
        "default_timezone = UTC is assumed: its value in airflow.cfg is not known. Set `default-timezone` in [tool.migrate].",
    )


def test_an_invalid_file_that_mentions_no_option_stops_nothing():
    assert load_airflow({"compose.yaml": "airflow: ["}, "2.9").assumptions == ()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "apache-airflow==3.1.0"),
        ("Dockerfile", "FROM apache/airflow:3.1.0"),
        ("airflow.cfg", "[core]\ndefault_timezone = Asia/Seoul"),
        (".env", "AIRFLOW__CORE__DEFAULT_TIMEZONE=Asia/Seoul"),
        ("pyproject.toml", '[tool.migrate]\nairflow-version = "3.1"'),
    ],
)
def test_a_link_out_of_the_project_is_not_followed(directory, name, text):
    target = directory.with_name("outside")
    target.write_text(text)
    (directory / name).symlink_to(target)
    airflow = load_airflow({})
    assert (airflow.label, airflow.zone) == ("2.10", "UTC")
    assert airflow.warnings == (f"{name} was not read: it is a link or path out of the project.",)


def test_a_dockerfile_that_is_not_read_may_override_a_pin(directory):
    directory.with_name("outside").touch()
    (directory / "Dockerfile").symlink_to("../outside")
    assert load_airflow({"requirements.txt": "apache-airflow==2.9.0"}).assumptions == (
        "Airflow 2.9 is assumed: the version that Dockerfile selects is not known. Pass --airflow-version.",
    )


def test_an_include_out_of_the_project_is_not_followed(directory):
    directory.with_name("base.txt").write_text("apache-airflow==3.1.0")
    assert load_airflow({"requirements.txt": "-r ../base.txt"}).label == "2.10"


def test_a_link_inside_the_project_is_followed(directory):
    (directory / "Dockerfile").symlink_to("images/prod")
    assert load_airflow({"images/prod": "FROM apache/airflow:3.1.0"}).label == "3.1"


def test_definitions_that_grow_exponentially_are_bounded():
    merges = "".join(f"a{level + 1}: &a{level + 1} {{<<: [*a{level}, *a{level}]}}\n" for level in range(60))
    lists = "".join(f"b{level + 1}: &b{level + 1} [*b{level}, *b{level}]\n" for level in range(60))
    files = {
        "values.yaml": f"a0: &a0 {{airflowVersion: 2.8.1}}\nb0: &b0 []\n{merges}{lists}",
        "Dockerfile": "FROM apache/airflow:2.8.1\nENV A=a\n" + "ENV A=$A$A\n" * 60,
        "main.tf": 'locals {\n  a = "${local.a}${local.a}"\n}\nresource "aws_mwaa_environment" "a" {\n  airflow_version = local.a\n}',
    }
    assert load_airflow(files).label == "2.8"


KEYS = st.sampled_from(
    [
        *("services", "image", "build", "args", "context", "environment", "env_file", "extends", "path", "airflow"),
        *("images", "tag", "config", "core", "default_timezone", "name", "value", "extraEnv", "dependencies", "pip"),
        *("default", "apache-airflow", "version", "AIRFLOW__CORE__DEFAULT_TIMEZONE", "dockerfile_inline"),
    ]
)
SCALARS = st.none() | st.booleans() | st.integers() | KEYS | st.sampled_from(["", ".", "/", "${", "\0", "a=b"])
DOCUMENTS = st.recursive(SCALARS, lambda children: st.lists(children) | st.dictionaries(KEYS, children))
WORDS = st.sampled_from(
    [
        *("\nFROM", "\nARG", "\nENV", "\nCOPY", "\nRUN", "pip install", "-r", "-c", "--from=0", "AS", "<<E", "\nE\n"),
        *("A=", "$A", "${A:-", "}", '"', "'", "\\\n", "[", "/", ".", "\0", "apache-airflow", "==", "2", "#", "\n"),
    ]
)


def assert_states_no_version(files):
    with suppress(MigrateError):  # an unknown time zone, or a version that is too old
        assert load_airflow(files).assumptions[0].endswith("Pass --airflow-version.")


@PROPERTY_SETTINGS
@given(document=DOCUMENTS)
def test_a_document_of_any_shape_is_read(document):
    text = json.dumps({"services": {"airflow": document}, "dependencies": document, "apache-airflow": {}})
    assert_states_no_version(dict.fromkeys(["compose.yaml", "values.yaml", "environment.yml", "Pipfile.lock"], text))


@PROPERTY_SETTINGS
@given(words=st.lists(WORDS, max_size=20))
def test_any_sequence_of_words_is_read(words):
    text = " ".join(["# airflow__\n", *words])
    assert_states_no_version(dict.fromkeys(["Dockerfile", "requirements.txt", ".env", "airflow.cfg"], text))
