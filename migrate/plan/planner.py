"""Builds the plan that converts a project's links to dataset schedules."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from migrate.links import ConsumerContext, build_project_index
from migrate.model import Dag, Project
from migrate.model.links import Reason
from migrate.model.plan import Conversion, Decision, Plan
from migrate.plan.choices import validate_choices
from migrate.plan.consumers import split_links
from migrate.plan.date_requirements import describe_own_requirement
from migrate.plan.emitters import EmitterRegistry
from migrate.plan.failures import Mismatch, PlacementFailure
from migrate.plan.fallbacks import FailedEdits
from migrate.plan.forms import FormResolver, sort_producers_first
from migrate.plan.inputs import DraftInput, build_input, describe_missing_event, draft_inputs, find_input_reasons
from migrate.plan.keep_dates import plan_keep_dates
from migrate.plan.removals import TaskRemovals, plan_removals
from migrate.plan.verdicts import Assessment, get_verdict, is_accepted
from migrate.rules import REASONS, GateEvaluator, build_unknown_dag_reason
from migrate.scan import Analyzer
from migrate.settings import Settings


class _Draft(NamedTuple):
    """The result of converting a given set of consumers."""

    removals: dict[Dag, TaskRemovals]
    inputs: dict[Dag, list[DraftInput]]
    registry: EmitterRegistry


class ConversionPlanner:
    """Builds plans that avoid the failures recorded so far. What depends on the project alone is computed once."""

    def __init__(self, project: Project, analyzer: Analyzer, settings: Settings) -> None:
        validate_choices(project, settings)
        self.project_index = build_project_index(project, analyzer, settings)
        links = self.project_index.links
        self._failed_edits = FailedEdits(self.project_index)
        self._unknown_dag_decisions = [
            Decision(None, (link,), "keep", (build_unknown_dag_reason(link),)) for link in links if not link.consumer
        ]
        self._gate_evaluator = GateEvaluator(self.project_index)
        self._contexts: dict[Dag, ConsumerContext] = {}
        self._consumer_reasons: dict[Dag, list[Reason]] = {}
        self._staying_decisions: dict[Dag, Decision] = {}
        for dag in project.dags:
            if dag in self.project_index.links_into:
                candidate, staying = split_links(self.project_index, dag)
                self._contexts[dag], self._consumer_reasons[dag] = candidate
                if staying:
                    self._staying_decisions[dag] = _build_decision(Assessment(*staying), ())

    def build_plan(self) -> Plan:
        # Emitters contribute reasons, and depend on which consumers convert. The first draft therefore assumes that
        # all candidates convert; the second covers only those that do.
        candidates = [
            dag
            for dag, context in self._contexts.items()
            if get_verdict(context, self._consumer_reasons[dag]) != "keep"
        ]
        tentative_draft = self._draft_conversions(candidates)
        assessments = self._assess_consumers(tentative_draft)
        converting = [dag for dag in candidates if assessments[dag].verdict == "convert"]
        final_draft = self._draft_conversions(converting)

        inputs = tentative_draft.inputs | final_draft.inputs
        decisions = []
        for dag, assessment in assessments.items():
            decisions.append(_build_decision(assessment, inputs.get(dag, ())))
            if dag in self._staying_decisions:
                decisions.append(self._staying_decisions[dag])
        return Plan(
            decisions=(*decisions, *self._unknown_dag_decisions),
            conversions=tuple(self._build_conversion(assessments[dag], final_draft) for dag in converting),
        )

    def record_placement_failures(self, failures: Iterable[PlacementFailure]) -> bool:
        return self._failed_edits.record_placement_failures(failures)

    def record_mismatches(
        self, plan: Plan, mismatches: Sequence[Mismatch], consumers_by_file: Mapping[str, set[Dag]]
    ) -> bool:
        return self._failed_edits.record_mismatches(plan, mismatches, consumers_by_file)

    def _draft_conversions(self, consumers: list[Dag]) -> _Draft:
        removals = {dag: plan_removals(self._contexts[dag], self._failed_edits.unremovable_tasks) for dag in consumers}
        deleted_tasks = [task for removal in removals.values() for task in removal.deleted_tasks]
        registry = EmitterRegistry(self.project_index, deleted_tasks, self._failed_edits.tasks_without_outlet)
        inputs = {
            dag: draft_inputs(self._contexts[dag], registry, removals[dag].placeholder_tasks) for dag in consumers
        }
        return _Draft(removals, inputs, registry)

    def _assess_consumers(self, draft: _Draft) -> dict[Dag, Assessment]:
        """Return the final assessment of every consumer, producers first."""
        assessments = {}
        for dag in sort_producers_first(self._contexts):
            context = self._contexts[dag]
            drafts = draft.inputs.get(dag, ())
            reasons = [
                *self._consumer_reasons[dag],
                *self._failed_edits.blocking_reasons.get(dag, ()),
                *find_input_reasons(context, drafts, draft.registry),
            ]
            assessments[dag] = Assessment(context, reasons)
            if assessments[dag].verdict != "keep":
                missing_event = describe_missing_event(context, drafts, draft.registry)
                assessments[dag].keep_dates_reason = describe_own_requirement(context) or missing_event
                self._apply_shared_form(assessments[dag])
        FormResolver(self.project_index, self._gate_evaluator, assessments).resolve_forms()
        return assessments

    def _apply_shared_form(self, assessment: Assessment) -> None:
        dag = assessment.context.dag
        if dag in self._failed_edits.dated_consumers and not assessment.keep_dates_reason:
            assessment.keep_dates_reason = "it shares its code with a dated DAG"
        if dag in self._failed_edits.gated_consumers:
            assessment.time_gate_reasons.append("it shares its code with DAGs of which one needs the gate")

    def _build_conversion(self, assessment: Assessment, draft: _Draft) -> Conversion:
        dag = assessment.context.dag
        keep_dates = None
        if assessment.keep_dates_reason:
            module = self.project_index.module_locator.locate_module(dag).module
            keep_dates = plan_keep_dates(assessment, draft.inputs[dag], module)
        return Conversion(
            consumer=dag,
            emitters=tuple(draft_input.emitter for draft_input in draft.inputs[dag]),
            deleted_tasks=draft.removals[dag].deleted_tasks,
            placeholder_tasks=draft.removals[dag].placeholder_tasks,
            keep_dates=keep_dates,
        )


def _build_decision(assessment: Assessment, drafts: Iterable[DraftInput]) -> Decision:
    context = assessment.context
    verdict = assessment.verdict
    reasons = dict.fromkeys(assessment.reasons)
    blocking_reasons = [reason for reason in reasons if not is_accepted(context, reason)]
    blocking_reasons.sort(key=lambda reason: REASONS[reason.code].level != "keep")
    if verdict == "keep":
        assessment = Assessment(context)  # a consumer that stays has no form
        drafts = ()
    return Decision(
        consumer=context.dag,
        links=tuple(context.links),
        verdict=verdict,
        reasons=tuple(blocking_reasons),
        accepted_reasons=tuple(reason for reason in reasons if is_accepted(context, reason)),
        keeps_dates=bool(assessment.keep_dates_reason),
        keep_dates_reason=assessment.keep_dates_reason,
        time_gate_reasons=tuple(assessment.time_gate_reasons),
        inputs=tuple(build_input(context, draft) for draft in drafts),
        start_advance=assessment.early_start.advance if assessment.early_start else timedelta(),
        repairs=tuple(dict.fromkeys(mapping.repair for mapping in context.run_mappings.values() if mapping.repair)),
        ungated_task_ids=tuple(task.id for task in context.ungated_tasks),
    )
