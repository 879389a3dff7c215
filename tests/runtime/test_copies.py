"""The copy of the module in a DAG directory: its text, its recognition and its renewal."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.runtime import build_module_source, classify_module_copy
from tests.projects import write_project

SOURCE = build_module_source()
RELEASES = {major: Path(__file__).with_name("releases") / f"0.2.0-airflow{major}.txt" for major in (2, 3)}
CONVERTED_DAGS = """
from airflow import Dataset
from dataset_dates import keep_dates

with DAG("raw", schedule="0 2 * * *", start_date=START, catchup=False):
    BashOperator(task_id="load", bash_command="load", outlets=[Dataset("raw/load")])

with DAG("mart", schedule=[Dataset("raw/load")], start_date=START, catchup=False):
    BashOperator(task_id="build", bash_command="make {{ ds }}")
    keep_dates("0 6 * * *", {"raw/load": timedelta(hours=4)})
"""


def run_ruff(source, *arguments):
    command = [sys.executable, "-m", "ruff", *arguments, "--isolated", "--no-cache", "-"]
    return subprocess.run(command, input=source, capture_output=True)


def reformat_source(source):
    """Format `source` at 79 columns with single quotes, and give each imported name its own statement."""
    options = ["--target-version", "py38", "--line-length", "79"]
    source = source.replace(b"# fmt: off\n", b"").replace(b"# flake8: noqa\n", b"")
    import_options = ["--select", "I", "--fix", "--config", "lint.isort.force-single-line = true"]
    source = run_ruff(source, "check", *options, *import_options).stdout
    return run_ruff(source, "format", *options, "--config", "format.quote-style = 'single'").stdout


def test_module_has_at_most_600_lines():
    assert len(SOURCE.splitlines()) <= 600


def test_module_parses_on_python_3_7_and_needs_only_airflows_dependencies():
    tree = ast.parse(SOURCE, feature_version=(3, 7))
    imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    allowed = {*sys.stdlib_module_names, "airflow", "pendulum", "jinja2", "sqlalchemy"}
    assert {name.split(".")[0] for name in imported} <= allowed
    assert "internals of Airflow" in ast.get_docstring(tree)


@pytest.mark.parametrize(
    "command", [["check", "--select", "E,F,W,I,B,UP"], ["format", "--diff"]], ids=["lint", "format"]
)
@pytest.mark.parametrize("line_length", ["79", "120"])
def test_module_passes_ruff_at_any_line_length(command, line_length):
    result = run_ruff(SOURCE, *command, "--line-length", line_length)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(lambda source: source, "pristine", id="unchanged"),
        pytest.param(lambda source: source.replace(b"\n", b"\r\n"), "pristine", id="CRLF"),
        pytest.param(lambda source: b"\xef\xbb\xbf" + source, "pristine", id="BOM"),
        pytest.param(lambda source: b"# Copyright us\n" + source, "pristine", id="license comment"),
        pytest.param(reformat_source, "pristine", id="reformatted"),
        pytest.param(lambda source: source.replace(b"10_000", b"16"), "modified", id="edited value"),
        pytest.param(lambda source: source.replace(b"import re\n", b"import regex as re\n"), "modified", id="import"),
        pytest.param(lambda source: source[:-200], "modified", id="truncated"),
        pytest.param(lambda source: source + b"\x00(", "modified", id="syntax error"),
        pytest.param(lambda source: b"def keep_dates(): ...\n", "foreign", id="another file"),
        pytest.param(lambda source: b"", "foreign", id="empty"),
        pytest.param(lambda source: b"\xff\xfe\x00", "foreign", id="binary"),
    ],
)
def test_copy_is_classified(change, expected):
    assert classify_module_copy(change(SOURCE)) == expected


def test_syntax_checksum_is_the_same_in_every_release():
    code = b'"""Text."""\nimport os\n\n\ndef get_name(path: str = "") -> str:\n    return f"{os.sep}{path[1:]!r:>3}"\n'
    assert classify_module_copy(b"# migrate-checksum: ast_38c24a9977243ba9ada09b0db10e48b9\n" + code) == "pristine"


@pytest.mark.parametrize("major", RELEASES)
def test_copy_from_release_0_2_0_is_classified_by_its_text(major):
    source = RELEASES[major].read_bytes()
    assert classify_module_copy(source) == classify_module_copy(source.replace(b"\n", b"\r\n")) == "pristine"
    assert classify_module_copy(source + b"# ours\n") == "modified"


@pytest.mark.parametrize("major", RELEASES)
def test_unedited_copy_from_release_0_2_0_is_renewed(directory, run_migrate, major):
    module = write_project(directory, {"raw.py": CONVERTED_DAGS}) / "dataset_dates.py"
    module.write_bytes(RELEASES[major].read_bytes())
    assert "+++ b/dataset_dates.py" in run_migrate("--dry-run").out
    assert run_migrate("--airflow-version", "2.10").status == 0
    assert module.read_bytes() == SOURCE


@pytest.mark.parametrize(
    "build_source",
    [
        pytest.param(lambda: reformat_source(SOURCE), id="reformatted"),
        pytest.param(lambda: SOURCE.replace(b"10_000", b"16"), id="edited"),
        pytest.param(lambda: RELEASES[2].read_bytes() + b"# ours\n", id="edited 0.2.0"),
    ],
)
def test_reformatted_or_edited_copy_is_not_replaced(directory, run_migrate, build_source):
    source = build_source()
    module = write_project(directory, {"raw.py": CONVERTED_DAGS}) / "dataset_dates.py"
    module.write_bytes(source)
    assert run_migrate("--airflow-version", "2.10").status == 0
    assert module.read_bytes() == source != SOURCE
