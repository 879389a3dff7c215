"""Links between DAGs, and the reasons for not converting one."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from migrate.model import Dag, Sensor, SourceRange, Task


class Evidence(NamedTuple):
    """An indication that the consumer of a stagger depends on its producer."""

    text: str
    producer_location: SourceRange
    consumer_location: SourceRange


@dataclass(frozen=True, eq=False)
class Link:
    """A dependency of one DAG on another that a dataset could replace."""

    kind: Literal["sensor", "stagger", "trigger"]
    producer_id: str | None  # None if it is known only at run time
    producer: Dag | None  # None unless exactly one scanned DAG has `producer_id`
    consumer: Dag | None  # None for a sensor whose DAG is not known
    location: SourceRange
    task_ids: tuple[str, ...] = ()  # the awaited tasks of the producer; empty means the whole DAG
    task: Task | None = None  # the sensor or the trigger; None for a stagger
    proven: bool = True  # False for a stagger that is only suggested
    evidence: tuple[Evidence, ...] = ()
    unproven_cause: str | None = None  # why the staggers into `consumer` are not proven, whatever their `evidence`

    @property
    def sensor(self) -> Sensor | None:
        return self.task.sensor if self.task else None


class Reason(NamedTuple):
    """Why a consumer is not converted by default. Only the module of `code` in `rules/reasons/` constructs one."""

    code: str
    message: str  # describes this occurrence; the rule's documentation has the general explanation
    location: SourceRange | None = None
