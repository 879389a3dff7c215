"""Infers staggers: pairs of time-scheduled DAGs in which the later one reads what the earlier one writes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from migrate.links import flow
from migrate.links.data_dependencies import DataDependency, DataDependencyIndex, find_external_reads
from migrate.links.name_hints import NameHints
from migrate.links.neighbours import find_dags_with_predecessor, runs_shortly_after
from migrate.links.stagger_coverage import StaggerCoverage
from migrate.links.stagger_writers import find_writer_problems
from migrate.model import PROCEDURE, Dag, Project, find_reachable
from migrate.model.links import Evidence, Link
from migrate.scan import Analyzer, get_access_use


class StaggerEvidence:
    """Owns the two indexes of undeclared dependencies in `project`, which link discovery and the rules share."""

    def __init__(self, project: Project, analyzer: Analyzer) -> None:
        self.project = project
        self.analyzer = analyzer
        self.data_dependencies = DataDependencyIndex(project, analyzer)

    @cached_property
    def name_hints(self) -> NameHints:
        return NameHints(self.project)


def find_staggers(evidence: StaggerEvidence, declared_links: Iterable[Link]) -> list[Link]:
    """Return the staggers that `declared_links`, which are the sensors and the stated links, do not already cover.

    Unproven staggers are returned only for a consumer that has no declared or proven link. A consumer with sensors
    gets none: it declares its inputs, and is time-gated if it reads more.
    """
    links_into: dict[Dag, list[Link]] = defaultdict(list)
    for link in declared_links:
        if link.consumer:
            links_into[link.consumer].append(link)

    data_links_into: dict[Dag, list[Link]] = {}
    for consumer in find_dags_with_predecessor(evidence.project):
        if isinstance(consumer.id, str) and not consumer.sensors:
            data_links = _find_data_links(evidence, consumer, links_into[consumer])
            data_links_into[consumer] = data_links
            links_into[consumer] += [link for link in data_links if link.proven]

    staggers: list[Link] = []
    for consumer, data_links in data_links_into.items():
        if links_into[consumer]:
            staggers += [link for link in data_links if link.proven and not _is_implied(link, links_into)]
        elif data_links:
            staggers += data_links
        else:
            staggers += evidence.name_hints.suggest_links(consumer)
    return staggers


def _find_data_links(evidence: StaggerEvidence, reader: Dag, declared_links: Sequence[Link]) -> list[Link]:
    """Return links that are all proven or all unproven."""
    index = evidence.data_dependencies
    if not any(runs_shortly_after(reader, dependency.writer) for dependency in index.find_inputs(reader)):
        return []  # without parsing the reader's SQL
    reads = list(find_external_reads(evidence.analyzer, reader))
    inputs = list(index.find_inputs(reader, reads))
    declared_producers = {link.producer for link in declared_links}
    dependencies_by_writer = _group_by_candidate_writer(reader, inputs, declared_producers)
    certain_writers = [
        writer
        for writer, dependencies in dependencies_by_writer.items()
        if any(dependency.is_certain for dependency in dependencies)
    ]
    coverage = StaggerCoverage(evidence.analyzer, reader, reads, inputs)
    problems = chain(
        *(find_writer_problems(evidence.project, evidence.analyzer, writer, reader) for writer in certain_writers),
        coverage.find_problems(certain_writers, declared_producers),
    )
    problem = next(problems, None) if certain_writers else None
    if certain_writers and problem is None:
        dependencies_by_writer = {writer: dependencies_by_writer[writer] for writer in certain_writers}
    return [
        _build_data_link(evidence, writer, reader, dependencies, problem)
        for writer, dependencies in dependencies_by_writer.items()
    ]


def _group_by_candidate_writer(
    reader: Dag, inputs: Sequence[DataDependency], declared_producers: Collection[Dag | None]
) -> dict[Dag, list[DataDependency]]:
    # If several DAGs write one name, a declared link to one of them identifies the producer of that name.
    covered_names = {dependency.read.name for dependency in inputs if dependency.writer in declared_producers}
    dependencies_by_writer: dict[Dag, list[DataDependency]] = defaultdict(list)
    for dependency in inputs:
        if dependency.read.name in covered_names or not isinstance(dependency.writer.id, str):
            continue
        if runs_shortly_after(reader, dependency.writer) and dependency.suggests_link:
            dependencies_by_writer[dependency.writer].append(dependency)
    return {
        writer: dependencies
        for writer, dependencies in dependencies_by_writer.items()
        if any(get_access_use(dependency.write) not in ("clears", "view") for dependency in dependencies)
    }


def _build_data_link(
    evidence: StaggerEvidence, writer: Dag, reader: Dag, dependencies: Sequence[DataDependency], problem: str | None
) -> Link:
    """`problem` is the reason why the links into `reader` are unproven, even those with a certain dependency."""
    assert isinstance(writer.id, str)
    certain_dependencies = [dependency for dependency in dependencies if dependency.is_certain]
    if certain_dependencies:
        dependencies = [dependency for dependency in dependencies if dependency.is_possible]
    evidence_by_name: dict[str, Evidence] = {}
    for dependency in certain_dependencies or dependencies:
        text = _describe_dependency(dependency)
        evidence_by_name[dependency.read.name] = Evidence(text, dependency.write.location, dependency.read.location)
    has_unique_id = len(evidence.project.dags_by_id[writer.id]) == 1
    return Link(
        kind="stagger",
        producer_id=writer.id,
        producer=writer if has_unique_id else None,
        consumer=reader,
        location=reader.location,
        task_ids=_find_awaited_task_ids(evidence.analyzer, writer, dependencies),
        proven=bool(certain_dependencies) and problem is None,
        evidence=tuple(evidence_by_name.values()),
        unproven_cause=problem,
    )


def _find_awaited_task_ids(analyzer: Analyzer, writer: Dag, dependencies: Sequence[DataDependency]) -> tuple[str, ...]:
    """Return the writing tasks and their descendants that call a stored procedure, or `()` for the whole DAG."""
    task_ids = list(dict.fromkeys(dependency.writer_task_id for dependency in dependencies))
    for descendant_id in sorted(writer.get_descendants(task_ids).difference(task_ids)):
        if any(access.name == PROCEDURE for access in analyzer.get_accesses(writer.tasks[descendant_id])):
            task_ids.append(descendant_id)
    if any(writer.tasks[task_id].is_partially_known for task_id in task_ids):
        return ()  # only the end of the run is guaranteed to come after such a task
    return tuple(task_ids)


def _describe_dependency(dependency: DataDependency) -> str:
    write = dependency.write
    read = dependency.read
    text = f"{dependency.writer.name} writes {write.label}, which {dependency.reader.name} reads"
    if dependency.is_certain:
        return text
    if get_access_use(write) == "updates":
        return f"{dependency.writer.name} updates {write.label}, which {dependency.reader.name} reads"
    if write.kind == "path" or (write.connection and write.connection == read.connection):
        return f"{text} as {read.label}, if that is the same"
    return f"{text}, if their connections are to one database"


def _is_implied(link: Link, links_into: Mapping[Dag, list[Link]]) -> bool:
    """Return whether another producer of `link.consumer` already waits, transitively, for what `link` awaits."""

    def get_gating_links(dag: Dag) -> list[Link]:
        return [inbound for inbound in links_into.get(dag, ()) if inbound.producer and gates_all_work(inbound)]

    def get_gating_producers(dag: Dag) -> list[Dag]:
        return [inbound.producer for inbound in get_gating_links(dag) if inbound.producer]

    assert link.consumer
    other_producers = [other.producer for other in links_into[link.consumer] if other is not link and other.producer]
    upstream_dags = {*other_producers, *find_reachable(other_producers, get_gating_producers)}
    upstream_dags.discard(link.consumer)
    return any(_covers_link(gating_link, link) for dag in upstream_dags for gating_link in get_gating_links(dag))


def gates_all_work(link: Link) -> bool:
    if link.task is None or link.consumer is None:
        return True
    gated_ids = flow.find_unconditional_descendants(link.consumer, link.task.id)
    return all(task.id in gated_ids for task in link.consumer.tasks.values() if flow.performs_work(task))


def _covers_link(covering_link: Link, link: Link) -> bool:
    """Return whether every task that `link` awaits has finished once those that `covering_link` awaits have."""
    producer = link.producer
    if producer is None or covering_link.producer is not producer:
        return False
    awaited_ids = link.task_ids or producer.tasks
    return all(flow.is_completed_by(producer, task_id, covering_link.task_ids) for task_id in awaited_ids)
