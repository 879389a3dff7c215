"""Connected components of an undirected graph."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from migrate.model import find_reachable


def find_connected_components[Item: Hashable](groups: Iterable[Sequence[Item]]) -> list[list[Item]]:
    """Merge the `groups` that share an item. Components and their items are in the order of first occurrence."""
    neighbors: dict[Item, list[Item]] = defaultdict(list)
    for first, *others in groups:
        neighbors[first] += others
        for other in others:
            neighbors[other].append(first)
    components: list[list[Item]] = []
    component_by_item: dict[Item, list[Item]] = {}
    for item in neighbors:
        if item not in component_by_item:
            component: list[Item] = []
            components.append(component)
            for member in (item, *find_reachable([item], neighbors.__getitem__)):
                component_by_item[member] = component
        component_by_item[item].append(item)
    return components
