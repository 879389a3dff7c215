"""The HTML report: a single file that loads no external resource."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from migrate.model import Dag
from migrate.model.plan import Decision
from migrate.output import formatting
from migrate.output.comparison import ComparisonRow, build_comparison
from migrate.output.escaping import sanitize_text
from migrate.output.forms import list_runtime_effects
from migrate.output.graph.components import find_connected_components
from migrate.output.graph.layout import assign_columns
from migrate.output.graph.lineage import build_lineage_graph, build_task_graph
from migrate.output.graph.model import Graph, Node
from migrate.output.graph.svg import GRAPH_STYLESHEET, render_svg
from migrate.output.hunks import HunkIndex
from migrate.output.renewal import describe_renewals
from migrate.output.report.timeline import TimelineRow, build_timeline_row
from migrate.output.rollout import build_deployment_rules
from migrate.pipeline import Migration, migrate
from migrate.rules import REASONS

_VERDICT_ORDER = ("convert", "ask", "keep")
_MAX_TASK_GRAPH_NODES = 400


class _DecisionView(NamedTuple):
    decision: Decision
    comparison: list[ComparisonRow]
    diffs: dict[str, str]  # by relative path
    command: str  # empty unless the verdict is `ask`


class _DagView(NamedTuple):
    dag: Dag
    before_svg: str  # the task graph; empty if it has no nodes or too many
    after_svg: str  # also empty if the task graph does not change


class _GroupView(NamedTuple):
    """One connected component of the lineage graph."""

    title: str
    before_svg: str
    after_svg: str  # empty if the lineage does not change
    dags: list[_DagView]
    timeline: list[TimelineRow]
    cards: list[_DecisionView]
    deployment_rules: list[str]  # each completes "Deploy ..."
    link_counts: Counter[str]  # by verdict
    search_text: str


def render_html_report(migration: Migration, arguments: Sequence[str], now: datetime) -> str:
    """Return the report. Suggested commands repeat `arguments`."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_sanitize_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    groups = _ViewBuilder(migration, arguments, now).build_groups()
    return environment.get_template("page.html").render(
        migration=migration,
        groups=groups,
        total_link_counts=sum((group.link_counts for group in groups), Counter[str]()),
        formatting=formatting,
        verdict_order=_VERDICT_ORDER,
        reason_documentation=REASONS,
        runtime_effects=list_runtime_effects(migration.plan),
        renewals=describe_renewals(migration),
        graph_stylesheet=GRAPH_STYLESHEET,
    )


def _sanitize_value(value: object) -> object:
    """Sanitize the value of every `{{ }}` in the template, except for markup that is already rendered."""
    if type(value) is str:
        return sanitize_text(value)
    return value


class _ViewBuilder:
    """Builds the values that `page.html` renders."""

    def __init__(self, migration: Migration, arguments: Sequence[str], now: datetime) -> None:
        plan = migration.plan
        self._arguments = arguments
        self._now = now
        self._lineage_before = build_lineage_graph(migration, after=False)
        self._lineage_after = build_lineage_graph(migration, after=True)
        self._dags_before = {dag.name: dag for dag in migration.project.dags}
        self._dags_after = {dag.name: dag for dag in migration.rescanned_project.dags}
        self._decisions_by_consumer: dict[str, list[Decision]] = defaultdict(list)
        for decision in plan.decisions:
            self._decisions_by_consumer[formatting.format_consumer_name(decision)].append(decision)
        self._deployment_rules = build_deployment_rules(plan)
        self._hunks_by_verdict = {"convert": HunkIndex(migration)}
        if any(decision.verdict == "ask" for decision in plan.decisions):
            settings = replace(migration.settings, accept=("all",))
            self._hunks_by_verdict["ask"] = HunkIndex(migrate(migration.project, migration.analyzer, settings))

    def build_groups(self) -> list[_GroupView]:
        """Return the groups in descending order of their link counts, compared in `_VERDICT_ORDER`, then by title."""
        edges = [*self._lineage_before.edges, *self._lineage_after.edges]
        node_groups = [[edge.source, edge.target] for edge in edges]
        node_groups += [[Node("dag", name)] for name in self._decisions_by_consumer]
        groups = [self._build_group(nodes) for nodes in find_connected_components(node_groups)]
        groups.sort(key=lambda group: ([-group.link_counts[verdict] for verdict in _VERDICT_ORDER], group.title))
        return groups

    def _build_group(self, nodes: list[Node]) -> _GroupView:
        before = self._lineage_before.select_subgraph(nodes)
        after = self._lineage_after.select_subgraph(nodes)
        column_by_node = assign_columns(before)
        sorted_nodes = sorted(nodes, key=lambda node: column_by_node.get(node, 0))
        dag_names = [node.name for node in sorted_nodes if node.kind == "dag"]
        dags = [self._dags_before[name] for name in dag_names if name in self._dags_before]
        decisions = [decision for name in dag_names for decision in self._decisions_by_consumer.get(name, ())]
        decisions.sort(key=lambda decision: _VERDICT_ORDER.index(decision.verdict))
        return _GroupView(
            title=formatting.format_list([dag.name for dag in dags] or dag_names, limit=2),
            before_svg=render_svg(before, standalone=False),
            after_svg=render_svg(after, standalone=False) if after != before else "",
            dags=[self._build_dag_view(dag) for dag in dags],
            timeline=[build_timeline_row(dag, self._find_converting_decision(dag)) for dag in dags],
            cards=[self._build_decision_view(decision) for decision in decisions],
            deployment_rules=self._list_deployment_rules(decisions),
            link_counts=Counter(decision.verdict for decision in decisions for _ in decision.links),
            search_text=_build_search_text(nodes, decisions, dags),
        )

    def _list_deployment_rules(self, decisions: list[Decision]) -> list[str]:
        rules = [
            f"{formatting.format_consumer_name(decision)} {self._deployment_rules[decision]}"
            for decision in decisions
            if decision in self._deployment_rules
        ]
        if not rules and any(decision.verdict == "convert" for decision in decisions):
            return ["at any time"]
        return rules

    def _find_converting_decision(self, dag: Dag) -> Decision | None:
        for decision in self._decisions_by_consumer.get(dag.name, ()):
            if decision.verdict == "convert":
                return decision
        return None

    def _build_dag_view(self, dag: Dag) -> _DagView:
        before = build_task_graph(dag)
        after = build_task_graph(self._dags_after[dag.name])
        after_svg = _render_task_graph(after) if after != before else ""
        return _DagView(dag, _render_task_graph(before), after_svg)

    def _build_decision_view(self, decision: Decision) -> _DecisionView:
        diffs = {}
        if hunks := self._hunks_by_verdict.get(decision.verdict):
            diffs = hunks.format_diffs(decision.consumer)
        command = ""
        if decision.verdict == "ask":
            command = formatting.format_next_command(decision, self._arguments)
        return _DecisionView(decision, build_comparison(decision, self._now), diffs, command)


def _build_search_text(nodes: list[Node], decisions: list[Decision], dags: list[Dag]) -> str:
    terms = [node.name for node in nodes]
    terms += [reason.code for decision in decisions for reason in decision.reasons]
    for dag in dags:
        terms += [dag.owner or "", formatting.format_path(dag.entry_file)]
    return " ".join(dict.fromkeys(map(sanitize_text, terms))).lower()


def _render_task_graph(graph: Graph) -> str:
    if not graph.nodes or len(graph.nodes) > _MAX_TASK_GRAPH_NODES:
        return ""
    return render_svg(graph, standalone=False)
