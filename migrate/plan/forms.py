"""Chooses the plain, dated or time-gated form for all consumers, whose forms and verdicts depend on one another."""

from collections.abc import Mapping
from graphlib import TopologicalSorter

from migrate.links import (
    ConsumerContext,
    EarlyStart,
    EarlyStarts,
    PairedInput,
    ProjectIndex,
    combine_inputs,
    has_time_gate,
)
from migrate.model import Dag, TimeSchedule, find_reachable
from migrate.model.links import Link, Reason
from migrate.plan.earlier_schedule import find_earlier_time, move_schedule
from migrate.plan.verdicts import Assessment
from migrate.rules import (
    GateCause,
    GateEvaluator,
    blocks_conversion,
    build_early_start_reason,
    find_date_reasons,
    find_watchers,
)
from migrate.rules.watchers import Watcher
from migrate.runtime import limits


def sort_producers_first(contexts: Mapping[Dag, ConsumerContext]) -> list[Dag]:
    """Return the keys of `contexts` in topological order, along links and datasets. Cyclic edges are ignored."""
    sorter: TopologicalSorter[Dag] = TopologicalSorter()
    for dag, context in contexts.items():
        sorter.add(dag, *(producer for producer in _list_predecessors(context) if producer in contexts))
    return list(sorter.static_order())


def _list_predecessors(context: ConsumerContext) -> list[Dag]:
    project_index = context.project_index
    ancestors = find_reachable(context.linked_dags, lambda dag: project_index.dataset_producers.get(dag, ()))
    predecessors = [producer for _, producer in context.producers] + sorted(ancestors, key=lambda dag: dag.key)
    return [dag for dag in predecessors if not project_index.is_cyclic_edge(dag, context.dag)]


class FormResolver:
    """Completes `assessments`, which must be ordered producers first, with all that depends on other verdicts."""

    def __init__(
        self, project_index: ProjectIndex, gate_evaluator: GateEvaluator, assessments: Mapping[Dag, Assessment]
    ) -> None:
        self._project_index = project_index
        self._settings = project_index.settings
        self._airflow = project_index.project.airflow
        self._supports_early_start = limits.supports_early_start(self._airflow.version)
        self._gate_evaluator = gate_evaluator
        self._assessments = assessments
        self._early_starts = EarlyStarts(project_index)
        self._converting_links = {
            link
            for assessment in assessments.values()
            if assessment.verdict == "convert"
            for link in assessment.context.links
        }

    def resolve_forms(self) -> None:
        """Requirements and reasons are only added, so one pass in each direction suffices."""
        for assessment in self._assessments.values():
            if assessment.verdict != "keep":
                self._assess_start_time(assessment)
        # In reverse order, the verdicts of all DAGs that wait for a consumer are final when it is assessed.
        for assessment in reversed(list(self._assessments.values())):
            self._assess_dates(assessment)
            if assessment.verdict != "convert":
                self._converting_links.difference_update(assessment.context.links)
        if not self._supports_early_start:
            self._apply_implied_gates()

    def _assess_start_time(self, assessment: Assessment) -> None:
        """Set either `time_gate_reasons` or `early_start`. A producer that starts early advances its consumers too."""
        context = assessment.context
        dag = context.dag
        if dag.kept_dates:  # a further input can only delay it
            if dag.kept_dates.time_gate:
                assessment.time_gate_reasons.append("its call has time_gate=True")
            return
        if not context.can_be_dated or not isinstance(dag.schedule, TimeSchedule):
            return

        start = combine_inputs(
            PairedInput(mapping.pairing, self._early_starts.get_start(link.producer))
            for link, mapping in context.run_mappings.items()
            if mapping.pairing and link.producer
        )
        reasons = self._find_early_start_reasons(context, start) if start else []
        if self._is_gate_lifted(dag):
            assessment.reasons += reasons
        else:
            assessment.time_gate_reasons += [reason.message for reason in reasons]
            if self._settings.always_time_gate:
                assessment.time_gate_reasons.append('the setting time-gate is "always"')
        if not assessment.time_gate_reasons:
            assessment.early_start = start

        has_implied_gate = assessment.keep_dates_reason and not self._supports_early_start
        if assessment.verdict == "convert" and (self._is_gate_lifted(dag) or not has_implied_gate):
            self._early_starts.record_start(dag, assessment.early_start)

    def _find_early_start_reasons(self, context: ConsumerContext, start: EarlyStart) -> list[Reason]:
        def is_converted(link: Link) -> bool:
            return link in self._converting_links or link in context.run_mappings

        causes = self._gate_evaluator.find_causes(context, start, is_converted)
        for watcher in find_watchers(context, self._converting_links):
            if watcher.selector == "other":
                causes.append(GateCause(watcher.reason.message, watcher.reason.location or context.dag.location))
                break
        return [build_early_start_reason(start.advance, cause) for cause in causes]

    def _is_gate_lifted(self, dag: Dag) -> bool:
        return self._settings.is_named_in_accept("early-start", dag.name)

    def _assess_dates(self, assessment: Assessment) -> None:
        """Complete `keep_dates_reason`, and add the reasons from watchers and from dates that cannot be kept."""
        context = assessment.context
        requirements = [assessment.keep_dates_reason]
        for watcher in find_watchers(context, self._converting_links):
            if blocks_conversion(context, watcher):
                assessment.reasons.append(self._add_limitation(context, watcher))
            if context.can_be_dated:
                requirements.append(watcher.reason.message)
        if assessment.verdict == "keep":
            return
        requirements.append(self._describe_downstream_requirement(context))
        if assessment.time_gate_reasons:
            requirements.append("it must not start before its old time")
        for requirement in requirements:
            if requirement:
                assessment.keep_dates_reason = requirement
                assessment.reasons += find_date_reasons(context, requirement)
                return

    def _add_limitation(self, context: ConsumerContext, watcher: Watcher) -> Reason:
        reason = watcher.reason
        if watcher.selector == "failure":
            return reason
        limitation = "with no clock on both sides its runs cannot be dated"
        if context.can_be_dated:
            limitation = f"on Airflow {self._airflow.label} its runs would be manual, with another id"
        return reason._replace(message=f"{reason.message}, and {limitation}")

    def _describe_downstream_requirement(self, context: ConsumerContext) -> str | None:
        """Return why a downstream DAG needs the logical dates of `context.dag`, or None if none does."""
        for link in context.outgoing_links:
            if link.consumer is None:
                continue
            if link in self._converting_links:
                if self._assessments[link.consumer].keep_dates_reason:
                    return f"{link.consumer.name} needs them"
            elif link.kind == "stagger" and link.proven:
                return f"{link.consumer.name} follows it by the clock"
        for follower in self._project_index.dataset_consumers.get(context.dag, ()):
            if follower.kept_dates or self._reads_run_dates(follower):
                return f"{follower.name} needs them"
        return None

    def _reads_run_dates(self, dag: Dag) -> bool:
        analyzer = self._project_index.analyzer
        analyses = [*map(analyzer.analyze_dates, dag.tasks.values()), analyzer.analyze_callback_dates(dag)]
        if dag.incomplete or any(analysis.incomplete for analysis in analyses):
            return True
        return any(read.kind not in ("clock", "possible") for analysis in analyses for read in analysis.reads)

    def _apply_implied_gates(self) -> None:
        """Mark each dated consumer as time-gated, unless its gate is lifted and its cron can move."""
        moved_times: dict[Dag, int] = {}
        converting = {dag: item.context for dag, item in self._assessments.items() if item.verdict == "convert"}
        for dag, assessment in self._assessments.items():
            context = assessment.context
            if not assessment.keep_dates_reason or assessment.verdict == "keep":
                continue
            may_move = self._is_gate_lifted(dag) and not has_time_gate(dag)
            if may_move and not any(find_watchers(context, self._converting_links)):
                time_of_day = find_earlier_time(context, moved_times, converting)
                if time_of_day is not None and isinstance(dag.schedule, TimeSchedule):
                    assessment.earlier_schedule = move_schedule(dag.schedule, time_of_day)
                    if dag in converting:
                        moved_times[dag] = time_of_day
                    continue
            assessment.early_start = None
            assessment.time_gate_reasons.append(f"Airflow {self._airflow.label} starts no run before its logical date")
