"""The arguments of the checks that take more than one value. `hooks` says when each is passed."""

from collections.abc import Collection
from typing import NamedTuple

from migrate.links import ConsumerContext, ProjectIndex, RunMapping
from migrate.links.run_graph import RunGraph
from migrate.model import Dag
from migrate.model.links import Link
from migrate.model.plan import Emitter


class MappedLink(NamedTuple):
    link: Link
    run_mapping: RunMapping


class EditedFile(NamedTuple):
    project_index: ProjectIndex
    path: str


class PlannedEmitter(NamedTuple):
    context: ConsumerContext
    emitter: Emitter
    awaits_whole_dag: bool
    graph: RunGraph  # of `emitter.producer`, without the tasks that the plan deletes
    extended_dags: Collection[Dag]  # those of the producer and the consumer that gain an empty task


class DateRequirement(NamedTuple):
    context: ConsumerContext
    cause: str  # a clause such as "it reads ds"


class ScheduledDataset(NamedTuple):
    project_index: ProjectIndex
    dag: Dag
    name: str
