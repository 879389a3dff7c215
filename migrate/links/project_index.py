"""Indexes over all DAGs and links of a project. The expensive ones are built on first use."""

import os
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from migrate.links.data_dependencies import DataDependencyIndex
from migrate.links.data_overlaps import DataOverlapIndex
from migrate.links.graphs import find_cycle_members, reverse_edges
from migrate.links.module_locations import ModuleLocator
from migrate.links.name_hints import NameHints
from migrate.links.staggers import StaggerEvidence
from migrate.model import (
    UNKNOWN_SUBSTRING,
    Dag,
    DatasetSchedule,
    Lookup,
    Project,
    Sensor,
    SourceRange,
    Task,
    Unknown,
    find_reachable,
)
from migrate.model.links import Link
from migrate.scan import Analyzer
from migrate.settings import Settings


class DagTask(NamedTuple):
    dag: Dag
    task: Task


class SensorLink(NamedTuple):
    """A sensor link whose consumer is known, with the optional attributes of `link` resolved."""

    link: Link
    consumer: Dag
    task: Task
    sensor: Sensor


class ProjectIndex:
    def __init__(
        self,
        project: Project,
        analyzer: Analyzer,
        settings: Settings,
        links: list[Link],
        stagger_evidence: StaggerEvidence | None = None,
    ) -> None:
        self.project = project
        self.analyzer = analyzer
        self.settings = settings
        self.links = links
        self.module_locator = ModuleLocator(project, settings)
        self._stagger_evidence = stagger_evidence or StaggerEvidence(project, analyzer)

        self.links_into: dict[Dag, list[Link]] = defaultdict(list)
        self.links_from: dict[str | None, list[Link]] = defaultdict(list)  # by `Link.producer_id`
        for link in links:
            self.links_from[link.producer_id].append(link)
            if link.consumer:
                self.links_into[link.consumer].append(link)

        self.dag_by_task: dict[Task, Dag] = {}
        self.emitters: dict[str, list[DagTask]] = defaultdict(list)  # by dataset name
        self.markers: dict[tuple[object, object], list[DagTask]] = defaultdict(list)  # by target DAG id and task id
        self.tasks_by_call: dict[SourceRange, list[Task]] = defaultdict(list)  # those that an edit of the call affects
        for dag in project.dags:
            for task in dag.tasks.values():
                self._index_task(dag, task)

    def _index_task(self, dag: Dag, task: Task) -> None:
        self.dag_by_task[task] = dag
        for outlet in task.outlets:
            self.emitters[_get_known_text(outlet)].append(DagTask(dag, task))
        if task.marker:
            self.markers[task.marker.dag_id, task.marker.task_id].append(DagTask(dag, task))
        call_locations = {call.location for call in task.constructor_call.open_calls}
        if task.decorated_call:
            call_locations.add(task.decorated_call.location)
        for location in call_locations:
            self.tasks_by_call[location].append(task)

    @property
    def data_dependencies(self) -> DataDependencyIndex:
        return self._stagger_evidence.data_dependencies

    @cached_property
    def data_overlaps(self) -> DataOverlapIndex:
        return DataOverlapIndex(self.project, self.analyzer)

    @property
    def name_hints(self) -> NameHints:
        return self._stagger_evidence.name_hints

    # Sensors and other code that refers to a DAG's runs

    @cached_property
    def sensor_links(self) -> list[SensorLink]:
        return [
            SensorLink(link, consumer, link.task, link.task.sensor)
            for consumer, links in self.links_into.items()
            for link in links
            if link.task and link.task.sensor
        ]

    @cached_property
    def partially_known_sensors(self) -> dict[Unknown, list[Link]]:
        """The sensor links whose `external_dag_id` is not fully known, by the pattern that it matches."""
        links_by_pattern: dict[Unknown, list[Link]] = defaultdict(list)
        for link in self.links_from.get(None, ()):
            if link.task and link.task.sensor and isinstance(link.task.sensor.dag_id, Unknown):
                links_by_pattern[Unknown("", text=link.task.sensor.dag_id.text)].append(link)
        return links_by_pattern

    @cached_property
    def lookups_by_dag_id(self) -> dict[str, list[Lookup]]:
        lookups: dict[str, list[Lookup]] = defaultdict(list)
        for lookup in self.analyzer.find_lookups():
            lookups[lookup.dag_id].append(lookup)
        return lookups

    def may_be_triggered_by_code(self, dag: Dag) -> bool:
        """Return whether code other than the tasks of `find_triggers` may start a run of `dag`."""
        return any(lookup.kind in ("trigger", "possible") for lookup in self.lookups_by_dag_id.get(dag.name, ()))

    # Datasets

    def get_emitters(self, dataset_name: str) -> list[DagTask]:
        """Return the tasks that have `dataset_name` as an outlet. Airflow ignores a trailing slash in a URI."""
        spellings = {dataset_name}
        if "://" in dataset_name:
            normalised_name = dataset_name.rstrip("/")
            spellings |= {normalised_name, f"{normalised_name}/"}
        return [emitter for spelling in sorted(spellings) for emitter in self.emitters.get(spelling, ())]

    def may_have_unknown_emitter(self, dataset_name: str) -> bool:
        """Return whether an outlet whose name is only partially known may equal `dataset_name`."""
        return any(pattern.may_equal(dataset_name) for pattern in self._partially_known_outlets)

    def has_one_emitter(self, dataset_name: str) -> bool:
        return len(self.get_emitters(dataset_name)) == 1 and not self.may_have_unknown_emitter(dataset_name)

    @cached_property
    def _partially_known_outlets(self) -> list[Unknown]:
        return [Unknown("", text=name) for name in self.emitters if UNKNOWN_SUBSTRING in name]

    @cached_property
    def dataset_schedules(self) -> dict[Dag, DatasetSchedule]:
        """The DAGs that are already scheduled on datasets."""
        return {dag: dag.schedule for dag in self.project.dags if isinstance(dag.schedule, DatasetSchedule)}

    @cached_property
    def dataset_names(self) -> set[str]:
        """Every name that is used in an outlet or a schedule."""
        names = set(self.emitters)
        for schedule in self.dataset_schedules.values():
            names.update(map(_get_known_text, schedule.names))
        return names

    # The graph of DAGs

    @cached_property
    def dataset_producers(self) -> dict[Dag, list[Dag]]:
        """For each dataset-scheduled DAG, the DAGs that emit its datasets."""
        return {
            dag: [emitter.dag for name in schedule.names for emitter in self.get_emitters(_get_known_text(name))]
            for dag, schedule in self.dataset_schedules.items()
        }

    @cached_property
    def dataset_consumers(self) -> dict[Dag, list[Dag]]:
        """For each DAG that emits datasets, the DAGs that are scheduled on them."""
        return reverse_edges(self.dataset_producers)

    @cached_property
    def upstream(self) -> dict[Dag, list[Dag]]:
        """For each DAG, the DAGs that it directly waits for or is started by."""
        edges = {dag: list(self.dataset_producers.get(dag, ())) for dag in self.project.dags}
        for consumer, links in self.links_into.items():
            edges[consumer] += [link.producer for link in links if link.producer]
        for task, dag in self.dag_by_task.items():
            if task.trigger and isinstance(task.trigger.dag_id, str):
                for target in self.project.dags_by_id.get(task.trigger.dag_id, ()):
                    edges[target].append(dag)
        return edges

    def find_triggers(self, dag: Dag) -> list[DagTask]:
        """Return the tasks that trigger `dag`, then those whose partially known target may be `dag`."""
        triggers = list(self._triggers_by_target.get(dag.name, ()))
        for pattern in self._partially_known_trigger_targets:
            if pattern.may_equal(dag.name):
                triggers += self._triggers_by_target[pattern.text]
        return triggers

    @cached_property
    def _triggers_by_target(self) -> dict[str, list[DagTask]]:
        triggers: dict[str, list[DagTask]] = {}
        for task, dag in self.dag_by_task.items():
            if task.trigger:
                triggers.setdefault(_get_known_text(task.trigger.dag_id), []).append(DagTask(dag, task))
        return triggers

    @cached_property
    def _partially_known_trigger_targets(self) -> list[Unknown]:
        return [Unknown("", text=target) for target in self._triggers_by_target if UNKNOWN_SUBSTRING in target]

    def is_cyclic_edge(self, producer: Dag, consumer: Dag) -> bool:
        """Return whether `producer`, which is upstream of `consumer`, is also downstream of it."""
        return {producer, consumer} <= self.cycle_members and consumer in self.find_ancestors(producer)

    def find_ancestors(self, dag: Dag) -> set[Dag]:
        """Return the DAGs that are transitively upstream of `dag`."""
        return find_reachable([dag], self.upstream.__getitem__)

    @cached_property
    def cycle_members(self) -> set[Dag]:
        """The DAGs that are transitively upstream of themselves."""
        return find_cycle_members(self.upstream)

    # Files

    def may_edit(self, file: str) -> bool:
        """Return whether `file` is selected, is not generated, and is not imported by an unread file.

        A rescan could not show the effect of an edit on the DAGs of an unread file.
        """
        if not self.settings.may_edit(file) or file in self.project.generated:
            return False
        module_name = os.path.basename(file).removesuffix(".py")
        return module_name not in self._names_imported_by_unread_files

    @cached_property
    def _names_imported_by_unread_files(self) -> set[str]:
        return {name for unread in self.project.loaded_unread_files for name in unread.imported_names}


def _get_known_text(name: str | Unknown) -> str:
    return name if isinstance(name, str) else name.text
