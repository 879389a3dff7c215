"""Runs the checks of the findings over a project."""

from collections.abc import Iterator
from datetime import datetime

from migrate.links import ProjectIndex
from migrate.model import SourceRange
from migrate.rules import hooks
from migrate.rules.finding import Finding
from migrate.rules.findings import REGISTRY
from migrate.rules.input_matches import find_input_matches
from migrate.rules.sensor_matches import find_sensor_matches
from migrate.rules.subjects import ScheduledDataset

_LEVEL_ORDER = ("error", "warning", "hint")


def collect_findings(project_index: ProjectIndex, now: datetime) -> list[Finding]:
    """Return all findings, by level, location and task. `now` selects only the example dates in messages."""
    findings = REGISTRY.run_checks(
        {
            hooks.PROJECT: [project_index],
            hooks.SENSOR: project_index.sensor_links,
            hooks.SENSOR_MATCH: list(find_sensor_matches(project_index, now)),
            hooks.INPUT_MATCH: list(find_input_matches(project_index, now)),
            hooks.DATASET: list(_find_scheduled_datasets(project_index)),
        }
    )
    return sorted(findings, key=_get_sort_key)


def _get_sort_key(finding: Finding) -> tuple[int, SourceRange, str, str]:
    task_id = finding.task.id if finding.task else ""
    return _LEVEL_ORDER.index(finding.level), finding.location, finding.dag.name, task_id


def _find_scheduled_datasets(project_index: ProjectIndex) -> Iterator[ScheduledDataset]:
    for dag, schedule in project_index.dataset_schedules.items():
        for name in schedule.names:
            if isinstance(name, str):
                yield ScheduledDataset(project_index, dag, name)
