"""Decides the arguments of a dated consumer's `keep_dates(...)` call."""

import copy
from collections.abc import Iterable
from datetime import timedelta

from migrate.links import ConsumerContext, RunMapping, flow
from migrate.model.plan import (
    DatedInput,
    DeltaRule,
    FunctionRule,
    KeepDatesCall,
    LatestRunRule,
    RunRule,
    RuntimeModule,
)
from migrate.plan.alerts import merge_sensor_arguments
from migrate.plan.inputs import DraftInput
from migrate.plan.verdicts import Assessment
from migrate.runtime import limits
from migrate.timing import Timetable


def plan_keep_dates(assessment: Assessment, drafts: Iterable[DraftInput], module: RuntimeModule) -> KeepDatesCall:
    """The consumer must have a timetable and a rule for each link. `find_date_reasons` blocks all others."""
    context = assessment.context
    assert isinstance(context.timetable, Timetable)
    inputs = [_build_dated_input(context, draft) for draft in drafts]
    if assessment.earlier_schedule:
        inputs = [copy.replace(dated_input, rules=()) for dated_input in inputs]  # they count from the old time
    time_gate = limits.supports_early_start(context.project.airflow.version) and bool(assessment.time_gate_reasons)
    if context.dag.kept_dates:
        time_gate = context.dag.kept_dates.time_gate
    return KeepDatesCall(
        module=module,
        schedule=assessment.earlier_schedule or context.timetable.schedule,
        inputs=tuple(inputs),
        needs_timezone=not context.uses_dag_timezone,
        moving_start=context.dag.moving_start is not None,
        time_gate=time_gate,
        sensor_arguments=merge_sensor_arguments(context).arguments,
        keeps_alert=bool(context.alert) and not context.settings.is_accepted("no-timeout-alert", context.dag.name),
    )


def _build_dated_input(context: ConsumerContext, draft: DraftInput) -> DatedInput:
    mappings = dict.fromkeys(context.run_mappings[link] for link in draft.links)
    rules = [_build_run_rule(context, mapping) for mapping in mappings if mapping.target_rule is not None]
    has_default_pairing = all(map(context.has_default_pairing, draft.links))
    return DatedInput(draft.emitter.dataset, tuple(rules), _list_watched_names(draft), has_default_pairing)


def _build_run_rule(context: ConsumerContext, mapping: RunMapping) -> RunRule:
    assert mapping.pairing and mapping.target_rule is not None
    if isinstance(mapping.target_rule, timedelta):
        tasks = [link.task for link, link_mapping in context.run_mappings.items() if link_mapping == mapping]
        sensors = tuple(task for task in tasks if task and task.sensor and task.sensor.delta == mapping.target_rule)
        return DeltaRule(mapping.target_rule, sensors)
    if mapping.is_function:
        return FunctionRule(mapping.target_rule)
    return LatestRunRule(mapping.pairing.producer.schedule)


def _list_watched_names(draft: DraftInput) -> tuple[str, ...]:
    producer = draft.emitter.producer
    run_names = [] if all(link.task_ids for link in draft.links) else [producer.name]
    task_ids = {task_id for link in draft.links for task_id in link.task_ids}
    # A task that another one implies still matters if its failure ends the wait.
    if not any(link.sensor and link.sensor.failed_states for link in draft.links):
        task_ids = set(flow.drop_implied_tasks(producer, task_ids))
    return (*run_names, *(f"{producer.name}/{task_id}" for task_id in sorted(task_ids)))
