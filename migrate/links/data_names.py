"""Compares the table name or path of a write with that of a read."""

import re
from fnmatch import fnmatchcase

from migrate.model import (
    DEFAULT_SCHEMAS,
    MASKED_TEMPLATE,
    OTHER_DAY,
    PROCEDURE,
    RUN_DAY,
    TEMPLATE_DELIMITER,
    UNKNOWN_QUERY,
    UNKNOWN_SUBSTRING,
    Access,
    Unknown,
)

_VARIABLE_TEXT = re.compile(f"[{UNKNOWN_SUBSTRING}{OTHER_DAY}{RUN_DAY}*]|{MASKED_TEMPLATE.pattern}")
_TEMPORARY_PATH = re.compile(r"file:/(var/)?tmp/")  # local to each worker, and unrelated DAGs reuse the same names
_SHARD_SUFFIX = re.compile(rf"_(?:\d*\*|\d{{8}}|{MASKED_TEMPLATE.pattern}|{UNKNOWN_SUBSTRING})$")
_DATE_SHARD_SUFFIX = re.compile(f"_{TEMPLATE_DELIMITER}ds(?:_nodash)?{TEMPLATE_DELIMITER}$")
_SCHEME_OR_EXTENSION = re.compile(r"^\w+:/|\.\w+$")
_VIEW_NAME = re.compile(r"(?:^|\.)(?:v|vw|view)_|_(?:v|vw|view)$|(?:^|[._])views\.")
_MIN_KNOWN_LETTER_COUNT = 2  # of a name that has unknown parts
ANY_TABLE_NAMES = (PROCEDURE, UNKNOWN_QUERY)


def may_be_same(write: Access, read: Access) -> bool:
    """Return whether the names can denote the same data. Only the components that both names have are compared."""
    if write.kind == "table":
        identifier_pairs = zip(_split_table_name(write.name), _split_table_name(read.name), strict=False)
        return all(_may_be_same_identifier(first, second) for first, second in identifier_pairs)
    return all(map(_may_match, write.name.split("/"), read.name.split("/"), strict=False))


def may_overlap(first: Access, second: Access) -> bool:
    """Like `may_be_same`, but an unknown part of a path may span several segments, and a procedure has any table."""
    if first.kind != second.kind or first.name.startswith("dataset:") != second.name.startswith("dataset:"):
        return False
    if first.name in ANY_TABLE_NAMES or second.name in ANY_TABLE_NAMES or may_be_same(first, second):
        return True
    return (
        first.kind == "path" and UNKNOWN_SUBSTRING in first.name + second.name and _may_match(first.name, second.name)
    )


def is_specific(access: Access) -> bool:
    """Return whether enough of the name is known for a match to be evidence of a dependency.

    A path needs as many known segments as unknown ones, and one more if its last is unknown. Dates count as neither.
    """
    if access.kind == "table":
        return access.name not in ANY_TABLE_NAMES and _has_known_letters(_split_table_name(access.name)[0])
    segments = _SCHEME_OR_EXTENSION.sub("", access.name).split("/")
    unknown_count = sum(not _has_known_letters(segment) for segment in segments)
    known_count = sum(_has_known_letters(segment) and bool(_VARIABLE_TEXT.sub("", segment)) for segment in segments)
    if _has_known_letters(segments[-1]):
        return known_count >= max(unknown_count, 1)
    return known_count > unknown_count


def is_table_pattern(name: str) -> bool:
    """Return whether `name` may denote other tables than the date shards of one table."""
    return name in ANY_TABLE_NAMES or has_variable_text(_DATE_SHARD_SUFFIX.sub("", _split_table_name(name)[0]))


def looks_like_view(access: Access) -> bool:
    return access.kind == "table" and _VIEW_NAME.search(access.name) is not None


def get_root(path: str) -> str:
    """Return the scheme and the bucket or top-level directory of `path`."""
    segments = path.split("/")
    root_length = 2 if segments[0].endswith(":") else 1
    return "/".join(segments[:root_length])


def has_variable_text(name: str) -> bool:
    return _VARIABLE_TEXT.search(name) is not None


def is_same_table(write: Access, read: Access) -> bool:
    """Return whether both accesses are known to name one table on one connection.

    Precondition: `may_be_same(write, read)`.
    """
    if write.connection is None or write.connection != read.connection:
        return False
    shorter, longer = sorted([_split_table_name(write.name), _split_table_name(read.name)], key=len)
    if len(shorter) == 1:
        is_in_default_schema = len(longer) == 1 or longer[1] in DEFAULT_SCHEMAS
        return is_in_default_schema and UNKNOWN_SUBSTRING not in shorter[0]
    table_and_schema = shorter[:2]
    return table_and_schema == longer[:2] and UNKNOWN_SUBSTRING not in "".join(table_and_schema)


def is_same_path(write_path: str, read_path: str) -> bool:
    """Return whether the paths are known to be equal, or one is known to be a directory that contains the other.

    Variable segments must be identical in both, the first segment after the scheme must be static, and a segment
    that both have must not be nearly all unknown.
    """
    write_segments = write_path.split("/")
    read_segments = read_path.split("/")
    compared_names = [segment for segment in write_segments[: len(read_segments)] if not segment.endswith(":")]
    if not compared_names or _VARIABLE_TEXT.search(compared_names[0]) or _TEMPORARY_PATH.match(write_path):
        return False
    if write_path != read_path and len(compared_names) < 2:
        return False
    return all(map(_is_same_segment, write_segments, read_segments, strict=False))


def strip_shard_suffix(table_name: str) -> str:
    """Map `events_*`, `events_{{ ds_nodash }}` and `events_20240101`, which are shards of one table, to `events_`."""
    return _SHARD_SUFFIX.sub("_", table_name)


def get_static_prefixes(path: str) -> list[str]:
    """Return `path` up to its first variable segment, followed by the directories above that prefix.

    The top-level directory or bucket is not listed as an ancestor, because it is too unspecific.
    """
    segments = path.split("/")
    if segments[0] == "dataset:":
        return [path]
    root_length = 2 if segments[0].endswith(":") else 1
    static_length = root_length
    while static_length < len(segments) and not _VARIABLE_TEXT.search(segments[static_length]):
        static_length += 1
    lengths = [static_length, *range(root_length + 1, static_length)]
    return ["/".join(segments[:length]) for length in lengths]


def _split_table_name(name: str) -> list[str]:
    """Return the identifiers of `name` in the order table, schema, database."""
    return name.split(".")[::-1]


def _has_known_letters(name: str) -> bool:
    """Return whether `name` has no unknown part, or enough letters beside those parts."""
    if UNKNOWN_SUBSTRING not in name:
        return True
    return sum(map(str.isalpha, _VARIABLE_TEXT.sub("", name))) >= _MIN_KNOWN_LETTER_COUNT


def _may_be_same_identifier(first: str, second: str) -> bool:
    return strip_shard_suffix(first) == strip_shard_suffix(second) or _may_match(first, second)


def _may_match(first: str, second: str) -> bool:
    """Return whether some values of their variable parts make the two names equal."""
    first_parts = _VARIABLE_TEXT.split(first)
    second_parts = _VARIABLE_TEXT.split(second)
    if len(first_parts) == 1:
        return Unknown("", text=UNKNOWN_SUBSTRING.join(second_parts)).may_equal(first)
    if len(second_parts) == 1:
        return Unknown("", text=UNKNOWN_SUBSTRING.join(first_parts)).may_equal(second)
    short_prefix, long_prefix = sorted([first_parts[0], second_parts[0]], key=len)
    short_suffix, long_suffix = sorted([first_parts[-1], second_parts[-1]], key=len)
    return long_prefix.startswith(short_prefix) and long_suffix.endswith(short_suffix)


def _is_same_segment(write_segment: str, read_segment: str) -> bool:
    if "*" in read_segment and fnmatchcase(write_segment, read_segment):
        return True
    stems = [_SCHEME_OR_EXTENSION.sub("", segment) for segment in (write_segment, read_segment)]
    if OTHER_DAY in write_segment or not all(map(_has_known_letters, stems)):
        return False
    # A date that Python code formats is an unknown substring.
    return write_segment.replace(RUN_DAY, UNKNOWN_SUBSTRING) == read_segment.replace(RUN_DAY, UNKNOWN_SUBSTRING)
