"""The Airflow version that each file format states."""

import pytest

from tests.settings.helpers import load_airflow

pytestmark = pytest.mark.usefixtures("directory")

CONSTRAINTS_URL = "https://raw.githubusercontent.com/apache/airflow/constraints-2.8.1/constraints-3.11.txt"
LOCKED_PACKAGES = '[[package]]\nname = "apache-airflow-providers-http"\nversion = "3.0.0"\n[[package]]\nname = "apache-airflow"\nversion = "2.8.1"'
MWAA = 'resource "aws_mwaa_environment" "main" {\n  airflow_version = %s\n}\n'
COMPOSER = 'resource "google_composer_environment" "main" {\n  config {\n    software_config {\n      image_version = %s\n    }\n  }\n}\n'

# Each project runs Airflow 2.8.
PROJECTS = {
    "pin with extras and a marker": {"requirements.txt": 'Apache_Airflow[s3, celery] == 2.8.1 ; python_version > "3"'},
    "pin with hashes": {"requirements.txt": "apache-airflow==2.8.1 \\\n    --hash=sha256:00\n    # via -r base.in"},
    "compatible release": {"requirements.txt": "apache-airflow~=2.8.1"},
    "wildcard": {"requirements.txt": "apache-airflow==2.8.*"},
    "local version": {"requirements.txt": "apache-airflow==2.8.1+composer"},
    "comment": {"requirements.txt": "# apache-airflow==3.0.0\nflask  # apache-airflow==3.1.0\napache-airflow==2.8.1"},
    "utf-16": {"requirements.txt": "apache-airflow==2.8.1\r\n".encode("utf-16")},
    "byte-order mark": {"requirements.txt": "apache-airflow==2.8.1".encode("utf-8-sig")},
    "latin-1 comment": {"requirements.txt": "# f\xfcr\napache-airflow==2.8.1".encode("latin-1")},
    "cyclic includes": {
        "requirements.txt": "-r deps/base.pip",
        "deps/base.pip": "--requirement=../requirements.txt\napache-airflow==2.8.1",
    },
    "constraints in a container": {
        "requirements.txt": "-c /usr/local/airflow/dags/pins/py-3.11.txt",
        "dags/pins/py-3.11.txt": "apache-airflow==2.8.1",
    },
    "constraints url": {"requirements.txt": f'--constraint "{CONSTRAINTS_URL}"\napache-airflow'},
    "requirements directory": {"requirements/prod.txt": "apache-airflow==2.8.1"},
    "pyproject": {"pyproject.toml": '[project]\ndescription = "apache-airflow==3.0.0"\ndependencies = ["apache-airflow==2.8.1"]'},
    "dependency group": {"pyproject.toml": '[dependency-groups]\ndev = [{include-group = "a"}, "apache-airflow==2.8.1"]'},
    "poetry tilde": {"pyproject.toml": '[tool.poetry.dependencies]\napache-airflow = {extras = ["s3"], version = "~2.8"}'},
    "poetry caret": {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\napache-airflow = "^2.8.1"'},
    "pipfile": {"Pipfile": '[packages]\napache-airflow = {version = "==2.8.1"}'},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires =\n    requests\n    apache-airflow==2.8.1"},
    "setup.py": {"setup.py": 'REQUIRED = ["apache-airflow==2.8.1"]\nsetup(install_requires=REQUIRED)'},
    "conda": {"environment.yml": "dependencies:\n- python=3.11\n- conda-forge::airflow=2.8.1=py311_0"},
    "conda with pip": {"environment.yml": "dependencies:\n- pip:\n  - apache-airflow==2.8.1"},
    "uv.lock": {"uv.lock": LOCKED_PACKAGES},
    "poetry.lock": {"poetry.lock": LOCKED_PACKAGES},
    "pdm.lock": {"pdm.lock": LOCKED_PACKAGES},
    "pylock": {"pylock.prod.toml": LOCKED_PACKAGES.replace("[[package]]", "[[packages]]")},
    "pipfile.lock": {"Pipfile.lock": '{"_meta": {"pipfile-spec": 6}, "default": {"apache-airflow": {"version": "==2.8.1"}}}'},
    "slim image": {"Dockerfile": "from --platform=linux/amd64 apache/airflow:slim-2.8.1-python3.11@sha256:00 as base"},
    "registry with a port": {"prod.Dockerfile": "FROM registry.test:5000/data/our-airflow:2.8.1-r4"},
    "version after a label": {"Containerfile": "FROM corp/base:py3.11-airflow2.8.1"},
    "astro runtime": {"Dockerfile": "FROM quay.io/astronomer/astro-runtime:10.3.0-base"},
    "global argument": {"Dockerfile": 'ARG V="2.8.1"\nARG IMAGE=apache/airflow:${V}\nFROM ${OTHER:-$IMAGE}'},
    "last stage": {"Dockerfile": "FROM apache/airflow:3.0.0 AS next\nFROM apache/airflow:2.8.1 AS base\nFROM base"},
    "builder stage": {
        "Dockerfile": "FROM python AS builder\nRUN pip install apache-airflow==2.8.1\nFROM python\nCOPY --from=builder /venv /venv"
    },
    "pip install with a variable": {
        "Dockerfile": 'ARG V=2.8.1\nFROM python:3.11\nARG V\nENV EXTRAS s3\nRUN apt-get update \\\n  # Airflow\n  && python -m pip install -U "apache-airflow[$EXTRAS]==${V}"'
    },
    "pip upgrades the base image": {
        "Dockerfile": "FROM apache/airflow:2.5.0\nCOPY deps/prod.txt /tmp/r.txt\nRUN pip install -r /tmp/r.txt",
        "deps/prod.txt": "apache-airflow==2.8.1",
    },
    "pip keeps the base image": {
        "Dockerfile": 'FROM apache/airflow:2.8.1\nRUN pip install "apache-airflow>=2.5" "apache-airflow==${AIRFLOW_VERSION}"'
    },
    "constraints of another version": {"Dockerfile": f"FROM apache/airflow:2.8.4\nRUN pip install dbt -c {CONSTRAINTS_URL.replace('2.8', '2.6')}"},
    "here-document": {"Dockerfile": "FROM python\nRUN <<EOF\npip install apache-airflow==2.8.1\nEOF\nRUN python <<'PY'\nfrom os import path\nPY"},
    "exec form": {"Dockerfile": 'FROM python\nRUN ["pip", "install", "apache-airflow==2.8.1"]'},
    "conventional argument": {"Dockerfile": "FROM python\nARG AIRFLOW_VERSION=2.8.1\nRUN ./install.sh"},
    "compose default": {"compose.yaml": "services:\n  scheduler:\n    image: ${IMAGE:-apache/airflow:${V:-2.8.1}}"},
    "compose dotenv": {
        "docker-compose.yml": "x-base: &base\n  image: ${IMAGE:-apache/airflow:3.0.0}\nservices:\n  scheduler:\n    <<: *base",
        ".env": "export V='2.8.1'\nIMAGE=apache/airflow:${V} # current",
    },
    "compose override": {
        "compose.yaml": "services:\n  scheduler:\n    image: apache/airflow:2.5.0",
        "compose.override.yaml": "services:\n  scheduler:\n    image: apache/airflow:2.8.1\n    ports: !reset []",
    },
    "compose build arguments": {
        "compose.yaml": "services:\n  scheduler:\n    image: our-airflow:2.0.0\n    build: {context: docker, target: prod, args: [V=2.8.1]}",
        "docker/Dockerfile": "ARG V=2.5.0\nFROM apache/airflow:$V AS prod\nFROM apache/airflow:3.0.0",
    },
    "compose additional requirements": {
        "compose.yaml": "services:\n  a:\n    image: apache/airflow:2.5.0\n    environment:\n      _PIP_ADDITIONAL_REQUIREMENTS: dbt apache-airflow==2.8.1"
    },
    "other images": {
        "compose.yaml": "services:\n  a: {image: 'corp/airflow:0.4.1'}\n  b: {image: 'corp/airflow-exporter:3.0.1'}\n  c: {image: 'redis:3.2'}",
        "requirements.txt": "apache-airflow==2.8.1",
    },
    "official chart": {"helm/prod.yaml": "airflowVersion: 2.5.0\nimages:\n  airflow: {repository: ~, tag: 2.8.1}"},
    "official subchart with an own image": {
        "deploy/values.yaml": "airflow:\n  airflowVersion: 2.8.1\n  images:\n    airflow: {repository: corp/airflow, tag: 3.0.7}"
    },
    "community chart": {"custom-values.yaml": "airflow:\n  image: {tag: 2.8.4-python3.9}"},
    "bitnami chart": {"values.yaml": "web:\n  image: {repository: bitnami/airflow, tag: 2.8.1-debian-11-r0}"},
    "mwaa": {"infra/mwaa.tf": MWAA % '"2.8.1"'},
    "mwaa variable file": {
        "infra/mwaa.tf": MWAA % "var.release",
        "infra/variables.tf": 'variable "release" {\n  default = "2.5.1"\n}',
        "infra/terraform.tfvars": 'release = "2.8.1"',
    },
    "mwaa local module": {
        "infra/modules/airflow/main.tf": MWAA % "var.release" + 'variable "release" {\n  default = "2.5.1"\n}',
        "infra/main.tf": 'locals {\n  all = { airflow = "2.8.1" }\n}\nmodule "a" {\n  source = "./modules/airflow"\n  release = local.all.airflow\n}',
    },
    "mwaa registry module": {"main.tf": 'module "a" {\n  source = "aws-ia/mwaa/aws"\n  airflow_version = "2.8.1"\n}'},
    "composer": {"main.tf": COMPOSER % '"composer-3-airflow-${local.release}-build.7"' + 'locals {\n  release = "2.8.1"\n}'},
    "composer alias": {"main.tf": COMPOSER % '"composer-2-airflow-2"', "requirements.txt": "apache-airflow==2.8.1"},
}  # fmt: skip


@pytest.mark.parametrize("name", PROJECTS)
def test_the_version_is_read(name):
    airflow = load_airflow(PROJECTS[name])
    assert (airflow.label, airflow.assumptions, airflow.warnings) == ("2.8", (), ())


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Dockerfile": "FROM quay.io/astronomer/astro-runtime:6.0.4"}, "2.4"),
        ({"Dockerfile": "FROM quay.io/astronomer/astro-runtime:13.1.0"}, "2.11"),
        ({"Dockerfile": "FROM astrocrpublic.azurecr.io/runtime:3.1-5-python-3.12"}, "3.1"),
        ({"Dockerfile": "FROM amazon/mwaa-local:2_10_3"}, "2.10"),
        ({"values.yaml": "airflowVersion: 2.10"}, "2.10"),
        ({"requirements.txt": "apache-airflow-core==3.2.0rc1"}, "3.2"),
    ],
)
def test_a_version_number_is_translated(files, expected):
    airflow = load_airflow(files)
    assert (airflow.label, airflow.assumptions) == (expected, ())


def test_compose_does_not_read_the_environment_of_the_command(monkeypatch):
    monkeypatch.setenv("TAG", "3.0.0")
    files = {".env": "V=${TAG:-2.8.1}", "compose.yaml": "services:\n  a:\n    image: apache/airflow:${TAG:-$V}"}
    assert load_airflow(files).label == "2.8"
