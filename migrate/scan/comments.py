"""Reads the comments that mark a file as generated, or a DAG, sensor or finding as ignored."""

import io
import re
import tokenize
from collections.abc import Mapping

from migrate.model import SourceRange

_IGNORE_COMMENT = re.compile(r"#\s*migrate:\s*ignore\b(?:\s*\[([^\]]*)\]?)?", re.IGNORECASE)
_GENERATED_NOTICE = re.compile(
    rb"@generated|do not (edit|modify)|(auto-?|automatically |code )generated|"
    rb"generated (automatically|by|via|from|with|file)",
    re.IGNORECASE,
)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*#[^\r\n]*)*\s*(?:(?:\"\"\"|''')\s*[^\r\n]*)?")
_MAX_HEADER_BYTES = 4000


def looks_generated(source: bytes) -> bool:
    """Search the leading comments and the first line of the docstring for a generator's notice."""
    header = _HEADER.match(source, 0, _MAX_HEADER_BYTES)
    return bool(header and _GENERATED_NOTICE.search(header[0]))


class IgnoreComments:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._ignored_lines: dict[tuple[str, str | None], set[int]] = {}

    def covers(self, location: SourceRange, code: str | None = None) -> bool:
        """Return whether `location` has a `# migrate: ignore[code]` comment, or a bare one if `code` is None."""
        key = location.file, code
        if key not in self._ignored_lines:
            self._ignored_lines[key] = _find_ignored_lines(self._sources.get(location.file, b""), code)
        ignored_lines = self._ignored_lines[key]
        if not ignored_lines:
            return False
        last_line = max(location.end_line, location.line)
        return not ignored_lines.isdisjoint(range(location.line, last_line + 1))


def _is_ignore_comment(comment: str, code: str | None) -> bool:
    match = _IGNORE_COMMENT.search(comment)
    if match is None:
        return False
    if code is None:
        return match[1] is None
    return code in re.split(r"[\s,]+", match[1] or "")


def _find_ignored_lines(source: bytes, code: str | None) -> set[int]:
    """A comment applies to its own line, and to the next line of code if it is alone on its line.

    On the `def` line of a decorated function it also applies to the decorators.
    """
    if b"migrate:" not in source.lower():
        return set()
    ignored_lines: set[int] = set()
    decorator_lines: set[int] = set()  # of the decorators above the current statement
    first_token: tokenize.TokenInfo | None = None  # of the current logical line
    ignores_next_line = False
    normalized_source = b"\n".join(source.splitlines()) + b"\n"
    for token in tokenize.tokenize(io.BytesIO(normalized_source).readline):
        line, column = token.start
        if token.type == tokenize.COMMENT and _is_ignore_comment(token.string, code):
            ignores_next_line = not token.line[:column].strip()
            ignored_lines |= {line, *decorator_lines}
        elif token.type == tokenize.NEWLINE:
            if first_token and first_token.string == "@":
                decorator_lines.add(first_token.start[0])
            else:
                decorator_lines.clear()
            first_token = None
        elif token.string.strip() and token.type not in (tokenize.COMMENT, tokenize.ENCODING):
            first_token = first_token or token
            if ignores_next_line:
                ignored_lines.add(line)
                ignores_next_line = False
    return ignored_lines
