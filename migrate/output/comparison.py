"""The table of one consumer's behaviour before and after conversion, for `explain` and the reports."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from migrate.model import Dag, Task, format_id, get_dispatcher_id
from migrate.model.links import Link
from migrate.model.plan import Decision, Input, PairingSummary
from migrate.output.formatting import describe_schedule, format_count, format_link_target, format_list
from migrate.output.forms import (
    format_dispatcher_name,
    get_current_form,
    get_planned_form,
    is_adding_inputs,
    is_cron_moved,
)
from migrate.runtime.limits import supports_backfill
from migrate.timing import Timetable, describe_duration, get_timetable

_ALERT_ARGUMENTS = ("on_failure_callback", "on_retry_callback", "email", "sla")


class ComparisonRow(NamedTuple):
    label: str
    before: str
    after: str


def build_comparison(decision: Decision, now: datetime) -> list[ComparisonRow]:
    """Return the rows for `decision.consumer`. `now` selects the run whose dates serve as the example.

    If `decision.inputs` is empty, as for a `keep`, every `after` is empty.
    """
    if decision.consumer is None:
        return []
    rows = _build_rows(decision, decision.consumer, now)
    if decision.inputs:
        return list(rows)
    return [row._replace(after="") for row in rows if row.before]


def _build_rows(decision: Decision, consumer: Dag, now: datetime) -> Iterator[ComparisonRow]:
    pairings = [pairing for dataset_input in decision.inputs for pairing in dataset_input.pairings]
    sensors = [link.task for link in decision.links if link.task and link.task.sensor]
    old_timetable = get_timetable(consumer)
    new_timetable = old_timetable
    if old_timetable is None and pairings:  # an unscheduled consumer takes the timetable that its producers share
        new_timetable = get_timetable(decision.inputs[0].producer)

    yield ComparisonRow("Form", get_current_form(consumer) or "", get_planned_form(decision))
    yield ComparisonRow("Started by", _describe_old_start(consumer), _describe_new_trigger(decision))
    yield ComparisonRow("When", describe_schedule(consumer), _describe_new_start(decision))

    old_runs = _format_runs_per_week(old_timetable)
    if decision.repairs:
        old_runs += ", but a sensor misses and holds up the work"
    new_runs = _format_runs_per_week(new_timetable) if pairings else "one for each event"
    yield ComparisonRow("Runs a week", old_runs, new_runs)

    links = format_list(map(_describe_link, decision.links))
    yield ComparisonRow("Follows", links, format_list(map(_describe_input, decision.inputs)))

    if isinstance(new_timetable, Timetable):
        old_dates = _describe_next_run_dates(new_timetable, now) if old_timetable else ""
        yield ComparisonRow("Dates", old_dates, _describe_new_dates(decision, consumer))
    if decision.ungated_task_ids:
        yield ComparisonRow("Newly waits", "", format_list(map(format_id, decision.ungated_task_ids)))
    if sensors:
        timeouts = format_list(map(_describe_timeout, sensors))
        yield ComparisonRow("Timeouts, alerts", timeouts, _describe_new_alerts(decision))
    if decision.inputs and not consumer.kept_dates and isinstance(old_timetable, Timetable):
        yield ComparisonRow("Backfills", "of this DAG", _describe_new_backfills(decision, consumer))


def _describe_old_start(consumer: Dag) -> str:
    if consumer.kept_dates:
        text = get_dispatcher_id(consumer.name)
    elif isinstance(get_timetable(consumer), Timetable):
        text = "the clock"
    else:
        text = describe_schedule(consumer).removeprefix("by ")
    if consumer.sensors:
        text += f", then waits in {format_count(len(consumer.sensors), 'sensor')}"
    return text


def _describe_new_trigger(decision: Decision) -> str:
    datasets = format_list(dataset_input.dataset for dataset_input in decision.inputs)
    if is_adding_inputs(decision):
        return f"{format_dispatcher_name(decision)}, which also runs on {datasets}"
    if decision.keeps_dates:
        cron = "the time of its last input" if is_cron_moved(decision) else "its old time"
        return f"{format_dispatcher_name(decision)}, which runs on {datasets}, and at {cron}"
    return datasets


def _describe_new_start(decision: Decision) -> str:
    if decision.is_time_gated:
        return f"when its inputs are done, and not before its old time, since {'; '.join(decision.time_gate_reasons)}"
    text = "as soon as its inputs are done"
    if decision.start_advance > timedelta():
        text += f", up to {describe_duration(decision.start_advance)} earlier"
    return text


def _describe_new_alerts(decision: Decision) -> str:
    if decision.keeps_dates:
        return f"{format_dispatcher_name(decision)} fails and alerts in place of the sensor"
    return "none; no run starts without its inputs"


def _describe_new_backfills(decision: Decision, consumer: Dag) -> str:
    if not decision.keeps_dates:
        return "of the producer, whose events start this DAG"
    if supports_backfill(consumer.airflow.version):
        return "of this DAG, for dates whose inputs have succeeded"
    return f"of the producer: Airflow {consumer.airflow.label} refuses one of this DAG"


def _format_runs_per_week(timetable: object) -> str:
    if isinstance(timetable, Timetable):
        return f"{round(timetable.runs_per_week, 1):,g}"
    return "not fixed"


def _describe_link(link: Link) -> str:
    if link.kind == "stagger":
        return f"{format_link_target(link)} by the clock alone"
    return format_link_target(link)


def _describe_input(dataset_input: Input) -> str:
    runs = format_list(map(_describe_paired_run, dataset_input.pairings)) or "every run"
    return f"{dataset_input.producer.name}/{dataset_input.emitter_task_id} ({runs})"


def _describe_paired_run(pairing: PairingSummary) -> str:
    min_advance, max_advance = pairing.min_advance, pairing.max_advance
    if min_advance == max_advance == timedelta():
        return "the run that fires at its old time"
    if min_advance == max_advance:
        offset = describe_duration(max_advance)
    else:
        offset = f"up to {describe_duration(max(max_advance, -min_advance))}"
    direction = "before" if max_advance >= -min_advance else "after"
    return f"the run that fires {offset} {direction} its old time"


def _describe_next_run_dates(timetable: Timetable, now: datetime) -> str:
    latest_run = timetable.get_latest_run(now)
    logical_date, run_after = timetable.get_surrounding_runs(latest_run.logical_date)[1]
    return (
        f"the run of {run_after:%a %Y-%m-%d %H:%M} UTC has ds {logical_date:%Y-%m-%d} and the interval "
        f"{logical_date:%Y-%m-%d %H:%M} to {run_after:%Y-%m-%d %H:%M}"
    )


def _describe_new_dates(decision: Decision, consumer: Dag) -> str:
    if is_cron_moved(decision):
        return f"the same day, at the time of its last input, since {decision.keep_dates_reason}"
    if decision.keeps_dates:
        return f"the same, since {decision.keep_dates_reason}"
    if consumer.airflow.major == 2:
        return "those of the event; no task reads them"
    return "none; no task reads them"


def _describe_timeout(task: Task) -> str:
    timeout = "its timeout"
    if task.sensor and isinstance(task.sensor.timeout, timedelta):
        timeout = describe_duration(task.sensor.timeout)
    text = f"{format_id(task.id)} fails after {timeout}"
    if alerts := [name for name in _ALERT_ARGUMENTS if name in task.callbacks]:
        text += f", with {format_list(alerts)}"
    return text
