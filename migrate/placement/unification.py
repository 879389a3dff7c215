"""Merges the snippets of all executions of a shared call, such as one in a DAG factory, into one piece of code."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from migrate.model.edits import Code, Import
from migrate.placement.snippets import Part, Snippet, StringLiteral

type Scope = Mapping[str, str]  # the expressions that are valid at a call, with their values in one execution


class _Segment(NamedTuple):
    """A replacement field or a literal character of an f-string."""

    source: str
    values: list[str]  # one for each execution


def unify_snippets(snippets: Sequence[Snippet], scopes: Sequence[Scope]) -> Code | None:
    """Return code that evaluates to `snippets[i]` in `scopes[i]`, or None if there is none.

    Only string literals may differ between the snippets. `scopes` is not read if they are all equal.
    """
    if len({len(snippet) for snippet in snippets}) > 1:
        return None
    sources = []
    for parts in zip(*snippets, strict=True):
        source = _unify_parts(parts, scopes)
        if source is None:
            return None
        sources.append(source)
    imports = dict.fromkeys(part for part in snippets[0] if isinstance(part, Import))
    return Code("".join(sources), tuple(imports))


def _unify_parts(parts: Sequence[Part], scopes: Sequence[Scope]) -> str | None:
    if all(part == parts[0] for part in parts):
        return _format_part(parts[0])
    strings = [part.value for part in parts if isinstance(part, StringLiteral)]
    if len(strings) < len(parts):
        return None
    return _build_f_string(strings, scopes)


def _format_part(part: Part) -> str:
    if isinstance(part, StringLiteral):
        return json.dumps(part.value, ensure_ascii=False)
    if isinstance(part, Import):
        return part.placeholder
    return part


def _build_f_string(strings: list[str], scopes: Sequence[Scope]) -> str | None:
    """Search depth-first for an f-string that evaluates to `strings[i]` in `scopes[i]`."""
    replacement_fields = _find_replacement_fields(scopes)
    end_offsets = tuple(map(len, strings))
    failed_offsets: set[tuple[int, ...]] = set()

    def find_matching_segments(offsets: tuple[int, ...]) -> Iterator[_Segment]:
        if offsets[0] == end_offsets[0]:
            return
        character = strings[0][offsets[0]]
        for segment in (*replacement_fields, _Segment(_escape_character(character), [character] * len(strings))):
            if all(map(str.startswith, strings, segment.values, offsets, strict=True)):
                yield segment

    def match_suffixes(offsets: tuple[int, ...]) -> str | None:
        if offsets == end_offsets:
            return ""
        if offsets in failed_offsets:
            return None
        for segment in find_matching_segments(offsets):
            next_offsets = tuple(offset + len(value) for offset, value in zip(offsets, segment.values, strict=True))
            suffix = match_suffixes(next_offsets)
            if suffix is not None:
                return segment.source + suffix
        failed_offsets.add(offsets)
        return None

    body = match_suffixes((0,) * len(strings))
    if body is None:
        return None
    return f'f"{body}"'


def _find_replacement_fields(scopes: Sequence[Scope]) -> list[_Segment]:
    """Return the expressions whose values differ between `scopes`: longest value first, then shortest expression."""
    segments = []
    for expression in scopes[0]:
        values = [scope.get(expression, "") for scope in scopes]
        if all(values) and len(set(values)) > 1:
            segments.append(_Segment(f"{{{expression}}}", values))
    return sorted(segments, key=lambda segment: (-len(segment.values[0]), len(segment.source)))


def _escape_character(character: str) -> str:
    if character in "{}":
        return character * 2
    return json.dumps(character, ensure_ascii=False)[1:-1]
