"""Describes the three forms of a converted consumer: plain, dated and time-gated."""

from collections.abc import Iterator
from typing import Literal

from migrate.model import Dag, DatasetSchedule, get_dispatcher_id
from migrate.model.plan import Decision, Plan
from migrate.output.formatting import format_consumer_name
from migrate.runtime.limits import supports_early_start

type Form = Literal["plain", "dated", "time-gated"]

_PLAIN_EFFECTS = (
    "A plain consumer starts on each event of its producer, which can be before its old time.",
    "Re-running or backfilling the producer starts a plain consumer again. It cannot be backfilled itself.",
    "A plain consumer misses an event while it is paused, and marking a task as successful sends none.",
    "A plain consumer has no timeout, and a sensor in another repository no longer matches its runs.",
)
_DISPATCHER_EFFECTS = (
    "A dated or time-gated consumer gets one run for each logical date of its old cron, once that date's inputs have "
    "succeeded. A new DAG, its dispatcher, creates these runs.",
    "If an input is late, the dispatcher fails and alerts as the sensor did, and the consumer has no run for that date "
    "until the input succeeds.",
)
_DATED_EFFECT = "A dated consumer can start before its old time."
_TIME_GATED_EFFECT = "A time-gated consumer never starts before its old time."
_COMMON_EFFECT = "A manual or cleared run of a consumer does not wait for the producer."


def get_planned_form(decision: Decision) -> Form:
    if not decision.keeps_dates:
        return "plain"
    return "time-gated" if decision.is_time_gated else "dated"


def get_current_form(dag: Dag) -> Form | None:
    """Return None unless `dag` is scheduled on datasets."""
    if not isinstance(dag.schedule, DatasetSchedule):
        return None
    if not dag.kept_dates:
        return "plain"
    if dag.kept_dates.time_gate or not supports_early_start(dag.airflow.version):
        return "time-gated"
    return "dated"


def is_adding_inputs(decision: Decision) -> bool:
    """Return whether the consumer has a `keep_dates` call already."""
    return decision.consumer is not None and decision.consumer.kept_dates is not None


def is_cron_moved(decision: Decision) -> bool:
    """Return whether the gate is lifted on a version where only an earlier cron in the call can do that."""
    if decision.consumer is None or supports_early_start(decision.consumer.airflow.version):
        return False
    return get_planned_form(decision) == "dated"


def format_dispatcher_name(decision: Decision) -> str:
    return get_dispatcher_id(format_consumer_name(decision))


def format_dataset_link(producer_name: str, dataset: str, consumer_name: str) -> str:
    return f"{producer_name} -> <{dataset}> -> {consumer_name}"


def describe_form(decision: Decision) -> Iterator[str]:
    """Yield the form of the consumer of `decision` with its causes, then each of its dataset links."""
    if is_adding_inputs(decision):
        yield f"{get_planned_form(decision)} already: {format_dispatcher_name(decision)} waits for more inputs"
    elif decision.keeps_dates:
        yield f"dated, with the new DAG {format_dispatcher_name(decision)}: {decision.keep_dates_reason}"
        if decision.is_time_gated:
            yield f"time-gated: {'; '.join(decision.time_gate_reasons)}"
        elif is_cron_moved(decision):
            yield "its cron, and so the time of its logical dates, moves to that of its last input"
    else:
        yield "plain: a dataset schedule and nothing else"
    for dataset_input in decision.inputs:
        yield format_dataset_link(dataset_input.producer.name, dataset_input.dataset, format_consumer_name(decision))


def list_runtime_effects(plan: Plan) -> list[str]:
    """Return what changes at run time for the forms that `plan` writes."""
    forms = {get_planned_form(decision) for decision in plan.converted}
    effects: list[str] = []
    if forms - {"plain"}:
        effects += _DISPATCHER_EFFECTS
    if "dated" in forms:
        effects.append(_DATED_EFFECT)
    if "time-gated" in forms:
        effects.append(_TIME_GATED_EFFECT)
    if "plain" in forms:
        effects += _PLAIN_EFFECTS
    if forms:
        effects.append(_COMMON_EFFECT)
    return effects
