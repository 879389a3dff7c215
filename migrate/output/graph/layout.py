"""Layered graph layout: assigns nodes to columns from left to right, and orders each column to reduce crossings."""

from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from migrate.output.graph.model import Edge, Graph, Node

_SWEEP_COUNT = 3
_MAX_WAYPOINTS = 3000


class Waypoint(NamedTuple):
    """A dummy node that reserves a row for the edges from `source` that pass through `column`."""

    source: Node
    column: int


type LayoutItem = Node | Waypoint


class Layout(NamedTuple):
    columns: list[list[LayoutItem]]
    routes: dict[Edge, list[LayoutItem]]  # the source, waypoints and target of each edge


def assign_columns(graph: Graph) -> dict[Node, int]:
    """Put each source in column 0, and every other node to the right of its predecessors, except in a cycle."""
    in_degrees = {node: sum(edge.source != node for edge in graph.incoming_edges[node]) for node in graph.nodes}
    column_by_node = dict.fromkeys(graph.nodes, 0)
    ready_nodes = [node for node in reversed(in_degrees) if in_degrees[node] == 0]
    while in_degrees:
        if ready_nodes:
            node = ready_nodes.pop()
        else:
            # Break a cycle, preferably at a node that a visited node leads to.
            node = min(in_degrees, key=lambda other: (column_by_node[other] == 0, in_degrees[other]))
        del in_degrees[node]
        for edge in graph.outgoing_edges[node]:
            if edge.target not in in_degrees:
                continue
            column_by_node[edge.target] = max(column_by_node[edge.target], column_by_node[node] + 1)
            in_degrees[edge.target] -= 1
            if in_degrees[edge.target] == 0:
                ready_nodes.append(edge.target)
    return column_by_node


def compute_layout(graph: Graph) -> Layout:
    column_by_node = assign_columns(graph)
    routes = _route_edges(graph.edges, column_by_node)
    columns: list[list[LayoutItem]] = [[] for _ in range(max(column_by_node.values(), default=0) + 1)]
    for node, column in column_by_node.items():
        columns[column].append(node)
    waypoints = [item for route in routes.values() for item in route if isinstance(item, Waypoint)]
    for waypoint in dict.fromkeys(waypoints):
        columns[waypoint.column].append(waypoint)
    layout = Layout(columns, routes)
    _reduce_crossings(layout)
    return layout


def _route_edges(edges: list[Edge], column_by_node: dict[Node, int]) -> dict[Edge, list[LayoutItem]]:
    """Give each edge a waypoint in every column that it crosses, unless the total would exceed `_MAX_WAYPOINTS`."""
    crossed_columns = [range(column_by_node[edge.source] + 1, column_by_node[edge.target]) for edge in edges]
    if sum(map(len, crossed_columns)) > _MAX_WAYPOINTS:
        return {edge: [edge.source, edge.target] for edge in edges}
    return {
        edge: [edge.source, *(Waypoint(edge.source, column) for column in columns), edge.target]
        for edge, columns in zip(edges, crossed_columns, strict=True)
    }


def _reduce_crossings(layout: Layout) -> None:
    """Reorder each of `layout.columns` in place, by the barycenter heuristic."""
    predecessors: dict[LayoutItem, list[LayoutItem]] = defaultdict(list)
    successors: dict[LayoutItem, list[LayoutItem]] = defaultdict(list)
    for route in layout.routes.values():
        for source, target in pairwise(route):
            predecessors[target].append(source)
            successors[source].append(target)
    for _ in range(_SWEEP_COUNT):
        _sort_by_neighbors(layout.columns[::-1], successors)
        _sort_by_neighbors(layout.columns, predecessors)


def _sort_by_neighbors(columns: list[list[LayoutItem]], neighbors: dict[LayoutItem, list[LayoutItem]]) -> None:
    """Sort each column after the first by the mean position of each item's `neighbors`."""
    positions: dict[LayoutItem, float] = {}
    for items in columns:
        positions |= _compute_positions(items)

    def compute_barycenter(item: LayoutItem) -> float:
        if not neighbors[item]:
            return positions[item]
        return fmean([positions[neighbor] for neighbor in neighbors[item]])

    for items in columns[1:]:
        items.sort(key=compute_barycenter)
        positions |= _compute_positions(items)


def _compute_positions(items: list[LayoutItem]) -> dict[LayoutItem, float]:
    """Return the vertical position of each item, as a fraction of its column's height."""
    return {item: (index + 0.5) / len(items) for index, item in enumerate(items)}
