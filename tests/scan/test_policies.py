"""Cluster policies are found wherever Airflow would load them."""

import os

import pytest

from migrate.scan import scan
from migrate.settings import Flags, load_settings
from tests.projects import DEFAULT_PRODUCER, write_project

TASK_POLICY = "def task_policy(task):\n    task.retries = 2\n"
PLUGIN = """
from airflow.policies import hookimpl

@hookimpl
def dag_policy(dag):
    dag.tags.append("checked")

@hookimpl(specname="task_policy")
def limit_retries(task):
    task.retries = 1
"""


def scan_project(directory, files, path):
    write_project(directory, {"raw.py": None, "dags/raw.py": DEFAULT_PRODUCER, **files})
    project, _ = scan(load_settings(directory / path, Flags("2.11")))
    return project


def list_policies(directory, files, path="dags"):
    policies = scan_project(directory, files, path).policies
    return [(hook, os.path.relpath(location.file, directory), location.line) for hook, location, _ in policies]


@pytest.mark.parametrize("path", [".", "dags", "dags/raw.py"])
@pytest.mark.parametrize("parent", ["config/", "plugins/", "dags/", ""])
def test_local_settings_are_found_on_the_import_path(directory, parent, path):
    file = f"{parent}airflow_local_settings.py"
    assert list_policies(directory, {file: TASK_POLICY}, path) == [("task_policy", file, 1)]


@pytest.mark.parametrize(
    ("source", "expected_hooks"),
    [
        ("from company.rules import check as dag_policy", ["dag_policy"]),
        ("import rules\nif rules.ENABLED:\n    task_policy = rules.check", ["task_policy"]),
        ("from company.rules import *", [None]),
        ("def task_policy(:", [None]),
        ("from airflow.settings import *\nSTATE_COLORS = {}", []),
        ("def build():\n    def task_policy(task): ...", []),
    ],
)
def test_hooks_of_local_settings(directory, source, expected_hooks):
    policies = list_policies(directory, {"config/airflow_local_settings.py": source})
    assert [hook for hook, _, _ in policies] == expected_hooks


@pytest.mark.parametrize("path", [".", "dags"])
def test_policy_plugin_is_found(directory, path):
    assert list_policies(directory, {"plugins/rules/hooks.py": PLUGIN}, path) == [
        ("dag_policy", "plugins/rules/hooks.py", 4),
        ("task_policy", "plugins/rules/hooks.py", 8),
    ]


def test_function_outside_local_settings_is_no_policy(directory):
    assert list_policies(directory, {"plugins/helpers.py": TASK_POLICY}) == []


def test_entry_point_of_an_unscanned_plugin_may_define_any_hook(directory):
    files = {"pyproject.toml": '[project.entry-points."airflow.policy"]\nrules = "company.rules"\n'}
    (policy,) = scan_project(directory, files, "dags").get_policies("task_policy")
    assert (policy.hook, os.path.basename(policy.location.file)) == (None, "pyproject.toml")
