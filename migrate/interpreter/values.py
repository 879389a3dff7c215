"""The kinds of unknown value, and the conditions under which code runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from migrate.model import UNKNOWN_SUBSTRING, SourceRange, Unknown

Value = Any  # plain data, an `Object` or an `Unknown`
MISSING: Value = sentinel("MISSING")  # the value of a variable, attribute or key that is not set
SEQUENCES = (list, tuple, set, frozenset)
MAX_SIZE = 1_000_000  # the maximum length of a string or container
MAX_INTEGER_BITS = 4096

_MAX_UNION_OPTIONS = 8
_COMPARED_BY_IDENTITY = (Unknown, list, dict, set, tuple)


@dataclass(eq=False, repr=False, slots=True)
class Condition:
    """One execution of code that runs only for some values of `cause`, nested in the condition `outer`."""

    cause: Unknown
    outer: Condition | None


@dataclass(frozen=True, eq=False)
class UnionValue(Unknown):
    """One of `options`. For `a if condition else b`, `arms` holds the locations of `a` and `b`."""

    options: tuple[Value, ...] = ()
    arms: tuple[SourceRange, ...] = ()


@dataclass(frozen=True)
class ConditionalValue(Unknown):
    """An element that occurs in its container zero or more times.

    Equality includes `value`, so that a set keeps distinct elements that were added under the same condition.
    """

    value: Value = None
    condition: Condition | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        try:
            return hash(self.value)
        except TypeError:
            return hash(self.location)


@dataclass(frozen=True, eq=False)
class CallResult(Unknown):
    """The return value of a call to code outside the scan."""

    callee: Value = None
    args: tuple[Value, ...] = ()
    kwargs: dict[Any, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class DerivedValue(Unknown):
    """A value computed from `parts`, which may contain templates or file names."""

    parts: tuple[Value, ...] = ()


@dataclass(frozen=True, eq=False)
class UnknownAttribute(Unknown):
    """The attribute `name` of `owner`, whose value is unknown."""

    owner: Value = None
    name: str = ""


@dataclass(frozen=True, eq=False)
class RelativeDatetime(Unknown):
    """A datetime computed from the current time, such as `now() - timedelta(days=1)`."""

    zone: Value = None
    may_be_future: bool = False  # whether it may be later than the current time
    is_utc_midnight: bool = False  # whether it is known to be 00:00 UTC
    min_lag: timedelta | None = None  # a lower bound of the current time minus this value


@dataclass(eq=False, repr=False)
class DeferredImport:
    """The value of `from module import name` for a project module, until the name is first read."""

    module: Value  # a `Module`
    name: str
    is_resolving: bool = False


class FrozenDict(dict[Any, Value]):
    """A `frozendict`. It derives from `dict` so that all code that reads mappings accepts it."""


def implies(condition: Condition | None, other: Condition | None) -> bool:
    """Return whether `condition` is `other` or is nested in it. None is the condition that always holds."""
    while condition is not other and condition is not None:
        condition = condition.outer
    return condition is other


def get_options(value: Value) -> tuple[Value, ...]:
    if isinstance(value, UnionValue):
        return value.options
    return (value,)


def make_union(cause: Unknown, values: Iterable[Value], arms: tuple[SourceRange, ...] = ()) -> Value:
    """Return a value that is one of `values`, depending on `cause`.

    Nested unions are flattened and duplicates removed. A single option is returned as itself, and more than
    `_MAX_UNION_OPTIONS` as a plain `Unknown`.
    """
    options: list[Value] = []
    for value in values:
        if type(value) is UnionValue:
            for option in value.options:
                _add_option(options, option)
        else:
            _add_option(options, value)
        if len(options) > _MAX_UNION_OPTIONS:
            return copy_unknown(cause)
    if len(options) == 1:
        return options[0]
    return UnionValue(cause.cause, cause.location, _get_common_text(options), tuple(options), arms)


def _add_option(options: list[Value], option: Value) -> None:
    is_compared_by_value = not isinstance(option, _COMPARED_BY_IDENTITY)
    for other in options:
        if other is option or (is_compared_by_value and type(other) is type(option) and option == other):
            return
    options.append(option)


def _get_common_text(options: list[Value]) -> str:
    """Return the common prefix and suffix of `options` around an `UNKNOWN_SUBSTRING`, if all are strings."""
    texts = []
    for option in options:
        text = option.text if isinstance(option, Unknown) else option
        if not isinstance(text, str) or text == UNKNOWN_SUBSTRING:
            return UNKNOWN_SUBSTRING
        texts.append(text)
    prefix = _get_common_prefix(texts)
    reversed_remainders = [text[len(prefix) :][::-1] for text in texts]
    suffix = _get_common_prefix(reversed_remainders)[::-1]
    return prefix + UNKNOWN_SUBSTRING + suffix


def _get_common_prefix(texts: list[str]) -> str:
    first = min(texts)
    last = max(texts)
    for index, character in enumerate(first):
        if character != last[index]:
            return first[:index]
    return first


def derive_unknown(cause: Unknown, *parts: Value, text: str = UNKNOWN_SUBSTRING) -> Unknown:
    return DerivedValue(cause.cause, cause.location, text, parts)


def copy_unknown(value: Unknown) -> Unknown:
    """Return a plain `Unknown` with the cause and location of `value`, but without its text or operands."""
    return Unknown(value.cause, value.location)
