"""Inserts and removes the items of a comma-separated list in the list's own style.

LibCST stores the whitespace of arguments, elements and imported names in different fields. The `read_*` functions
convert each to a `CommaList`, and the `write_*` functions convert it back.
"""

from collections.abc import Callable, Sequence

import libcst as cst

from migrate.transform.syntax.gaps import (
    NO_SPACE,
    SPACE,
    Gap,
    LineBreak,
    collapse_gaps,
    has_comment,
    has_own_line_comment,
    join_gaps,
    remove_trailing_comment,
)

Display = cst.List | cst.Tuple | cst.Set
ImportStatement = cst.Import | cst.ImportFrom | cst.LazyImport | cst.LazyImportFrom


class CommaList[Item: cst.Arg | cst.BaseElement | cst.BaseDictElement | cst.ImportAlias]:
    """The mutable contents of one pair of brackets."""

    def __init__(self, opening_gap: Gap, items: Sequence[Item], closing_gap: Gap) -> None:
        self.items = list(items)
        self.has_trailing_comma = False
        self._gaps = [opening_gap]  # one before each item, and one before the closing bracket
        self._gaps_before_commas: list[Gap] = []
        for item in items:
            comma = item.comma
            self.has_trailing_comma = isinstance(comma, cst.Comma)
            if not isinstance(comma, cst.Comma):
                comma = cst.Comma(NO_SPACE, NO_SPACE)
            self._gaps_before_commas.append(comma.whitespace_before)
            self._gaps.append(comma.whitespace_after)
        # The parser gives the last gap either to the preceding comma or bracket, or to the closing bracket.
        if not closing_gap.empty:
            self._gaps[-1] = closing_gap

    @property
    def opening_gap(self) -> Gap:
        if self.items or has_comment(self._gaps[0]):
            return self._gaps[0]
        return NO_SPACE

    @property
    def closing_gap(self) -> Gap:
        if not self.items:
            return NO_SPACE
        if not self.has_trailing_comma and isinstance(self._gaps_before_commas[-1], LineBreak):
            return join_gaps(self._gaps_before_commas[-1], self._gaps[-1])
        return self._gaps[-1]

    def build_items(self) -> list[Item]:
        """Return the items with their commas, for use between `opening_gap` and `closing_gap`."""
        items = []
        for index, item in enumerate(self.items):
            comma: cst.Comma | cst.MaybeSentinel = cst.MaybeSentinel.DEFAULT
            if index < len(self.items) - 1:
                comma = cst.Comma(self._gaps_before_commas[index], self._gaps[index + 1])
            elif self.has_trailing_comma:
                comma = cst.Comma(self._gaps_before_commas[index], NO_SPACE)
            items.append(cst.ensure_type(item.with_changes(comma=comma), type(item)))
        return items

    def insert_item(self, index: int, item: Item, hanging_indent: str) -> None:
        """Insert `item` at `index`. `hanging_indent` is used for a new line if no other item starts a line."""
        gap = self._gaps[index]
        is_append = index == len(self.items)
        reference_gap = self._gaps[max(index - 1, 0)] if is_append else gap
        if not self.items and not isinstance(gap, LineBreak):
            new_gaps = [gap, gap]
        elif not isinstance(reference_gap, LineBreak) and not has_comment(gap):
            separator = self._get_separator()
            new_gaps = [separator, gap] if is_append else [gap, separator]
        elif isinstance(gap, LineBreak) and is_append:
            line_break = self._build_line_break(hanging_indent).with_changes(first_line=gap.first_line)
            new_gaps = [line_break, remove_trailing_comment(gap)]
        elif isinstance(gap, LineBreak) and self._ends_line(index):
            new_gaps = [gap.with_changes(empty_lines=()), remove_trailing_comment(gap)]
        elif is_append:
            new_gaps = [self._build_line_break(hanging_indent), gap]
        else:
            new_gaps = [gap, self._get_separator()]
        if not self.items:
            self.has_trailing_comma = isinstance(gap, LineBreak)
        self._gaps[index : index + 1] = new_gaps
        self._gaps_before_commas.insert(index, NO_SPACE)
        self.items.insert(index, item)

    def remove_items(self, predicate: Callable[[Item], bool]) -> None:
        for index in reversed(range(len(self.items))):
            if predicate(self.items[index]):
                self._remove_item(index)

    def _remove_item(self, index: int) -> None:
        is_last = index == len(self.items) - 1
        before, after = self._gaps[index : index + 2]
        gap_before_comma = self._gaps_before_commas.pop(index)
        if has_own_line_comment(gap_before_comma):
            after = join_gaps(gap_before_comma, after)
        if is_last and index and isinstance(self._gaps_before_commas[-1], LineBreak):  # Commas start the lines.
            before = join_gaps(self._gaps_before_commas[-1], before)
            self._gaps_before_commas[-1] = NO_SPACE
        elif is_last and isinstance(before, LineBreak) and isinstance(after, LineBreak):
            self.has_trailing_comma = True  # The line above stays unchanged.
        self._gaps[index : index + 2] = [collapse_gaps(before, after, is_first=index == 0, is_last=is_last)]
        del self.items[index]

    def _ends_line(self, index: int) -> bool:
        return index == len(self.items) - 1 or isinstance(self._gaps[index + 1], LineBreak)

    def _get_separator(self) -> Gap:
        """Return the gap to put after a new comma: a space, unless the list omits it after every comma."""
        separator = SPACE
        for index in range(1, len(self.items)):
            if isinstance(self._gaps[index], cst.SimpleWhitespace):
                if not self._gaps[index].empty:
                    return SPACE
                separator = NO_SPACE
        return separator

    def _build_line_break(self, hanging_indent: str) -> LineBreak:
        """Return a line break indented like the last item that starts a line."""
        for index in reversed(range(len(self.items))):
            gap = self._gaps[index]
            if isinstance(gap, LineBreak):
                return remove_trailing_comment(gap).with_changes(empty_lines=())
        return LineBreak(last_line=cst.SimpleWhitespace(hanging_indent))


def has_bare_generator(call: cst.Call) -> bool:
    """Return whether `call` is like `f(x for x in y)`, where the generator has no parentheses of its own."""
    return len(call.args) == 1 and isinstance(call.args[0].value, cst.GeneratorExp) and not call.args[0].value.lpar


def read_arguments(call: cst.Call) -> CommaList[cst.Arg]:
    if not call.args:
        return CommaList(call.whitespace_before_args, [], NO_SPACE)
    *arguments, last = call.args
    opening_gap = call.whitespace_before_args
    closing_gap = last.whitespace_after_arg
    last = last.with_changes(whitespace_after_arg=NO_SPACE)
    if has_bare_generator(call):
        # The generator needs its own parentheses beside a second argument.
        generator = last.value.with_changes(lpar=[cst.LeftParen(opening_gap)], rpar=[cst.RightParen(closing_gap)])
        return CommaList(NO_SPACE, [last.with_changes(value=generator)], NO_SPACE)
    return CommaList(opening_gap, [*arguments, last], closing_gap)


def write_arguments(call: cst.Call, arguments: CommaList[cst.Arg]) -> cst.Call:
    items = arguments.build_items()
    if items:
        items[-1] = items[-1].with_changes(whitespace_after_arg=arguments.closing_gap)
    return call.with_changes(whitespace_before_args=arguments.opening_gap, args=items)


def read_elements(display: Display) -> CommaList[cst.BaseElement]:
    if isinstance(display, cst.List):
        return CommaList(display.lbracket.whitespace_after, display.elements, display.rbracket.whitespace_before)
    if isinstance(display, cst.Set):
        return CommaList(display.lbrace.whitespace_after, display.elements, display.rbrace.whitespace_before)
    if display.lpar:
        elements = CommaList(display.lpar[-1].whitespace_after, display.elements, display.rpar[0].whitespace_before)
    else:
        elements = CommaList(NO_SPACE, display.elements, NO_SPACE)
    if len(elements.items) == 1 and not isinstance(elements.closing_gap, LineBreak):
        elements.has_trailing_comma = False  # In `(a,)` the comma is syntax, not style.
    return elements


def write_elements(display: Display, elements: CommaList[cst.BaseElement]) -> cst.BaseExpression:
    if isinstance(display, cst.Tuple):
        return _write_tuple(display, elements)
    if isinstance(display, cst.List):
        return display.with_changes(
            lbracket=cst.LeftSquareBracket(elements.opening_gap),
            elements=elements.build_items(),
            rbracket=cst.RightSquareBracket(elements.closing_gap),
        )
    if not elements.items:
        return cst.Call(
            cst.Name("set"), lpar=display.lpar, rpar=display.rpar, whitespace_before_args=elements.opening_gap
        )
    return display.with_changes(
        lbrace=cst.LeftCurlyBrace(elements.opening_gap),
        elements=elements.build_items(),
        rbrace=cst.RightCurlyBrace(elements.closing_gap),
    )


def _write_tuple(node: cst.Tuple, elements: CommaList[cst.BaseElement]) -> cst.Tuple:
    if len(elements.items) == 1:
        elements.has_trailing_comma = True
    if elements.items and not node.lpar:
        return node.with_changes(elements=elements.build_items())
    return node.with_changes(
        lpar=[*node.lpar[:-1], cst.LeftParen(elements.opening_gap)],
        elements=elements.build_items(),
        rpar=[cst.RightParen(elements.closing_gap), *node.rpar[1:]],
    )


def read_import_names(statement: ImportStatement) -> CommaList[cst.ImportAlias]:
    if isinstance(statement.names, cst.ImportStar):
        raise ValueError("statement is a star import, which has no list of names")
    if isinstance(statement, cst.ImportFrom | cst.LazyImportFrom) and statement.lpar and statement.rpar:
        return CommaList(statement.lpar.whitespace_after, statement.names, statement.rpar.whitespace_before)
    return CommaList(NO_SPACE, statement.names, NO_SPACE)


def write_import_names(statement: ImportStatement, names: CommaList[cst.ImportAlias]) -> ImportStatement:
    if isinstance(statement, cst.ImportFrom | cst.LazyImportFrom) and statement.lpar:
        return statement.with_changes(
            lpar=cst.LeftParen(names.opening_gap), names=names.build_items(), rpar=cst.RightParen(names.closing_gap)
        )
    return statement.with_changes(names=names.build_items())
