"""The entries of a flattened block, and the choice of the blank lines that remain around removed entries."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import libcst as cst

type BlockStatement = cst.SimpleStatementLine | cst.BaseCompoundStatement


@dataclass(eq=False)
class Entry:
    """A comment line or blank line with absolute indentation, or a statement without the lines around it."""

    node: cst.EmptyLine | BlockStatement
    is_new: bool = False
    is_removed: bool = False
    # For a removed entry: whether the statement that it is removed with is the first or the last of the block.
    opens_block: bool = False
    closes_block: bool = False

    def mark_removed(self, *, opens_block: bool, closes_block: bool) -> None:
        self.is_removed = True
        self.opens_block = opens_block
        self.closes_block = closes_block

    @property
    def comment(self) -> str:
        if isinstance(self.node, cst.EmptyLine) and self.node.comment:
            return self.node.comment.value.rstrip()
        return ""

    @property
    def comment_indent(self) -> str:
        return cst.ensure_type(self.node, cst.EmptyLine).whitespace.value.rpartition("\f")[2]

    @property
    def is_blank(self) -> bool:
        """A line with a form feed is not blank, so that it is never removed."""
        return isinstance(self.node, cst.EmptyLine) and not self.node.comment and "\f" not in self.node.whitespace.value


class RemovedTail(NamedTuple):
    """The end of a block whose last statement was removed.

    Which of its blank lines remain also depends on the edits that follow it in the enclosing blocks.
    """

    entries: list[Entry]  # after the last remaining statement, up to the last removed entry
    kept_count: int  # how many of `entries` are in the block's footer


def find_removed_tail(entries: list[Entry], kept_entries: list[Entry]) -> RemovedTail:
    start = len(entries)
    while start and (entries[start - 1].is_removed or isinstance(entries[start - 1].node, cst.EmptyLine)):
        start -= 1
    tail = entries[start:]
    while tail and not tail[-1].is_removed:
        tail.pop()
    return RemovedTail(tail, kept_count=len(set(tail).intersection(kept_entries)))


def drop_removed_entries(entries: list[Entry]) -> list[Entry]:
    """Drop the removed entries. Of the runs of blank lines that would become adjacent, keep one."""
    kept: list[Entry] = []
    end = 0
    for is_gap, group in groupby(entries, lambda entry: entry.is_blank or entry.is_removed):
        run = list(group)
        end += len(run)
        if is_gap and any(entry.is_removed for entry in run):
            previous = kept[-1] if kept else None
            following = entries[end] if end < len(entries) else None
            run = _select_blank_lines(run, previous, following)
        kept += run
    return kept


def _select_blank_lines(gap: list[Entry], previous: Entry | None, following: Entry | None) -> list[Entry]:
    """Return the blank lines to keep from `gap`, which has only blank and removed entries."""
    removed_entries = [entry for entry in gap if entry.is_removed]
    blank_runs: list[list[Entry]] = [[]]
    for entry in gap:
        if entry.is_removed:
            blank_runs.append([])
        else:
            blank_runs[-1].append(entry)
    precedes_new_code = following is not None and following.is_new and not gap[-1].is_new
    if removed_entries[-1].closes_block and not precedes_new_code:
        return blank_runs[-1]
    follows_text = gap[0].is_new or (previous is not None and (previous.is_new or bool(previous.comment)))
    if removed_entries[0].opens_block and not follows_text:
        return blank_runs[0]
    return max(blank_runs, key=len)
