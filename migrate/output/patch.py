"""Formats changes as a unified diff that both `git apply` and `patch -p1` accept."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import decode_source
from pathlib import Path

from migrate.model.edits import Change
from migrate.output.escaping import sanitize_text
from migrate.output.line_diff import Region, find_changed_regions
from migrate.output.terminal import Line, StyledLine, print_stdout, write_bytes

_CONTEXT_LINES = 3
_TAB_REPLACEMENT = " " * 4
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")  # for git and patch, only LF ends a line
_SPECIAL_PATH_BYTE = re.compile(rb'[\x00-\x1f"\\\x7f]')
_PREFIX_COLORS = {"+": "green", "-": "red", "@": "cyan"}


def print_patch(changes: Sequence[Change]) -> None:
    """Write the exact patch if stdout is a pipe or a file, and sanitized, colored diffs if it is a terminal."""
    if sys.stdout is None:
        return
    working_directory = Path.cwd()
    if not sys.stdout.isatty():
        write_bytes(sys.stdout, build_patch(changes, working_directory))
        return
    for change in changes:
        print_stdout(*highlight_diff(format_file_diff(change, working_directory)))


def build_patch(changes: Sequence[Change], working_directory: str | Path) -> bytes:
    """Return the patch, with paths relative to `find_patch_root(changes, working_directory)`."""
    root = find_patch_root(changes, working_directory)
    return b"".join(_build_file_patch(change, root) for change in changes)


def find_patch_root(changes: Sequence[Change], working_directory: str | Path) -> Path:
    """Return `working_directory`, or its nearest ancestor that contains every changed file.

    Neither git nor patch follows `..` or a symlink in a path.
    """
    real_paths = [os.path.realpath(change.file) for change in changes]
    return Path(os.path.commonpath([os.path.realpath(working_directory), *real_paths]))


def format_file_diff(change: Change, working_directory: str | Path) -> str:
    """Return the diff of `change` for display: decoded, with LF line endings, and no tabs or byte-order mark."""
    hunks = _build_hunks(decode_source(change.before or b"").encode(), decode_source(change.after).encode())
    if not hunks:
        return ""
    relative_path = os.path.relpath(os.path.realpath(change.file), os.path.realpath(working_directory))
    path = sanitize_text(relative_path)
    old_path = "/dev/null" if change.before is None else f"a/{path}"
    text = hunks.decode().replace("\t", _TAB_REPLACEMENT)
    return f"--- {old_path}\n+++ b/{path}\n{text}"


def highlight_diff(diff: str) -> Iterator[Line]:
    for line in diff.removesuffix("\n").split("\n"):
        if line.startswith(("--- ", "+++ ")):
            yield StyledLine(line, "bold")
        elif color := _PREFIX_COLORS.get(line[:1]):
            yield StyledLine(line, color)
        else:
            yield line


def _build_file_patch(change: Change, root: Path) -> bytes:
    hunks = _build_hunks(change.before or b"", change.after)
    if not hunks:
        return b""
    path = os.fsencode(Path(os.path.realpath(change.file)).relative_to(root).as_posix())
    old_path = b"/dev/null" if change.before is None else _quote_path(b"a/" + path)
    # With a `diff --git` header, git would resolve the path from the repository root, and skip it in a subdirectory.
    return b"--- %s\n+++ %s\n%s" % (old_path, _quote_path(b"b/" + path), hunks)


def _quote_path(path: bytes) -> bytes:
    """Quote `path` as git does: C-style if it has special bytes, and with a terminating tab if it has spaces."""
    escaped_path = _SPECIAL_PATH_BYTE.sub(lambda match: b"\\%03o" % ord(match[0]), path)
    if escaped_path != path:
        return b'"%s"' % escaped_path
    if b" " in path:
        return path + b"\t"
    return path


def _build_hunks(before: bytes, after: bytes) -> bytes:
    old, new = _LINE.findall(before), _LINE.findall(after)
    lines: list[bytes] = []
    for regions in _group_adjacent_regions(find_changed_regions(old, new)):
        lines += _build_hunk(old, new, regions)
    return b"".join(lines)


def _group_adjacent_regions(regions: Iterable[Region]) -> list[list[Region]]:
    """Group the regions whose context lines touch or overlap. Each group is one hunk."""
    groups: list[list[Region]] = []
    for region in regions:
        if groups and region.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT_LINES:
            groups[-1].append(region)
        else:
            groups.append([region])
    return groups


def _build_hunk(old: list[bytes], new: list[bytes], regions: list[Region]) -> Iterator[bytes]:
    first, last = regions[0], regions[-1]
    leading_count = min(_CONTEXT_LINES, first.old_start)
    trailing_count = min(_CONTEXT_LINES, len(old) - last.old_end)
    old_range = _format_line_range(first.old_start - leading_count, last.old_end + trailing_count)
    new_range = _format_line_range(first.new_start - leading_count, last.new_end + trailing_count)
    yield b"@@ -%s +%s @@\n" % (old_range, new_range)
    context_start = first.old_start - leading_count
    for region in regions:
        yield from _prefix_lines(b" ", old[context_start : region.old_start])
        yield from _prefix_lines(b"-", old[region.old_start : region.old_end])
        yield from _prefix_lines(b"+", new[region.new_start : region.new_end])
        context_start = region.old_end
    yield from _prefix_lines(b" ", old[context_start : context_start + trailing_count])


def _format_line_range(start: int, end: int) -> bytes:
    """Format the slice `start:end` for a hunk header. An empty range has the number of the preceding line."""
    if start == end:
        return b"%d,0" % start
    return b"%d,%d" % (start + 1, end - start)


def _prefix_lines(prefix: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield prefix + line
        if not line.endswith(b"\n"):
            yield b"\n\\ No newline at end of file\n"
