"""Maps the rows of a file to the rows of its edited version."""

from collections.abc import Mapping
from functools import cached_property

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider


class RowMap:
    """Follows the nodes that `old_module` and `new_module` share. The walk copies only edited nodes and ancestors.

    Computing the positions is expensive, so it is deferred until the first lookup.
    """

    def __init__(self, old_module: cst.Module, new_module: cst.Module) -> None:
        self._old_module = old_module
        self._new_module = new_module

    def find_new_row(self, old_row: int) -> int | None:
        """Return the first row that has code or a comment from `old_row`, or None if there is none."""
        return self._new_rows.get(old_row)

    @cached_property
    def _new_rows(self) -> dict[int, int]:
        old_positions = _compute_positions(self._old_module)
        new_rows: dict[int, int] = {}
        for node, new_range in _compute_positions(self._new_module).items():
            old_range = old_positions.get(node)
            if old_range is None:
                continue
            if isinstance(node, cst.SimpleString | cst.FormattedStringText | cst.TemplatedStringText):
                row_count = old_range.end.line - old_range.start.line + 1
            elif isinstance(node, cst.BaseExpression | cst.Comment | cst.TrailingWhitespace):
                row_count = 1
            else:
                continue  # Other whitespace nodes may be reused on new lines.
            for offset in range(row_count):
                old_row = old_range.start.line - 1 + offset
                new_row = new_range.start.line - 1 + offset
                new_rows[old_row] = min(new_row, new_rows.get(old_row, new_row))
        return new_rows


def _compute_positions(module: cst.Module) -> Mapping[cst.CSTNode, CodeRange]:
    return MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
