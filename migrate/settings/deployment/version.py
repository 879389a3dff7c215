"""Parses the Airflow version that the user gives, or selects it from the evidence."""

import re
from collections.abc import Sequence
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

from migrate.errors import MigrateError
from migrate.settings.deployment.evidence import ALL_VERSIONS, Version, VersionEvidence, VersionRank, format_version
lazy from migrate.settings.deployment.source_code import AIRFLOW_1_IMPORT, AIRFLOW_2_IMPORT, SDK_IMPORT, find_markers

_DEFAULT_VERSION = (2, 10)
_MIN_VERSION = (2, 4)  # the first with datasets
_MAX_MAJOR_VERSION = 3


class DetectedVersion(NamedTuple):
    version: Version
    origin: str  # the evidence, for display
    uncertainty: str = ""  # why `version` is only an assumption
    newest_version: Version | None = None  # the end of the range, if the evidence is a range
    patch: int | None = None  # the oldest patch release of `version` that a file pins


def parse_version(text: str, origin: str) -> Version:
    """Return the major and minor version in `text`, if it is supported. `origin` is its source, for error messages."""
    match = re.fullmatch(r"v?(\d+)\.(\d+)(\.\w+)*", text.strip())
    if not match:
        raise MigrateError(f"Invalid Airflow version {text!r} ({origin}): expected X.Y, such as 2.10 or 3.1.")
    major = int(match[1])
    minor = int(match[2])
    if (major, minor) < _MIN_VERSION:
        raise MigrateError(f"Datasets need Airflow 2.4 or later, but {origin} specifies {text}. Upgrade Airflow first.")
    if major > _MAX_MAJOR_VERSION:
        raise MigrateError(f"Unsupported Airflow version {text} ({origin}): this release supports 2.4 to 3.x.")
    return major, minor


def detect_version(evidence: Sequence[VersionEvidence], source_root: Path) -> DetectedVersion:
    """Select the version from the `evidence` of the highest rank. The code under `source_root` narrows a range."""
    known = [item for item in evidence if item.versions is not None]
    top_rank = max((item.rank for item in known), default=VersionRank.RANGE)
    winners = [item for item in known if item.rank == top_rank]
    if top_rank == VersionRank.RANGE:
        detected = _select_from_ranges(winners, source_root)
    else:
        # A newer image may serve only for development, and no output imports on a pinned version without datasets.
        old_pins = [item for item in known if item.rank == VersionRank.PIN and _lacks_datasets(item)]
        detected = _select_from_pins(winners + old_pins)
    for item in evidence:
        if item.versions is None and item.rank >= top_rank:
            return detected._replace(uncertainty=f"the version that {relpath(item.file)} selects is not known")
    return detected


def _lacks_datasets(evidence: VersionEvidence) -> bool:
    return max(evidence.versions or ALL_VERSIONS) < _MIN_VERSION


def _select_from_pins(pins: Sequence[VersionEvidence]) -> DetectedVersion:
    files_by_version: dict[Version, str] = {}
    for pin in pins:
        for version in pin.versions or ():
            files_by_version.setdefault(version, relpath(pin.file))
    supported_versions = [version for version in files_by_version if version >= _MIN_VERSION]
    version = min(supported_versions, default=max(files_by_version))
    file = files_by_version[version]
    patch = min((pin.patch for pin in pins if pin.patch is not None and version in (pin.versions or ())), default=None)
    detected = DetectedVersion(parse_version(format_version(version), file), f"from {file}", patch=patch)
    if len(files_by_version) == 1:
        return detected
    statements = [f"{file} has {format_version(version)}" for version, file in sorted(files_by_version.items())]
    return detected._replace(uncertainty=f"the versions conflict: {', '.join(statements)}")


def _select_from_ranges(ranges: Sequence[VersionEvidence], source_root: Path) -> DetectedVersion:
    """Select the oldest version that all `ranges` and the code allow. Its output also imports on the later ones."""
    limits = [(item.versions or ALL_VERSIONS, f"from {relpath(item.file)}") for item in ranges]
    files_by_marker = find_markers(source_root)
    if AIRFLOW_1_IMPORT in files_by_marker and (ranges or {AIRFLOW_2_IMPORT, SDK_IMPORT} & files_by_marker.keys()):
        del files_by_marker[AIRFLOW_1_IMPORT]  # a file that was left behind in the upgrade
    for marker in sorted(files_by_marker, key=lambda marker: marker not in (SDK_IMPORT, AIRFLOW_1_IMPORT)):
        limits.append((marker.versions, f"{relpath(files_by_marker[marker])} {marker.description}"))

    allowed = ALL_VERSIONS
    lower_origin = upper_origin = ""  # of the limits that set the two ends of `allowed`
    conflicting_origins = []
    for versions, origin in limits:
        if allowed.isdisjoint(versions):
            conflicting_origins.append(origin)
            continue
        narrowed = allowed & versions
        if min(narrowed) > min(allowed):
            lower_origin = origin
        if max(narrowed) < max(allowed):
            upper_origin = origin
        allowed = narrowed

    supported = sorted(version for version in allowed if version >= _MIN_VERSION)
    origin = "; ".join(dict.fromkeys(filter(None, (lower_origin, upper_origin))))
    if not supported:
        raise MigrateError(
            f"Datasets need Airflow 2.4 or later, but the project allows only older versions ({origin}). "
            "Upgrade Airflow first, or pass --airflow-version."
        )
    is_one_major = min(allowed) >= _MIN_VERSION and min(allowed)[0] == max(allowed)[0]
    uncertainty = ""
    if conflicting_origins:
        uncertainty = f"the evidence conflicts ({origin}; {conflicting_origins[0]})"
    elif not is_one_major:
        uncertainty = _describe_wide_range(ranges, allowed)
    elif {SDK_IMPORT, AIRFLOW_2_IMPORT} <= files_by_marker.keys() and _allow_airflow_2(ranges):
        uncertainty = f"{origin}, but {relpath(files_by_marker[AIRFLOW_2_IMPORT])} has only imports of Airflow 2"

    if uncertainty and not ranges and _DEFAULT_VERSION in allowed:
        return DetectedVersion(_DEFAULT_VERSION, "the default, as no file names one", uncertainty)
    return DetectedVersion(supported[0], origin or limits[0][1], uncertainty, supported[-1])


def _allow_airflow_2(ranges: Sequence[VersionEvidence]) -> bool:
    return all(min(item.versions or ALL_VERSIONS) < (3, 0) for item in ranges)


def _describe_wide_range(ranges: Sequence[VersionEvidence], allowed: frozenset[Version]) -> str:
    other_versions = "versions before 2.4" if min(allowed) < _MIN_VERSION else "Airflow 3"
    if not ranges:
        return f"no file states the version, and the code also allows {other_versions}"
    return f"{relpath(ranges[0].file)} also allows {other_versions}"
