"""Read-only access to a file's text and its `ast` tree."""

import ast
import re
import tokenize
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from migrate import trees
from migrate.transform.errors import EditError

NEWLINE = re.compile(r"\r\n|\r|\n")
# `str.splitlines` also splits at form feeds and other characters that do not end a line of Python.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")
_OPENING_QUOTE = re.compile(r"""[A-Za-z]*("{3}|'{3}|"|')""")


def decode_source(data: bytes) -> tuple[str, str]:
    """Return the text of a Python file and the encoding that reproduces `data` from it."""
    encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
    text = data.decode(encoding)
    if text.encode(encoding) != data:
        raise EditError(f"saving it as {encoding} would change other bytes")
    return text, encoding


def parse_ast(text: str) -> ast.Module:
    return trees.parse(text.replace("\r\n", "\n").replace("\r", "\n"))


def split_lines(text: str) -> list[str]:
    """Split `text`, which must end with a newline, into lines that keep their newlines."""
    return _LINE.findall(text)


class Source:
    """Text that ends with a newline. An offset counts characters, and a row is a zero-based line index."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = split_lines(text)
        self.line_offsets = [0, *accumulate(map(len, self.lines))]

    @cached_property
    def tree(self) -> ast.Module:
        return parse_ast(self.text)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        """The parent of every node except the root, in breadth-first order."""
        return trees.map_parents([self.tree])

    def get_ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node is not self.tree:
            node = self.parents[node]
            yield node

    def get_offset(self, line_number: int, byte_column: int) -> int:
        """Convert an `ast` position, whose column counts UTF-8 bytes, to an offset."""
        line = self.lines[line_number - 1]
        column = byte_column
        if not line.isascii():
            column = len(line.encode()[:byte_column].decode())
        return self.line_offsets[line_number - 1] + column

    def get_row(self, offset: int) -> int:
        return min(bisect_right(self.line_offsets, offset), len(self.lines)) - 1

    def get_indent(self, row: int) -> str:
        """Return the indentation of `row`. As in Python's tokenizer, a form feed resets it."""
        line = self.lines[row]
        return line.removesuffix(line.lstrip(" \t\f")).rpartition("\f")[2]

    def get_newline(self, row: int) -> str:
        line = self.lines[row]
        return "\r\n" if line.endswith("\r\n") else line[-1]

    @cached_property
    def indent_unit(self) -> str:
        """One level of indentation: that of the first block, else of the first continuation line, else four spaces."""
        for statement in self.tree.body:
            body = getattr(statement, "body", None)
            if body and (indent := self.get_indent(body[0].lineno - 1)):
                return indent
        for row, line in enumerate(self.lines[:-1]):
            if line.rstrip().endswith(("(", "[", "{")) and (indent := self.get_indent(row + 1)):
                return indent
        return "    "

    @cached_property
    def preferred_quote(self) -> str:
        """The quote character of most string literals. Triple-quoted strings do not count, and a tie gives `"`."""
        quote_counts: Counter[str] = Counter()
        for node, parent in self.parents.items():
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                is_nested = isinstance(parent, ast.JoinedStr | ast.TemplateStr)
            elif isinstance(node, ast.JoinedStr | ast.TemplateStr):
                is_nested = isinstance(parent, ast.FormattedValue | ast.Interpolation)
            else:
                continue
            if is_nested:
                continue
            if match := _OPENING_QUOTE.match(self.text, self.get_offset(node.lineno, node.col_offset)):
                quote_counts[match[1]] += 1
        return "'" if quote_counts["'"] > quote_counts['"'] else '"'
