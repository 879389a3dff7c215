"""A directed graph of DAGs, datasets and tasks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from migrate.model import find_reachable


class Node(NamedTuple):
    kind: Literal["dag", "dataset", "task"]
    name: str

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"


class Edge(NamedTuple):
    source: Node
    target: Node
    kind: Literal["sensor", "stagger", "trigger", "emits", "starts", "order"]
    source_task: str = ""
    verdict: str = ""

    @property
    def label(self) -> str:
        if self.kind not in ("sensor", "stagger", "trigger"):
            return self.source_task
        if self.source_task:
            return f"{self.kind} on {self.source_task}"
        return self.kind


@dataclass(frozen=True)
class Graph:
    nodes: dict[Node, str]  # each node's note: one line, which may be empty
    edges: list[Edge]

    @cached_property
    def outgoing_edges(self) -> dict[Node, list[Edge]]:
        edges_by_source: dict[Node, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            edges_by_source[edge.source].append(edge)
        return edges_by_source

    @cached_property
    def incoming_edges(self) -> dict[Node, list[Edge]]:
        edges_by_target: dict[Node, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            edges_by_target[edge.target].append(edge)
        return edges_by_target

    def select_lineage(self, node: Node) -> Graph:
        """Return the subgraph of `node`, its ancestors and its descendants."""
        ancestors = find_reachable([node], lambda other: (edge.source for edge in self.incoming_edges[other]))
        descendants = find_reachable([node], lambda other: (edge.target for edge in self.outgoing_edges[other]))
        related_nodes = {node, *ancestors, *descendants}
        return self.select_subgraph(other for other in self.nodes if other in related_nodes)

    def select_subgraph(self, nodes: Iterable[Node]) -> Graph:
        """Return the subgraph induced by `nodes`, in their order. Nodes that are not in this graph are ignored."""
        selected_nodes = {node: self.nodes[node] for node in nodes if node in self.nodes}
        edges = [edge for node in selected_nodes for edge in self.outgoing_edges[node] if edge.target in selected_nodes]
        return Graph(selected_nodes, edges)
