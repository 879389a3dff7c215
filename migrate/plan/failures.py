"""What placement and confirmation report to a planner when its plan cannot be carried out."""

from dataclasses import dataclass

from migrate.model import Dag, SourceRange, Task
from migrate.model.plan import SensorFix


@dataclass(frozen=True)
class UnremovableTask:
    """The code that creates or wires `task` cannot be deleted."""

    task: Task


@dataclass(frozen=True)
class TaskInUse:
    """The code at `location` reads a variable that would be deleted with `task`."""

    task: Task
    consumer: Dag
    location: SourceRange


@dataclass(frozen=True)
class UnplacedOutlet:
    """No call can give `task` its outlet without changing other tasks."""

    task: Task


@dataclass(frozen=True)
class UnplacedEdit:
    """An edit that `consumers` need, and that has no alternative, cannot be made without changing other DAGs."""

    description: str  # a noun phrase, which becomes part of the reason's message
    location: SourceRange
    consumers: frozenset[Dag]


@dataclass(frozen=True)
class UnplacedAlert:
    """The argument `keyword` of `sensor` is valid at no insertion point of `consumer`."""

    consumer: Dag
    sensor: Task
    keyword: str


@dataclass(frozen=True)
class MixedForms:
    """One `keep_dates` call must serve all of `consumers`, whose forms differ."""

    consumers: frozenset[Dag]
    has_time_gate: bool  # one of them has


@dataclass(frozen=True)
class UnplacedFix:
    """No call can take `fix` without changing other tasks."""

    fix: SensorFix


type PlacementFailure = (
    UnremovableTask | TaskInUse | UnplacedOutlet | UnplacedEdit | UnplacedAlert | MixedForms | UnplacedFix
)


@dataclass(frozen=True)
class Mismatch:
    """`file` could not be transformed, or its rescan differs from the plan."""

    file: str
    message: str
    dag: Dag | None = None  # from the first scan; None if the mismatch concerns the whole file
    task_without_outlet: Task | None = None  # the planned emitter, if its outlets are what differs
