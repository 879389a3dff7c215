"""The result of planning: verdicts and forms in Airflow's terms, as frozen and picklable data."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Literal

from migrate.model import Dag, SensorArgument, Task, TimeSchedule
from migrate.model.links import Link, Reason

type Verdict = Literal["convert", "ask", "keep"]

type EmitterKind = Literal[
    "existing",  # the task has the outlet already
    "outlet",  # the task gains the outlet
    "added",  # a new empty task has the outlet
    "placeholder",  # the placeholder task of a removed trigger has the outlet
]


@dataclass(frozen=True)
class Barrier:
    """An added `all_done` task, through which an added emitter waits for tasks whose states must not affect it."""

    task_id: str
    upstream_ids: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Emitter:
    """The task of `producer` that emits `dataset`. Consumers that wait for the same tasks share one instance."""

    producer: Dag
    dataset: str
    task_id: str
    kind: EmitterKind
    upstream_ids: tuple[str, ...] = ()  # upstream task ids of an added task; empty for the DAG's leaves at import time
    trigger_rule: str = "all_success"  # `trigger_rule` of an added task
    barrier: Barrier | None = None  # a further parent of an added task


@dataclass(frozen=True)
class PairingSummary:
    """How the runs of a consumer pair with the runs of one producer."""

    consumer_schedule: TimeSchedule
    constant_delta: timedelta | None  # the equivalent `execution_delta`, if one exists
    is_one_to_one: bool
    min_advance: timedelta  # the least time by which the last input is due before the consumer; negative if after
    max_advance: timedelta


@dataclass(frozen=True)
class Input:
    """One dataset that a consumer is scheduled on, and the producer runs that each of its runs waits for."""

    dataset: str
    producer: Dag
    task_ids: tuple[str, ...]  # the tasks that precede the event; empty for the whole DAG
    emitter_task_id: str  # id of the emitting task, which may be an added one
    pairings: tuple[PairingSummary, ...]  # empty if either DAG has no time schedule


@dataclass(frozen=True, eq=False)
class Decision:
    """The verdict that `links` share. `consumer` is None for a sensor whose DAG is unknown.

    A consumer has one decision, and a second with the verdict `keep` if only some of its sensors must stay.
    """

    consumer: Dag | None
    links: tuple[Link, ...]
    verdict: Verdict
    reasons: tuple[Reason, ...] = ()  # those that prevent the conversion, `keep` level first
    accepted_reasons: tuple[Reason, ...] = ()  # those that `--accept` overrides
    keeps_dates: bool = False
    keep_dates_reason: str | None = None
    inputs: tuple[Input, ...] = ()  # for the verdict `ask`, the inputs that accepting would give
    start_advance: timedelta = timedelta()  # how much earlier than its old schedule the consumer starts, at most
    repairs: tuple[str, ...] = ()  # defects of the existing links that the conversion corrects
    ungated_task_ids: tuple[str, ...] = ()  # ids of the tasks that are not yet downstream of every sensor
    time_gate_reasons: tuple[str, ...] = ()  # why a dated consumer must not start before its old time

    @property
    def is_time_gated(self) -> bool:
        return bool(self.time_gate_reasons)


@dataclass(frozen=True)
class DeltaRule:
    """Selects the producer run whose logical date is `delta` before the consumer's."""

    delta: timedelta
    sensors: tuple[Task, ...] = ()  # the sensors whose `execution_delta` evaluates to `delta`


@dataclass(frozen=True)
class FunctionRule:
    """Selects the producer runs whose logical dates a sensor's `execution_date_fn` returns."""

    source: str  # an expression for the function, valid in the file of the consumer's first insertion point


@dataclass(frozen=True)
class LatestRunRule:
    """Selects the latest producer run that is due when the consumer's run is."""

    producer_schedule: TimeSchedule


type RunRule = DeltaRule | FunctionRule | LatestRunRule


@dataclass(frozen=True)
class DatedInput:
    """What the `inputs` and `watched` arguments of `keep_dates` say about one dataset."""

    dataset: str
    rules: tuple[RunRule, ...]  # empty if only the default pairing can express them
    watched: tuple[str, ...]  # one `dag`, or each `dag/task`, whose state counts
    has_default_pairing: bool  # `rules` select only the scheduled run of the same day or hour, so need no entry

    @property
    def needs_watched(self) -> bool:
        return self.watched != (self.dataset,)


@dataclass(frozen=True)
class CarriedArgument:
    """An argument of `sensor` that `keep_dates` takes over."""

    keyword: str
    value: SensorArgument
    sensor: Task


@dataclass(frozen=True)
class RuntimeModule:
    """A copy of the module that defines `keep_dates`."""

    file: str
    import_name: str


@dataclass(frozen=True)
class KeepDatesCall:
    """The arguments of a consumer's `keep_dates(...)` call."""

    module: RuntimeModule
    schedule: TimeSchedule
    inputs: tuple[DatedInput, ...]
    needs_timezone: bool  # `schedule.zone` cannot be taken from the DAG
    moving_start: bool
    time_gate: bool
    sensor_arguments: tuple[CarriedArgument, ...] = ()
    keeps_alert: bool = False  # every one of `sensor_arguments` must be written, as opposed to those that can be


@dataclass(frozen=True, eq=False)
class Conversion:
    """All that changes when `consumer` converts, or gains inputs if it has `kept_dates` already."""

    consumer: Dag
    emitters: tuple[Emitter, ...]  # one for each new dataset of the schedule, in order
    deleted_tasks: tuple[Task, ...]  # sensors, markers and triggers that are removed without a replacement
    placeholder_tasks: tuple[Task, ...]  # sensors and triggers that an empty task with the same id replaces
    keep_dates: KeepDatesCall | None  # None for the plain form


@dataclass(frozen=True, eq=False)
class SensorFix:
    """Sets the argument `keyword` of the sensor `task` to `value`."""

    dag: Dag
    task: Task
    keyword: str
    value: timedelta | str | bool | tuple[str, ...]
    field_name: str  # the field of `Sensor` that `keyword` sets


@dataclass(frozen=True, eq=False)
class Plan:
    """`migrate` plans `decisions` and `conversions`; `migrate check --fix` plans `sensor_fixes`."""

    decisions: tuple[Decision, ...] = ()  # a producer's decision precedes those of its consumers
    conversions: tuple[Conversion, ...] = ()  # one for each decision with the verdict `convert`, in scan order
    sensor_fixes: tuple[SensorFix, ...] = ()
    # Groups of consumers that must deploy together because they share edited code. Empty until the plan is confirmed.
    coupled_consumers: tuple[frozenset[Dag], ...] = ()

    @cached_property
    def converted(self) -> tuple[Decision, ...]:
        return tuple(decision for decision in self.decisions if decision.verdict == "convert")

    @cached_property
    def barriers(self) -> Mapping[Dag, Barrier]:
        """The barrier that is added to each producer. Only the emitter for a whole DAG has one."""
        emitters = [emitter for conversion in self.conversions for emitter in conversion.emitters]
        return {emitter.producer: emitter.barrier for emitter in emitters if emitter.barrier}

    @cached_property
    def deleted_tasks(self) -> frozenset[Task]:
        return frozenset(task for conversion in self.conversions for task in conversion.deleted_tasks)

    @cached_property
    def placeholder_tasks(self) -> frozenset[Task]:
        return frozenset(task for conversion in self.conversions for task in conversion.placeholder_tasks)

    @cached_property
    def removed_tasks(self) -> frozenset[Task]:
        return self.deleted_tasks | self.placeholder_tasks

    @cached_property
    def module_files(self) -> tuple[str, ...]:
        """The paths at which a runtime module is required."""
        files = [conversion.keep_dates.module.file for conversion in self.conversions if conversion.keep_dates]
        return tuple(dict.fromkeys(files))
