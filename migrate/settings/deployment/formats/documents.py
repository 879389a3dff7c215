"""Access to parsed documents of any shape."""

from typing import Any


def get_value(document: object, *keys: str) -> object:
    """Return the value at the path `keys` in nested mappings, or None if there is none."""
    for key in keys:
        if not isinstance(document, dict):
            return None
        document = document.get(key)
    return document


def get_mapping(document: object, *keys: str) -> dict[str, Any]:
    value = get_value(document, *keys)
    return value if isinstance(value, dict) else {}


def get_list(document: object, *keys: str) -> list[Any]:
    """Like `get_value`, with a single value wrapped in a list."""
    value = get_value(document, *keys)
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def get_string(document: object, *keys: str) -> str:
    value = get_value(document, *keys)
    return value if isinstance(value, str) else ""
