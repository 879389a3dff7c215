"""The patch: its exact bytes, as `git apply` and `patch` read them, and its display on a terminal."""

import os
import pty
import subprocess
import sys

import pytest

from migrate.model.edits import Change
from migrate.output.patch import build_patch, find_patch_root, format_file_diff

PATCH_COMMANDS = {
    "git": ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"],
    "patch": ["patch", "-p1"],
}
FILE_VERSIONS = {  # by path: the contents before and after
    "plain.py": (b"a\nb\n", b"a\nc\n"),
    "new.py": (None, b"a\n"),
    "my dags/caf\u00e9 new.py": (None, b"a\n"),
    "my dags/caf\u00e9.py": (b"a\n", b"b\n"),
    'special\t"name\\.py': (b"a\n", b"b\n"),
    "crlf.py": (b"a\r\nb\r\n", b"a\r\nc\r\n"),
    "cr.py": (b"a\rb\r", b"a\rc\r"),
    "bom.py": (b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfb\na\n"),
    "latin.py": (b"# coding: latin-1\n# \xe9\x85\na\n", b"# coding: latin-1\n# \xe9\x85\nb\n"),
    "no_final_newline.py": (b"a\nb", b"a\nb\nc"),
    "no_final_newline_context.py": (b"a\nb", b"c\nb"),
    "form_feed.py": (b"a\n\x0c\nb\x0cc\n", b"a\n\x0c\nd\n"),
    "dashes.py": (b"-- a\n++ b\n", b"++ b\n-- c\n"),
}


def create_changes(directory, files):
    """Write the old version of each of `files` into `directory`, and return the changes to the new versions."""
    for name, (before, _) in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if before is not None:
            (directory / name).write_bytes(before)
    return [Change(str(directory / name), before, after) for name, (before, after) in files.items()]


def assert_patch_applies(tool, changes, working_directory, patch_root=None):
    patch = build_patch(changes, working_directory)
    subprocess.run(
        PATCH_COMMANDS[tool], input=patch, cwd=patch_root or working_directory, check=True, capture_output=True
    )
    for change in changes:
        assert (working_directory / change.file).read_bytes() == change.after


@pytest.mark.parametrize("tool", PATCH_COMMANDS)
@pytest.mark.parametrize("repository", [None, ".", ".."])
def test_the_patch_applies_in_the_working_directory(tmp_path, tool, repository):
    changes = create_changes(tmp_path / "work", FILE_VERSIONS)
    if repository:
        subprocess.run(["git", "init", "-q", repository], cwd=tmp_path / "work", check=True)
    assert_patch_applies(tool, changes, tmp_path / "work")


@pytest.mark.parametrize("tool", PATCH_COMMANDS)
def test_symlinks_are_patched_at_their_targets(tmp_path, tool):
    create_changes(tmp_path, {"real/a.py": (b"a\n", b""), "real/b.py": (b"a\n", b"")})
    (tmp_path / "a.py").symlink_to("real/a.py")
    (tmp_path / "dags").symlink_to("real")
    assert_patch_applies(
        tool, [Change(str(tmp_path / name), b"a\n", b"b\n") for name in ("a.py", "dags/b.py")], tmp_path
    )
    assert (tmp_path / "a.py").is_symlink()


@pytest.mark.parametrize("tool", PATCH_COMMANDS)
def test_a_file_outside_the_working_directory_moves_the_root_up(tmp_path, tool):
    changes = create_changes(tmp_path, {"work/a.py": (b"a\n", b"b\n"), "other/a.py": (b"a\n", b"c\n")})
    assert find_patch_root(changes, tmp_path / "work") == tmp_path
    assert_patch_applies(tool, changes, tmp_path / "work", patch_root=tmp_path)


@pytest.mark.parametrize("dag_id_pattern", ["dag_{}", "dag"])
def test_many_similar_dags_give_only_the_changed_lines(tmp_path, dag_id_pattern):
    def build_source(schedule, sensor_line):
        block = f"with DAG('{dag_id_pattern}', schedule={schedule}):\n{sensor_line}    a()\n    b()\n\n"
        return "".join(block.format(number) for number in range(500)).encode()

    changes = create_changes(tmp_path, {"a.py": (build_source("'@daily'", "    wait()\n"), build_source("[d]", ""))})
    prefixes = [line[:1] for line in build_patch(changes, tmp_path).splitlines()[2:]]
    assert prefixes.count(b"-") == 1000
    assert prefixes.count(b"+") == 500
    assert_patch_applies("git", changes, tmp_path)


def test_a_displayed_diff_is_decoded_and_has_lf_line_endings(tmp_path):
    change = Change(str(tmp_path / "a.py"), b"# coding: latin-1\r\n'\xe9'\r\n", b"# coding: latin-1\r\n'\xfc'\r\n")
    assert (
        format_file_diff(change, tmp_path)
        == "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n # coding: latin-1\n-'é'\n+'ü'\n"
    )


def print_patch_in_subprocess(stdout, cwd, **environment):
    script = (
        "from migrate.model.edits import Change; from migrate.output.patch import print_patch;"
        r"print_patch([Change('a.py', b'a\r\n', b'# \x1b[2J\r\n')])"
    )
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    return subprocess.run(
        [sys.executable, "-c", script], stdout=stdout, stderr=subprocess.PIPE, cwd=cwd, env=environment
    )


def test_a_pipe_gets_the_exact_bytes(tmp_path):
    assert print_patch_in_subprocess(subprocess.PIPE, tmp_path).stdout.endswith(b"-a\r\n+# \x1b[2J\r\n")


@pytest.mark.parametrize(("no_color", "expected"), [("", b"\x1b[32m+# \\x1b[2J\x1b[0m"), ("1", b"+# \\x1b[2J")])
def test_a_terminal_gets_color_and_no_control_characters_from_the_file(tmp_path, no_color, expected):
    controller_fd, terminal_fd = pty.openpty()
    print_patch_in_subprocess(terminal_fd, tmp_path, NO_COLOR=no_color)
    output = b""
    while not output.endswith(b"\n") or b"[2J" not in output:
        output += os.read(controller_fd, 4096)
    os.close(controller_fd)
    os.close(terminal_fd)
    assert output.splitlines()[-1] == expected


def test_a_closed_pipe_causes_no_error(tmp_path):
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = print_patch_in_subprocess(write_fd, tmp_path)
    os.close(write_fd)
    assert process.returncode == 0
    assert process.stderr == b""
