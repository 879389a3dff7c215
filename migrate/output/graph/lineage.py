"""Builds the lineage graph of a project and the task graph of a DAG."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from migrate.links import build_sensor_link
from migrate.model import Dag, DatasetSchedule, Project, Task, format_id
from migrate.model.links import Link
from migrate.output.formatting import (
    describe_schedule,
    describe_timetable,
    format_link_target,
    format_producer_name,
)
from migrate.output.forms import get_current_form
from migrate.output.graph.model import Edge, Graph, Node
lazy from migrate.pipeline import Migration


class _LinkKey(NamedTuple):
    """Identifies a link both before and after a rescan. The sensors of one consumer can have different verdicts."""

    consumer_name: str | None
    task_id: str | None  # of the sensor or the trigger


def build_lineage_graph(migration: Migration, *, after: bool) -> Graph:
    """Return the graph of DAGs and datasets, with the changes of `migration` applied if `after` is true."""
    project = migration.rescanned_project if after else migration.project
    verdicts = {
        _get_link_key(link): decision.verdict for decision in migration.plan.decisions for link in decision.links
    }
    edges = {_build_link_edge(link, verdicts) for link in _find_sensor_links(project)}
    for decision in migration.plan.decisions:
        if after and decision.verdict == "convert":
            continue
        edges.update(_build_link_edge(link, verdicts) for link in decision.links if link.kind == "stagger")
    for dag in project.dags:
        edges.update(_build_dataset_and_trigger_edges(dag, verdicts))

    sorted_edges = sorted(edges)
    nodes = {Node("dag", dag.name): _format_dag_note(dag) for dag in sorted(project.dags, key=lambda dag: dag.name)}
    for edge in sorted_edges:
        for node in (edge.source, edge.target):
            nodes.setdefault(node, "not in the scan" if node.kind == "dag" else "")
    return Graph(nodes, sorted_edges)


def _get_link_key(link: Link) -> _LinkKey:
    return _LinkKey(link.consumer.name if link.consumer else None, link.task.id if link.task else None)


def _find_sensor_links(project: Project) -> list[Link]:
    return [build_sensor_link(project, dag, task) for dag in project.dags for task in dag.sensors]


def _format_dag_note(dag: Dag) -> str:
    """A dispatcher is not a node: its consumer's note has the form and the schedule that it keeps."""
    form = get_current_form(dag)
    if form is None:
        return describe_schedule(dag)
    if form == "plain":
        return "on datasets"
    return f"{form}: {describe_timetable(dag)}"


def _build_link_edge(link: Link, verdicts: Mapping[_LinkKey, str]) -> Edge:
    assert link.consumer
    return Edge(
        source=Node("dag", format_producer_name(link)),
        target=Node("dag", link.consumer.name),
        kind=link.kind,
        source_task=format_link_target(link).partition("/")[2],
        verdict=verdicts.get(_get_link_key(link), ""),
    )


def _build_dataset_and_trigger_edges(dag: Dag, verdicts: Mapping[_LinkKey, str]) -> Iterator[Edge]:
    dag_node = Node("dag", dag.name)
    if isinstance(dag.schedule, DatasetSchedule):
        for dataset in dag.schedule.names:
            yield Edge(Node("dataset", format_id(dataset)), dag_node, "starts")
    for task in dag.tasks.values():
        for dataset in task.outlets:
            yield Edge(dag_node, Node("dataset", format_id(dataset)), "emits", format_id(task.id))
        if task.trigger:
            target = Node("dag", format_id(task.trigger.dag_id))
            verdict = verdicts.get(_LinkKey(target.name, task.id), "")
            yield Edge(dag_node, target, "trigger", format_id(task.id), verdict)


def build_task_graph(dag: Dag) -> Graph:
    """Return the graph of the tasks of `dag` and the datasets that they emit."""
    nodes = {}
    edges = []
    for task in dag.tasks.values():
        task_node = Node("task", format_id(task.id))
        nodes[task_node] = _format_task_note(task)
        for upstream_id in sorted(task.upstream):
            edges.append(Edge(Node("task", format_id(upstream_id)), task_node, "order"))
        for dataset in task.outlets:
            dataset_node = Node("dataset", format_id(dataset))
            nodes[dataset_node] = ""
            edges.append(Edge(task_node, dataset_node, "emits"))
    return Graph(nodes, edges)


def _format_task_note(task: Task) -> str:
    note = task.operator
    if task.mapped:
        note += ", mapped"
    if task.conditional:
        note += ", conditional"
    return note
