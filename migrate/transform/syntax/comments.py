"""Decides which comment lines describe only the code directly below them."""

import re
from collections.abc import Sequence

_PRAGMA = re.compile(
    r"#(!|.*coding[:=]|\s*(\[(START|END)\b|%%|(end)?region\b|noqa\b|noinspection\b"
    r"|(fmt|yapf|isort|ruff|flake8|pylint|pyright|mypy|type|pragma|migrate)\s*:))"
)
_BANNER = re.compile(r"([-=*#~_+/─━═])\1{2}|^#\s*([-=*─━═])\2|^##")
_SECTION_WORD = re.compile(r"\b(tasks|operators|dependencies|imports|steps|libraries|modules)\b", re.IGNORECASE)
_SENSOR_WORD = re.compile(r"wait|sens", re.IGNORECASE)


def count_attached_comments(comments: Sequence[str], *, has_following_code: bool) -> int:
    """Return how many of the last `comments` describe only the paragraph directly below them.

    `has_following_code` is whether the block continues after that paragraph. Pragmas and headings never count.
    """
    start = len(comments)
    while start and not _PRAGMA.match(comments[start - 1]):
        start -= 1
    if _looks_like_heading(comments[start:], has_following_code=has_following_code):
        return 0
    return len(comments) - start


def _looks_like_heading(comments: Sequence[str], *, has_following_code: bool) -> bool:
    """Match a banner, or text such as "Define tasks" that may also describe later paragraphs."""
    if any(_BANNER.search(comment) for comment in comments):
        return True
    text = " ".join(comments)
    return has_following_code and _SECTION_WORD.search(text) is not None and not _SENSOR_WORD.search(text)
