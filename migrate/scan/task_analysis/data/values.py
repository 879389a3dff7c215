"""Extracts strings and names from the interpreter's values."""

from collections.abc import Iterator
from pathlib import PurePath

from migrate.interpreter import SEQUENCES, CallResult, ConditionalValue, Object, UnionValue, Value, unwrap_enum
from migrate.model import UNKNOWN_SUBSTRING, Unknown


def iterate_strings(value: Value) -> Iterator[str]:
    """Yield the strings that `value` may be or contain. A partially known one contains UNKNOWN_SUBSTRING."""
    value = unwrap_enum(value)
    if isinstance(value, (str, PurePath)):
        yield str(value)
    elif isinstance(value, SEQUENCES):
        for element in value:
            yield from iterate_strings(element)
    elif isinstance(value, UnionValue):
        yield from iterate_strings(value.options)
    elif isinstance(value, ConditionalValue):
        yield from iterate_strings(value.value)
    elif isinstance(value, Unknown) and value.text.strip(UNKNOWN_SUBSTRING):
        yield value.text


def iterate_names(value: Value) -> Iterator[str]:
    """Like `iterate_strings`, but yield UNKNOWN_SUBSTRING for a value that is known only at run time."""
    value = unwrap_enum(value)
    if isinstance(value, SEQUENCES):
        for element in value:
            yield from iterate_names(element)
    elif isinstance(value, UnionValue):
        yield from iterate_names(value.options)
    elif isinstance(value, ConditionalValue):
        yield from iterate_names(value.value)
    elif isinstance(value, Unknown):
        yield value.text
    elif isinstance(value, Object):  # such as an XCom reference, or a constant of a module outside the scan
        yield UNKNOWN_SUBSTRING
    else:
        yield from iterate_strings(value)


def get_name(value: Value) -> str:
    """Return the dotted name of an external name, the name of an attribute, or an empty string."""
    name: str = getattr(value, "name", "")
    return name


def get_callee_name(result: CallResult) -> str:
    return get_name(result.callee)
