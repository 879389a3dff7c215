"""What all commands share: help, internal errors and lazy imports."""

import os
import re
import subprocess
import sys

import pytest

from migrate import __version__
from migrate.cli import options
from tests.projects import write_project

COMMANDS = [
    pytest.param([], id="rewrite"),
    *(pytest.param([name], id=name) for name in ("check", "explain", "graph", "verify")),
]


def find_imported_modules(*arguments):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    command = [sys.executable, "-m", "migrate", *arguments]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return set(re.findall(r"(?m)^import time:.*\| +(\S+)$", process.stderr))


def test_version_option(run_migrate):
    assert run_migrate("--version").out == f"migrate {__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(run_migrate, command):
    assert "Example" in run_migrate(*command, "--help").out


def test_an_unexpected_exception_is_reported_without_a_traceback(directory, run_migrate, monkeypatch):
    def raise_error(*arguments, **keywords):
        raise KeyError("key")

    monkeypatch.setattr(options, "build_flags", raise_error)
    outcome = run_migrate()
    assert outcome.status == 2
    assert re.fullmatch(
        r"Error: Internal error in migrate at .*test_main\.py:\d+: KeyError\('key'\)\..*\n", outcome.err
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_help_imports_no_stage_and_no_heavy_library(command):
    modules = find_imported_modules(*command, "--help")
    assert "typer" in modules
    assert modules.isdisjoint({"libcst", "sqlglot", "jinja2", "rich", "pendulum", "croniter", "tomlkit"})
    assert {name for name in modules if re.match(r"migrate\.(?!cli)", name)} == {"migrate.errors"}


@pytest.mark.parametrize("argument", ["--dry-run", "check"])
def test_a_project_without_links_imports_neither_libcst_nor_sqlglot(directory, argument):
    dag = 'with DAG("a", schedule="@daily"):\n    SQLExecuteQueryOperator(task_id="q", sql="SELECT * FROM t")'
    write_project(directory, {"a.py": dag})
    modules = find_imported_modules(argument)
    assert "migrate.scan" in modules
    assert modules.isdisjoint({"libcst", "sqlglot"})
