"""Reads the arguments of a `keep_dates(...)` call."""

from datetime import timedelta

from migrate.interpreter import CallResult, Invocation, Object, Value, find_unknown, unwrap_enum
from migrate.model import (
    Airflow,
    DagKey,
    InputFunction,
    InputRule,
    KeptDates,
    LatestRun,
    SensorArgument,
    TimeSchedule,
    Unknown,
)
from migrate.scan.alerts import read_sensor_argument
from migrate.scan.arguments import read_duration, read_id, strip_unknown

_OWN_PARAMETERS = frozenset(
    {"schedule", "inputs", "time_gate", "watched", "dag", "timezone", "intervals", "moving_start", "scheduled_ids"}
)


class KeepDatesReader:
    def __init__(self, call: Invocation, dag_key: DagKey, dag_zone: str | Unknown, airflow: Airflow) -> None:
        self._call = call
        self._dag_key = dag_key
        self._dag_zone = dag_zone
        self._airflow = airflow

    def read_call(self) -> KeptDates:
        keywords = self._call.kwargs
        every = self._call.get_argument(0, "schedule")
        return KeptDates(
            schedule=self._read_schedule(every, keywords.get("timezone"), keywords.get("intervals")),
            location=self._call.location,
            rules=frozendict(self._read_inputs()),
            watched=frozendict(self._read_watched()),
            time_gate=keywords.get("time_gate") is True,
            has_timezone=keywords.get("timezone") is not None,
            allows_moving_start=bool(keywords.get("moving_start")),
            scheduled_ids=bool(keywords.get("scheduled_ids")),
            sensor_arguments=frozendict(self._read_sensor_arguments()),
        )

    def _read_schedule(self, every: Value, zone: Value, intervals: Value) -> TimeSchedule | Unknown:
        """`zone` and `intervals` are None where the call leaves them to their defaults."""
        every = unwrap_enum(every)
        zone = zone or self._dag_zone
        if isinstance(every, timedelta) and isinstance(zone, Unknown):
            zone = "UTC"  # a fixed period is the same in every zone
        if intervals is None:
            intervals = self._airflow.major == 2
        if unknown := find_unknown([every, zone, intervals]):
            return strip_unknown(unknown)
        if isinstance(every, timedelta):
            return TimeSchedule(timedelta(seconds=every.total_seconds()), str(zone), bool(intervals))
        if isinstance(every, str):
            return TimeSchedule(str(every), str(zone), bool(intervals))
        return Unknown("a timetable that is not a cron or a period")

    def _read_inputs(self) -> dict[str | Unknown, tuple[InputRule, ...]]:
        rules_by_dataset = {}
        for entry_index, (name, rules) in enumerate(_list_entries(self._call.get_argument(1, "inputs"))):
            rules_by_dataset[read_id(name)] = tuple(
                self._read_rule(rule, entry_index, rule_index) for rule_index, rule in enumerate(_list_items(rules))
            )
        return rules_by_dataset

    def _read_rule(self, rule: Value, entry_index: int, rule_index: int) -> InputRule:
        if isinstance(rule, CallResult) and getattr(rule.callee, "name", "").endswith(".LatestRun"):
            arguments = dict(zip(("schedule", "timezone", "intervals"), rule.args, strict=False)) | dict(rule.kwargs)
            schedule = self._read_schedule(
                arguments.get("schedule"), arguments.get("timezone"), arguments.get("intervals")
            )
            return schedule if isinstance(schedule, Unknown) else LatestRun(schedule)
        if isinstance(rule, Object):
            return InputFunction(*self._dag_key, entry_index, rule_index)
        delta = read_duration(rule)
        return Unknown("an input whose rule is None") if delta is None else delta

    def _read_watched(self) -> dict[str | Unknown, tuple[str | Unknown, ...]]:
        entries = _list_entries(self._call.kwargs.get("watched"))
        return {read_id(name): tuple(map(read_id, _list_items(targets))) for name, targets in entries}

    def _read_sensor_arguments(self) -> dict[str, SensorArgument]:
        return {
            name: read_sensor_argument(value)
            for name, value in self._call.kwargs.items()
            if isinstance(name, str) and name not in _OWN_PARAMETERS
        }


def get_input_function(call: Invocation, function: InputFunction) -> Value:
    """Return the value in the `inputs` argument of `call` that `function` refers to."""
    _, rules = _list_entries(call.get_argument(1, "inputs"))[function.entry_index]
    return _list_items(rules)[function.rule_index]


def _list_entries(mapping: Value) -> list[tuple[Value, Value]]:
    """Return the items of a dict. Any other value but None gives one entry whose key and value are unknown."""
    if mapping is None:
        return []
    if isinstance(mapping, dict):
        return list(mapping.items())
    unknown = find_unknown(mapping) or Unknown("a value that is not a dict")
    return [(unknown, unknown)]


def _list_items(value: Value) -> list[Value]:
    return list(value) if isinstance(value, (list, tuple)) else [value]
