import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from migrate.errors import MigrateError
from migrate.model.edits import Change
from migrate.writer import write_changes
from tests.projects import read_contents

OLD_CONTENTS = {"a.py": b"old a", "sub/b.py": b"old b"}
NEW_CONTENTS = {"new.py": b"new", "a.py": b"new a", "sub/b.py": b"new b" * 1000}
NOBODY_ID = 65534
WRITER_SCRIPT = """
# `fcntl`, `glob` and `resource` are otherwise imported lazily, and may be unreadable after `setuid`.
import fcntl, glob, os, resource, signal, sys
from migrate.model.edits import Change
from migrate.errors import MigrateError
from migrate.writer import write_changes

def call_before_rename(rename_number, callback):
    renames = []
    def audit_hook(event, arguments):
        if event == "os.rename":
            renames.append(arguments)
            if len(renames) == rename_number:
                callback()
    sys.addaudithook(audit_hook)

{setup_code}
try:
    write_changes({changes!r})
except MigrateError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def directory():
    # Not under `tmp_path`, which other users cannot access.
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "sub").mkdir()
        for file, content in OLD_CONTENTS.items():
            (Path(name) / file).write_bytes(content)
        yield Path(name)


def build_changes(directory):
    return [Change(str(directory / name), OLD_CONTENTS.get(name), content) for name, content in NEW_CONTENTS.items()]


def start_writer(directory, setup_code):
    """Start a process that executes `setup_code` and then writes `build_changes(directory)`."""
    command = [
        sys.executable,
        "-B",
        "-c",
        WRITER_SCRIPT.format(setup_code=setup_code, changes=build_changes(directory)),
    ]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run_writer(directory, setup_code):
    process = start_writer(directory, setup_code)
    stdout, stderr = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def test_writes_every_file_and_leaves_no_staging_file(directory):
    write_changes(build_changes(directory))
    assert read_contents(directory) == NEW_CONTENTS


def test_preserves_mode_owner_and_links(directory):
    symlink_target = (directory / "a.py").rename(directory / "target")
    (directory / "a.py").symlink_to("target")
    (directory / "hard_link").hardlink_to(directory / "sub/b.py")
    if os.getuid() == 0:
        os.chown(symlink_target, NOBODY_ID, NOBODY_ID)
    symlink_target.chmod(0o751)
    before = symlink_target.stat()

    write_changes(build_changes(directory))

    after = symlink_target.stat()
    linked_contents = {"target": NEW_CONTENTS["a.py"], "hard_link": NEW_CONTENTS["sub/b.py"]}
    assert read_contents(directory) == NEW_CONTENTS | linked_contents
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert (directory / "new.py").stat().st_mode == (directory / "hard_link").stat().st_mode


@pytest.mark.parametrize("name", ["sub/b.py", "new.py"])
def test_rejects_a_concurrently_modified_file(directory, name):
    (directory / name).write_bytes(b"concurrent edit")
    with pytest.raises(MigrateError, match=f"{name} .* since"):
        write_changes(build_changes(directory))
    assert read_contents(directory) == OLD_CONTENTS | {name: b"concurrent edit"}


def test_rejects_two_links_to_the_same_file(directory):
    hard_link = directory / "hard_link.py"
    hard_link.hardlink_to(directory / "a.py")
    with pytest.raises(MigrateError, match="links to the same file"):
        write_changes([*build_changes(directory), Change(str(hard_link), OLD_CONTENTS["a.py"], b"other")])
    assert read_contents(directory) == OLD_CONTENTS | {"hard_link.py": OLD_CONTENTS["a.py"]}


def test_exceeding_the_file_size_limit_changes_nothing(directory):
    result = run_writer(directory, "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))")
    assert "b.py: File too large. Nothing was written." in result.stderr
    assert read_contents(directory) == OLD_CONTENTS


@pytest.mark.parametrize("name", ["sub", "sub/b.py"])
def test_read_only_file_or_directory_changes_nothing(directory, name):
    setup_code = ""
    if os.getuid() == 0:
        setup_code = f"os.setuid({NOBODY_ID})"
        for path in [directory, *directory.rglob("*")]:
            os.chown(path, NOBODY_ID, NOBODY_ID)
    (directory / name).chmod(0o555)
    result = run_writer(directory, setup_code)
    assert result.stderr.startswith(f"Cannot write {directory}/sub/b.py")
    assert read_contents(directory) == OLD_CONTENTS


def test_failure_at_the_last_file_rolls_back_the_others(directory):
    (directory / "hard_link").hardlink_to(directory / "a.py")
    result = run_writer(directory, "call_before_rename(2, lambda: os.stat('/no/such/file'))")
    assert "Nothing was written" in result.stderr
    assert read_contents(directory) == OLD_CONTENTS | {"hard_link": OLD_CONTENTS["a.py"]}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("rename_number", [1, 2, 3])
def test_termination_signal_changes_nothing(directory, signal_number, rename_number):
    setup_code = (
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"call_before_rename({rename_number}, lambda: signal.raise_signal({signal_number:d}))"
    )
    assert run_writer(directory, setup_code).returncode == -signal_number
    assert read_contents(directory) == OLD_CONTENTS


def test_sigkill_applies_a_prefix_of_the_changes_and_the_next_run_applies_the_rest(directory):
    run_writer(directory, "call_before_rename(3, lambda: signal.raise_signal(signal.SIGKILL))")
    python_files = {name: content for name, content in read_contents(directory).items() if name.endswith(".py")}
    assert python_files == NEW_CONTENTS | {"sub/b.py": OLD_CONTENTS["sub/b.py"]}
    write_changes(build_changes(directory)[2:])
    assert read_contents(directory) == NEW_CONTENTS


def test_rejects_a_concurrent_run(directory):
    first_writer = start_writer(directory, "call_before_rename(1, lambda: input('writing\\n'))")
    first_writer.stdout.readline()
    with pytest.raises(MigrateError, match="Another run"):
        write_changes(build_changes(directory))
    first_writer.communicate("\n")
    assert read_contents(directory) == NEW_CONTENTS
