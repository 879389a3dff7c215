"""Reads the arguments that determine when a sensor fails and who is notified, as values that compare across scans."""

import ast
from collections.abc import Callable, Mapping
from datetime import timedelta

from migrate.interpreter import (
    MISSING,
    SEQUENCES,
    CallResult,
    Class,
    ConditionalValue,
    DerivedValue,
    ExternalName,
    Function,
    Instance,
    Method,
    Partial,
    UnionValue,
    UnknownAttribute,
    Value,
    find_unknown,
    unwrap_enum,
)
from migrate.model import ALERT_DEFAULTS, SensorArgument, Unknown

_MAX_DEPTH = 4  # of the objects that a description includes


def read_alert_arguments(get_argument: Callable[[str, Value], Value]) -> Mapping[str, SensorArgument]:
    """Return the keys of `ALERT_DEFAULTS` for which `get_argument(keyword, default)` has a value."""
    values = {keyword: get_argument(keyword, MISSING) for keyword in ALERT_DEFAULTS}
    return frozendict(
        {keyword: read_sensor_argument(value) for keyword, value in values.items() if value is not MISSING}
    )


def read_sensor_argument(value: Value) -> SensorArgument:
    """An object or an unknown value becomes an `Unknown` whose `text` tells it from other such values."""
    value = unwrap_enum(value)
    if value is None:
        return None
    if isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, timedelta):
        return timedelta(seconds=value.total_seconds())
    if isinstance(value, (list, tuple)):
        return tuple(map(read_sensor_argument, value))
    if isinstance(value, (set, frozenset)):
        return tuple(sorted(map(read_sensor_argument, value), key=repr))
    unknown = find_unknown(value) or Unknown("an object such as a callback")
    return Unknown(unknown.cause, text=_describe_value(value, _MAX_DEPTH))


def _describe_value(value: Value, depth: int) -> str:
    """Return a description that contains no source position."""
    if value is None or isinstance(value, (str, int, float, timedelta)):
        return repr(value)
    parts = _list_parts(value) if depth else []
    return f"{type(value).__name__}({', '.join(_describe_value(part, depth - 1) for part in parts)})"


def _list_parts(value: Value) -> list[Value]:
    if isinstance(value, SEQUENCES):
        return list(value)
    match value:
        case dict():
            return [part for entry in value.items() for part in entry]
        case Function():
            name = ast.unparse(value.node) if isinstance(value.node, ast.Lambda) else value.name
            return [value.scope.file, name, *value.defaults.values(), *_list_closure_values(value)]
        case Method():
            return [value.function, value.receiver]
        case Partial():
            return [*value.preset.args, value.preset.kwargs]
        case Class():
            return [value.file, value.name]
        case Instance():
            return [value.cls, value.attributes]
        case ExternalName():
            return [value.name]
        case CallResult():
            return [value.callee, *value.args, value.kwargs]
        case UnknownAttribute():
            return [value.owner, value.name]
        case UnionValue():
            return list(value.options)
        case DerivedValue():
            return list(value.parts)
        case ConditionalValue():
            return [value.value]
        case Unknown():
            return [value.cause, value.text]
    return []


def _list_closure_values(function: Function) -> list[Value]:
    """Return the variables of enclosing functions that `function` reads."""
    values: list[Value] = []
    scope = function.scope
    if scope.outer:
        names = sorted({node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)})
        while scope.outer:
            values += [scope.variables[name] for name in names if name in scope.variables]
            scope = scope.outer
    return values
