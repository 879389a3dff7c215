"""Reads the values of Airflow's Helm charts: the official, the community's and Bitnami's, also as a subchart."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from migrate.settings.deployment.evidence import (
    SECTION_BY_OPTION,
    Evidence,
    OptionEvidence,
    OptionRank,
    VersionEvidence,
    build_deployed_evidence,
    read_environment,
)
from migrate.settings.deployment.formats.documents import get_mapping, get_string
from migrate.settings.deployment.formats.images import parse_tag, read_image
from migrate.settings.deployment.formats.yaml_documents import parse_yaml
from migrate.settings.files import SettingsFiles

_OFFICIAL_REPOSITORY = "apache/airflow"
_OFFICIAL_VERSION_KEYS = ("airflowVersion", "defaultAirflowTag")


def read_helm_values(file: Path, text: str, _files: SettingsFiles) -> Iterator[Evidence]:
    mappings = list(_iterate_mappings(parse_yaml(text)))
    charts = [mapping for mapping in mappings if _is_official_chart(mapping)]
    for chart in charts:
        yield from _read_official_version(chart, file)
    for mapping in mappings:
        if not charts:
            yield from _read_image_value(mapping, file)
        yield from _read_options(mapping, file)


def list_synchronized_paths(text: str) -> Iterator[str]:
    """Yield each path in a repository that git-sync makes the DAG directory. "" is the repository's root."""
    for mapping in _iterate_mappings(parse_yaml(text)):
        git_sync = get_mapping(mapping, "dags", "gitSync")
        if get_string(git_sync, "enabled").lower() == "true":
            yield get_string(git_sync, "subPath") or get_string(git_sync, "repoSubPath")


def _iterate_mappings(documents: list[object]) -> Iterator[dict[str, Any]]:
    """Yield each nested mapping once, however many aliases refer to it."""
    pending: list[object] = [documents]
    visited: dict[int, object] = {}  # keeps each value alive, so that no id is reused
    while pending:
        value = pending.pop()
        if id(value) in visited:
            continue
        visited[id(value)] = value
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            yield value
            pending += value.values()
            # The official chart takes `extraEnv` as a string of YAML, which may be a template.
            with suppress(ValueError):
                pending += parse_yaml(get_string(value, "extraEnv"))


def _is_official_chart(values: dict[str, Any]) -> bool:
    return any(key in values for key in _OFFICIAL_VERSION_KEYS) or bool(get_mapping(values, "images", "airflow"))


def _read_official_version(chart: dict[str, Any], file: Path) -> Iterator[VersionEvidence]:
    """The tag of the official image is what runs. That of another image may be the publisher's own number."""
    image = get_mapping(chart, "images", "airflow")
    repository = get_string(image, "repository") or get_string(chart, "defaultAirflowRepository")
    tag = get_string(image, "tag") or get_string(chart, "defaultAirflowTag")
    tagged = read_image(f"{repository or _OFFICIAL_REPOSITORY}:{tag}", file) if tag else None
    stated_version = parse_tag(get_string(chart, "airflowVersion"))
    is_official = not repository or repository.endswith(_OFFICIAL_REPOSITORY)
    if tagged and (is_official or not stated_version):
        yield tagged
    elif stated_version:
        yield build_deployed_evidence(stated_version, get_string(chart, "airflowVersion"), file)


def _read_image_value(values: dict[str, Any], file: Path) -> Iterator[VersionEvidence]:
    references = [get_string(values, "image")]
    if tag := get_string(values, "image", "tag"):
        references.append(f"{get_string(values, 'image', 'repository')}:{tag}")
    # The community chart has a default repository.
    airflow_image = get_mapping(values, "airflow", "image")
    if "repository" not in airflow_image and (tag := get_string(airflow_image, "tag")):
        references.append(f"{_OFFICIAL_REPOSITORY}:{tag}")
    for reference in references:
        if evidence := read_image(reference, file):
            yield evidence


def _read_options(values: dict[str, Any], file: Path) -> Iterator[OptionEvidence]:
    yield from read_environment(values, OptionRank.CONTAINER, file)
    if name := get_string(values, "name") or get_string(values, "envName"):
        yield from read_environment({name: values.get("value")}, OptionRank.CONTAINER, file)
    for option, section in SECTION_BY_OPTION.items():
        if value := get_string(values, "config", section, option):
            yield OptionEvidence(option, value, OptionRank.CONFIG_FILE, file)
