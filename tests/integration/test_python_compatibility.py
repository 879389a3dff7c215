"""Checks that ruff rejects new syntax in the files that run on Airflow's interpreter, which can be Python 3.8."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from tests.conftest import ROOT

MATCH_STATEMENT = "match 1:\n    case 1:\n        pass\n"  # requires Python 3.10
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
TARGET_VERSION_GLOBS = list(PYPROJECT["tool"]["ruff"]["per-file-target-version"])


def find_python_files(glob):
    return {str(file.relative_to(ROOT)) for file in ROOT.glob(glob) if file.suffix == ".py"}


def imports_airflow(file):
    """Return whether the imports at the top of `file` include Airflow. DAG source in a later string does not count."""
    header = re.split(r"(?m)^(?:def |class |\w+ = )", (ROOT / file).read_text("utf-8"), maxsplit=1)[0]
    return re.search(r"(?m)^(from|import) airflow\b", header) is not None


def find_airflow_files():
    """Return the files that are configured for Airflow's interpreter, and any others that import Airflow."""
    files = find_python_files("examples/**")
    for glob in TARGET_VERSION_GLOBS:
        files |= find_python_files(glob)
    for glob in ("migrate/**", "tests/**"):
        files.update(filter(imports_airflow, find_python_files(glob)))
    return sorted(files)


def lint_match_statement(file):
    """Return ruff's messages for `MATCH_STATEMENT` under the configuration that applies to `file`."""
    command = [sys.executable, "-m", "ruff", "check", "--output-format", "json", "--stdin-filename", file, "-"]
    process = subprocess.run(command, input=MATCH_STATEMENT, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode in (0, 1), process.stderr
    return [diagnostic["message"] for diagnostic in json.loads(process.stdout)]


@pytest.mark.parametrize("file", find_airflow_files())
def test_ruff_rejects_a_match_statement_in_a_file_that_airflow_runs(file):
    [message] = lint_match_statement(file)
    assert re.search(r"`match` statement on Python 3\.[78]\b", message)


def test_ruff_accepts_a_match_statement_in_other_files():
    assert lint_match_statement("migrate/errors.py") == []


@pytest.mark.parametrize("glob", TARGET_VERSION_GLOBS)
def test_target_version_glob_matches_a_file(glob):
    """Ruff ignores a glob that a rename has made stale."""
    assert find_python_files(glob)
