"""One consumer with its links: the input of the rules for reasons."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from migrate.links import flow
from migrate.links.alerts import describe_alert
from migrate.links.project_index import ProjectIndex
from migrate.links.run_mappings import RunMapping, build_run_mapping, get_consumer_timetable
from migrate.model import Dag, DateAnalysis, DateRead, Sensor, Task, TimeSchedule
from migrate.model.links import Link
from migrate.scan import Analyzer
from migrate.timing import Pairing


class ConsumerContext:
    """`links` are those into `dag` that would convert together. The sensor of any other link stays."""

    def __init__(self, project_index: ProjectIndex, dag: Dag, links: list[Link]) -> None:
        self.project_index = project_index
        self.project = project_index.project
        self.analyzer = project_index.analyzer
        self.settings = project_index.settings
        self.dag = dag
        self.links = links
        self.timetable = get_consumer_timetable(dag, self.links)
        self.run_mappings: dict[Link, RunMapping] = {
            link: build_run_mapping(self.analyzer, link, self.timetable) for link in self.links
        }

    @cached_property
    def sensors(self) -> list[tuple[Task, Sensor]]:
        return [(link.task, link.sensor) for link in self.links if link.task and link.sensor]

    @cached_property
    def remaining_tasks(self) -> list[Task]:
        """The tasks of the DAG other than the sensors of `links`."""
        removed_tasks = {task for task, _ in self.sensors}
        return [task for task in self.dag.tasks.values() if task not in removed_tasks]

    @property
    def producers(self) -> Iterator[tuple[Link, Dag]]:
        """Each link whose producer is resolved, with that producer."""
        return ((link, link.producer) for link in self.links if link.producer)

    @property
    def linked_dags(self) -> list[Dag]:
        """The consumer, then its resolved producers, without duplicates."""
        producers = [producer for _, producer in self.producers]
        return list(dict.fromkeys([self.dag, *producers]))

    @property
    def outgoing_links(self) -> list[Link]:
        """The links in which this consumer is the producer."""
        return self.project_index.links_from.get(self.dag.name, [])

    @property
    def is_triggered(self) -> bool:
        """Whether its link is a `TriggerDagRunOperator`, as opposed to sensors and staggers."""
        return self.links[0].kind == "trigger"

    @cached_property
    def pairings(self) -> list[Pairing]:
        return list(dict.fromkeys(mapping.pairing for mapping in self.run_mappings.values() if mapping.pairing))

    @cached_property
    def alert(self) -> str | None:
        """The callback, email or listener that reports a missing input today, as a noun phrase."""
        return describe_alert(self.project, self.dag, self.links)

    @cached_property
    def can_be_dated(self) -> bool:
        """Whether every link pairs the runs of two timetables, which `keep_dates` requires."""
        return all(mapping.pairing for mapping in self.run_mappings.values())

    @cached_property
    def date_reads(self) -> list[DateRead]:
        return list_date_reads(self.analyzer, self.dag, self.remaining_tasks)

    @property
    def uses_dag_timezone(self) -> bool:
        """Whether `timetable` has the time zone of the DAG, as opposed to one of its own."""
        if self.dag.kept_dates:
            return not self.dag.kept_dates.has_timezone
        return isinstance(self.dag.schedule, TimeSchedule) and not self.dag.schedule.timetable

    def has_default_pairing(self, link: Link) -> bool:
        """Return whether `keep_dates` selects the producer runs of `link` without an entry in `inputs`.

        The default ignores manual runs. One that has a logical date of the producer's schedule replaces the scheduled
        run, so only an entry finds the input of that date.
        """
        if link.producer and self._may_trigger_with_date(link.producer):
            return False
        pairing = self.run_mappings[link].pairing
        return self.uses_dag_timezone and pairing is not None and pairing.is_same_period

    def _may_trigger_with_date(self, producer: Dag) -> bool:
        """Return whether scanned code may create a manual run of `producer` with a logical date that it chooses."""
        if self.project_index.may_be_triggered_by_code(producer):
            return True
        return any(task.trigger and not task.trigger.plain for _, task in self.project_index.find_triggers(producer))

    @cached_property
    def ungated_tasks(self) -> list[Task]:
        """The tasks that perform work and are not downstream of every sensor."""
        gated_by_sensor = [flow.find_unconditional_descendants(self.dag, task.id) for task, _ in self.sensors]
        work_tasks = [task for task in self.dag.tasks.values() if flow.performs_work(task) and task.kind != "sensor"]
        return [task for task in work_tasks if not all(task.id in gated_ids for gated_ids in gated_by_sensor)]


def list_date_analyses(analyzer: Analyzer, dag: Dag, tasks: Iterable[Task]) -> list[DateAnalysis]:
    """Return the analyses of `tasks`, of the callbacks and the deadline of `dag`, and of the cluster policies.

    Sensors and markers are excluded: a marker is removed with its sensor, and a remaining sensor has its own rules.
    """
    work_tasks = [task for task in tasks if task.kind not in ("sensor", "marker")]
    return [*map(analyzer.analyze_dates, work_tasks), analyzer.analyze_callback_dates(dag), analyzer.policy_dates]


def list_date_reads(analyzer: Analyzer, dag: Dag, tasks: Iterable[Task]) -> list[DateRead]:
    return [read for analysis in list_date_analyses(analyzer, dag, tasks) for read in analysis.reads]
