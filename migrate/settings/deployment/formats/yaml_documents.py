"""Parses YAML with every scalar but null as a string, so that the version 2.10 is not the number 2.1."""

import yaml


class _StringLoader(yaml.SafeLoader):
    def construct_string(self, node: yaml.Node) -> object:
        return node.value

    def construct_untagged(self, _tag_suffix: str, node: yaml.Node) -> object:
        """Ignore an application's tag, such as Compose's `!override`."""
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node, deep=True)
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node, deep=True)
        return node.value

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Also drop repeated entries, whose number would double with each level of merge keys."""
        super().flatten_mapping(node)
        node.value = list(reversed(dict.fromkeys(reversed(node.value))))


_StringLoader.add_multi_constructor("!", _StringLoader.construct_untagged)
for _type_name in ("bool", "int", "float", "timestamp", "value"):
    _StringLoader.add_constructor(f"tag:yaml.org,2002:{_type_name}", _StringLoader.construct_string)


def parse_yaml(text: str) -> list[object]:
    """Return the documents in `text`."""
    try:
        return list(yaml.load_all(text, _StringLoader))
    except yaml.YAMLError as error:
        raise ValueError("invalid YAML") from error
