"""Collects the statement removals and insertions of all passes, and applies those within one line."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import libcst as cst

from migrate.transform.errors import EditError

Statement = cst.BaseSmallStatement | cst.BaseCompoundStatement
type StatementResult = Statement | cst.FlattenSentinel[Statement] | cst.RemovalSentinel
type SimpleLine = cst.SimpleStatementLine | cst.SimpleStatementSuite


@dataclass
class StatementChange:
    is_removed: bool = False
    inserted: list[cst.BaseSmallStatement] = field(default_factory=list)  # after the statement, even if it is removed
    removed_elif_depth: int = 0  # for an `if`: 1 removes its first `elif` and all later clauses, 2 its second


class StatementChanges:
    """The changes that are not applied yet, keyed by original node.

    The change of a small statement becomes that of its line, and the change of an `elif` that of its `if`, until it
    reaches a child of a block. `blocks.Block` applies it there.
    """

    def __init__(self, ast_nodes: Mapping[cst.CSTNode, ast.expr | ast.stmt]) -> None:
        self._ast_nodes = ast_nodes
        self._changes: dict[cst.CSTNode, StatementChange] = {}

    def record_result(self, original: Statement, updated: Statement, result: StatementResult) -> Statement:
        """Record the `result` of a `leave_*` method, and return the node that stands for `original` in the tree."""
        if isinstance(result, cst.RemovalSentinel):
            self._changes.setdefault(original, StatementChange()).is_removed = True
            return updated
        if isinstance(result, cst.FlattenSentinel):
            statement, *inserted = result.nodes
            for node in inserted:
                if not isinstance(node, cst.BaseSmallStatement):
                    raise TypeError(f"only small statements can be inserted, not {type(node).__name__}")
                self._changes.setdefault(original, StatementChange()).inserted.append(node)
            return statement
        return result

    def has_changes(self, originals: Sequence[cst.CSTNode]) -> bool:
        return any(original in self._changes for original in originals)

    def pop_changes(self, originals: Sequence[cst.CSTNode]) -> list[StatementChange]:
        return [self._changes.pop(original, StatementChange()) for original in originals]

    def propagate_elif_removal(self, original: cst.If) -> None:
        if original.orelse not in self._changes:
            return
        elif_change = self._changes.pop(original.orelse)
        if elif_change.inserted:
            line_number = self._ast_nodes[original.orelse].lineno
            raise EditError(f"no statement can be inserted after the elif on line {line_number}")
        depth = 1 if elif_change.is_removed else elif_change.removed_elif_depth + 1
        self._changes.setdefault(original, StatementChange()).removed_elif_depth = depth

    def apply_to_line(self, original: SimpleLine, updated: SimpleLine) -> SimpleLine:
        """Apply the changes to statements that share a line, through `;` or by following a `:`."""
        if not self.has_changes(original.body):
            return updated
        changes = self.pop_changes(original.body)
        if isinstance(updated, cst.SimpleStatementLine):
            if all(change.is_removed for change in changes):
                inserted = [statement for change in changes for statement in change.inserted]
                self._changes[original] = StatementChange(is_removed=True, inserted=inserted)
                return updated
            if changes[-1].inserted:
                self._changes[original] = StatementChange(inserted=changes[-1].inserted)
                changes[-1].inserted = []

        body = []
        for statement, change in zip(updated.body, changes, strict=True):
            if statement is updated.body[-1]:
                statement = statement.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
            if not change.is_removed:
                body.append(statement)
            body.extend(change.inserted)
        if not body:
            body.append(cst.Pass())
        body[-1] = body[-1].with_changes(semicolon=updated.body[-1].semicolon)
        return updated.with_changes(body=body)
