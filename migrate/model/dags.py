"""The facts about one DAG."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from migrate.model.deployment import Airflow
from migrate.model.graphs import find_reachable
from migrate.model.schedules import KeptDates, MovingStart, Schedule, SensorArgument
from migrate.model.source import ConstructorCall, InsertionPoint, SourceRange
from migrate.model.tasks import Task
from migrate.model.unknown import UNKNOWN_SUBSTRING, Unknown, format_id


class DagKey(NamedTuple):
    """Identifies a DAG in a project. Its id alone cannot, since it may be unknown or duplicated."""

    entry_file: str  # the file whose import creates the DAG
    unique_name: str  # `Dag.name`, with a suffix that counts the DAGs of that name in the file


@dataclass(frozen=True)
class Dag:
    key: DagKey
    id: str | Unknown
    location: SourceRange
    schedule: Schedule
    tasks: Mapping[str, Task]
    airflow: Airflow
    constructor_call: ConstructorCall
    groups: Mapping[str, frozenset[str]] = frozendict()  # group id -> task ids, with those of nested groups
    start_date: datetime | Unknown | None = None
    end_date: datetime | Unknown | None = None
    catchup: bool | Unknown | None = None  # None if the argument is absent
    owner: str | None = None
    description: str | None = None
    default_args: frozenset[str] | Unknown = frozenset()  # the keys
    default_alert_arguments: Mapping[str, SensorArgument] = frozendict()  # `ALERT_DEFAULTS` keys of `default_args`
    has_failure_callback: bool = False
    incomplete: Unknown | None = None  # why tasks or edges may be missing
    incomplete_groups: Mapping[str, Unknown] = frozendict()  # group id -> why it may have further tasks
    has_library_call: bool = False  # its block keeps the result of an unknown library's call, which may add tasks
    has_positional_read: bool = False  # code depends on the position or the number of its tasks
    fails_fast: bool = False  # `fail_stop` or `fail_fast`
    allowed_run_types: frozenset[str] | Unknown | None = None
    required_param: str | None = None  # the name of a param without a valid default
    common_arguments: frozenset[str] = frozenset()  # those that every task has or inherits
    conditional: Unknown | None = None  # the condition under which it exists
    sometimes_unscheduled: bool = False  # the schedule is None in some environments
    schedule_branch: SourceRange | None = None  # the `cron` of `cron if condition else None`
    starts_paused: bool = False  # `is_paused_upon_creation=True`
    moving_start: MovingStart | None = None
    may_start_later: bool = False  # its start date is unknown, and may be in the future
    schedule_read: SourceRange | None = None  # where code reads the schedule attribute of the DAG
    kept_dates: KeptDates | None = None
    ignored: bool = False
    insertion_points: tuple[InsertionPoint, ...] = ()  # innermost first
    assigned_attributes: frozenset[str] = frozenset()  # those that code sets after the constructor
    modifying_files: tuple[str, ...] = ()  # files that import `entry_file`, and modify the DAG or cause its creation

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def entry_file(self) -> str:
        return self.key.entry_file

    @property
    def name(self) -> str:
        return format_id(self.id)

    @property
    def effective_catchup(self) -> bool | Unknown:
        """`catchup`, or Airflow's `catchup_by_default` if the argument is absent."""
        return self.airflow.default_catchup if self.catchup is None else self.catchup

    @cached_property
    def downstream(self) -> Mapping[str, list[str]]:
        children: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        for task in self.tasks.values():
            for parent in task.upstream:
                children[parent].append(task.id)
        return children

    @cached_property
    def sensors(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks.values() if task.sensor)

    def is_known_to_lack(self, task_id: str) -> bool:
        """Return whether no task can have `task_id`, in any environment."""
        if task_id in self.tasks or self.incomplete:
            return False
        for task in self.tasks.values():
            if task.is_external:
                return False
            if UNKNOWN_SUBSTRING in task.id and Unknown("", text=task.id).may_equal(task_id):
                return False
        return True

    def get_ancestors(self, task_ids: Iterable[str]) -> set[str]:
        return find_reachable(task_ids, lambda task_id: self.tasks[task_id].upstream)

    def get_descendants(self, task_ids: Iterable[str]) -> set[str]:
        return find_reachable(task_ids, self.downstream.__getitem__)
