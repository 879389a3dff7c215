"""What makes the runs of a DAG depend on its earlier runs, or on a first or last date."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from migrate.links.consumer_context import ConsumerContext
from migrate.model import Dag, SourceRange, Unscheduled, format_id


class HistoryDependency(NamedTuple):
    description: str
    location: SourceRange


def find_history_dependencies(context: ConsumerContext) -> Iterator[HistoryDependency]:
    """Yield what a plain dataset schedule would ignore, or turn into successful runs without tasks."""
    dag = context.dag
    for task in context.remaining_tasks:
        if task.depends_on_past:
            verb = "depends" if task.depends_on_past is True else "may depend"
            yield HistoryDependency(f"{format_id(task.id)} {verb} on its previous run", task.location)
            break
    if dag.catchup and not isinstance(dag.schedule, Unscheduled):
        verb = "has" if dag.catchup is True else "may have"
        yield HistoryDependency(f"it {verb} catchup=True", dag.location)
    yield from find_task_date_limits(dag)
    for linked_dag in context.linked_dags:
        yield from find_dag_date_limits(linked_dag)


def find_dag_date_limits(dag: Dag) -> Iterator[HistoryDependency]:
    if dag.end_date:
        yield HistoryDependency(f"{dag.name} has an end_date", dag.location)
    if _is_in_future(dag.start_date):
        yield HistoryDependency(f"the start_date of {dag.name} lies ahead", dag.location)


def find_task_date_limits(dag: Dag) -> Iterator[HistoryDependency]:
    """Yield a limit for only the first task that has its own `end_date` or a future `start_date`."""
    for task in dag.tasks.values():
        start_date, end_date = task.date_limits
        if end_date or _is_in_future(start_date):
            yield HistoryDependency(f"{format_id(task.id)} has a start_date or end_date of its own", task.location)
            return


def _is_in_future(start_date: object) -> bool:
    return isinstance(start_date, datetime) and start_date > datetime.now(UTC)
