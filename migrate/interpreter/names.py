"""Name lookup, and assignment to targets."""

import ast
import builtins

from migrate.interpreter.attributes import set_attribute
from migrate.interpreter.containers import find_conditional, get_elements, set_item
from migrate.interpreter.core import Interpreter
from migrate.interpreter.frames import Scope
from migrate.interpreter.modules import resolve_deferred_import
from migrate.interpreter.objects import ExternalName, find_unknown
from migrate.interpreter.values import MISSING, DeferredImport, UnionValue, Value, copy_unknown, make_union

_BUILTIN_NAMES = {name: ExternalName(f"builtins.{name}") for name in dir(builtins) if not name.startswith("__")}


def load_name(interpreter: Interpreter, innermost_scope: Scope, name: str) -> Value:
    """Return the value of `name` in `innermost_scope`. An undefined name is unknown, and reported as an error."""
    scope: Scope | None = innermost_scope
    while scope is not None:
        if name in scope.variables and (value := scope.variables[name]) is not MISSING:
            if type(value) is DeferredImport:
                return resolve_deferred_import(interpreter, value)
            if type(value) is UnionValue and DeferredImport in map(type, value.options):
                return _resolve_deferred_options(interpreter, value)
            return value
        scope = scope.outer
    if name in _BUILTIN_NAMES:
        return _BUILTIN_NAMES[name]
    if wildcard_module := innermost_scope.module.wildcard_module:
        return interpreter.library.resolve(f"{wildcard_module}.{name}")
    unknown = interpreter.make_unknown(f"`{name}` is not defined")
    interpreter.library.record_error(unknown)
    return unknown


def _resolve_deferred_options(interpreter: Interpreter, union: UnionValue) -> Value:
    options = []
    for option in union.options:
        if type(option) is DeferredImport:
            option = resolve_deferred_import(interpreter, option)
        options.append(option)
    return make_union(union, options)


def assign_target(interpreter: Interpreter, target: ast.expr, value: Value) -> None:
    if type(target) is ast.Name:
        interpreter.assign_variable(target.id, value)
    elif isinstance(target, ast.Attribute):
        set_attribute(interpreter, interpreter.evaluate(target.value), target.attr, value)
    elif isinstance(target, ast.Subscript):
        set_item(interpreter, interpreter.evaluate(target.value), interpreter.evaluate(target.slice), value)
    elif isinstance(target, ast.Starred):
        assign_target(interpreter, target.value, value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        for element_target, element in zip(target.elts, _unpack_value(interpreter, target.elts, value), strict=True):
            assign_target(interpreter, element_target, element)


def _unpack_value(interpreter: Interpreter, targets: list[ast.expr], value: Value) -> list[Value]:
    """Return one value for each of `targets`."""
    if isinstance(value, UnionValue):
        unpacked_options = [_unpack_value(interpreter, targets, option) for option in value.options]
        return [make_union(value, options) for options in zip(*unpacked_options, strict=True)]
    elements = get_elements(interpreter, value)
    if conditional := find_conditional(elements):
        return [copy_unknown(conditional)] * len(targets)
    starred_count = len(elements) - len(targets) + 1
    for index, target in enumerate(targets):
        if isinstance(target, ast.Starred) and starred_count >= 0:
            end = index + starred_count
            elements[index:end] = [elements[index:end]]
            break
    if len(elements) == len(targets):
        return elements
    unknown = find_unknown(value) or interpreter.make_unknown("values that do not unpack")
    interpreter.library.record_error(unknown)
    return [unknown] * len(targets)
