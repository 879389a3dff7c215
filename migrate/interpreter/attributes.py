"""Attribute access on every kind of value. Of plain data, only the types in `_IMMUTABLE_TYPES` expose real methods."""

import re
from datetime import date, datetime, time, timedelta
from functools import partial
from pathlib import PurePath

lazy import pendulum

from migrate.interpreter.classes import unwrap_enum
from migrate.interpreter.container_methods import find_container_method
from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.frames import Invocation
from migrate.interpreter.local_files import PATH_METHODS
from migrate.interpreter.objects import NativeFunction
from migrate.interpreter.pure_calls import call_pure, wrap_pure
from migrate.interpreter.relative_datetimes import SHIFT_METHODS, call_shift_method
from migrate.interpreter.strings import call_format, join_strings
from migrate.interpreter.values import (
    MISSING,
    CallResult,
    RelativeDatetime,
    UnionValue,
    UnknownAttribute,
    Value,
    derive_unknown,
    make_union,
)
from migrate.model import UNKNOWN_SUBSTRING, Unknown

_IMMUTABLE_TYPES = (str, date, time, timedelta, PurePath, re.Match, tuple, frozenset)
_TYPES_WITHOUT_ATTRIBUTES = frozenset({CallResult, UnknownAttribute})
# These read the clock or the local time zone, or give access to arbitrary objects.
_IMPURE_ATTRIBUTES = {"now", "today", "utcnow", "astimezone", "timestamp", "fromtimestamp", "format_map", "re"}
_PENDULUM_ATTRIBUTES = {
    *("add", "subtract", "at", "on", "set", "start_of", "end_of", "next", "previous", "first_of", "last_of", "nth_of"),
    *("in_timezone", "in_tz", "astimezone", "day_of_week", "days_in_month", "quarter", "to_date_string", "format"),
}
# Applied to a text that contains `UNKNOWN_SUBSTRING`, these transform its known parts correctly.
_PARTIAL_STRING_METHODS = {"lower", "upper", "strip", "lstrip", "rstrip", "replace", "removeprefix", "removesuffix"}


def get_attribute(interpreter: Interpreter, owner: Value, name: str) -> Value:
    """Return the attribute `name` of `owner`, or an `UnknownAttribute`."""
    if type(owner) not in _TYPES_WITHOUT_ATTRIBUTES:
        attribute = find_attribute(interpreter, owner, name)
        if attribute is not MISSING:
            return attribute
    if isinstance(owner, Unknown):
        return UnknownAttribute(owner.cause, owner.location, UNKNOWN_SUBSTRING, owner, name)
    interpreter.possible_error_count += 1
    return UnknownAttribute(f"`.{name}` is known only at run time", interpreter.get_location(), owner=owner, name=name)


def find_attribute(interpreter: Interpreter, owner: Value, name: str) -> Value:
    """Return the attribute `name` of `owner`, or MISSING."""
    if isinstance(owner, Object):
        attribute = owner.get_attribute(interpreter, name)
        if attribute is MISSING and (enum_value := unwrap_enum(owner)) is not owner:
            return find_attribute(interpreter, enum_value, name)
        return attribute
    if isinstance(owner, Unknown):
        return _find_attribute_of_unknown(interpreter, owner, name)
    if isinstance(owner, (dict, list, set)):
        return find_container_method(owner, name)
    if isinstance(owner, _IMMUTABLE_TYPES) or (isinstance(owner, bytes) and name == "decode"):
        return _find_attribute_of_immutable(owner, name)
    return MISSING


def set_attribute(interpreter: Interpreter, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, UnionValue):
        for option in owner.options:
            interpreter.run_conditionally(owner, set_attribute, interpreter, option, name, value)
    elif isinstance(owner, Object):
        owner.set_attribute(interpreter, name, value)


def _find_attribute_of_unknown(interpreter: Interpreter, owner: Unknown, name: str) -> Value:
    if isinstance(owner, UnionValue):
        attributes = [get_attribute(interpreter, option, name) for option in owner.options if option is not MISSING]
        return make_union(owner, attributes)
    if isinstance(owner, RelativeDatetime) and name in SHIFT_METHODS:
        return NativeFunction(lambda interpreter, call: call_shift_method(owner, name, call))
    if owner.text == UNKNOWN_SUBSTRING:
        return MISSING
    if name == "format":
        return NativeFunction(partial(call_format, owner))
    if name in _PARTIAL_STRING_METHODS:
        return NativeFunction(partial(_call_partial_string_method, owner, name))
    return MISSING


def _call_partial_string_method(owner: Unknown, name: str, interpreter: Interpreter, call: Invocation) -> Unknown:
    result = call_pure(interpreter, getattr(owner.text, name), call)
    text = result if isinstance(result, str) else UNKNOWN_SUBSTRING
    return derive_unknown(owner, owner, result, text=text)


def _find_attribute_of_immutable(owner: Value, name: str) -> Value:
    if isinstance(owner, str) and name == "format":
        return NativeFunction(partial(call_format, owner))
    if isinstance(owner, str) and name == "join":
        return NativeFunction(lambda interpreter, call: join_strings(interpreter, owner, call.get_argument(0)))
    if isinstance(owner, PurePath) and name in PATH_METHODS:
        return NativeFunction(partial(PATH_METHODS[name], owner))
    if isinstance(owner, PurePath) and name == "parents":
        return tuple(owner.parents)
    if isinstance(owner, datetime) and owner.tzinfo and name in _PENDULUM_ATTRIBUTES:
        attribute = getattr(pendulum.instance(owner), name, MISSING)
    elif name.startswith("_") or name in _IMPURE_ATTRIBUTES:
        return MISSING
    else:
        attribute = getattr(owner, name, MISSING)
    if callable(attribute):
        return NativeFunction(wrap_pure(attribute))
    return attribute
