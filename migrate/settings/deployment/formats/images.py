"""The Airflow version that the name and tag of a container image state."""

import re
from pathlib import Path

from migrate.settings.deployment.evidence import (
    ALL_VERSIONS,
    Version,
    VersionEvidence,
    VersionRank,
    build_deployed_evidence,
)

# Astro Runtime 4 is Airflow 2.2, and so on up to Runtime 13. A later tag, such as `3.1-5`, has Airflow's number.
_VERSION_BY_ASTRO_RUNTIME = frozendict({runtime: (2, runtime - 2) for runtime in range(3, 14)})
_EARLY_ASTRO_RUNTIME_3 = re.compile(r"3\.0-[1-9]\b")  # these may have Airflow 3.0.4 or older
_AIRFLOW_IMAGE_NAME = re.compile(
    r"(?:.*[-_])?airflow\d?(?:[-_](?:base|custom|extended|image|scheduler|worker|webserver))?|mwaa-local"
)
_LEADING_VERSION = re.compile(r"(?:slim-|v)?(\d{1,2})[._](\d{1,2})(?!\d)")
_LABELLED_VERSION = re.compile(r"airflow[-_]?v?(\d{1,2})\.(\d{1,2})(?!\d)")
_FLOATING_TAG = re.compile(r"(?:slim-)?(?:latest)?(?:-?python[\d.]+)?")


def read_image(reference: str, file: Path) -> VersionEvidence | None:
    """Return the evidence in the image `reference`, or None if it is no Airflow image or its tag is no version."""
    tagged_name, _, digest = reference.strip().lower().partition("@")
    publisher, _, last_component = tagged_name.rpartition("/")
    name, _, tag = last_component.partition(":")
    if version := _find_image_version(publisher, name, tag):
        release = last_component
        if _is_astro_runtime(publisher, name):
            release = "3.0.4" if _EARLY_ASTRO_RUNTIME_3.match(tag) else ""
        return build_deployed_evidence(version, release, file)
    is_official = name == "airflow" and publisher.endswith("apache")
    if is_official and not digest and _FLOATING_TAG.fullmatch(tag):
        return VersionEvidence(None, VersionRank.DEPLOYED, file)
    return None


def parse_tag(tag: str) -> Version | None:
    """Return the Airflow version with which `tag` starts. A number that no release has is the publisher's own."""
    return _get_released_version(_LEADING_VERSION.match(tag))


def _find_image_version(publisher: str, name: str, tag: str) -> Version | None:
    if _is_astro_runtime(publisher, name):
        return _parse_astro_runtime_tag(tag)
    if version := _get_released_version(_LABELLED_VERSION.search(f"{name}:{tag}")):
        return version
    if _AIRFLOW_IMAGE_NAME.fullmatch(name):
        return parse_tag(tag)
    return None


def _is_astro_runtime(publisher: str, name: str) -> bool:
    return name == "astro-runtime" or (name == "runtime" and "astro" in publisher)


def _parse_astro_runtime_tag(tag: str) -> Version | None:
    if re.match(r"3\.\d+(-|$)", tag):
        return parse_tag(tag)
    if match := re.match(r"\d{1,2}\b", tag):
        return _VERSION_BY_ASTRO_RUNTIME.get(int(match[0]))
    return None


def _get_released_version(match: re.Match[str] | None) -> Version | None:
    if match and (version := (int(match[1]), int(match[2]))) in ALL_VERSIONS:
        return version
    return None
