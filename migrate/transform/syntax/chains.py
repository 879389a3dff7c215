"""Removes operands from `>>` and `<<` chains."""

from collections.abc import Container
from typing import NamedTuple, TypeGuard

import libcst as cst

from migrate.transform.source import NEWLINE
from migrate.transform.syntax.gaps import NO_SPACE, Gap, LineBreak, collapse_gaps, has_comment, join_gaps


class _Link(NamedTuple):
    """An operator and the operand to its right."""

    operator: cst.LeftShift | cst.RightShift
    operand: cst.BaseExpression


def is_chain(node: cst.CSTNode) -> TypeGuard[cst.BinaryOperation]:
    return isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.LeftShift | cst.RightShift)


def continues_chain(parent: cst.CSTNode, child: cst.BaseExpression) -> bool:
    """Return whether `parent` is `a >> b >> c` and `child` is its unparenthesized `a >> b`."""
    return is_chain(parent) and parent.left is child and is_chain(child) and not child.lpar


def remove_operands(
    chain: cst.BinaryOperation, operands: Container[cst.CSTNode], *, is_statement: bool
) -> cst.BaseExpression:
    """Remove `operands` from `chain`, of which at least one must remain.

    If `is_statement` is true and a single one-line operand remains, parentheses without comments are removed too.
    """
    head, links = _flatten_chain(chain, operands)
    if head not in operands and not any(link.operand in operands for link in links):
        return chain
    opening_gap = chain.lpar[-1].whitespace_after if chain.lpar else NO_SPACE
    closing_gap = chain.rpar[0].whitespace_before if chain.rpar else NO_SPACE

    result = head
    removed_operator = None  # the operator before the latest run of removed operands
    for operator, operand in links:
        if result in operands:
            opening_gap = collapse_gaps(opening_gap, _join_operator_gaps(operator), is_first=True)
            result = operand
            continue
        if removed_operator:
            operator = operator.with_changes(
                whitespace_before=collapse_gaps(removed_operator.whitespace_before, operator.whitespace_before),
                whitespace_after=collapse_gaps(removed_operator.whitespace_after, operator.whitespace_after),
            )
        if operand in operands:
            removed_operator = operator
        else:
            removed_operator = None
            result = cst.BinaryOperation(result, operator, operand)
    if removed_operator:
        closing_gap = collapse_gaps(_join_operator_gaps(removed_operator), closing_gap, is_last=True)

    if not chain.lpar and not isinstance(opening_gap, LineBreak) and not isinstance(closing_gap, LineBreak):
        return result
    lpar = [*chain.lpar[:-1], cst.LeftParen(opening_gap)]
    rpar = [cst.RightParen(closing_gap), *chain.rpar[1:]]
    is_single_operand = result is head or any(result is link.operand for link in links)
    if is_statement and is_single_operand and _are_parentheses_redundant(result, lpar, rpar):
        return result
    return result.with_changes(lpar=[*lpar, *result.lpar], rpar=[*result.rpar, *rpar])


def _flatten_chain(
    chain: cst.BinaryOperation, removed_operands: Container[cst.CSTNode]
) -> tuple[cst.BaseExpression, list[_Link]]:
    """Return the first operand and the links after it. A removed prefix such as `a >> b` counts as one operand."""
    links = []
    while True:
        assert isinstance(chain.operator, cst.LeftShift | cst.RightShift)
        links.append(_Link(chain.operator, chain.right))
        if chain.left in removed_operands or not continues_chain(chain, chain.left):
            return chain.left, links[::-1]
        chain = cst.ensure_type(chain.left, cst.BinaryOperation)


def _join_operator_gaps(operator: cst.LeftShift | cst.RightShift) -> Gap:
    return join_gaps(operator.whitespace_before, operator.whitespace_after)


def _are_parentheses_redundant(
    operand: cst.BaseExpression, lpar: list[cst.LeftParen], rpar: list[cst.RightParen]
) -> bool:
    gaps = [*(paren.whitespace_after for paren in lpar), *(paren.whitespace_before for paren in rpar)]
    return not any(map(has_comment, gaps)) and not NEWLINE.search(cst.Module([]).code_for_node(operand))
