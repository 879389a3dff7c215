"""The dates in a task's context, as values that are unknown in a condition and recognisable in a name."""

from migrate.interpreter import UnknownAttribute, Value
from migrate.model import RUN_DAY, Unknown

_CAUSE = "the date of the run"
_RUN_DATETIME: Value = Unknown(_CAUSE, text=RUN_DAY)
_FORMATTING_METHODS = ("strftime", "date", "isoformat", "to_date_string")

# A string has its own template as its text, so a name built in Python equals the same name built in Jinja.
DATE_CONTEXT = frozendict(
    ds=Unknown(_CAUSE, text="{{ ds }}"),
    ds_nodash=Unknown(_CAUSE, text="{{ ds_nodash }}"),
    logical_date=_RUN_DATETIME,
    execution_date=_RUN_DATETIME,
    data_interval_start=_RUN_DATETIME,
    data_interval_end=_RUN_DATETIME,
)


def find_formatted_date(callee: Value) -> Value:
    """Return the result of `callee` if it formats a datetime of `DATE_CONTEXT`, or else None."""
    if isinstance(callee, UnknownAttribute) and callee.owner is _RUN_DATETIME and callee.name in _FORMATTING_METHODS:
        return _RUN_DATETIME
    return None
