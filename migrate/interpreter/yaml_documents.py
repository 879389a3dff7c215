"""Loads YAML within limits. Aliases let a small document expand to a huge one, and libyaml recurses without a check."""

from typing import NamedTuple

lazy import yaml

from migrate.interpreter.values import MAX_SIZE, Value

_MAX_DEPTH = 200


class _OpenCollection(NamedTuple):
    anchor: str | None
    initial_node_count: int


def load_yaml(content: str | bytes) -> Value:
    """Return the data in `content`. Raise ValueError if it is cyclic, or exceeds `MAX_SIZE` or `_MAX_DEPTH`."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    node_count = 0  # with every alias expanded
    node_counts_by_anchor: dict[str | None, int] = {}
    open_collections: list[_OpenCollection] = []
    for event in yaml.parse(content, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            node_counts_by_anchor[event.anchor] = MAX_SIZE  # until its end, an alias of it is a cycle
            open_collections.append(_OpenCollection(event.anchor, node_count))
            node_count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            collection = open_collections.pop()
            node_counts_by_anchor[collection.anchor] = node_count - collection.initial_node_count
        elif isinstance(event, yaml.NodeEvent):  # a scalar or an alias
            is_alias = isinstance(event, yaml.AliasEvent)
            node_count += node_counts_by_anchor.get(event.anchor, 1) if is_alias else 1
        if node_count > MAX_SIZE or len(open_collections) > _MAX_DEPTH:
            raise ValueError(f"content has more than {MAX_SIZE} nodes or {_MAX_DEPTH} levels")
    return yaml.load(content, loader)
