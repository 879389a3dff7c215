"""Breaks one physical line into several, in the style of black."""

from itertools import pairwise

from migrate.transform.layout.logical_line import LogicalLine

_OPERATORS_BY_PRECEDENCE = ({"for", "if", "else"}, {"or"}, {"and"}, {"|"}, {"&"}, {">>", "<<"}, {"+"})
_MAX_BRACKET_PAIRS = 20  # A line with more is a chain, which is more readable when broken at its operators.


def get_width(line: str) -> int:
    return len(line.rstrip("\r\n").expandtabs(4))


def _get_max_width(lines: list[str]) -> int:
    return max(map(get_width, lines))


class LineBreaker:
    """Breaks rows of `line`.

    The `_format_*` methods return lines without newlines. Their `prefix` precedes the first token, `suffix` follows
    the last token, and `indent` starts each further line.
    """

    def __init__(self, line: LogicalLine, line_length: int, indent_unit: str) -> None:
        self._line = line
        self._line_length = line_length
        self._indent_unit = indent_unit

    def break_row(self, row: int) -> str:
        """Return the replacement for `row`, which is its current text if breaking does not make it narrower."""
        source = self._line.source
        span = self._line.get_row_span(row)
        if not span:
            return source.lines[row]
        text = source.lines[row].rstrip("\r\n")
        prefix = text[: self._line.tokens[span[0]].start - source.line_offsets[row]]
        suffix = text[self._line.tokens[span[-1]].end - source.line_offsets[row] :]
        lines = self._format_row(span, prefix, suffix, source.get_indent(row))
        if _get_max_width(lines) >= get_width(text):
            return source.lines[row]
        return "".join(line + source.get_newline(row) for line in lines)

    def _format_row(self, span: range, prefix: str, suffix: str, indent: str) -> list[str]:
        line = self._line
        is_whole_statement = len(span) == len(line.texts)
        inner_indent = indent + self._indent_unit
        is_from_import = line.texts[0] == "from" or line.texts[:2] == ["lazy", "from"]
        if is_whole_statement and is_from_import and {"(", ";"}.isdisjoint(line.texts):
            names = span[line.texts.index("import") + 1 :]
            head = prefix + line.get_text(span[: names.start])
            return [f"{head} (", *self._format_one_per_line(names, inner_indent, ","), f"{indent}){suffix}"]

        if commas := line.find_multiline_commas(span):
            opener = line.enclosing_openers[commas[0]]
            assert opener is not None
            if span == line.get_bracket_contents(opener):
                lines = self._format_one_per_line(span, indent, self._get_trailing_comma(opener))
                return [*lines[:-1], lines[-1] + suffix]
            return self._format_filled(span, commas, prefix, suffix, indent, self._get_item_indent(opener))

        lines = self._format_item(span, prefix, suffix, indent)
        if is_whole_statement and _get_max_width(lines) > self._line_length and line.is_chain_statement():
            operands = self._format_item(span, inner_indent, "", inner_indent, is_parenthesized=True)
            return min(lines, [f"{prefix}(", *operands, f"{indent}){suffix}"], key=_get_max_width)
        return lines

    def _format_item(
        self, span: range, prefix: str, suffix: str, indent: str, *, is_parenthesized: bool = False
    ) -> list[str]:
        """Format one item or statement: on one line, else broken at its operators, else inside one of its brackets."""
        line = self._line
        text = prefix + line.get_text(span) + suffix
        if get_width(text) <= self._line_length:
            return [text]
        top_level = line.find_top_level_tokens(span)
        breakable = [index for index in top_level[1:] if is_parenthesized or line.enclosing_openers[index] is not None]
        for operators in _OPERATORS_BY_PRECEDENCE:
            if breaks := [index for index in breakable if line.texts[index] in operators]:
                return self._format_operands(span, breaks, prefix, suffix, indent)

        openers = [index for index in top_level if index + 1 < line.closers.get(index, 0) < span.stop]
        if not 0 < len(openers) <= _MAX_BRACKET_PAIRS:
            return [text]
        end_limit = line.tokens[span[0]].start + self._line_length - get_width(prefix)
        opener = max((index for index in openers if line.tokens[index].end <= end_limit), default=openers[0])
        head = prefix + line.get_text(range(span.start, opener + 1))
        tail = self._format_item(range(line.closers[opener], span.stop), indent, suffix, indent)
        return [head, *self._format_bracket_contents(opener, indent + self._indent_unit), *tail]

    def _format_operands(self, span: range, breaks: list[int], prefix: str, suffix: str, indent: str) -> list[str]:
        """Start a new line at each token in `breaks`."""
        lines = []
        for start, stop in pairwise([span.start, *breaks]):
            lines += self._format_item(range(start, stop), prefix, "", indent)
            prefix = indent
        return lines + self._format_item(range(breaks[-1], span.stop), indent, suffix, indent)

    def _format_bracket_contents(self, opener: int, indent: str) -> list[str]:
        line = self._line
        contents = line.get_bracket_contents(opener)
        if not line.find_commas(contents):
            return self._format_item(contents, indent, "", indent)
        text = indent + line.get_text(contents)
        has_trailing_comma = line.texts[contents[-1]] == ","
        if line.is_call_or_subscript(opener) and not has_trailing_comma and get_width(text) <= self._line_length:
            return [text]
        return self._format_one_per_line(contents, indent, self._get_trailing_comma(opener))

    def _format_one_per_line(self, span: range, indent: str, trailing_comma: str) -> list[str]:
        lines = []
        for previous_comma, next_comma in pairwise([span.start - 1, *self._line.find_commas(span), span.stop]):
            if item := range(previous_comma + 1, next_comma):
                suffix = "," if next_comma < span.stop else trailing_comma
                lines += self._format_item(item, indent, suffix, indent)
        return lines

    def _format_filled(
        self, span: range, commas: list[int], prefix: str, suffix: str, indent: str, item_indent: str
    ) -> list[str]:
        """Put as many items on each line as fit, for brackets that already span several lines."""
        lines = []
        start = span.start
        for stop, next_stop in pairwise([*(comma + 1 for comma in commas), span.stop]):
            extended_text = prefix + self._line.get_text(range(start, next_stop))
            if next_stop == span.stop:
                extended_text += suffix
            if get_width(extended_text) > self._line_length:
                lines += self._format_item(range(start, stop), prefix, "", indent)
                start = stop
                prefix = indent = item_indent
        return lines + self._format_item(range(start, span.stop), prefix, suffix, indent)

    def _get_item_indent(self, opener: int) -> str:
        """Return the indentation of the first item that starts a line, or else align with the opening bracket."""
        line = self._line
        for index in [opener, *line.find_commas(line.get_bracket_contents(opener))]:
            if line.rows[index + 1] > line.rows[index] and index + 1 < line.closers[opener]:
                return line.source.get_indent(line.rows[index + 1])
        row = line.rows[opener]
        column = line.tokens[opener].end - line.source.line_offsets[row]
        if "\t" in self._indent_unit or column > self._line_length // 2:
            return line.source.get_indent(row) + self._indent_unit
        return " " * column

    def _get_trailing_comma(self, opener: int) -> str:
        """A subscript gets no trailing comma, which could turn its index into a tuple."""
        if self._line.texts[opener] == "[" and self._line.is_call_or_subscript(opener):
            return ""
        return ","
