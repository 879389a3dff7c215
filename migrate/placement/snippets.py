"""New code as a sequence of parts. String literals are separate parts, so that an f-string can replace them."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

from migrate.model.edits import Import
from migrate.timing import split_duration

_TIMEDELTA = Import("datetime", "timedelta")


class StringLiteral(NamedTuple):
    value: str


type Part = str | StringLiteral | Import  # a `str` is source text
type Snippet = tuple[Part, ...]


def join_snippets(snippets: Iterable[Snippet], separator: str = ", ") -> Snippet:
    parts: list[Part] = []
    for index, snippet in enumerate(snippets):
        if index > 0:
            parts.append(separator)
        parts += snippet
    return tuple(parts)


def build_string(value: str) -> Snippet:
    return (StringLiteral(value),)


def build_call(function: Part, /, *arguments: Snippet, **keywords: Snippet) -> Snippet:
    keyword_arguments = [(f"{name}=", *value) for name, value in keywords.items()]
    return (function, "(", *join_snippets([*arguments, *keyword_arguments]), ")")


def build_list(elements: Iterable[Snippet]) -> Snippet:
    return ("[", *join_snippets(elements), "]")


def build_element_or_list(elements: list[Snippet]) -> Snippet:
    """Return the only element of `elements`, or a list display of all of them."""
    if len(elements) == 1:
        return elements[0]
    return build_list(elements)


def build_dict(entries: Mapping[str, Snippet]) -> Snippet:
    items = [(StringLiteral(key), ": ", *value) for key, value in entries.items()]
    return ("{", *join_snippets(items), "}")


def build_timedelta(duration: timedelta) -> Snippet:
    amounts = split_duration(duration)
    if not amounts:
        return build_call(_TIMEDELTA, ("0",))
    sign = "-" if duration < timedelta() else ""
    return build_call(_TIMEDELTA, **{unit: (f"{sign}{amount}",) for unit, amount in amounts.items()})
