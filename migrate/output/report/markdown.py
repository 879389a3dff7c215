"""The Markdown report, which serves as a pull request description."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from migrate.model import Project
from migrate.model.links import Link
from migrate.model.plan import Decision, Plan
from migrate.output.comparison import build_comparison
from migrate.output.escaping import quote_argument, sanitize_text
from migrate.output.formatting import (
    format_command,
    format_consumer_name,
    format_count,
    format_link_target,
    format_list,
    format_path,
    format_reason,
)
from migrate.output.forms import get_planned_form, list_runtime_effects
from migrate.output.graph.formats import format_mermaid
from migrate.output.graph.lineage import build_lineage_graph
from migrate.output.graph.model import Node
from migrate.output.renewal import describe_renewals
from migrate.output.rollout import build_deployment_rules, build_waves
lazy from migrate.pipeline import Migration

# An underscore inside a word is not markup, and stays unescaped.
_MARKUP_CHARACTER = re.compile(r"[\\`*\[\]|~#$!]|(?<![^\W_])_|_(?![^\W_])")
# The zero-width space after `@` prevents a GitHub mention.
_HTML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})
_LINK_NOUNS = {"sensor": "sensor", "stagger": "staggered cron", "trigger": "trigger"}
_REPORTED_ROW_LABELS = ("When", "Dates", "Newly waits", "Timeouts, alerts", "Backfills")
_MAX_GRAPH_NODES = 60
_MAX_REASONS = 5


def render_markdown_report(migration: Migration, arguments: Sequence[str], now: datetime) -> str:
    """Return the report. `arguments` must not contain `--only`, which each wave's command adds."""
    plan = migration.plan
    blocks: list[str] = []
    if plan.converted:
        blocks += _render_introduction(migration)
        blocks += _render_changes(plan)
        blocks += _render_lineage(migration)
        blocks += _render_runtime_effects(plan, now)
        blocks += _render_owners(plan)
        blocks += _render_rollout(plan, arguments)
    else:
        blocks += ["# Nothing converts", "No link can be converted as it stands."]
    blocks += map(_escape_markdown, migration.project.airflow.assumptions)
    blocks += _render_renewals(migration)
    blocks += _render_unconverted_consumers(plan)
    blocks += _render_unread_files(migration.project)
    return "\n\n".join(blocks) + "\n"


def _render_introduction(migration: Migration) -> Iterator[str]:
    converted = migration.plan.converted
    link_counts = Counter(link.kind for decision in converted for link in decision.links)
    replaced_links = format_list(format_count(count, _LINK_NOUNS[kind]) for kind, count in link_counts.items())
    yield f"# Schedule {format_count(len(converted), 'DAG')} on datasets"
    yield (
        f"This replaces {replaced_links} with dataset schedules, for Airflow {migration.project.airflow.label}. "
        "A sensor stops matching when either cron moves, and a staggered cron reads old data when its producer is "
        "late. A dataset starts the consumer when the work that it needs is done."
    )


def _render_changes(plan: Plan) -> Iterator[str]:
    rows = []
    for decision in plan.converted:
        links = "; ".join(map(_describe_link, decision.links))
        datasets = format_list(dataset_input.dataset for dataset_input in decision.inputs)
        rows.append([format_consumer_name(decision), links, datasets, get_planned_form(decision)])
    yield "## What changes"
    yield _render_table(["Consumer", "Today", "Runs after", "Form"], rows)
    if plan.module_files:
        paths = _escape_markdown(format_list(map(format_path, plan.module_files)))
        yield (
            f"{paths} builds the dispatcher of each consumer that is not plain, `<dag id>__dispatcher`. "
            "It says at its top which internals it uses."
        )


def _describe_link(link: Link) -> str:
    if link.evidence:
        return f"{link.kind}: {link.evidence[0].text}"
    return f"{link.kind}: {format_link_target(link)}"


def _render_lineage(migration: Migration) -> Iterator[str]:
    nodes = []
    for decision in migration.plan.converted:
        consumer = Node("dag", format_consumer_name(decision))
        for dataset_input in decision.inputs:
            nodes += [Node("dag", dataset_input.producer.name), Node("dataset", dataset_input.dataset), consumer]
    nodes = list(dict.fromkeys(nodes))
    graph = build_lineage_graph(migration, after=True).select_subgraph(nodes[:_MAX_GRAPH_NODES])
    yield _render_code_block(format_mermaid(graph), "mermaid")
    if len(nodes) > _MAX_GRAPH_NODES:
        yield (
            f"The graph shows {_MAX_GRAPH_NODES} of {len(nodes):,} DAGs and datasets. "
            "`migrate graph --after` draws all."
        )


def _render_runtime_effects(plan: Plan, now: datetime) -> Iterator[str]:
    rows = []
    for decision in plan.converted:
        name = format_consumer_name(decision)
        rows += [[name, *row] for row in build_comparison(decision, now) if row.label in _REPORTED_ROW_LABELS]
        rows += [[name, f"Accepted: {reason.code}", "", reason.message] for reason in decision.accepted_reasons]
        rows += [[name, "Repaired", "", repair] for repair in decision.repairs]
    table = _render_table(["Consumer", "", "Today", "After"], rows)
    yield "## What changes at run time"
    yield _render_list(list_runtime_effects(plan))
    yield f"<details>\n<summary>For each consumer</summary>\n\n{table}\n\n</details>"


def _render_owners(plan: Plan) -> Iterator[str]:
    dag_names_by_owner = defaultdict(list)
    for decision in plan.converted:
        dags = [dataset_input.producer for dataset_input in decision.inputs]
        if decision.consumer:
            dags.append(decision.consumer)
        for dag in dags:
            dag_names_by_owner[dag.owner or "not stated"].append(dag.name)
    rows = [[owner, ", ".join(dict.fromkeys(names))] for owner, names in sorted(dag_names_by_owner.items())]
    yield "## Owners"
    yield _render_table(["Owner", "DAGs"], rows)


def _render_rollout(plan: Plan, arguments: Sequence[str]) -> Iterator[str]:
    rules = build_deployment_rules(plan)
    yield "## Roll-out"
    yield "Each wave can ship alone, in any order."
    if rules:
        yield (
            "A plain consumer that is deployed at another time than stated can skip a run, or start one without its "
            "data. If no time suits all consumers of a wave, deploy them separately."
        )
    for number, wave in enumerate(build_waves(plan), start=1):
        names = [format_consumer_name(decision) for decision in wave]
        only_options = [f"--only {quote_argument(name)}" for name in names]
        yield f"### Wave {number}: {_escape_markdown(format_list(names, limit=3))}"
        yield _render_code_block(sanitize_text(format_command(*arguments, *only_options)), "sh")
        sentences = [
            f"Deploy {format_consumer_name(decision)} {rules[decision]}." for decision in wave if decision in rules
        ]
        yield _render_list(sentences) or "Deploy it at any time."
    yield "## Rolling back"
    yield "Revert the wave's commit."
    if any(decision.keeps_dates for decision in plan.converted):
        yield "A consumer with a dispatcher repeats no date, since its runs are stored under their logical dates."
    if rules:
        yield (
            "For a plain consumer, revert at a time at which it could be deployed. Back on its cron, it can run its "
            "latest interval once more. One that catches up, as is the default on Airflow 2, can repeat every interval "
            "since the change: set `catchup=False` in the same commit."
        )


def _render_renewals(migration: Migration) -> Iterator[str]:
    for renewal in describe_renewals(migration):
        yield f"## Renewed: {_escape_markdown(renewal.path)}"
        yield _render_list(renewal.effects)


def _render_unconverted_consumers(plan: Plan) -> Iterator[str]:
    rows = [_build_unconverted_row(decision) for decision in plan.decisions if decision.verdict != "convert"]
    if rows:
        yield "## Left as it is"
        yield _render_table(["Consumer", "Verdict", "Why"], rows)


def _build_unconverted_row(decision: Decision) -> list[str]:
    reasons = "; ".join(map(format_reason, decision.reasons[:_MAX_REASONS]))
    return [format_consumer_name(decision), decision.verdict, reasons]


def _render_unread_files(project: Project) -> Iterator[str]:
    rows = [[format_path(unread.file), unread.reason] for unread in project.unread_files]
    if rows:
        yield "## Not read"
        yield _render_table(["File", "Why"], rows)


def _render_list(items: Iterable[str]) -> str:
    return "\n".join(f"- {_escape_markdown(item)}" for item in items)


def _render_table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header)]
    for row in rows:
        lines.append([_escape_markdown(cell) for cell in row])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _render_code_block(code: str, language: str) -> str:
    """The fence is longer than any run of backticks in `code`."""
    fence = "```"
    while fence in code:
        fence += "`"
    return f"{fence}{language}\n{code}\n{fence}"


def _escape_markdown(text: str) -> str:
    return _MARKUP_CHARACTER.sub(r"\\\g<0>", sanitize_text(text)).translate(_HTML_ESCAPES)
