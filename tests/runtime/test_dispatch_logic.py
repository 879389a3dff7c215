"""Reports each check of `airflow_scripts/dispatch_checks.py`, which runs on Airflow without a scheduler, as a test."""

import json
import re
import shutil
import subprocess

import pytest

from migrate.runtime import MODULE_NAME, build_module_source
from tests.runtime.deployment import SCRIPTS_DIRECTORY, VERSIONS, build_environment

pytestmark = pytest.mark.airflow
SCRIPT = SCRIPTS_DIRECTORY / "dispatch_checks.py"


@pytest.fixture(
    scope="module",
    params=[pytest.param(major, marks=pytest.mark.xdist_group(f"dispatch-logic-{major}")) for major in VERSIONS],
)
def tracebacks(request, airflow_venv, tmp_path_factory):
    """By the name of a check, its traceback, or None if it passed."""
    venv, home = airflow_venv(request.param), tmp_path_factory.mktemp("airflow")
    (home / f"{MODULE_NAME}.py").write_bytes(build_module_source())
    command = [venv / "bin/python", shutil.copy(SCRIPT, home)]
    result = subprocess.run(command, env=build_environment(venv, home), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads((home / "tracebacks.json").read_text())


@pytest.mark.parametrize("name", re.findall(r"(?m)^def check_(\w+)", SCRIPT.read_text()))
def test_check_passes(tracebacks, name):
    assert tracebacks[f"check_{name}"] is None, tracebacks[f"check_{name}"]
