"""Task and group ids, whose unknown parts are written as `UNKNOWN_SUBSTRING`."""

import re
from collections.abc import Container

from migrate.interpreter import Interpreter, Value, unwrap_enum
from migrate.model import UNKNOWN_SUBSTRING, Unknown


def convert_value_to_id(value: Value) -> str:
    value = unwrap_enum(value)
    if isinstance(value, str):
        return value
    if isinstance(value, Unknown):
        return value.text
    return UNKNOWN_SUBSTRING


def convert_id_to_value(interpreter: Interpreter, node_id: str) -> str | Unknown:
    if UNKNOWN_SUBSTRING in node_id:
        return Unknown("an id that is known only at run time", interpreter.get_location(), node_id)
    return node_id


def make_unique_id(requested_id: str, existing_ids: Container[str]) -> str:
    """Return `requested_id`, with Airflow's next suffix (`__1`, `__2`, ...) if it is in `existing_ids`."""
    if requested_id not in existing_ids:
        return requested_id
    stem = re.sub(r"__\d+$", "", requested_id)
    # An exponential search, since one function can be called thousands of times.
    used_suffix = 0
    free_suffix = 1
    while f"{stem}__{free_suffix}" in existing_ids:
        used_suffix = free_suffix
        free_suffix *= 2
    while free_suffix - used_suffix > 1:
        middle = (used_suffix + free_suffix) // 2
        if f"{stem}__{middle}" in existing_ids:
            used_suffix = middle
        else:
            free_suffix = middle
    return f"{stem}__{free_suffix}"
