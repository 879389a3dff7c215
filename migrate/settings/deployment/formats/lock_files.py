"""Reads the lock files of uv, Poetry, PDM and Pipenv, and `pylock.toml`."""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from migrate.settings.deployment.evidence import VersionEvidence, build_deployed_evidence
from migrate.settings.deployment.formats.documents import get_list, get_mapping, get_string
from migrate.settings.deployment.formats.requirements import is_airflow_package
from migrate.settings.files import SettingsFiles


def read_toml_lock(file: Path, text: str, _files: SettingsFiles) -> Iterator[VersionEvidence]:
    document = tomllib.loads(text)
    for package in (*get_list(document, "package"), *get_list(document, "packages")):
        yield from _read_package(get_string(package, "name"), get_string(package, "version"), file)


def read_pipfile_lock(file: Path, text: str, _files: SettingsFiles) -> Iterator[VersionEvidence]:
    for category in get_mapping(json.loads(text)).values():
        for name, package in get_mapping(category).items():
            yield from _read_package(name, get_string(package, "version").lstrip("="), file)


def _read_package(name: str, version_text: str, file: Path) -> Iterator[VersionEvidence]:
    if version_text and is_airflow_package(name):
        version = Version(version_text)
        yield build_deployed_evidence((version.major, version.minor), version_text, file)
