"""Why a consumer needs the dated form. Each description is a clause such as "it reads ds"."""

from collections.abc import Iterator

from migrate.links import ConsumerContext, find_history_dependencies, list_date_analyses
from migrate.model import format_id
from migrate.timing import start_date_outruns_schedule


def describe_own_requirement(context: ConsumerContext) -> str | None:
    """Return why a plain dataset schedule is insufficient, regardless of the verdicts of other DAGs."""
    for description in _find_strict_requirements(context):
        return description
    if context.can_be_dated:
        return next(_find_timetable_requirements(context), None)
    return None


def _find_strict_requirements(context: ConsumerContext) -> Iterator[str]:
    """Yield the requirements that keep a consumer which cannot be dated from converting."""
    if context.dag.kept_dates:
        yield "it keeps its dates already"
    for read in context.date_reads:
        if read.kind not in ("clock", "possible", "unsure"):
            yield f"it reads {read.name}"
    mappings = context.run_mappings
    if len({(link.producer_id, not link.task_ids, mapping.pairing) for link, mapping in mappings.items()}) > 1:
        yield "its inputs must stay in step"
    if any(mapping.pairing and not mapping.is_one_to_one for mapping in mappings.values()):
        yield "it does not run once for each run of its producer"
    for task in context.remaining_tasks:
        if task.sensor:
            yield f"the sensor {format_id(task.id)} stays in it"
    for read in context.date_reads:
        if read.kind == "unsure":
            yield f"it may read dates in {read.name}"
    if context.dag.incomplete:
        yield "not all of its tasks are known"
    for analysis in list_date_analyses(context.analyzer, context.dag, context.remaining_tasks):
        if analysis.incomplete:
            yield f"it was not fully analysed: {analysis.incomplete.cause}"


def _find_timetable_requirements(context: ConsumerContext) -> Iterator[str]:
    """Yield the requirements for which a consumer that cannot be dated asks, under another reason."""
    if context.alert and not context.settings.is_named_in_accept("no-timeout-alert", context.dag.name):
        yield f"{context.alert} must still report a missing input"
    for read in context.date_reads:
        if read.kind == "possible":
            yield f"{read.name} may need the dates of its runs"
    if context.dag.may_start_later:
        yield "its start date is not known"
    for dependency in find_history_dependencies(context):
        yield dependency.description
    if start_date_outruns_schedule(context.dag):
        yield "its start date moves with the clock"
    for _, producer in context.producers:
        for trigger in context.project_index.find_triggers(producer):
            yield f"{trigger.dag.name} can start further runs of {producer.name}"
        if context.project_index.may_be_triggered_by_code(producer):
            yield f"code may start further runs of {producer.name}"
