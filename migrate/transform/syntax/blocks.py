"""Removes and inserts the statements of a block, and adjusts the comments and blank lines around them.

LibCST attaches comments and blank lines to the next statement, and deletes them with it. `Block` flattens a block
into a list of entries, in which they are independent of the statements.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import libcst as cst

from migrate.transform.syntax.clauses import (
    convert_to_absolute,
    detach_footer,
    get_last_descendants,
    get_last_newline,
    split_elif,
)
from migrate.transform.syntax.comments import count_attached_comments
from migrate.transform.syntax.entries import BlockStatement, Entry, RemovedTail, drop_removed_entries, find_removed_tail
from migrate.transform.syntax.statements import StatementChange

BLANK_LINE = cst.EmptyLine(indent=False)
DEFINITION_TYPES = (cst.FunctionDef, cst.ClassDef)

type NewLine = cst.EmptyLine | cst.SimpleStatementLine


class Block[Node: cst.Module | cst.IndentedBlock]:
    """An editable view of `node`, whose statements are at `indent`.

    An index refers to the original entries, and stays valid until `apply_changes`, which is the last call.
    `removed_tails` is shared by all blocks of a file, and is keyed by the nodes that `apply_changes` has returned.
    """

    def __init__(
        self, node: Node, indent: str, default_indent: str, removed_tails: dict[cst.CSTNode, RemovedTail]
    ) -> None:
        self.statement_indexes: list[int] = []  # for each statement in `node.body`
        self._node = node
        self._indent = indent
        self._default_indent = default_indent
        self._removed_tails = removed_tails
        self._statement_ends: dict[int, int] = {}  # for each statement index, the index after its removed tail
        self._is_module = isinstance(node, cst.Module)
        self._entries: list[Entry] = []
        self._insertions: dict[int, list[NewLine]] = {}
        if isinstance(node, cst.Module):
            self._entries += self._flatten_lines(node.header)
        for statement in node.body:
            assert isinstance(statement, cst.SimpleStatementLine | cst.BaseCompoundStatement)
            self._append_statement(statement)
        self._entries += self._flatten_lines(node.footer)

    def is_blank(self, index: int) -> bool:
        """The end of the block counts as blank."""
        return index == len(self._entries) or self._entries[index].is_blank

    def has_blank_line(self, start: int, end: int) -> bool:
        return any(self._entries[index].is_blank for index in range(start, end))

    def find_start(self, index: int, *, has_following_code: bool) -> int:
        """Return the index of the first comment attached to the statement at `index`, or `index` if it has none."""
        start = index
        while start and self._is_aligned_comment(start - 1):
            start -= 1
        if start == 0 and self._is_module:  # These comments describe the file.
            return index
        comments = [entry.comment for entry in self._entries[start:index]]
        return index - count_attached_comments(comments, has_following_code=has_following_code)

    def find_end(self, index: int) -> int:
        """Return the index after the statement at `index` and after the comments that end its nested blocks."""
        end = self._statement_ends[index]
        if isinstance(self._entries[index].node, cst.BaseCompoundStatement):
            for next_index in range(end, len(self._entries)):
                entry = self._entries[next_index]
                if entry.comment and len(entry.comment_indent) > len(self._indent):
                    end = next_index + 1
                elif not entry.is_blank:
                    break
        return end

    def insert_lines(self, index: int, lines: Iterable[NewLine]) -> None:
        """Insert `lines` before the entry at `index`, after any lines that were inserted there earlier."""
        self._insertions.setdefault(index, []).extend(lines)

    def apply_changes(self, changes: Sequence[StatementChange]) -> Node:
        """Return the edited block. `changes` has one item for each statement. An emptied block gets `pass`."""
        if not self._is_module and all(change.is_removed and not change.inserted for change in changes):
            changes[0].inserted.append(cst.Pass())
        uses_blank_lines = any(
            self.has_blank_line(self._statement_ends[previous], index)
            for previous, index in pairwise(self.statement_indexes)
        )
        for index, change in zip(self.statement_indexes, changes, strict=True):
            if change.is_removed:
                for entry in self._entries[index : self.find_end(index)]:
                    entry.mark_removed(
                        opens_block=index == self.statement_indexes[0], closes_block=index == self.statement_indexes[-1]
                    )
            if change.inserted:
                self._insert_statements(index, change.inserted, uses_blank_lines=uses_blank_lines)
        self._remove_attached_comments()
        for index, change in zip(self.statement_indexes, changes, strict=True):
            if change.removed_elif_depth:
                self._remove_elif(index, change.removed_elif_depth)
        entries = self._merge_insertions()
        kept_entries = drop_removed_entries(entries)
        node = self._build_node(kept_entries)
        self._removed_tails[node] = find_removed_tail(entries, kept_entries)
        return node

    def _flatten_lines(self, lines: Iterable[cst.EmptyLine]) -> list[Entry]:
        return [Entry(convert_to_absolute(line, self._indent)) for line in lines]

    def _append_statement(self, statement: BlockStatement) -> None:
        tails = (self._removed_tails[node] for node in get_last_descendants(statement) if node in self._removed_tails)
        tail = next(tails, RemovedTail([], 0))
        if statement.leading_lines:
            self._entries += self._flatten_lines(statement.leading_lines)
            statement = statement.with_changes(leading_lines=())
        statement, footer = detach_footer(statement, self._indent, self._default_indent)
        index = len(self._entries)
        self._entries += [Entry(statement), *tail.entries]
        self.statement_indexes.append(index)
        self._statement_ends[index] = len(self._entries)
        self._entries += self._flatten_lines(footer[tail.kept_count :])

    def _is_aligned_comment(self, index: int) -> bool:
        return bool(self._entries[index].comment) and self._entries[index].comment_indent == self._indent

    def _insert_statements(
        self, anchor_index: int, statements: Sequence[cst.BaseSmallStatement], *, uses_blank_lines: bool
    ) -> None:
        anchor = self._entries[anchor_index]
        is_last = anchor_index == self.statement_indexes[-1]
        index = self.find_end(anchor_index)
        if is_last and not anchor.is_removed:  # Comments directly below the last statement describe it.
            while index < len(self._entries) and self._is_aligned_comment(index):
                index += 1
        if anchor.is_removed:
            blank_count = 0
        elif isinstance(anchor.node, DEFINITION_TYPES):
            blank_count = 2 if self._is_module else 1
        elif uses_blank_lines and (is_last or self.is_blank(index)):
            blank_count = 1
        else:
            blank_count = 0
        self.insert_lines(index, [BLANK_LINE] * blank_count)
        self.insert_lines(index, [cst.SimpleStatementLine([statement]) for statement in statements])

    def _remove_attached_comments(self) -> None:
        """Remove the comments above each paragraph whose statements are all removed."""
        start = end = -1  # the run of removed entries below the current statement
        for index in reversed(self.statement_indexes):
            entry = self._entries[index]
            if not entry.is_removed:
                continue
            if self.find_end(index) != start:
                end = self.find_end(index)
            start = index
            closes_block = self._entries[end - 1].closes_block
            if closes_block or self.is_blank(end) or self._entries[end].comment:
                start = self.find_start(index, has_following_code=not closes_block)
                for comment in self._entries[start:index]:
                    comment.mark_removed(opens_block=entry.opens_block, closes_block=entry.closes_block)

    def _remove_elif(self, index: int, depth: int) -> None:
        """Remove an `elif` of the `if` statement at `index`, as if it were the last statement of a block."""
        entry = self._entries[index]
        for comment in self._entries[index + 1 : self.find_end(index)]:
            comment.mark_removed(opens_block=False, closes_block=True)
        statement, clause = split_elif(cst.ensure_type(entry.node, cst.If), depth)
        entry.node, footer = detach_footer(statement, self._indent, self._default_indent)
        clauses = Block(cst.IndentedBlock([entry.node, clause]), self._indent, self._default_indent, {})
        remaining = clauses.apply_changes([StatementChange(), StatementChange(is_removed=True)])
        self._insertions[index + 1] = [*footer, *remaining.footer, *self._insertions.get(index + 1, ())]

    def _merge_insertions(self) -> list[Entry]:
        """Return the original and the new entries in order. A new line ends like the original line above it."""
        entries = []
        for index in range(len(self._entries) + 1):
            for line in self._insertions.get(index, ()):
                newline = get_last_newline(self._entries[max(index - 1, 0)].node)
                entries.append(Entry(_set_newline(line, newline), is_new=True))
            entries += self._entries[index : index + 1]
        return entries

    def _build_node(self, entries: Iterable[Entry]) -> Node:
        body = []
        lines: list[cst.EmptyLine] = []
        for entry in entries:
            if isinstance(entry.node, cst.EmptyLine):
                lines.append(entry.node)
            elif lines:
                body.append(entry.node.with_changes(leading_lines=lines))
                lines = []
            else:
                body.append(entry.node)
        changes: dict[str, object] = {"body": body, "footer": lines}
        if self._is_module:
            # LibCST would print the trailing newline even for an empty module.
            changes |= {"header": (), "has_trailing_newline": bool(body or lines)}
        return cst.ensure_type(self._node.with_changes(**changes), type(self._node))


def _set_newline(line: NewLine, newline: cst.Newline) -> NewLine:
    if isinstance(line, cst.EmptyLine):
        return line.with_changes(newline=newline)
    return line.with_changes(trailing_whitespace=cst.TrailingWhitespace(newline=newline))
