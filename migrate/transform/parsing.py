"""Runs LibCST within the limits of its parser and of the stack."""

import ast
import sys
import threading
import tokenize
from collections.abc import Callable
from itertools import pairwise
lazy from concurrent.futures import ThreadPoolExecutor

import libcst as cst

from migrate.transform.errors import EditError
from migrate.transform.source import Source, split_lines

# LibCST's native parser recurses once per tree level without a check, so a stack overflow is a segmentation fault.
# It uses up to 2 KB per level, and each operand of a `>>` chain adds a level.
MAX_TREE_DEPTH = 10_000
_MAX_DEPTH_ON_CURRENT_STACK = 100
_STACK_BYTES = 128 * 1024 * 1024
_RECURSION_LIMIT = 10 * MAX_TREE_DEPTH


def call_with_sufficient_stack[Result](source: Source, function: Callable[[], Result]) -> Result:
    """Call `function` with enough stack to parse, visit and print `source`, or raise `EditError`."""
    depth = _measure_tree_depth(source)
    if depth > MAX_TREE_DEPTH:
        raise EditError(f"the code is nested too deeply (more than {MAX_TREE_DEPTH} levels)")
    previous_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous_limit, _RECURSION_LIMIT))
    try:
        if depth <= _MAX_DEPTH_ON_CURRENT_STACK:
            return function()
        return _call_in_thread(function)
    finally:
        sys.setrecursionlimit(previous_limit)


def parse_module(source: Source) -> cst.Module:
    """Parse `source` with LibCST. Raises `EditError` for valid Python that LibCST cannot parse."""
    try:
        module = cst.parse_module(_expand_mixed_indentation(source.text))
    except cst.ParserSyntaxError as error:
        raise EditError(f"LibCST cannot parse it ({error.message.splitlines()[0]})") from error
    except (cst.CSTValidationError, cst.CSTLogicError) as error:
        raise EditError(f"LibCST cannot represent its syntax ({error})") from error
    # LibCST does not count a final bare CR as a trailing newline, and would drop it.
    return module.with_changes(has_trailing_newline=True)


def _expand_mixed_indentation(text: str) -> str:
    """Expand the tabs that indent statements, if some block's indentation does not start with its parent's.

    Python accepts such a block and LibCST does not. `rebase_lines` restores the tabs.
    """
    if "\t" not in text:
        return text
    lines = split_lines(text)
    indents = {}
    is_line_start = True
    for token in tokenize.generate_tokens((line.rstrip("\r\n") + "\n" for line in lines).__next__):
        if token.type == tokenize.NEWLINE:
            is_line_start = True
        elif is_line_start and token.string.strip() and token.type != tokenize.COMMENT:
            row, column = token.start
            indents[row - 1] = lines[row - 1][:column]
            is_line_start = False
    if all(first.startswith(second) or second.startswith(first) for first, second in pairwise(indents.values())):
        return text
    for row, indent in indents.items():
        lines[row] = indent.expandtabs() + lines[row].removeprefix(indent)
    return "".join(lines)


def _call_in_thread[Result](function: Callable[[], Result]) -> Result:
    previous_stack_bytes = threading.stack_size(_STACK_BYTES)
    try:
        with ThreadPoolExecutor(max_workers=1) as executor:
            return executor.submit(function).result()
    finally:
        threading.stack_size(previous_stack_bytes)


def _measure_tree_depth(source: Source) -> int:
    depths: dict[ast.AST, int] = {source.tree: 0}
    for node, parent in source.parents.items():
        if not node._fields:  # An operator is one object shared by all its uses, so it has no single parent.
            continue
        # `a or b or c` is one node in `ast`, and one level per operand in LibCST.
        level_count = len(parent.values) if type(parent) is ast.BoolOp else 1
        depths[node] = depths[parent] + level_count
    return max(depths.values())
