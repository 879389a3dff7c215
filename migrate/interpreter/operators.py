"""Binary and unary operators, and truth values."""

import ast
import operator
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import PurePath

from migrate.interpreter.classes import unwrap_enum
from migrate.interpreter.containers import get_elements, update_mapping
from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.costs import charge_allocation, charge_traversal
from migrate.interpreter.objects import SCALAR_TYPES, ExternalName, find_unknown
from migrate.interpreter.relative_datetimes import shift_datetime
from migrate.interpreter.strings import concatenate_strings, format_percent, format_value, is_string
from migrate.interpreter.values import (
    MAX_INTEGER_BITS,
    MAX_SIZE,
    MISSING,
    SEQUENCES,
    ConditionalValue,
    FrozenDict,
    RelativeDatetime,
    UnionValue,
    Value,
    copy_unknown,
)
from migrate.model import UNKNOWN_SUBSTRING, Unknown

CONTAINER_TYPES = (*SEQUENCES, dict)

_BINARY_FUNCTIONS: dict[type[ast.operator], Callable[[Value, Value], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
    ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul,
}


def apply_binary_operator(
    interpreter: Interpreter, operator_type: type[ast.operator], left: Value, right: Value
) -> Value:
    """Apply the first implementation of the operator: that of `left`, of `right`, of the library or of Python."""
    result: Value = NotImplemented
    if isinstance(left, Object):
        result = left.apply_operator(interpreter, operator_type, right, reflected=False)
    if result is NotImplemented and isinstance(right, Object):
        result = right.apply_operator(interpreter, operator_type, left, reflected=True)
    if result is NotImplemented:
        result = interpreter.library.apply_operator(interpreter, operator_type, left, right)
    if result is not NotImplemented:
        return result
    left = unwrap_enum(left)
    right = unwrap_enum(right)
    result = _apply_to_partly_known(interpreter, operator_type, left, right)
    if result is NotImplemented:
        return _apply_real_operator(interpreter, operator_type, left, right)
    return result


def _apply_to_partly_known(
    interpreter: Interpreter, operator_type: type[ast.operator], left: Value, right: Value
) -> Value:
    """Apply an operation that preserves the known parts of its operands, or return NotImplemented for any other."""
    if operator_type is ast.Mod and is_string(left):
        return format_percent(interpreter, left, right)
    if operator_type is ast.Add and (is_string(left) or is_string(right)):
        return concatenate_strings(interpreter, [format_value(interpreter, left), format_value(interpreter, right)])
    if operator_type is ast.Div and (isinstance(left, PurePath) or is_string(right)) and find_unknown([left, right]):
        parts = [format_value(interpreter, left), "/", format_value(interpreter, right)]
        return concatenate_strings(interpreter, parts)
    if operator_type is ast.Add and (isinstance(left, list) or isinstance(right, list)):
        elements = get_elements(interpreter, left) + get_elements(interpreter, right)
        if len(elements) > MAX_SIZE:
            return interpreter.make_unknown("a list past the size limit")
        return interpreter.register_container(elements)
    if operator_type is ast.BitOr and (isinstance(left, dict) or isinstance(right, dict)):
        mapping = interpreter.register_container(FrozenDict() if isinstance(left, FrozenDict) else {})
        update_mapping(interpreter, mapping, left)
        update_mapping(interpreter, mapping, right)
        return mapping
    if isinstance(left, RelativeDatetime) and isinstance(right, timedelta):
        if operator_type is ast.Add:
            return shift_datetime(left, right)
        if operator_type is ast.Sub:
            return shift_datetime(left, -right)
    return NotImplemented


def _apply_real_operator(
    interpreter: Interpreter, operator_type: type[ast.operator], left: Value, right: Value
) -> Value:
    for operand in (left, right):
        if isinstance(operand, (Unknown, ExternalName, set)) and (unknown := find_unknown(operand)):
            return copy_unknown(unknown)
    if _exceeds_size_limit(operator_type, left, right):
        return interpreter.make_unknown("a value past the size limit")
    try:
        result = _BINARY_FUNCTIONS[operator_type](left, right)
    except (ArithmeticError, TypeError, ValueError) as error:
        return interpreter.make_unknown(f"an operation that raises {type(error).__name__}")
    charge_allocation(interpreter, result)
    if operator_type is ast.Mult:  # whatever reads `[[0] * n] * n` visits every element of every row
        charge_traversal(interpreter, result)
    return result


def _exceeds_size_limit(operator_type: type[ast.operator], left: Value, right: Value) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        return _estimate_bit_length(operator_type, left, right) > MAX_INTEGER_BITS
    if isinstance(left, bytes) and operator_type is ast.Mod:  # the format can have any width
        return True
    left_size = _get_size(left)
    right_size = _get_size(right)
    if left_size is None or right_size is None:
        return False
    if operator_type is ast.Mult:
        return left_size * right_size > MAX_SIZE
    return left_size + right_size > MAX_SIZE


def _estimate_bit_length(operator_type: type[ast.operator], left: int, right: int) -> int:
    """Return the approximate bit length of the result, or of the larger operand if the result is no larger."""
    if operator_type is ast.Pow:
        return left.bit_length() * right
    if operator_type is ast.LShift:
        return left.bit_length() + right
    if operator_type is ast.Mult:
        return left.bit_length() + right.bit_length()
    return max(left.bit_length(), right.bit_length())


def _get_size(operand: Value) -> int | None:
    if isinstance(operand, (str, bytes, list, tuple)):
        return len(operand)
    if isinstance(operand, PurePath):
        return len(str(operand))
    return operand if isinstance(operand, int) else None


def apply_unary_operator(interpreter: Interpreter, operator_type: type[ast.unaryop], operand: Value) -> Value:
    if operator_type is ast.Not:
        return negate_truth_value(get_truth_value(operand))
    if isinstance(operand, (int, float, timedelta)):
        if operator_type is ast.USub:
            return -operand
        if operator_type is ast.UAdd:
            return operand
    return copy_unknown(find_unknown(operand) or interpreter.make_unknown("a unary operation"))


def get_truth_value(value: Value) -> bool | Unknown:
    """Return `bool(value)`, or the reason why it is unknown."""
    if type(value) in SCALAR_TYPES:
        return bool(value)
    if isinstance(value, UnionValue):
        return merge_truth_values(value, map(get_truth_value, value.options))
    if isinstance(value, Unknown):
        return True if value.text.strip(UNKNOWN_SUBSTRING) else copy_unknown(value)
    if isinstance(value, ExternalName):
        return find_unknown(value) or True
    if isinstance(value, CONTAINER_TYPES) and value and all(type(element) is ConditionalValue for element in value):
        return copy_unknown(next(iter(value)))
    return value is not MISSING and bool(value)


def negate_truth_value(truth_value: bool | Unknown) -> bool | Unknown:
    return truth_value if isinstance(truth_value, Unknown) else not truth_value


def merge_truth_values(cause: Unknown, truth_values: Iterable[bool | Unknown]) -> bool | Unknown:
    """Return the boolean that all of `truth_values` equal, or else an `Unknown` for `cause`."""
    merged: bool | None = None
    for truth_value in truth_values:
        if not isinstance(truth_value, bool) or merged not in (None, truth_value):
            return copy_unknown(cause)
        merged = truth_value
    assert merged is not None
    return merged


def compute_any(truth_values: list[bool | Unknown]) -> bool | Unknown:
    """Return `any(truth_values)` in three-valued logic."""
    if True in truth_values:
        return True
    return find_unknown(truth_values) or False


def compute_all(truth_values: list[bool | Unknown]) -> bool | Unknown:
    """Return `all(truth_values)` in three-valued logic."""
    if False in truth_values:
        return False
    return find_unknown(truth_values) or True
