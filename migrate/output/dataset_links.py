"""Describes the dataset links that a project has already, for `migrate explain`."""

from collections.abc import Iterator
from datetime import timedelta

from migrate.model import (
    Dag,
    DatasetSchedule,
    InputFunction,
    InputRule,
    KeptDates,
    LatestRun,
    Project,
    Unknown,
    format_id,
    get_dispatcher_id,
)
from migrate.output.formatting import describe_timetable, format_list
from migrate.output.forms import format_dataset_link, get_current_form
from migrate.timing import describe_duration


def describe_dataset_schedule(dag: Dag, project: Project) -> Iterator[str]:
    """Yield the form of `dag` and a line for each input. Yield nothing unless it is scheduled on datasets."""
    if not isinstance(dag.schedule, DatasetSchedule):
        return
    form = get_current_form(dag)
    if form == "plain":
        yield "Form: plain. Dataset events start its runs."
    else:
        start = "when its inputs are done" + (", and not before that time" if form == "time-gated" else "")
        yield (
            f"Form: {form}. {get_dispatcher_id(dag.name)} creates one run for each date of its old schedule "
            f"({describe_timetable(dag)}), {start}."
        )
    for dataset in dag.schedule.names:
        emitters = [name for producer in project.dags for name in _list_emitter_names(producer, dataset)]
        line = format_dataset_link(format_list(emitters) or "(not in the scan)", format_id(dataset), dag.name)
        if dag.kept_dates:
            line += f": {_describe_needed_runs(dag.kept_dates, dataset)}"
        yield f"  {line}"


def list_dataset_consumers(producer: Dag, project: Project) -> list[str]:
    """Return a line for each dataset that `producer` emits and each DAG that is scheduled on it."""
    lines = []
    for dag in project.dags:
        if not isinstance(dag.schedule, DatasetSchedule):
            continue
        for dataset in dag.schedule.names:
            if emitters := _list_emitter_names(producer, dataset):
                link = format_dataset_link(format_list(emitters), format_id(dataset), dag.name)
                lines.append(f"{dag.name}: {get_current_form(dag)}; {link}")
    return lines


def _list_emitter_names(dag: Dag, dataset: str | Unknown) -> list[str]:
    name = format_id(dataset)
    return [f"{dag.name}/{format_id(task.id)}" for task in dag.tasks.values() if name in map(format_id, task.outlets)]


def _describe_needed_runs(call: KeptDates, dataset: str | Unknown) -> str:
    if dataset in call.rules:
        return format_list(map(_describe_rule, call.rules[dataset]))
    if any(isinstance(key, Unknown) for key in call.rules):
        return "runs that are known only at run time"
    return "the scheduled run of the same day or hour"


def _describe_rule(rule: InputRule) -> str:
    match rule:
        case timedelta() if not rule:
            return "the run with the same logical date"
        case timedelta():
            return f"the run dated {describe_duration(abs(rule))} {'earlier' if rule > timedelta() else 'later'}"
        case InputFunction():
            return "the runs that a date function selects"
        case LatestRun():
            return f"the latest run of the schedule {rule.schedule.every}"
        case Unknown():
            return "runs that are known only at run time"
