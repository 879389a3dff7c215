"""`migrate --interactive`, on a pseudo-terminal."""

import os
import pty
import subprocess
import sys
import tomllib
from contextlib import suppress
from typing import NamedTuple

import pytest

from migrate.settings.saving import add_accepted_choices
from tests.projects import read_contents

END_OF_FILE = "\x04"


class Session(NamedTuple):
    status: int
    transcript: str


def run_interactive(user_input, *arguments):
    controller_fd, terminal_fd = pty.openpty()
    environment = os.environ | {"NO_COLOR": "1"}
    command = [sys.executable, "-m", "migrate", "--interactive", *arguments]
    output = b""
    with subprocess.Popen(
        command, stdin=terminal_fd, stdout=terminal_fd, stderr=terminal_fd, env=environment
    ) as process:
        os.close(terminal_fd)
        os.write(controller_fd, user_input.encode())
        with suppress(OSError):  # the read fails with EIO once the process has closed the terminal
            while chunk := os.read(controller_fd, 65536):
                output += chunk
    os.close(controller_fd)
    return Session(process.returncode, output.decode().replace("\r\n", "\n"))


def test_yes_converts_the_consumer_and_saves_the_answer(example, assert_snapshot):
    original_config = (example / "pyproject.toml").read_text()
    status, transcript = run_interactive("invalid\ny\ny\n")
    assert status == 0
    prompts = transcript[transcript.index("dags/fraud.py\n") : transcript.index("Converted")]
    assert_snapshot(prompts, "example/interactive.txt")
    assert "update_blocklist would wait" in transcript
    assert "Dataset" in (example / "dags/fraud.py").read_text()
    added_table = '\n[tool.migrate]\naccept = [\n    "partial-gating:fraud",\n]\n'
    assert (example / "pyproject.toml").read_text() == original_config + added_table


def test_a_dry_run_names_the_file_in_which_it_saved_the_answers(example):
    before = read_contents(example)
    transcript = run_interactive("y\ny\n", "--dry-run").transcript
    assert [name for name, content in read_contents(example).items() if content != before[name]] == ["pyproject.toml"]
    assert "\nSaved pyproject.toml.\n" in transcript
    assert "would change; nothing else was written." in transcript
    assert "nothing was written" not in transcript.lower()


def test_a_dry_run_that_saves_no_answers_writes_nothing(example):
    before = read_contents(example)
    transcript = run_interactive("y\nn\n", "--dry-run").transcript
    assert read_contents(example) == before
    assert "would change; nothing was written." in transcript


def test_the_answers_are_not_saved_if_another_write_fails(example):
    before = read_contents(example)
    status, transcript = run_interactive("y\ny\n", "--dry-run", "--report", "missing/review.md")
    assert status == 2
    assert transcript.endswith("Cannot write missing/review.md: No such file or directory. Nothing was written.\n")
    assert read_contents(example) == before


@pytest.mark.parametrize("answer", ["n\n", "q\n"])
def test_no_and_quit_leave_the_consumer_unchanged(example, answer):
    assert run_interactive(answer).status == 0
    assert "Dataset" not in (example / "dags/fraud.py").read_text()
    assert "Dataset" in (example / "dags/report.py").read_text()


def test_end_of_file_writes_nothing(example):
    before = read_contents(example)
    assert run_interactive(END_OF_FILE).status == 2
    assert read_contents(example) == before


@pytest.mark.parametrize(
    "config",
    [
        pytest.param(
            "\ufeff# ours\r\n[tool.migrate]\r\naccept = [ 'manual' ]  # why\r\n\r\n[tool.z]\r\na=1\r\n",
            id="bom-crlf-comments",
        ),
        pytest.param("[tool.migrate]\naccept = 'manual'", id="string-value"),
        pytest.param("[tool]\nmigrate = {accept = ['manual']}\n", id="inline-table"),
        pytest.param("tool.migrate.accept = ['manual']\n", id="dotted-key"),
    ],
)
def test_saving_answers_preserves_the_other_lines(tmp_path, config):
    config_file = tmp_path / "pyproject.toml"
    config_file.write_bytes(config.encode())
    after = add_accepted_choices(str(config_file), ["trigger:a"]).after.decode()
    assert tomllib.loads(after.removeprefix("\ufeff"))["tool"]["migrate"]["accept"] == ["manual", "trigger:a"]
    assert all(line in after for line in config.splitlines(keepends=True) if "accept" not in line)
