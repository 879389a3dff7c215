"""The facts about one task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from migrate.model.schedules import SensorArgument
from migrate.model.source import Call, ConstructorCall, SourceRange
from migrate.model.unknown import UNKNOWN_SUBSTRING, Unknown

DEFAULT_TIMEOUT = timedelta(days=7)
"""Default value of `ExternalTaskSensor.timeout`."""

ALERT_DEFAULTS: Mapping[str, SensorArgument] = frozendict(
    timeout=DEFAULT_TIMEOUT.total_seconds(),
    failed_states=None,
    execution_timeout=None,
    mode="poke",
    poke_interval=60,
    retries=0,
    retry_delay=timedelta(minutes=5),
    on_retry_callback=None,
    on_failure_callback=None,
    email=None,
    email_on_failure=True,
    email_on_retry=True,
)
"""The arguments that determine when a sensor fails and who is notified, with Airflow's defaults."""

TaskKind = Literal["work", "empty", "branch", "short-circuit", "latest-only", "sensor", "marker", "trigger"]

DateResolver = Callable[[datetime], tuple[datetime, ...] | Unknown]
"""Maps a consumer's logical date to the logical dates that its sensor waits for."""


class TaskKey(NamedTuple):
    """Identifies a task in a project. DAG ids cannot do so, since they may be unknown or duplicated."""

    entry_file: str
    dag_unique_name: str | None  # None for a sensor whose DAG is unknown
    task_id: str  # for a sensor whose DAG is unknown, with a suffix that makes it unique


@dataclass(frozen=True)
class DateFunction:
    """The `execution_date_fn` of the sensor `task`. `Analyzer.get_date_resolver` evaluates it."""

    task: TaskKey


@dataclass(frozen=True)
class Sensor:
    """The arguments of an ExternalTaskSensor. Without `task_ids` and `group_id` it waits for the whole DAG."""

    dag_id: str | Unknown
    task_ids: tuple[str, ...] | Unknown = ()
    group_id: str | Unknown | None = None
    delta: timedelta | Unknown | None = None
    date_function: DateFunction | Unknown | None = None
    date_function_source: str | None = None  # an expression for it that is valid throughout the DAG's file
    allowed_states: frozenset[str] | Unknown = frozenset({"success"})
    failed_states: frozenset[str] | Unknown = frozenset()
    skipped_states: frozenset[str] | Unknown = frozenset()
    soft_fail: bool | Unknown = False
    never_fail: bool | Unknown = False  # an exception in a poke skips it
    silent_fail: bool | Unknown = False  # an exception in a poke is only logged
    mode: str | Unknown = "poke"
    deferrable: bool | Unknown = False
    check_existence: bool | Unknown = False
    timeout: timedelta | Unknown = DEFAULT_TIMEOUT
    custom: str | None = None  # why its class may behave differently from Airflow's
    alert_arguments: Mapping[str, SensorArgument] = frozendict()  # the keys of `ALERT_DEFAULTS` that it has or inherits


@dataclass(frozen=True)
class Marker:
    """An ExternalTaskMarker: clearing it clears the task `task_id` of the DAG `dag_id`."""

    dag_id: str | Unknown
    task_id: str | Unknown


@dataclass(frozen=True)
class Trigger:
    """A TriggerDagRunOperator."""

    dag_id: str | Unknown
    plain: bool  # it passes no configuration or date, and does not wait for completion


@dataclass(frozen=True)
class Task:
    """A task's position in its DAG. `Analyzer` tells what it does at run time."""

    key: TaskKey
    id: str  # may contain UNKNOWN_SUBSTRING
    operator: str
    kind: TaskKind
    location: SourceRange  # the outermost call that creates only this task
    constructor_call: ConstructorCall
    upstream: frozenset[str] = frozenset()
    conditional_upstream: frozenset[str] = frozenset()  # the subset of `upstream` that depends on a condition
    trigger_rule: str | Unknown = "all_success"
    depends_on_past: bool | Unknown = False  # or `wait_for_downstream`
    date_limits: tuple[datetime | Unknown | None, ...] = (None, None)  # `start_date` and `end_date`, if not the DAG's
    soft_fail: bool | Unknown = False
    is_any_sensor: bool = False  # it waits with a timeout, for another DAG or for anything else
    mapped: bool = False
    may_map_to_nothing: bool = False  # it is skipped if the list that it maps over is empty
    setup: bool = False
    teardown: bool = False  # a teardown task whose state does not affect that of the run
    waits_for_downstream: bool = False
    skips_children_only: bool = False  # a short circuit with `ignore_downstream_trigger_rules=False`
    is_external: bool = False  # code outside the scan creates it, so it may represent several tasks
    conditional: Unknown | None = None  # the condition under which it exists
    outlets: tuple[str | Unknown, ...] = ()
    takes_outlets: bool = True  # an `outlets=` that reaches its constructor is emitted whenever it succeeds
    callbacks: frozenset[str] = frozenset()  # the callback, SLA and email arguments that are set
    assigned_attributes: frozenset[str] = frozenset()  # those that code sets after the constructor
    sensor: Sensor | None = None
    marker: Marker | None = None
    trigger: Trigger | None = None
    ignored: bool = False
    in_context: bool = True  # it joins its DAG through `with` or `@dag`
    dag_argument: bool = False  # it joins its DAG through `dag=`
    used_as_value: SourceRange | None = None  # where code reads the object, other than to set dependencies
    call_stack: tuple[Call, ...] = ()  # the calls that led to its creation, innermost first
    decorated_call: Call | None = None  # for TaskFlow, the `f` of `f(...)`, which can take `.override`

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def is_partially_known(self) -> bool:
        """Whether its existence or its id is known only at run time."""
        return bool(self.conditional) or self.is_external or UNKNOWN_SUBSTRING in self.id
