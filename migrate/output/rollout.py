"""Splits a plan into waves that can be deployed independently, and states when a plain consumer may be deployed."""

from datetime import timedelta
from typing import NamedTuple

from migrate.model import Dag
from migrate.model.plan import Decision, Plan
from migrate.output.formatting import describe_schedule
from migrate.output.graph.components import find_connected_components
from migrate.timing import get_timetable


class _FirstRun(NamedTuple):
    """The first run to fire among a consumer's run and the runs that lead up to it."""

    dag: Dag
    advance: timedelta  # by which it fires before the consumer's run


def build_waves(plan: Plan) -> list[list[Decision]]:
    """Consumers are in the same wave if they are linked, or if one edit serves both."""
    decision_by_consumer = {decision.consumer: decision for decision in plan.converted if decision.consumer}
    linked_dags = [
        [consumer, *(dataset_input.producer for dataset_input in decision.inputs)]
        for consumer, decision in decision_by_consumer.items()
    ]
    dags_sharing_an_edit = [list(consumers) for consumers in plan.coupled_consumers]
    return [
        [decision_by_consumer[dag] for dag in dags if dag in decision_by_consumer]
        for dags in find_connected_components([*linked_dags, *dags_sharing_an_edit])
    ]


def build_deployment_rules(plan: Plan) -> dict[Decision, str]:
    """Return a phrase that completes "Deploy it ..." for each consumer that can lose a run at deployment.

    That is a plain consumer with a time schedule. A dispatcher finds the producer runs that sent no event.
    """
    first_runs: dict[Dag, _FirstRun] = {}
    rules = {}
    for decision in plan.converted:  # producers precede their consumers
        consumer = decision.consumer
        if consumer is None or decision.keeps_dates or get_timetable(consumer) is None:
            continue
        first_runs[consumer] = _find_first_run(consumer, decision, first_runs)
        first_dag = first_runs[consumer].dag
        next_run = f"the next run of {first_dag.name} ({describe_schedule(first_dag)})"
        if first_dag is consumer:
            next_run = "its next run"
        rules[decision] = f"after its run ({describe_schedule(consumer)}) has finished, and before {next_run} starts"
    return rules


def _find_first_run(consumer: Dag, decision: Decision, first_runs: dict[Dag, _FirstRun]) -> _FirstRun:
    """Look through the plain producers in `first_runs`: a run that one of them loses is lost to `consumer` too."""
    candidates = []
    for dataset_input in decision.inputs:
        producer = dataset_input.producer
        upstream_run = first_runs.get(producer, _FirstRun(producer, timedelta()))
        advance = max((pairing.max_advance for pairing in dataset_input.pairings), default=timedelta())
        candidates.append(_FirstRun(upstream_run.dag, upstream_run.advance + advance))
    candidates.append(_FirstRun(consumer, timedelta()))
    return max(candidates, key=lambda run: run.advance)
