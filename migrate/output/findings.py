"""Formats findings as text, as GitHub Actions annotations and as SARIF."""

from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from migrate import __version__
from migrate.model import format_id
from migrate.output.escaping import sanitize_text
from migrate.output.formatting import format_count, format_location, format_path
from migrate.output.terminal import Line, StyledLine
from migrate.redaction import format_redacted_json
from migrate.rules import FINDINGS, Finding, get_finding_key

_LEVEL_STYLES = {"error": "red", "warning": "yellow", "hint": "dim"}  # in descending severity
_GITHUB_LEVELS = {"error": "error", "warning": "warning", "hint": "notice"}
_SARIF_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}
_GITHUB_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY_ESCAPES = _GITHUB_MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_SARIF_MESSAGE_ESCAPES = str.maketrans({"[": r"\[", "]": r"\]"})  # unescaped brackets delimit a link


def format_findings(findings: Sequence[Finding]) -> Iterator[Line]:
    """Yield `findings` in ascending severity, so that the errors stay on the screen."""
    for level in reversed(_LEVEL_STYLES):
        for finding in findings:
            if finding.level == level:
                yield from _format_finding(finding)


def _format_finding(finding: Finding) -> Iterator[Line]:
    prefix = f"{format_location(finding.location)}: {finding.level} {finding.code}"
    style = _LEVEL_STYLES[finding.level]
    if finding.level == "hint":
        yield StyledLine(f"{prefix}: {_format_message(finding)}", style)
        return
    yield StyledLine(f"{prefix}: {_format_subject(finding)}", style)
    for sentence in sanitize_text(finding.message).split(". "):
        yield f"    {format_id(sentence)}."
    yield f"    {format_id(finding.repair)}"


def format_level_counts(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.level for finding in findings)
    return ", ".join(format_count(counts[level], level) for level in _LEVEL_STYLES)


def format_github_annotation(finding: Finding) -> str:
    level = _GITHUB_LEVELS[finding.level]
    file = format_path(finding.location.file).translate(_GITHUB_PROPERTY_ESCAPES)
    message = _format_message(finding).translate(_GITHUB_MESSAGE_ESCAPES)
    return f"::{level} file={file},line={finding.location.line},title={finding.code}::{message}"


def format_sarif(findings: Sequence[Finding]) -> str:
    rules = [
        {
            "id": documentation.code,
            "shortDescription": {"text": documentation.summary},
            "fullDescription": {"text": documentation.why},
            "help": {"text": documentation.next_step},
        }
        for documentation in FINDINGS.values()
    ]
    driver = {"name": "migrate", "version": __version__, "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_build_sarif_result(finding) for finding in findings]}
    return format_redacted_json({"version": "2.1.0", "runs": [run]})


def _build_sarif_result(finding: Finding) -> dict[str, object]:
    uri = quote(format_path(finding.location.file), errors="surrogateescape")
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.location.line}}
    return {
        "ruleId": finding.code,
        "level": _SARIF_LEVELS[finding.level],
        "message": {"text": _format_message(finding).translate(_SARIF_MESSAGE_ESCAPES)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"migrate/v1": "|".join(get_finding_key(finding))},
    }


def _format_subject(finding: Finding) -> str:
    if finding.task is None:
        return finding.dag.name
    return f"{finding.dag.name}/{format_id(finding.task.id)}"


def _format_message(finding: Finding) -> str:
    return sanitize_text(format_id(f"{_format_subject(finding)}: {finding.message}. {finding.repair}"))
