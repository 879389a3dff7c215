"""The summary that a run prints to stderr."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from migrate.model import Project
from migrate.model.links import Reason
from migrate.model.plan import Decision, Plan
from migrate.output.formatting import (
    format_command,
    format_consumer_name,
    format_count,
    format_evidence,
    format_link_target,
    format_list,
    format_location,
    format_next_command,
    format_path,
    format_reason,
)
from migrate.output.forms import describe_form
from migrate.output.renewal import describe_renewals
from migrate.output.terminal import VERDICT_COLORS, Line, StyledLine
lazy from migrate.output.patch import find_patch_root
lazy from migrate.output.rollout import build_deployment_rules
lazy from migrate.pipeline import Migration
lazy from migrate.rules import REASONS

_DETAIL_INDENT = " " * 6
_MAX_REASONS_PER_CODE = 3
_MAX_DEPLOYMENT_RULES = 10


def format_summary(
    migration: Migration, arguments: Sequence[str], *, dry_run: bool, output_files: Sequence[str]
) -> Iterator[Line]:
    """Yield the verdicts, unread files, renewed modules, deployment rules and totals. Commands repeat `arguments`.

    `output_files` are the reports and settings that the run wrote, which a dry run does too.
    """
    headings = {
        "convert": "To convert" if dry_run else "Converted",
        "ask": "Yours to decide: behaviour would change",
        "keep": "Kept: no right rewrite is known",
    }
    for verdict, heading in headings.items():
        if decisions := [decision for decision in migration.plan.decisions if decision.verdict == verdict]:
            yield ""
            yield StyledLine(heading, VERDICT_COLORS[verdict])
            for decision in decisions:
                yield from _format_decision(decision, arguments)
    yield from format_unread_files(migration.project)
    yield from _format_renewals(migration, dry_run=dry_run)
    yield from _format_deployment_rules(migration.plan)
    yield ""
    yield from format_airflow_version(migration.project)
    yield StyledLine(_format_totals(migration, dry_run=dry_run), "bold")
    if output_files:
        yield f"Saved {format_list(map(format_path, output_files))}."
    yield from _format_outcome(migration, arguments, dry_run=dry_run, has_output_files=bool(output_files))


def format_airflow_version(project: Project) -> Iterator[Line]:
    airflow = project.airflow
    yield f"Airflow {airflow.label} ({airflow.origin})."
    for message in (*airflow.assumptions, *airflow.warnings):
        yield StyledLine(message, "yellow")


def format_unread_files(project: Project) -> Iterator[Line]:
    if not project.unread_files:
        return
    yield ""
    yield StyledLine("Not read, and left as they are", "red")
    for unread in project.unread_files:
        yield f"  {format_path(unread.file)}: {unread.reason}"


def _format_decision(decision: Decision, arguments: Sequence[str]) -> Iterator[Line]:
    consumer_name = format_consumer_name(decision)
    for link in decision.links:
        yield f"  {format_location(link.location)}  {consumer_name} <- {format_link_target(link)} ({link.kind})"
        for evidence in format_evidence(link):
            yield _DETAIL_INDENT + evidence
    if decision.verdict == "convert":
        yield from _format_conversion_details(decision)
        return
    yield from _format_reasons(decision.reasons)
    if decision.verdict == "keep" and (next_step := REASONS[decision.reasons[0].code].next_step):
        yield StyledLine(_DETAIL_INDENT + next_step, "dim")
    yield StyledLine(f"{_DETAIL_INDENT}next: {format_next_command(decision, arguments)}", "cyan")


def _format_conversion_details(decision: Decision) -> Iterator[str]:
    for line in describe_form(decision):
        yield _DETAIL_INDENT + line
    for repair in decision.repairs:
        yield f"{_DETAIL_INDENT}repaired: {repair}"
    for reason in decision.accepted_reasons:
        yield f"{_DETAIL_INDENT}accepted {reason.code}: {reason.message}"


def _format_reasons(reasons: Sequence[Reason]) -> Iterator[str]:
    """Yield up to `_MAX_REASONS_PER_CODE` reasons of each code, and the number of the others."""
    total_counts = Counter(reason.code for reason in reasons)
    seen_counts: Counter[str] = Counter()
    for reason in reasons:
        seen_counts[reason.code] += 1
        if seen_counts[reason.code] <= _MAX_REASONS_PER_CODE:
            yield _DETAIL_INDENT + format_reason(reason)
        elif seen_counts[reason.code] == total_counts[reason.code]:
            yield f"{_DETAIL_INDENT}{reason.code}: and {total_counts[reason.code] - _MAX_REASONS_PER_CODE} more"


def _format_renewals(migration: Migration, *, dry_run: bool) -> Iterator[Line]:
    for renewal in describe_renewals(migration):
        yield ""
        yield StyledLine(f"{'To renew' if dry_run else 'Renewed'}: {renewal.path}", "bold")
        for effect in renewal.effects:
            yield f"  {effect}"


def _format_deployment_rules(plan: Plan) -> Iterator[Line]:
    if not plan.converted:
        return
    rules = build_deployment_rules(plan)
    yield ""
    yield StyledLine("When to deploy", "bold")
    if not rules:
        yield "  At any time."
        return
    if len(rules) > _MAX_DEPLOYMENT_RULES:
        yield "  Each plain consumer: after its run has finished, and before its producer's next run starts."
        yield f"  `--report review.md` gives the times for each of the {len(rules):,}."
    else:
        for decision, rule in rules.items():
            yield f"  {format_consumer_name(decision)}: {rule}."
    if len(rules) < len(plan.converted):
        yield "  The others: at any time."
    if len(rules) > 1:
        yield "  If no time suits them all, convert them in separate deployments with --only."


def _format_totals(migration: Migration, *, dry_run: bool) -> str:
    project = migration.project
    link_counts = Counter(decision.verdict for decision in migration.plan.decisions for _ in decision.links)
    convert_label = "to convert" if dry_run else "converted"
    return (
        f"{format_count(len(project.dags), 'DAG')}, {format_count(link_counts.total(), 'link')}: "
        f"{link_counts['convert']:,} {convert_label}, {link_counts['ask']:,} to ask about, "
        f"{link_counts['keep']:,} kept. {format_count(len(project.unread_files), 'file')} unread."
    )


def _format_outcome(
    migration: Migration, arguments: Sequence[str], *, dry_run: bool, has_output_files: bool
) -> Iterator[str]:
    changed_files = format_count(len(migration.changes), "file")
    if migration.changes and dry_run:
        patch_root = find_patch_root(migration.changes, os.getcwd())
        if not patch_root.samefile(os.curdir):
            yield f"The patch's paths start from {patch_root}."
        if migration.project.airflow.assumptions:
            yield "A write stops until you state what is assumed above."
        written = "nothing else was written" if has_output_files else "nothing was written"
        yield f"{changed_files} would change; {written}. To apply: {format_command(*arguments)}"
    elif migration.changes:
        yield f"Wrote {changed_files}."
    elif migration.project.dags:
        yield "Nothing to change."
    else:
        yield "No DAGs were found. Is this the right directory?"
