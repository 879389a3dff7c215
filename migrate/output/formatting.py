"""Formats the paths, names, schedules and commands that appear in several outputs."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache

from migrate.model import UNKNOWN_SUBSTRING, Dag, DatasetSchedule, SourceRange, format_id
from migrate.model.links import Link, Reason
from migrate.model.plan import Decision
from migrate.output.escaping import quote_argument
from migrate.timing import Timetable, get_timetable


def format_path(file: str) -> str:
    """Return `file` relative to the working directory, with forward slashes."""
    return _format_relative_path(file, os.getcwd())


@lru_cache(maxsize=65536)
def _format_relative_path(file: str, directory: str) -> str:
    return os.path.relpath(file, directory).replace(os.sep, "/")


def format_location(location: SourceRange) -> str:
    return f"{format_path(location.file)}:{location.line}"


def format_count(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def format_list(items: Iterable[str], *, limit: int = 6) -> str:
    """Join `items` as "a, b and c". If two or more exceed `limit`, replace those with their count."""
    parts = list(items)
    if len(parts) > limit + 1:
        parts[limit:] = [f"{len(parts) - limit:,} more"]
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def join_nonempty(separator: str, *parts: str) -> str:
    return separator.join(part for part in parts if part)


def group_reasons_by_code(reasons: Iterable[Reason]) -> dict[str, list[Reason]]:
    """Codes are in the order of their first occurrence."""
    reasons_by_code: dict[str, list[Reason]] = {}
    for reason in reasons:
        reasons_by_code.setdefault(reason.code, []).append(reason)
    return reasons_by_code


def format_reason(reason: Reason) -> str:
    text = format_id(f"{reason.code}: {reason.message}")
    if reason.location:
        text += f" ({format_location(reason.location)})"
    return text


def format_evidence(link: Link) -> list[str]:
    """Return each item of `link.evidence`, followed by its producer and consumer locations."""
    return [
        f"{item.text} ({format_location(item.producer_location)}, {format_location(item.consumer_location)})"
        for item in link.evidence
    ]


def format_consumer_name(decision: Decision) -> str:
    if decision.consumer is None:
        return "(a DAG that is not known)"
    return decision.consumer.name


def format_producer_name(link: Link) -> str:
    """Return the producer's DAG id, with `*` for each unknown part."""
    if link.producer_id:
        return link.producer_id
    if link.task and link.task.sensor:
        return format_id(link.task.sensor.dag_id)
    return "*"


def format_link_target(link: Link) -> str:
    """Return what `link` waits for: "dag", "dag/a", "dag/a + b" or "dag/a + 2 more"."""
    producer_name = format_producer_name(link)
    task_names = list(link.task_ids)
    if not task_names:
        return producer_name
    if len(task_names) > 2:
        task_names[1:] = [f"{len(task_names) - 1} more"]
    return f"{producer_name}/{format_id(' + '.join(task_names))}"


def describe_schedule(dag: Dag) -> str:
    """Return a phrase that completes "it runs ..."."""
    if isinstance(dag.schedule, DatasetSchedule):
        conjunction = " and " if dag.schedule.needs_all or dag.kept_dates else " or "
        return f"after {conjunction.join(map(format_id, dag.schedule.names))}"
    return describe_timetable(dag)


def describe_timetable(dag: Dag) -> str:
    """Describe the time schedule of `dag`, which for a dated consumer is the one in its `keep_dates` call."""
    timetable = get_timetable(dag)
    if isinstance(timetable, Timetable):
        return timetable.describe_schedule()
    if timetable is None:
        return "by hand or by a trigger"
    return "on a schedule that is not known"


def format_command(*arguments: str) -> str:
    """Return a `migrate` command line. `arguments` must already be shell-quoted."""
    return " ".join(["migrate", *arguments])


def format_next_command(decision: Decision, arguments: Sequence[str]) -> str:
    """Return the command that previews the conversion of an `ask`, or explains the first reason of a `keep`."""
    if decision.verdict == "ask":
        return format_command(*arguments, *_build_conversion_arguments(decision), "--dry-run")
    return format_command("explain", decision.reasons[0].code)


def _build_conversion_arguments(decision: Decision) -> list[str]:
    """Return the shell-quoted `--link` and `--accept` options that change the verdict from `ask` to `convert`."""
    consumer_name = format_consumer_name(decision)
    arguments = []
    for link in decision.links:
        if link.proven:
            continue
        target = str(link.producer_id)
        if len(link.task_ids) == 1 and UNKNOWN_SUBSTRING not in link.task_ids[0]:
            target += f"/{link.task_ids[0]}"
        arguments += ["--link", quote_argument(f"{target}:{consumer_name}")]
    for code in group_reasons_by_code(decision.reasons):
        if code != "unproven":
            arguments += ["--accept", quote_argument(f"{code}:{consumer_name}")]
    return arguments
