"""Converts interpreter values, as they are passed to Airflow's constructors, to the types of the model."""

import re
from datetime import timedelta

from migrate.interpreter import SEQUENCES, Value, copy_unknown, find_unknown, get_truth_value, unwrap_enum
from migrate.model import UNKNOWN_SUBSTRING, Unknown

TEMPLATE_CAUSE = "a template"

_TEMPLATE = re.compile(r"\{[{%](?:.*[}%]\}|.*)", re.DOTALL)  # an unclosed template extends to the end


def strip_unknown(unknown: Unknown) -> Unknown:
    """Return `unknown` without the live values that the interpreter's subclasses hold."""
    return Unknown(unknown.cause, unknown.location, str(unknown.text))


def get_unknown_cause(value: Value, default_cause: str) -> Unknown:
    """Return why `value` is unusable: the cause of its first unknown part, else `default_cause`."""
    return copy_unknown(find_unknown(value) or Unknown(default_cause))


def read_id(value: Value) -> str | Unknown:
    value = unwrap_enum(value)
    if isinstance(value, Unknown):
        return strip_unknown(value)
    if not isinstance(value, str):
        return get_unknown_cause(value, "a value that is no id")
    if _TEMPLATE.search(value):
        return Unknown(TEMPLATE_CAUSE, None, _TEMPLATE.sub(UNKNOWN_SUBSTRING, value))
    return str(value)


def read_ids(values: Value) -> tuple[str, ...] | Unknown:
    if not isinstance(values, SEQUENCES):
        return get_unknown_cause(values, "a value that is no list")
    ids = []
    for value in values:
        identifier = read_id(value)
        if isinstance(identifier, Unknown):
            return identifier
        ids.append(identifier)
    if isinstance(values, set):
        ids.sort()
    return tuple(ids)


def read_flag(value: Value) -> bool | Unknown:
    truth_value = get_truth_value(value)
    if isinstance(truth_value, Unknown):
        return strip_unknown(truth_value)
    return truth_value


def read_duration(value: Value) -> timedelta | Unknown | None:
    if value is None:
        return None
    # A pendulum Duration can hold months and years, whose length varies.
    if isinstance(value, timedelta) and not getattr(value, "months", 0) and not getattr(value, "years", 0):
        return timedelta(seconds=value.total_seconds())
    return get_unknown_cause(value, "a value that is no fixed period")


def read_optional_string(value: Value) -> str | None:
    if isinstance(value, str):
        return str(value)
    return None


def strip_dataset_names(names: tuple[str | Unknown, ...]) -> tuple[str | Unknown, ...]:
    return tuple(strip_unknown(name) if isinstance(name, Unknown) else str(name) for name in names)
