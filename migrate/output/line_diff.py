"""Finds the ranges of lines in which two versions of a file differ.

difflib takes quadratic time on repeated lines, which a file of similar DAGs is full of. So a long region is first split
at anchors, lines that are assumed to match, and difflib compares only the short regions between them.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_MAX_DIFFLIB_LINES = 200  # difflib is fast up to this length, however repetitive the lines are


class Region(NamedTuple):
    """The lines `old[old_start:old_end]` and their counterpart `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class _Anchor(NamedTuple):
    old_index: int
    new_index: int


def find_changed_regions(old: list[bytes], new: list[bytes]) -> Iterator[Region]:
    """Yield, in file order, the regions whose replacement turns `old` into `new`."""
    stack = [Region(0, len(old), 0, len(new))]
    while stack:
        region = _trim_common_lines(old, new, stack.pop())
        old_lines = old[region.old_start : region.old_end]
        new_lines = new[region.new_start : region.new_end]
        if not old_lines and not new_lines:
            continue
        if max(len(old_lines), len(new_lines)) <= _MAX_DIFFLIB_LINES:
            yield from _run_difflib(old_lines, new_lines, region.old_start, region.new_start)
        elif anchors := _find_anchors(old_lines, new_lines):
            stack += reversed(_split_region(region, anchors))
        else:
            yield region


def _trim_common_lines(old: list[bytes], new: list[bytes], region: Region) -> Region:
    """Return `region` without the leading and trailing lines that are equal on both sides."""
    old_start, old_end, new_start, new_end = region
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start += 1
        new_start += 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    return Region(old_start, old_end, new_start, new_end)


def _run_difflib(old: list[bytes], new: list[bytes], old_offset: int, new_offset: int) -> Iterator[Region]:
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Region(old_offset + old_start, old_offset + old_end, new_offset + new_start, new_offset + new_end)


def _split_region(region: Region, anchors: list[_Anchor]) -> list[Region]:
    """Return the parts of `region` around `anchors`, whose indexes are relative to its start."""
    parts = []
    old_start, new_start = region.old_start, region.new_start
    for anchor in anchors:
        old_end = region.old_start + anchor.old_index
        new_end = region.new_start + anchor.new_index
        if old_start < old_end or new_start < new_end:
            parts.append(Region(old_start, old_end, new_start, new_end))
        old_start = old_end + 1
        new_start = new_end + 1
    parts.append(Region(old_start, region.old_end, new_start, region.new_end))
    return parts


def _find_anchors(old: list[bytes], new: list[bytes]) -> list[_Anchor]:
    """Pair the nth occurrences of each candidate line, and return the most pairs that are in order on both sides."""
    candidates = _select_anchor_candidates(old, new)
    unpaired_indexes: dict[bytes, deque[int]] = defaultdict(deque)
    for new_index, line in enumerate(new):
        if line in candidates:
            unpaired_indexes[line].append(new_index)
    old_index_by_new_index = {}
    for old_index, line in enumerate(old):
        if new_indexes := unpaired_indexes.get(line):
            old_index_by_new_index[new_indexes.popleft()] = old_index
    ordered_indexes = _find_longest_increasing_subsequence(old_index_by_new_index)
    return [_Anchor(old_index_by_new_index[new_index], new_index) for new_index in ordered_indexes]


def _select_anchor_candidates(old: list[bytes], new: list[bytes]) -> set[bytes]:
    """Prefer lines that occur equally often on both sides, and among those the non-blank ones."""
    old_counts, new_counts = Counter(old), Counter(new)
    equal_count_lines = {line for line, count in old_counts.items() if new_counts[line] == count}
    nonblank_lines = {line for line in equal_count_lines if line.strip()}
    return nonblank_lines or equal_count_lines or set(old_counts)


def _find_longest_increasing_subsequence(values: Iterable[int]) -> list[int]:
    """`values` must be distinct."""
    tails: list[int] = []  # tails[n] is the smallest last value of an increasing subsequence of length n + 1
    predecessors = {}
    for value in values:
        index = bisect_left(tails, value)
        if index:
            predecessors[value] = tails[index - 1]
        tails[index : index + 1] = [value]
    subsequence = tails[-1:]
    while subsequence and subsequence[-1] in predecessors:
        subsequence.append(predecessors[subsequence[-1]])
    return subsequence[::-1]
