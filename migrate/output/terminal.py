"""Terminal output. Each line is sanitized, so text from a DAG file cannot add a line, move the cursor or set colors."""

import os
import sys
from collections.abc import Iterable
from typing import NamedTuple, TextIO

from migrate.output.escaping import sanitize_text

VERDICT_COLORS = {"convert": "green", "ask": "yellow", "keep": "red"}

_ANSI_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


class StyledLine(NamedTuple):
    text: str
    style: str  # a key of `_ANSI_CODES`


type Line = str | StyledLine


def print_stdout(*lines: Line) -> None:
    _print_lines(sys.stdout, lines)


def print_stderr(*lines: Line) -> None:
    _print_lines(sys.stderr, lines)


def print_json(document: str) -> None:
    """Print `document`, a result of `format_redacted_json`, unchanged."""
    if sys.stdout is not None:
        write_text(sys.stdout, f"{document}\n")


def write_bytes(stream: TextIO, data: bytes) -> None:
    """Write `data` unchanged and flush `stream`. Discard it, and all later output, if the pipe is closed."""
    try:
        stream.flush()
        stream.buffer.write(data)
        stream.buffer.flush()
    except BrokenPipeError:
        # Python flushes the stream again at exit, which would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_text(stream: TextIO, text: str) -> None:
    """Write `text`, with backslash escapes for the characters that `stream.encoding` lacks."""
    write_bytes(stream, text.encode(stream.encoding, "backslashreplace"))


def _print_lines(stream: TextIO | None, lines: Iterable[Line]) -> None:
    if stream is None:  # the process was started with this file descriptor closed
        return
    use_color = _supports_color(stream)
    write_text(stream, "".join(f"{_render_line(line, use_color=use_color)}\n" for line in lines))


def _supports_color(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _render_line(line: Line, *, use_color: bool) -> str:
    if isinstance(line, str):
        return sanitize_text(line)
    text = sanitize_text(line.text)
    if not use_color:
        return text
    return f"\x1b[{_ANSI_CODES[line.style]}m{text}\x1b[0m"
