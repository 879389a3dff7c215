"""Filters findings by code, by file and by `# migrate: ignore` comments."""

from collections.abc import Collection, Iterable, Sequence

from migrate.errors import MigrateError, suggest_nearest
from migrate.model import Project
from migrate.rules.finding import Finding
from migrate.rules.findings import FINDINGS
from migrate.scan import IgnoreComments
from migrate.settings import Settings


def select_codes(select: Sequence[str], ignore: Sequence[str]) -> set[str]:
    """Return the codes in `select`, or all if it is empty, minus those in `ignore`.

    Each item of either is a comma-separated list of codes and levels.
    """
    selected_codes = _expand_selectors(select) if select else set(FINDINGS)
    return selected_codes - _expand_selectors(ignore)


def select_findings(
    findings: Iterable[Finding], project: Project, settings: Settings, codes: Collection[str]
) -> list[Finding]:
    comments = IgnoreComments(project.sources)
    return [
        finding
        for finding in findings
        if finding.code in codes and _is_in_selected_file(finding, settings) and not _is_suppressed(finding, comments)
    ]


def _expand_selectors(selector_lists: Sequence[str]) -> set[str]:
    codes: set[str] = set()
    for selector_list in selector_lists:
        for selector in selector_list.split(","):
            codes |= _expand_selector(selector.strip())
    return codes


def _expand_selector(selector: str) -> set[str]:
    codes = {rule.code for rule in FINDINGS.values() if selector in (rule.code, rule.level)}
    if not codes:
        levels = [rule.level for rule in FINDINGS.values()]
        raise MigrateError(f"There is no finding {selector!r}.{suggest_nearest(selector, [*FINDINGS, *levels])}")
    return codes


def _is_in_selected_file(finding: Finding, settings: Settings) -> bool:
    entry_file = finding.dag.entry_file
    if settings.is_excluded(entry_file):
        return False
    return settings.may_edit(finding.location.file) or settings.may_edit(entry_file)


def _is_suppressed(finding: Finding, comments: IgnoreComments) -> bool:
    """Return whether a comment ignores the code on the finding, on its DAG, or on a call that creates its task."""
    locations = [finding.location, finding.dag.location]
    if finding.task:
        locations += [call.location for call in finding.task.call_stack]
    return any(comments.covers(location, finding.code) for location in locations)
