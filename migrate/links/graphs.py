"""Algorithms on directed graphs that are given as adjacency mappings."""

from collections.abc import Collection, Mapping

from migrate.model import find_reachable


def reverse_edges[Node](edges: Mapping[Node, Collection[Node]]) -> dict[Node, list[Node]]:
    reversed_edges: dict[Node, list[Node]] = {}
    for source, targets in edges.items():
        for target in targets:
            reversed_edges.setdefault(target, []).append(source)
    return reversed_edges


def find_cycle_members[Node](edges: Mapping[Node, Collection[Node]]) -> set[Node]:
    """Return the nodes that are reachable from themselves."""
    reversed_edges = reverse_edges(edges)
    # The final search is quadratic, so first prune the graph from its sinks and from its sources.
    candidates = _prune_sinks(set(edges), edges, reversed_edges)
    candidates = _prune_sinks(candidates, reversed_edges, edges)

    def get_successors(node: Node) -> set[Node]:
        return candidates.intersection(edges[node])

    return {node for node in candidates if node in find_reachable([node], get_successors)}


def _prune_sinks[Node](
    nodes: set[Node], successors: Mapping[Node, Collection[Node]], predecessors: Mapping[Node, Collection[Node]]
) -> set[Node]:
    """Return what remains of `nodes` after repeatedly removing those without a successor in `nodes`."""
    out_degrees = {node: sum(successor in nodes for successor in successors.get(node, ())) for node in nodes}
    sinks = [node for node, out_degree in out_degrees.items() if out_degree == 0]
    while sinks:
        for predecessor in predecessors.get(sinks.pop(), ()):
            if predecessor in out_degrees:
                out_degrees[predecessor] -= 1
                if out_degrees[predecessor] == 0:
                    sinks.append(predecessor)
    return {node for node, out_degree in out_degrees.items() if out_degree > 0}
