"""The context keys and attributes that expose the dates of a run, and the kind of read that each one is."""

import re
from collections.abc import Collection

from migrate.model import FOREIGN_XCOM, TASK_START, DateRead, SourceRange

_DAY_KEYS = {"ds", "ds_nodash", "yesterday_ds", "yesterday_ds_nodash", "tomorrow_ds", "tomorrow_ds_nodash"}
_STORED_DATES = {"logical_date", "execution_date", "data_interval_start", "data_interval_end"}
_DATETIME_KEYS = {"ts", "ts_nodash", "ts_nodash_with_tz", *_STORED_DATES}
_LOST_KEYS = {
    *("next_ds", "next_ds_nodash", "next_execution_date", "prev_ds", "prev_ds_nodash", "prev_execution_date"),
    *("prev_execution_date_success", "prev_start_date_success", "prev_end_date_success"),
    *("prev_data_interval_start_success", "prev_data_interval_end_success"),
}
_EVENT_KEYS = {"triggering_dataset_events", "triggering_asset_events"}  # empty unless an event created the run
CONTEXT_KEYS = {*_DAY_KEYS, *_DATETIME_KEYS, *_LOST_KEYS, *_EVENT_KEYS, "run_id", "task_instance_key_str"}
AMBIGUOUS_KEYS = {"ts", "run_id"}
"""Context keys that are also common outside Airflow, so they count only in a lookup on the context."""

_HISTORY_ATTRIBUTES = {
    *("previous_ti", "previous_ti_success", "get_previous_ti", "get_previous_dagrun", "get_previous_scheduled_dagrun"),
    *("get_previous_execution_date", "get_previous_start_date", "previous_start_date_success"),
    *("get_last_dagrun", "get_latest_execution_date", "latest_execution_date", "get_dagruns_between"),
}
_TIMETABLE_ATTRIBUTES = {
    *("following_schedule", "previous_schedule", "next_dagrun_info"),
    *("schedule_interval", "timetable"),
}
_IDENTITY_ATTRIBUTES = {"run_id", "run_type", "key"}
_CLOCK_ATTRIBUTES = {"start_date", "run_after", "queued_at"}
RUN_ATTRIBUTES = _STORED_DATES | _HISTORY_ATTRIBUTES | _TIMETABLE_ATTRIBUTES | _IDENTITY_ATTRIBUTES | _CLOCK_ATTRIBUTES

DAY_CLOCK_FUNCTIONS = {"today", "yesterday", "tomorrow", "days_ago"}
TIME_CLOCK_FUNCTIONS = {"now", "utcnow"}
TIME_ZONE = re.compile(r"\b[A-Z][A-Za-z]+/[A-Z][\w/]+")
CLOCK_FUNCTIONS = {*TIME_CLOCK_FUNCTIONS, *DAY_CLOCK_FUNCTIONS}

SELF_START_DATE = "self.start_date"
"""The `DateRead.name` of a read that is the task's start date only if `self` is an operator."""

_RUN_EXPRESSION = re.compile(r"(?<![a-z])(ti|dr|task_?instance|dag_?run)(?![a-z])|^(\w+_)?run$", re.IGNORECASE)
_DAG_EXPRESSION = re.compile(r"(?<![a-z])dag\W*$", re.IGNORECASE)
_TASK_EXPRESSION = re.compile(r"(?<![a-z])(task|operator)\W*$|get_task\(", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z_]+")


def build_context_read(key: str, location: SourceRange, *, uses_time_of_day: bool) -> DateRead:
    """`uses_time_of_day` is ignored for a `key` whose value has no time of day."""
    if key == "run_id":
        return DateRead("identity", key, location)
    if key in _LOST_KEYS:
        return DateRead("lost", key, location)
    return DateRead(
        "context",
        key,
        location,
        uses_time_of_day=uses_time_of_day and key in _DATETIME_KEYS,
        interval_end=key == "data_interval_end",
    )


def build_indirect_clock_read(dotted_name: str, location: SourceRange) -> DateRead:
    """Return the read of a clock function that is aliased or passed as a value, so that its uses are not known."""
    return DateRead("clock", f"{dotted_name}()", location, uses_time_of_day=True)


def classify_attribute(owner: str, attribute: str, location: SourceRange, *, uses_time_of_day: bool) -> DateRead | None:
    """Return the read that `owner.attribute` is, if any. `owner` is source text."""
    owner_words = _WORD.findall(owner) or ["run"]
    name = f"{owner_words[-1]}.{attribute}"
    if attribute in _STORED_DATES and owner not in ("self", "cls", "args", "params"):
        return DateRead("stored", name, location, uses_time_of_day, interval_end=attribute == "data_interval_end")
    if attribute in _HISTORY_ATTRIBUTES:
        return DateRead("stored", name, location)
    if attribute in _IDENTITY_ATTRIBUTES and _RUN_EXPRESSION.search(owner):
        return DateRead("identity", name, location)
    if attribute == "start_date" and owner == "self":
        return DateRead("clock", SELF_START_DATE, location)
    if attribute == "start_date" and _TASK_EXPRESSION.search(owner):
        return DateRead("clock", TASK_START, location)
    if attribute in _CLOCK_ATTRIBUTES and _RUN_EXPRESSION.search(owner):
        return DateRead("clock", name, location, uses_time_of_day)
    if attribute in _TIMETABLE_ATTRIBUTES and _DAG_EXPRESSION.search(owner):
        return DateRead("lost", name, location)
    return None


def classify_xcom_pull(parameters: Collection[str], location: SourceRange) -> DateRead | None:
    """Return the read that an `xcom_pull` call with arguments for `parameters` is, if any.

    `xcom_pull` finds another DAG's values by the run id, and earlier values by the stored date.
    """
    if "include_prior_dates" in parameters:
        return DateRead("stored", "the XComs of earlier runs", location)
    if "dag_id" in parameters:
        return DateRead("lost", FOREIGN_XCOM, location)
    return None
