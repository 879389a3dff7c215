"""The tokens and bracket structure of one logical line."""

import keyword
import tokenize
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from migrate.transform.source import Source

_IGNORED_TOKEN_TYPES = (tokenize.NL, tokenize.INDENT, tokenize.COMMENT)


class Token(NamedTuple):
    """The start and end offsets of a token. An f-string or a t-string is one token."""

    start: int
    end: int


class LogicalLine:
    """The logical line that starts at `offset`, without its comments. A span is a range of token indexes."""

    def __init__(self, source: Source, offset: int) -> None:
        self.source = source
        self.tokens = list(_tokenize_logical_line(source, offset))
        self.texts = [source.text[start:end] for start, end in self.tokens]
        self.rows = [source.get_row(token.start) for token in self.tokens]
        self.closers: dict[int, int] = {}  # for each opening bracket
        self.enclosing_openers: list[int | None] = []  # for each token
        open_brackets: list[int] = []
        for index, text in enumerate(self.texts):
            if text in (")", "]", "}") and open_brackets:
                self.closers[open_brackets.pop()] = index
            self.enclosing_openers.append(open_brackets[-1] if open_brackets else None)
            if text in ("(", "[", "{"):
                open_brackets.append(index)

    def get_text(self, span: range) -> str:
        return self.source.text[self.tokens[span[0]].start : self.tokens[span[-1]].end]

    def get_row_span(self, row: int) -> range:
        """Return the tokens that start and end on `row`."""
        span = range(bisect_right(self.rows, row - 1), bisect_right(self.rows, row))
        if span and self.source.get_row(self.tokens[span[-1]].end - 1) != row:
            return span[:-1]  # The last token is a multi-line string.
        return span

    def get_bracket_contents(self, opener: int) -> range:
        return range(opener + 1, self.closers[opener])

    def find_top_level_tokens(self, span: range) -> list[int]:
        """Return the tokens outside all brackets that both open and close in `span`, and those opening brackets."""
        indexes = []
        index = span.start
        while index < span.stop:
            indexes.append(index)
            closer = self.closers.get(index, span.stop)
            index = closer + 1 if closer < span.stop else index + 1
        return indexes

    def find_commas(self, span: range) -> list[int]:
        """Return the top-level commas that separate items."""
        return self._select_separators(self.find_top_level_tokens(span))

    def find_multiline_commas(self, span: range) -> list[int]:
        """Return the commas in `span` of the outermost brackets that extend beyond `span` and have any there."""
        openers = {self.enclosing_openers[index] for index in span[:-1] if self.texts[index] == ","}
        for opener in sorted(opener for opener in openers if opener is not None):
            closer = self.closers[opener]
            if opener in span and closer in span:
                continue
            contents = range(max(opener + 1, span.start), min(closer, span.stop - 1))
            children = [index for index in contents if self.enclosing_openers[index] == opener]
            if commas := self._select_separators(children):
                return commas
        return []

    def is_call_or_subscript(self, opener: int) -> bool:
        if opener == 0:
            return False
        previous = self.texts[opener - 1]
        return previous in (")", "]") or (previous.isidentifier() and not keyword.iskeyword(previous))

    def is_chain_statement(self) -> bool:
        """Return whether the line is an expression statement with a top-level `>>` or `<<`."""
        texts = {self.texts[index] for index in self.find_top_level_tokens(range(len(self.texts)))}
        if texts & {"=", ";", ":"} or any(map(keyword.iskeyword, texts)):
            return False
        return bool(texts & {">>", "<<"})

    def _select_separators(self, indexes: list[int]) -> list[int]:
        """Return the commas among `indexes`, except those between `lambda` parameters or `for` targets."""
        commas = []
        is_in_targets = False
        for index in indexes:
            text = self.texts[index]
            if text in ("lambda", "for", ":", "in"):
                is_in_targets = text in ("lambda", "for")
            elif text == "," and not is_in_targets:
                commas.append(index)
        return commas


def _tokenize_logical_line(source: Source, offset: int) -> Iterator[Token]:
    first_row = source.get_row(offset)

    def get_line_offset(row: int) -> int:
        return max(source.line_offsets[row], offset)

    def get_offset(line_number: int, column: int) -> int:
        return get_line_offset(first_row + line_number - 1) + column

    lines = (
        source.text[get_line_offset(row) : source.line_offsets[row + 1]].rstrip("\r\n") + "\n"
        for row in range(first_row, len(source.lines))
    )
    string_starts: list[int] = []
    for token in tokenize.generate_tokens(lines.__next__):
        if token.type in (tokenize.NEWLINE, tokenize.ENDMARKER):
            return
        start = get_offset(*token.start)
        if token.type in (tokenize.FSTRING_START, tokenize.TSTRING_START):
            string_starts.append(start)
        elif token.type in (tokenize.FSTRING_END, tokenize.TSTRING_END):
            start = string_starts.pop()
        if not string_starts and token.type not in _IGNORED_TOKEN_TYPES:
            yield Token(start, get_offset(*token.end))
