"""Operations on the end of a compound statement: its last clause, its footer and its last newline."""

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

# Of these fields, the first that a node has and that is not empty holds its last lines.
_LAST_CHILD_FIELDS = ("finalbody", "orelse", "handlers", "cases", "body")


class Detached[Node: cst.CSTNode](NamedTuple):
    node: Node
    footer: list[cst.EmptyLine]


def convert_to_absolute(line: cst.EmptyLine, indent: str) -> cst.EmptyLine:
    """Include the block's `indent` in the whitespace of `line`, so that it prints the same in any block."""
    if not line.indent:
        return line
    return line.with_changes(indent=False, whitespace=cst.SimpleWhitespace(indent + line.whitespace.value))


def detach_footer[Node: cst.CSTNode](node: Node, indent: str, default_indent: str) -> Detached[Node]:
    """Remove the comments and blank lines that follow the last line of code in `node`, which is at `indent`.

    LibCST stores them in the footers of nested blocks or above the next statement, depending on their indentation.
    """
    if isinstance(node, cst.SimpleStatementLine | cst.SimpleStatementSuite):
        return Detached(node, [])
    changes: dict[str, object] = {}
    own_footer = []
    if isinstance(node, cst.IndentedBlock | cst.Match):
        indent += node.indent or default_indent
        own_footer = [convert_to_absolute(line, indent) for line in node.footer]
        changes["footer"] = ()

    field = _get_last_child_field(node)
    value = getattr(node, field)
    if isinstance(value, cst.CSTNode):
        changes[field], nested_footer = detach_footer(value, indent, default_indent)
    else:
        last_child, nested_footer = detach_footer(value[-1], indent, default_indent)
        changes[field] = [*value[:-1], last_child]
    if not nested_footer and not own_footer:
        return Detached(node, [])
    return Detached(node.with_changes(**changes), [*nested_footer, *own_footer])


def split_elif(statement: cst.If, depth: int) -> tuple[cst.If, cst.If]:
    """Return `statement` up to its `elif` number `depth`, counted from 1, and that `elif` with the later clauses."""
    clause = cst.ensure_type(statement.orelse, cst.If)
    if depth == 1:
        return statement.with_changes(orelse=None), clause
    remaining_clause, removed_clause = split_elif(clause, depth - 1)
    return statement.with_changes(orelse=remaining_clause), removed_clause


def get_last_newline(node: cst.CSTNode) -> cst.Newline:
    """Return the newline that ends `node`, which is an empty line or a statement without a footer."""
    if isinstance(node, cst.EmptyLine):
        return node.newline
    *_, line = get_last_descendants(node)
    assert isinstance(line, cst.SimpleStatementLine | cst.SimpleStatementSuite)
    return line.trailing_whitespace.newline


def get_last_descendants(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Yield `node` and each clause, block and statement that ends with it, down to a line of simple statements."""
    yield node
    while not isinstance(node, cst.SimpleStatementLine | cst.SimpleStatementSuite):
        value = getattr(node, _get_last_child_field(node))
        node = value if isinstance(value, cst.CSTNode) else value[-1]
        yield node


def _get_last_child_field(node: cst.CSTNode) -> str:
    return next(field for field in _LAST_CHILD_FIELDS if getattr(node, field, None))
