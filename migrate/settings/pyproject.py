"""Finds `pyproject.toml` and validates its `[tool.migrate]` table."""

import keyword
import os
import string
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from migrate.errors import MigrateError, suggest_nearest
from migrate.runtime import MODULE_NAME
from migrate.settings.directories import list_ancestors
from migrate.settings.files import is_inside

SETTING_TYPES: frozendict[str, type] = frozendict(
    {
        "airflow-version": str,
        "dags-folder": str,
        "runtime-module": str,
        "accept": list,
        "link": list,
        "only": list,
        "exclude": list,
        "dataset-name": str,
        "dag-dataset-name": str,
        "time-gate": str,
        "default-timezone": str,
        "create-cron-data-intervals": bool,
        "catchup-by-default": bool,
        "dag-ignore-file-syntax": str,
        "dag-discovery-safe-mode": bool,
        "default-deferrable": bool,
        "line-length": int,
        "check-select": list,
        "check-ignore": list,
        "baseline": str,
    }
)
_SETTING_CHOICES = frozendict({"time-gate": ("auto", "always"), "dag-ignore-file-syntax": ("regexp", "glob")})
_TYPE_DESCRIPTIONS: frozendict[type, str] = frozendict(
    {str: "a string", list: "a list of strings", bool: "true or false", int: "an integer"}
)


class Pyproject(NamedTuple):
    file: Path | None  # None if the project has no `pyproject.toml`
    tools: dict[str, Any]  # the `[tool]` table
    settings: dict[str, Any]  # `[tool.migrate]`, with the keys and value types of `SETTING_TYPES`


def read_pyproject(directory: Path, project_root: Path) -> Pyproject:
    """Read the nearest `pyproject.toml` with a `[tool.migrate]` table, else the nearest one without.

    The search goes from `directory` up to the root of its Git repository. It skips a link out of the project.
    """
    fallback = Pyproject(file=None, tools={}, settings={})
    for ancestor in list_ancestors(directory):
        file = ancestor / "pyproject.toml"
        is_in_project = is_inside(file, ancestor) or is_inside(file, project_root)
        if is_in_project and file.is_file() and isinstance(tools := _read_toml(file).get("tool", {}), dict):
            if "migrate" in tools:
                return Pyproject(file, tools, _validate_settings(tools["migrate"], file))
            if fallback.file is None:
                fallback = Pyproject(file, tools, settings={})
        if (ancestor / ".git").exists():
            break
    return fallback


def get_runtime_module_name(pyproject: Pyproject) -> str | None:
    """Return the validated `runtime-module` setting."""
    name: str | None = pyproject.settings.get("runtime-module")
    if name is None:
        return None
    components = name.split(".")
    if components[-1] != MODULE_NAME or not all(map(_is_identifier, components)):
        raise MigrateError(
            f"`runtime-module` in {pyproject.file} is {name!r}: expected an import name that ends with "
            f'{MODULE_NAME}, such as "pipelines.{MODULE_NAME}".'
        )
    return name


def _is_identifier(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def get_name_template(pyproject: Pyproject, key: str, default: str, required_fields: Sequence[str]) -> str:
    """Return the dataset name template in the setting `key`, which must use exactly `required_fields`."""
    template: str = pyproject.settings.get(key, default)
    try:
        parts = list(string.Formatter().parse(template))
    except ValueError as error:
        raise MigrateError(f"`{key}` is not a valid format string: {error}.") from error
    fields = {(name, format_spec, conversion) for _, name, format_spec, conversion in parts if name is not None}
    if fields != {(name, "", None) for name in required_fields}:
        expected = " and ".join(f"{{{name}}}" for name in required_fields)
        raise MigrateError(
            f"`{key}` must contain {expected} and no other field, so that dataset names are unique. Got {template!r}."
        )
    if not template.isascii() or template.lower().startswith("airflow:") or template != template.strip():
        raise MigrateError(
            f"`{key}` is {template!r}, which Airflow rejects. "
            "A dataset name must be ASCII, without surrounding whitespace or the airflow:// scheme."
        )
    return template


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise MigrateError(f"{os.path.relpath(file)} cannot be read: {error}") from error


def _validate_settings(table: object, file: Path) -> dict[str, Any]:
    """Return `table` with hyphenated keys, and with a string wrapped in a list where a list is expected."""
    if not isinstance(table, dict):
        raise MigrateError(f"`tool.migrate` in {file} must be a table.")
    settings = {}
    for raw_key, value in table.items():
        key = raw_key.replace("_", "-")
        if key not in SETTING_TYPES:
            suggestion = suggest_nearest(key, SETTING_TYPES)
            raise MigrateError(f"[tool.migrate] in {file} has the unknown key {raw_key!r}.{suggestion}")
        expected_type = SETTING_TYPES[key]
        if expected_type is list and isinstance(value, str):
            value = [value]
        if not _has_type(value, expected_type):
            raise MigrateError(f"`{raw_key}` in {file} must be {_TYPE_DESCRIPTIONS[expected_type]}, not {value!r}.")
        if key in _SETTING_CHOICES and value not in _SETTING_CHOICES[key]:
            choices = " or ".join(f'"{choice}"' for choice in _SETTING_CHOICES[key])
            raise MigrateError(f"`{raw_key}` in {file} must be {choices}, not {value!r}.")
        settings[key] = value
    return settings


def _has_type(value: object, expected_type: type) -> bool:
    """Return whether `value` has exactly `expected_type`: a bool is no int, and a list may contain only strings."""
    if isinstance(value, list) and not all(isinstance(item, str) for item in value):
        return False
    return type(value) is expected_type
