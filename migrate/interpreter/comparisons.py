"""Comparison, identity and membership operators."""

import ast
import operator
from collections.abc import Callable
from datetime import date

from migrate.interpreter.classes import Instance, unwrap_enum
from migrate.interpreter.containers import get_elements, get_keys
from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.costs import OBJECTS_PER_STEP, charge_traversal
from migrate.interpreter.objects import SCALAR_TYPES, ExternalName, find_unknown
from migrate.interpreter.operators import CONTAINER_TYPES, compute_any, merge_truth_values, negate_truth_value
from migrate.interpreter.strings import is_string
from migrate.interpreter.values import UnionValue, Value, copy_unknown
from migrate.model import Unknown

_NEGATED_OPERATORS: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
_COMPARISON_FUNCTIONS: dict[type[ast.cmpop], Callable[[Value, Value], Value]] = {
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def compare_values(
    interpreter: Interpreter, operator_type: type[ast.cmpop], left: Value, right: Value
) -> bool | Unknown:
    if operator_type in _NEGATED_OPERATORS:
        return negate_truth_value(compare_values(interpreter, _NEGATED_OPERATORS[operator_type], left, right))
    if type(left) in SCALAR_TYPES:  # fast paths for the most frequent cases
        if operator_type is ast.Is and right is None:
            return left is None
        if operator_type is ast.Eq and type(right) in SCALAR_TYPES:
            return bool(left == right)
    if isinstance(left, UnionValue):
        results = [compare_values(interpreter, operator_type, option, right) for option in left.options]
        return merge_truth_values(left, results)
    if operator_type is ast.In:
        return _test_membership(interpreter, unwrap_enum(left), right)
    if operator_type is ast.Is and isinstance(left, CONTAINER_TYPES) and not isinstance(right, Unknown):
        return left is right
    left = unwrap_enum(left)
    right = unwrap_enum(right)
    if operator_type in (ast.Is, ast.Eq) and _are_known_to_differ(left, right):
        return False
    if isinstance(left, ExternalName) and left == right:
        return operator_type not in (ast.Lt, ast.Gt)
    if isinstance(left, CONTAINER_TYPES) or isinstance(right, CONTAINER_TYPES):
        charge_traversal(interpreter, left, right)
    if unknown := find_unknown(left) or find_unknown(right):
        return Unknown(unknown.cause, unknown.location or interpreter.get_location())
    if isinstance(left, Instance) and left is not right and left.cls.members is None and right is not None:
        return interpreter.make_unknown("a comparison of objects")
    if operator_type is ast.Is:
        return left is right or (type(left) is type(right) and isinstance(left, (str, int, date)) and left == right)
    try:
        return bool(_COMPARISON_FUNCTIONS[operator_type](left, right))
    except TypeError:
        return interpreter.make_unknown("a comparison that raises TypeError")


def _are_known_to_differ(left: Value, right: Value) -> bool:
    """Return whether the known parts of `left` exclude `right`."""
    if right is None:
        return isinstance(left, (CONTAINER_TYPES, Object)) or is_string(left)
    return isinstance(left, Unknown) and isinstance(right, str) and not left.may_equal(right)


def _test_membership(interpreter: Interpreter, item: Value, container: Value) -> bool | Unknown:
    if isinstance(container, str) and isinstance(item, str):
        charge_traversal(interpreter, container)
        return item in container
    if isinstance(container, (Unknown, str)):
        return copy_unknown(find_unknown([container, item]) or interpreter.make_unknown("a search in a string"))
    if isinstance(container, dict):
        if isinstance(item, str) and item in container and not isinstance(container[item], UnionValue):
            return True
        container = get_keys(container)
    elif isinstance(container, (set, frozenset)) and isinstance(item, str) and item in container:
        return True
    elements = get_elements(interpreter, container)
    if type(item) in SCALAR_TYPES and SCALAR_TYPES.issuperset(map(type, elements)):
        return item in elements
    interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    return compute_any([compare_values(interpreter, ast.Eq, element, item) for element in elements])
