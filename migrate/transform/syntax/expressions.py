"""Edits the elements of list, tuple, set and dict displays, and fits a new expression into its parent."""

from collections.abc import Container, Iterable, Mapping

import libcst as cst

from migrate.transform.syntax.commas import CommaList, Display, read_elements, write_elements

_PRIMARY_TYPES = (
    cst.Name,
    cst.BaseNumber,
    cst.BaseString,
    cst.Ellipsis,
    cst.Attribute,
    cst.Subscript,
    cst.Call,
    cst.BaseList,
    cst.BaseSet,
    cst.BaseDict,
)


def append_elements(display: Display, values: Iterable[cst.BaseExpression], hanging_indent: str) -> cst.BaseExpression:
    elements = read_elements(display)
    for value in values:
        elements.insert_item(len(elements.items), cst.Element(value), hanging_indent)
    return write_elements(display, elements)


def append_entries(display: cst.Dict, entries: Iterable[cst.BaseDictElement], hanging_indent: str) -> cst.Dict:
    elements = CommaList(display.lbrace.whitespace_after, display.elements, display.rbrace.whitespace_before)
    for entry in entries:
        elements.insert_item(len(elements.items), entry.with_changes(comma=cst.MaybeSentinel.DEFAULT), hanging_indent)
    return display.with_changes(
        lbrace=cst.LeftCurlyBrace(elements.opening_gap),
        elements=elements.build_items(),
        rbrace=cst.RightCurlyBrace(elements.closing_gap),
    )


def remove_elements(display: Display, values: Container[cst.CSTNode]) -> cst.BaseExpression:
    """Remove each element whose value is in `values`. An emptied set becomes `set()`."""
    if not any(element.value in values for element in display.elements):
        return display
    elements = read_elements(display)
    elements.remove_items(lambda element: element.value in values)
    return write_elements(display, elements)


def parenthesize_operand(expression: cst.BaseExpression) -> cst.BaseExpression:
    """Add parentheses unless `expression` already binds tighter than every operator."""
    if expression.lpar or isinstance(expression, _PRIMARY_TYPES):
        return expression
    return expression.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def copy_parentheses(old: cst.BaseExpression, new: cst.BaseExpression) -> cst.BaseExpression:
    """Return `new` inside the grouping parentheses of `old`, which may contain comments."""
    lpar = old.lpar
    rpar = old.rpar
    if isinstance(old, cst.Tuple | cst.GeneratorExp):  # The innermost pair is part of the expression.
        lpar = lpar[:-1]
        rpar = rpar[1:]
    return new.with_changes(lpar=[*lpar, *new.lpar], rpar=[*new.rpar, *rpar])


def find_adjacent_whitespace(
    node: cst.CSTNode, parents: Mapping[cst.CSTNode, cst.CSTNode], direction: int
) -> list[cst.CSTNode]:
    """Return the path from a sibling of `node` or of an ancestor down to the whitespace that touches `node`.

    `direction` is -1 for the whitespace before `node` and 1 for the whitespace after it. A keyword must be there.
    """
    while True:
        parent = parents[node]
        siblings = list(parent.children[::direction])
        following = siblings[siblings.index(node) + 1 :]
        if following:
            break
        node = parent
    path = [following[0]]
    while children := path[-1].children:
        path.append(children[::direction][0])
    return path
