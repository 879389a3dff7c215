"""The text of `migrate explain`: the documentation of a code, or one DAG before and after conversion."""

import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import zip_longest

from migrate.model import Dag, Project
from migrate.model.plan import Decision, Plan
from migrate.output.comparison import ComparisonRow, build_comparison
from migrate.output.dataset_links import describe_dataset_schedule, list_dataset_consumers
from migrate.output.escaping import sanitize_text
from migrate.output.formatting import (
    describe_schedule,
    format_consumer_name,
    format_evidence,
    format_list,
    format_location,
    format_next_command,
    format_reason,
    group_reasons_by_code,
)
from migrate.output.forms import format_dataset_link, get_planned_form
from migrate.output.rollout import build_deployment_rules
from migrate.output.terminal import VERDICT_COLORS, Line, StyledLine
from migrate.rules import REASONS, RuleDocumentation

_LINE_WIDTH = 100
_LABEL_WIDTH = 18
_COLUMN_GAP = 2
_AFTER_HEADINGS = {"convert": "After", "ask": "If accepted", "keep": ""}


def explain_rules(rules: Sequence[RuleDocumentation]) -> Iterator[Line]:
    """Yield the documentation of `rules`, which share a code, and then each distinct example once."""
    for documentation in rules:
        yield StyledLine(f"{documentation.code} ({documentation.level})", "bold")
        yield from _wrap_text(documentation.summary)
        yield ""
        yield from _wrap_text(documentation.why)
        yield ""
        yield from _wrap_text(f"What to do: {documentation.next_step}")
        yield ""
    examples = dict.fromkeys(documentation.format_example() for documentation in rules)
    yield from "\n\n".join(examples).splitlines()


def explain_dag(dag: Dag, project: Project, plan: Plan, arguments: Sequence[str], now: datetime) -> Iterator[Line]:
    """Yield the form, verdicts, consumers and deployment rule of `dag`. Suggested commands repeat `arguments`."""
    yield StyledLine(f"{dag.name}  ({format_location(dag.location)})", "bold")
    if dag.description:
        yield from _wrap_text(" ".join(dag.description.split()))
    if dag.owner:
        yield from _wrap_text(f"Owner: {dag.owner}")
    schedule_lines = list(describe_dataset_schedule(dag, project))
    for line in schedule_lines:
        yield from _wrap_text(line)
    decisions = [decision for decision in plan.decisions if decision.consumer is dag]
    if not decisions and not schedule_lines:
        yield f"It waits for no other DAG by a sensor or a staggered cron, and runs {describe_schedule(dag)}."
    for index, decision in enumerate(decisions):
        if index > 0:
            yield ""
        yield from explain_decision(decision, now)
        if decision.verdict == "ask":
            yield ""
            yield StyledLine(f"To convert it: {format_next_command(decision, arguments)}", "cyan")
    yield from _format_consumers(dag, project, plan)
    deployment_rules = build_deployment_rules(plan)
    for decision in decisions:
        if decision.verdict == "convert":
            yield ""
            yield from _wrap_text(f"Deploy it {deployment_rules.get(decision, 'at any time')}.")


def explain_decision(decision: Decision, now: datetime) -> Iterator[Line]:
    """Yield the verdict, its evidence and reasons, and the comparison table."""
    yield StyledLine(f"Verdict: {decision.verdict}", VERDICT_COLORS[decision.verdict])
    for link in decision.links:
        for evidence in format_evidence(link):
            yield from _wrap_text(f"evidence: {evidence}", indent=2)
    for code, reasons in group_reasons_by_code(decision.reasons).items():
        for reason in reasons:
            yield from _wrap_text(format_reason(reason), indent=2)
        for line in _wrap_text(REASONS[code].next_step, indent=4):
            yield StyledLine(line, "dim")
    for reason in decision.accepted_reasons:
        yield from _wrap_text(f"accepted {format_reason(reason)}", indent=2)
    for repair in decision.repairs:
        yield from _wrap_text(f"repaired: {repair}", indent=2)
    yield ""
    yield from _format_comparison(decision, now)


def _format_consumers(producer: Dag, project: Project, plan: Plan) -> Iterator[Line]:
    lines = list_dataset_consumers(producer, project)
    for decision in plan.decisions:
        if any(link.producer is producer for link in decision.links):
            lines.append(_describe_planned_consumer(producer, decision))
    if lines:
        yield ""
        yield StyledLine("DAGs that wait for it", "bold")
        yield from (f"  {line}" for line in lines)


def _describe_planned_consumer(producer: Dag, decision: Decision) -> str:
    consumer_name = format_consumer_name(decision)
    if decision.verdict != "convert":
        return f"{consumer_name}: {decision.verdict}"
    links = [
        format_dataset_link(f"{producer.name}/{item.emitter_task_id}", item.dataset, consumer_name)
        for item in decision.inputs
        if item.producer is producer
    ]
    return f"{consumer_name}: convert, {get_planned_form(decision)}; {format_list(links)}"


def _format_comparison(decision: Decision, now: datetime) -> Iterator[Line]:
    header = ComparisonRow("", "Today", _AFTER_HEADINGS[decision.verdict])
    column_count = 2 if header.after else 1
    column_width = (_LINE_WIDTH - _LABEL_WIDTH) // column_count - _COLUMN_GAP
    for line in _format_row(header, column_width):
        yield StyledLine(line, "bold")
    for row in build_comparison(decision, now):
        yield from _format_row(row, column_width)


def _format_row(row: ComparisonRow, column_width: int) -> Iterator[str]:
    before_lines = _wrap_text(row.before, width=column_width)
    after_lines = _wrap_text(row.after, width=column_width)
    for label, before, after in zip_longest([row.label], before_lines, after_lines, fillvalue=""):
        # A long word can overflow its column, so the last space of the gap is not padding.
        yield f"{label:{_LABEL_WIDTH}}{before:{column_width + _COLUMN_GAP - 1}} {after}".rstrip()


def _wrap_text(text: str, *, indent: int = 0, width: int = _LINE_WIDTH) -> list[str]:
    prefix = " " * indent
    return textwrap.wrap(
        sanitize_text(text),
        width,
        initial_indent=prefix,
        subsequent_indent=prefix,
        break_on_hyphens=False,
        break_long_words=False,
    )
