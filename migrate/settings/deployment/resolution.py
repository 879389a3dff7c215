"""Builds the `Airflow` of a run from the flag, `[tool.migrate]` and the files of the deployment."""

from collections.abc import Sequence
from os.path import relpath
from pathlib import Path
from typing import Any

from migrate.errors import MigrateError
from migrate.model import Airflow
from migrate.settings.deployment.collection import FileEvidence, collect_evidence
from migrate.settings.deployment.evidence import (
    EXECUTION_TIMEOUT_OPTION,
    PROCESS_ZONE_VARIABLE,
    SECTION_BY_OPTION,
    Evidence,
    OptionEvidence,
    VersionEvidence,
    VersionRank,
    find_patch,
    format_version,
)
from migrate.settings.deployment.layout import DeploymentLayout, find_layout
from migrate.settings.deployment.options import detect_option, get_default_value, validate_timezone
from migrate.settings.deployment.version import DetectedVersion, detect_version, parse_version
from migrate.settings.files import SettingsFiles
from migrate.settings.pyproject import Pyproject


def resolve_airflow(version_flag: str | None, pyproject: Pyproject, boundary: Path, scan_root: Path) -> Airflow:
    """Return the Airflow that runs the DAGs under `scan_root`. No file outside `boundary` is read."""
    stated_version = _get_stated_version(version_flag, pyproject)
    layout = find_layout(boundary, scan_root)
    files = SettingsFiles(boundary)
    collected = list(collect_evidence(layout.files, files, needs_version=stated_version is None))
    evidence_by_home = {home: _select_evidence(collected, layout, home) for home in layout.homes}
    detected = stated_version or _detect_common_version(evidence_by_home, scan_root)

    assumptions = []
    values: dict[str, Any] = {}
    for option in SECTION_BY_OPTION:
        key = option.replace("_", "-")
        if option == EXECUTION_TIMEOUT_OPTION:
            values["may_have_default_execution_timeout"] = bool(_list_stated_values(collected, option))
            continue
        if key in pyproject.settings:
            values[option] = pyproject.settings[key]
            continue
        value, uncertainty = detect_option(option, list(evidence_by_home.values()), detected.version)
        if value is not None:
            values[option] = value
        if uncertainty:
            assumed_value = values.get(option, get_default_value(option, detected.version))
            assumptions.append(f"{option} = {assumed_value} is assumed: {uncertainty}. Set `{key}` in [tool.migrate].")

    zone = validate_timezone(values.pop("default_timezone", "") or "UTC")
    values["process_zones"] = _list_stated_values(collected, PROCESS_ZONE_VARIABLE)
    airflow = Airflow(detected.version, detected.origin, zone, patch=detected.patch, **values)
    if uncertainty := detected.uncertainty or _find_range_uncertainty(airflow, detected):
        assumptions.insert(0, f"Airflow {airflow.label} is assumed: {uncertainty}. Pass --airflow-version.")
    warnings = [f"{relpath(file)} was not read: {cause}." for file, cause in files.failures.items()]
    return airflow._replace(assumptions=tuple(assumptions), warnings=tuple(warnings))


def require_no_assumptions(airflow: Airflow) -> None:
    """Raise `MigrateError` if the version or an option of `airflow` is assumed. Call it before any write."""
    if airflow.assumptions:
        heading = "Nothing was written, because the edits depend on what the project does not state."
        raise MigrateError(" ".join([heading, *airflow.assumptions, *airflow.warnings]))


def _list_stated_values(collected: Sequence[FileEvidence], option: str) -> tuple[str | None, ...]:
    """Return the distinct values of `option` in all files that are not empty, with None for an unknown one."""
    items = [item for file_evidence in collected for item in file_evidence.evidence]
    values = [item.value for item in items if isinstance(item, OptionEvidence) and item.option == option]
    return tuple(value for value in dict.fromkeys(values) if value != "")


def _get_stated_version(version_flag: str | None, pyproject: Pyproject) -> DetectedVersion | None:
    if version_flag is not None:
        version = parse_version(version_flag, "--airflow-version")
        return DetectedVersion(version, "from --airflow-version", patch=find_patch(version, version_flag))
    if "airflow-version" in pyproject.settings:
        version_text = pyproject.settings["airflow-version"]
        version = parse_version(version_text, str(pyproject.file))
        return DetectedVersion(version, "from [tool.migrate]", patch=find_patch(version, version_text))
    return None


def _select_evidence(collected: Sequence[FileEvidence], layout: DeploymentLayout, home: Path) -> list[Evidence]:
    """Return the evidence for `home`. The packages of a distant directory may be those of another program."""
    selected: list[Evidence] = []
    for file, evidence, lists_packages in collected:
        if not evidence or not layout.applies_to(file, home):
            continue
        if not lists_packages or not layout.is_distant(file, home):
            selected += evidence
            continue
        for item in evidence:
            if isinstance(item, VersionEvidence) and item.rank > VersionRank.RANGE:
                selected.append(item._replace(rank=VersionRank.DISTANT_PIN))
    return selected


def _detect_common_version(evidence_by_home: dict[Path, list[Evidence]], scan_root: Path) -> DetectedVersion:
    detected_by_home = {}
    for home, evidence in evidence_by_home.items():
        version_evidence = [item for item in evidence if isinstance(item, VersionEvidence)]
        source_root = home if len(evidence_by_home) > 1 else scan_root
        detected_by_home[home] = detect_version(version_evidence, source_root)
    detected = min(detected_by_home.values(), key=lambda candidate: (not candidate.uncertainty, candidate.version))
    for home, other in detected_by_home.items():
        if other.version != detected.version and not detected.uncertainty:
            difference = f"{relpath(home / 'dags')} runs on {format_version(other.version)} ({other.origin})"
            return detected._replace(uncertainty=difference)
    return detected


def _find_range_uncertainty(airflow: Airflow, detected: DetectedVersion) -> str:
    """Return a cause if the versions of the detected range do not give runs the same dates."""
    newest_airflow = airflow._replace(version=detected.newest_version or airflow.version)
    if newest_airflow.has_cron_intervals == airflow.has_cron_intervals:
        return ""
    return "the project allows versions before and after 2.9, the first that reads create_cron_data_intervals"
