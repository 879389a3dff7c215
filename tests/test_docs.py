"""Checks the README and `docs/` against the program's behaviour."""

import re
import shlex
import subprocess
import sys

import pytest

from migrate.settings.pyproject import SETTING_TYPES
from tests.conftest import ROOT

README_TEXT = (ROOT / "README.md").read_text("utf-8")
COMMANDS_PAGE_TEXT = (ROOT / "docs/commands.md").read_text("utf-8")


def find_readme_arguments():
    """Return the arguments of each `migrate` command in the README, except those that need an Airflow interpreter."""
    matches = re.findall(r"(?m)(?:^|`)migrate( [^`#\n]*|$)", README_TEXT)
    return [arguments for arguments in matches if "--python" not in arguments]


def test_codes_page_is_up_to_date():
    expected = subprocess.check_output([sys.executable, "-m", "migrate.rules"], text=True)
    assert (ROOT / "docs/codes.md").read_text("utf-8") == expected, "docs/codes.md is stale: run `make docs`"


@pytest.mark.parametrize("arguments", find_readme_arguments())
def test_readme_command_succeeds(example, run_migrate, arguments):
    assert run_migrate(*shlex.split(arguments)).status == 0


def test_documented_settings_example_takes_effect(example, run_migrate):
    with (example / "pyproject.toml").open("a") as file:
        file.write(re.search(r"(?s)```toml(.*?)```", COMMANDS_PAGE_TEXT)[1])
    assert run_migrate("--dry-run", "--format", "json").verdicts["fraud"] == ("convert", "dates")


def test_every_setting_is_documented():
    assert [key for key in SETTING_TYPES if f"`{key}`" not in COMMANDS_PAGE_TEXT] == []
