"""Adds entries to `[tool.migrate]`, preserving the formatting of the rest of `pyproject.toml`."""

import json
from collections.abc import Sequence
from pathlib import Path

import tomlkit
from tomlkit.items import InlineTable

from migrate.model.edits import Change


def add_accepted_choices(file: str, choices: Sequence[str]) -> Change:
    """Return the change that adds `choices` to the `accept` setting in `file`, which need not exist."""
    old_content = Path(file).read_bytes() if Path(file).exists() else None
    encoding = json.detect_encoding(old_content or b"")  # `utf-8-sig` writes the byte-order mark again
    old_text = (old_content or b"").decode(encoding)
    document = _parse_with_migrate_table(old_text.replace("\r\n", "\n"))
    table = document.setdefault("tool", {}).setdefault("migrate", tomlkit.inline_table())

    old_value = table.get("accept")
    if not old_value or not isinstance(old_value, list):
        table["accept"] = tomlkit.array().multiline(not isinstance(table, InlineTable))
        if old_value:
            table["accept"].append(old_value)  # a single string
    for choice in choices:
        if choice not in table["accept"]:
            table["accept"].append(choice)

    new_text = document.as_string()
    if "\r\n" in old_text:
        new_text = new_text.replace("\n", "\r\n")
    return Change(file, old_content, new_text.encode(encoding))


def _parse_with_migrate_table(text: str) -> tomlkit.TOMLDocument:
    """Parse `text`, appending a `[tool.migrate]` header if there is none. TOML forbids that for an inline `tool`."""
    document = tomlkit.parse(text)
    tools = document.get("tool", {})
    if "migrate" in tools or isinstance(tools, InlineTable):
        return document
    if text:
        text = text.removesuffix("\n") + "\n\n"
    return tomlkit.parse(f"{text}[tool.migrate]\n")
