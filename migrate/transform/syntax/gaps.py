"""Gaps: the whitespace and comments between the items of a comma-separated list or the operands of a chain."""

from collections.abc import Sequence

import libcst as cst

from migrate.transform.syntax.comments import count_attached_comments

Gap = cst.BaseParenthesizableWhitespace
LineBreak = cst.ParenthesizedWhitespace
NO_SPACE = cst.SimpleWhitespace("")
SPACE = cst.SimpleWhitespace(" ")


def has_own_line_comment(gap: Gap) -> bool:
    return isinstance(gap, LineBreak) and any(line.comment for line in gap.empty_lines)


def has_comment(gap: Gap) -> bool:
    return isinstance(gap, LineBreak) and (gap.first_line.comment is not None or has_own_line_comment(gap))


def remove_trailing_comment(gap: LineBreak) -> LineBreak:
    return gap.with_changes(first_line=cst.TrailingWhitespace(newline=gap.first_line.newline))


def join_gaps(first: Gap, second: Gap) -> Gap:
    """Merge the gaps on the two sides of a removed comma or operator, keeping the comments of both."""
    if not isinstance(first, LineBreak):
        return second if isinstance(second, LineBreak) else first
    if not isinstance(second, LineBreak):
        return first
    lines = list(first.empty_lines)
    if comment := second.first_line.comment:
        lines.append(cst.EmptyLine(first.indent, first.last_line, comment, second.first_line.newline))
    return second.with_changes(first_line=first.first_line, empty_lines=[*lines, *second.empty_lines])


def collapse_gaps(before: Gap, after: Gap, *, is_first: bool = False, is_last: bool = False) -> Gap:
    """Return the gap that remains when the item between `before` and `after` is removed with its comments."""
    if isinstance(before, LineBreak) and isinstance(after, LineBreak):
        return _collapse_line_breaks(before, after, is_first=is_first, is_last=is_last)
    if isinstance(before, LineBreak):
        if not is_last:
            return before
        lines = _remove_attached_comments(before.empty_lines, has_following_code=False)
        before = before.with_changes(empty_lines=lines)
        return before if has_comment(before) else after
    if isinstance(after, LineBreak):
        if not is_first:
            return after
        return remove_trailing_comment(after) if has_own_line_comment(after) else before
    has_backslash = isinstance(after, cst.SimpleWhitespace) and "\\" in after.value
    if is_last or (has_backslash and not is_first):
        return after
    return before


def _collapse_line_breaks(before: LineBreak, after: LineBreak, *, is_first: bool, is_last: bool) -> LineBreak:
    lines_above = list(before.empty_lines)
    lines_below = list(after.empty_lines)
    if is_last or lines_below:
        lines_above = _remove_attached_comments(lines_above, has_following_code=not is_last)
    if is_last and not has_own_line_comment(after):
        while lines_above and not lines_above[-1].comment:
            lines_above.pop()
    elif lines_below and not lines_below[0].comment:
        # A blank line is redundant after another blank line or after the opening bracket.
        is_redundant = not lines_above[-1].comment if lines_above else is_first
        if is_redundant:
            del lines_below[0]
    return after.with_changes(first_line=before.first_line, empty_lines=[*lines_above, *lines_below])


def _remove_attached_comments(lines: Sequence[cst.EmptyLine], *, has_following_code: bool) -> list[cst.EmptyLine]:
    comments: list[str] = []
    for line in lines:
        if line.comment:
            comments.append(line.comment.value)
        else:
            comments.clear()
    attached_count = count_attached_comments(comments, has_following_code=has_following_code)
    return list(lines[: len(lines) - attached_count])
