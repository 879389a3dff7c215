"""The document that `migrate` and `migrate check` print for `--format json`."""

from collections.abc import Iterable, Iterator

from migrate.model import Dag, Project, SourceRange, format_id
from migrate.model.edits import Change
from migrate.model.links import Evidence, Link, Reason
from migrate.model.plan import Decision
from migrate.output.formatting import format_path, group_reasons_by_code
from migrate.redaction import format_redacted_json
lazy from migrate.rules import Finding

type _JsonObject = dict[str, object]


def format_json_document(
    project: Project,
    changes: Iterable[Change],
    *,
    decisions: Iterable[Decision] = (),
    findings: Iterable[Finding] = (),
) -> str:
    document = {
        "airflow": {
            "version": project.airflow.label,
            "origin": project.airflow.origin,
            "assumptions": project.airflow.assumptions,
            "warnings": project.airflow.warnings,
        },
        "dags": len(project.dags),
        "links": list(_serialize_links(decisions)),
        "findings": [_serialize_finding(finding) for finding in findings],
        "unread": [{"file": format_path(unread.file), "reason": unread.reason} for unread in project.unread_files],
        "changed_files": [format_path(change.file) for change in changes],
    }
    return format_redacted_json(document)


def _serialize_links(decisions: Iterable[Decision]) -> Iterator[_JsonObject]:
    first_decisions: dict[Dag | None, Decision] = {}
    for decision in decisions:
        first_decision = first_decisions.setdefault(decision.consumer, decision)
        for link in decision.links:
            yield _serialize_link(link, decision, first_decision)


def _serialize_link(link: Link, decision: Decision, form_decision: Decision) -> _JsonObject:
    """The form is that of the consumer, so a sensor that stays beside converted links has it from `form_decision`."""
    reasons_by_code = group_reasons_by_code(decision.reasons)
    return {
        "kind": link.kind,
        "producer": link.producer_id,
        "consumer": _get_known_dag_id(decision.consumer),
        **_serialize_location(link.location),
        "verdict": decision.verdict,
        "reasons": list(reasons_by_code),
        "keeps_dates": form_decision.keeps_dates,
        "time_gated": form_decision.is_time_gated,
        "time_gate_reasons": form_decision.time_gate_reasons,
        "producer_tasks": [format_id(task_id) for task_id in link.task_ids],
        "datasets": [item.dataset for item in decision.inputs if item.producer is link.producer],
        "details": [_serialize_reason(_select_reason(reasons, link)) for reasons in reasons_by_code.values()],
        "accepted": list(group_reasons_by_code(decision.accepted_reasons)),
        "repairs": decision.repairs,
        "evidence": [_serialize_evidence(evidence) for evidence in link.evidence],
    }


def _select_reason(reasons: list[Reason], link: Link) -> Reason:
    """Return the first of `reasons` at `link.location`, or `reasons[0]` if none is there.

    The staggers into one DAG share a location, so a reason that starts with the link's producer takes precedence.
    """
    local_reasons = [reason for reason in reasons if reason.location == link.location]
    own_reasons = [reason for reason in local_reasons if reason.message.startswith(f"{link.producer_id} ")]
    return (own_reasons or local_reasons or reasons)[0]


def _serialize_reason(reason: Reason) -> _JsonObject:
    return {"code": reason.code, "message": reason.message, **_serialize_location(reason.location)}


def _serialize_evidence(evidence: Evidence) -> _JsonObject:
    return {
        "text": evidence.text,
        "producer": _serialize_location(evidence.producer_location),
        "consumer": _serialize_location(evidence.consumer_location),
    }


def _serialize_finding(finding: Finding) -> _JsonObject:
    delta_seconds = None
    if finding.suggested_delta is not None:
        delta_seconds = int(finding.suggested_delta.total_seconds())
    return {
        "code": finding.code,
        "level": finding.level,
        "dag": _get_known_dag_id(finding.dag),
        "task": format_id(finding.task.id) if finding.task else None,
        **_serialize_location(finding.location),
        "message": finding.message,
        "repair": finding.repair,
        "suggested_delta_seconds": delta_seconds,
    }


def _serialize_location(location: SourceRange | None) -> _JsonObject:
    if location is None:
        return {"file": None, "line": None}
    return {"file": format_path(location.file), "line": location.line}


def _get_known_dag_id(dag: Dag | None) -> str | None:
    if dag and isinstance(dag.id, str):
        return dag.id
    return None
