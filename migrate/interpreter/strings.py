"""Formatting and concatenation of strings, which may contain `UNKNOWN_SUBSTRING`."""

import re
import string
from contextlib import suppress
from datetime import date, time, timedelta
from pathlib import PurePath
from typing import cast

from migrate.interpreter.classes import Instance, unwrap_enum
from migrate.interpreter.core import Interpreter
from migrate.interpreter.costs import CHARACTERS_PER_STEP, OBJECTS_PER_STEP, charge_allocation
from migrate.interpreter.frames import Invocation
from migrate.interpreter.objects import Sentinel, find_unknown
from migrate.interpreter.values import MAX_SIZE, MISSING, SEQUENCES, ConditionalValue, Value, derive_unknown
from migrate.model import UNKNOWN_SUBSTRING, Unknown

_FORMATTABLE_TYPES = (str, int, float, bool, type(None), date, time, timedelta, PurePath)
_MAX_FORMATTED_ELEMENTS = 1000
_JOINED_ELEMENTS_PER_STEP = 10
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?([-#0 +]{0,5}\d{0,3}(?:\.\d{1,3})?[sdifrxg%])")
_EXCESSIVE_WIDTH = re.compile(r"\d{5}")


def is_string(value: Value) -> bool:
    """Return whether `value` is a string, or an `Unknown` with some known text."""
    return isinstance(value, str) or (isinstance(value, Unknown) and value.text != UNKNOWN_SUBSTRING)


def concatenate_strings(interpreter: Interpreter, parts: list[str | Unknown]) -> str | Unknown:
    unknown_parts = [part for part in parts if not isinstance(part, str)]
    texts = list(map(_get_text, parts)) if unknown_parts else cast("list[str]", parts)
    length = sum(map(len, texts))
    if length > MAX_SIZE:
        return derive_unknown(interpreter.make_unknown("a string past the size limit"), *parts)
    interpreter.consume_steps(length // CHARACTERS_PER_STEP)
    if unknown_parts:
        return derive_unknown(unknown_parts[0], *unknown_parts, text="".join(texts))
    return "".join(texts)


def format_value(
    interpreter: Interpreter, value: Value, spec: str = "", conversion: str | None = None
) -> str | Unknown:
    """Return the text of the replacement field `{value!conversion:spec}`."""
    if type(value) is str and not spec and not conversion:
        return value
    if isinstance(value, Unknown):
        if spec or conversion == "r":
            return derive_unknown(value, value)
        return derive_unknown(value, value, text=value.text)
    if isinstance(value, Sentinel):
        return format_value(interpreter, value.name, spec)
    if isinstance(value, Instance):
        text = value.call_special_method(interpreter, "__str__")
        if text is not MISSING:
            return format_value(interpreter, text, spec)
        if "enum.StrEnum" in value.cls.external_bases:  # the text of other string enums depends on the Python version
            return format_value(interpreter, unwrap_enum(value), spec)
    if _is_formattable(value) and not _EXCESSIVE_WIDTH.search(spec):
        with suppress(ValueError, TypeError, OverflowError):
            text = format(_apply_conversion(value, conversion), spec)
            charge_allocation(interpreter, text)
            return text
    return derive_unknown(find_unknown(value) or interpreter.make_unknown("the text of an object"), value)


def _is_formattable(value: Value) -> bool:
    if isinstance(value, (list, tuple)):
        if len(value) >= _MAX_FORMATTED_ELEMENTS or not all(type(element) in (str, int) for element in value):
            return False
        return sum(len(element) for element in value if type(element) is str) <= MAX_SIZE
    return isinstance(value, _FORMATTABLE_TYPES)


def _apply_conversion(value: Value, conversion: str | None) -> Value:
    if conversion in ("r", "a"):
        return repr(value)
    return str(value) if conversion else value


def format_percent(interpreter: Interpreter, template: str | Unknown, values: Value) -> str | Unknown:
    """Return `template % values`."""
    positional_values = iter(values if isinstance(values, tuple) else [values])
    named_values = values if isinstance(values, dict) else {}
    prefix, *pieces = _PERCENT_FIELD.split(_get_text(template))
    interpreter.consume_steps(len(pieces) // OBJECTS_PER_STEP)
    parts = [_wrap_substring(prefix, template)]
    for key, spec, literal in zip(pieces[0::3], pieces[1::3], pieces[2::3], strict=True):
        if key:
            value = named_values.get(key, MISSING)
        elif spec == "%":
            value = "%"
        else:
            value = next(positional_values, MISSING)
        parts.append(_format_percent_field(interpreter, spec, value))
        parts.append(_wrap_substring(literal, template))
    return concatenate_strings(interpreter, parts)


def _format_percent_field(interpreter: Interpreter, spec: str, value: Value) -> str | Unknown:
    if spec in ("s", "%") or not isinstance(value, (int, float, str)):
        return format_value(interpreter, value)
    try:
        text = f"%{spec}" % value
    except TypeError, ValueError, OverflowError:
        return interpreter.make_unknown("a format that fails")
    charge_allocation(interpreter, text)
    return text


def call_format(template: str | Unknown, interpreter: Interpreter, call: Invocation) -> str | Unknown:
    """Return the result of `template.format(...)`."""
    try:
        fields = list(string.Formatter().parse(_get_text(template)))
    except ValueError:
        return interpreter.make_unknown("a format that fails", call.node)
    interpreter.consume_steps(len(fields) // OBJECTS_PER_STEP)
    parts = []
    positional_values = iter(call.args)
    for literal, name, spec, conversion in fields:
        parts.append(_wrap_substring(literal, template))
        if name is None:
            continue
        if name.isdecimal():
            value = call.get_argument(int(name), name, MISSING)
        elif name:
            value = call.kwargs.get(name, MISSING)
        else:
            value = next(positional_values, MISSING)
        parts.append(format_value(interpreter, value, spec or "", conversion))
    return concatenate_strings(interpreter, parts)


def join_strings(interpreter: Interpreter, separator: str, elements: Value) -> str | Unknown:
    """Return `separator.join(elements)`."""
    if isinstance(elements, Unknown):
        return derive_unknown(elements, elements)
    if not isinstance(elements, (list, tuple, dict)):
        cause = "the order of a set" if isinstance(elements, SEQUENCES) else "joined values"
        return derive_unknown(interpreter.make_unknown(cause), elements)
    interpreter.consume_steps(len(elements) // _JOINED_ELEMENTS_PER_STEP)
    parts: list[str | Unknown] = []
    for element in elements:
        if parts:
            parts.append(separator)
        if type(element) is ConditionalValue:
            parts.append(derive_unknown(element, element))
        else:
            parts.append(format_value(interpreter, unwrap_enum(element)))
    return concatenate_strings(interpreter, parts)


def _get_text(value: str | Unknown) -> str:
    return value if isinstance(value, str) else value.text


def _wrap_substring(substring: str, template: str | Unknown) -> str | Unknown:
    """Return `substring` of `template` as an `Unknown` if it contains an unknown part, else unchanged."""
    if isinstance(template, Unknown) and UNKNOWN_SUBSTRING in substring:
        return derive_unknown(template, template, text=substring)
    return substring
