"""Graph traversal."""

from collections.abc import Callable, Iterable


def find_reachable[Node](start_nodes: Iterable[Node], get_neighbours: Callable[[Node], Iterable[Node]]) -> set[Node]:
    """Return the nodes that a path of one or more edges leads to. A start node is included only through an edge."""
    reachable: set[Node] = set()
    pending = list(start_nodes)
    while pending:
        for neighbour in get_neighbours(pending.pop()):
            if neighbour not in reachable:
                reachable.add(neighbour)
                pending.append(neighbour)
    return reachable
