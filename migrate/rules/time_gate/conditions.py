"""Evaluates the conditions of the time gate, for a consumer and for the DAGs that follow it."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from migrate.links import (
    ConsumerContext,
    EarlyStart,
    PairedInput,
    ProjectIndex,
    build_run_mapping,
    combine_inputs,
    has_time_gate,
    list_date_analyses,
    list_date_reads,
)
from migrate.model import Dag, SourceRange, Task, format_id
from migrate.model.links import Link
from migrate.rules.time_gate.data import check_reads, check_writes
from migrate.rules.time_gate.subject import EarlyDag, GateCause
from migrate.timing import Timetable, get_timetable, pair_with_latest


class _AnalysisGap(NamedTuple):
    dag: Dag
    task: Task | None  # None if tasks are missing from `dag`
    cause: str


class GateEvaluator:
    def __init__(self, project_index: ProjectIndex) -> None:
        self._project_index = project_index

    def find_causes(
        self, context: ConsumerContext, start: EarlyStart, is_converted: Callable[[Link], bool]
    ) -> list[GateCause]:
        """Return the first cause of each condition that holds if the consumer of `context` has `start`."""
        early = EarlyDag(self._project_index, context.dag, start, context.remaining_tasks, is_converted)
        conditions = [
            *self._list_conditions(early),
            _check_skipped_runs(context),
            _check_opaque_tasks(context),
            self._check_followers(early),
        ]
        return [cause for condition in conditions for cause in islice(condition, 1)]

    def _list_conditions(self, early: EarlyDag) -> list[Iterator[GateCause]]:
        """Return the unevaluated conditions that apply to a follower too."""
        return [
            _check_day_change(early),
            _check_time_of_day_reads(early),
            check_reads(early),
            _check_remarks(early),
            check_writes(early),
            _check_remaining_sensors(early),
            _check_own_analysis(early),
            self._check_other_analyses(early),
            _check_unread_files(early),
        ]

    def _check_other_analyses(self, early: EarlyDag) -> Iterator[GateCause]:
        for other, task, cause in self._analysis_gaps:
            if other is early.dag or not early.may_run_in_gained_time(other):
                continue
            # No task has an empty id, so only a wait for the whole DAG includes one.
            if not early.awaited_tasks.includes(other, task.id if task else ""):
                location = task.location if task else other.location
                yield GateCause(f"{other.name} runs in that time, and was not fully analysed: {cause}", location)

    @cached_property
    def _analysis_gaps(self) -> list[_AnalysisGap]:
        """Computing this analyses the accesses of every task in the project."""
        project_index = self._project_index
        return [gap for dag in project_index.project.dags for gap in _find_gaps(project_index, dag, dag.tasks.values())]

    def _check_followers(self, early: EarlyDag) -> Iterator[GateCause]:
        visited_dags = {early.dag}
        pending = [early]
        while pending:
            leader = pending.pop()
            yield from _check_trigger_targets(leader)
            for dag in _find_followers(leader):
                if dag in visited_dags:
                    continue
                visited_dags.add(dag)
                start = _get_follower_start(dag, leader.start)
                follower = copy.replace(leader, dag=dag, start=start, tasks=list(dag.tasks.values()))
                pending.append(follower)
                if self._project_index.settings.is_named_in_accept("early-start", dag.name):
                    continue
                for cause in chain.from_iterable(self._list_conditions(follower)):
                    description = f"{dag.name} follows it and would start early too, although {cause.description}"
                    yield GateCause(description, cause.location)


def _check_day_change(early: EarlyDag) -> Iterator[GateCause]:
    start = early.start
    if start.moves_to_earlier_day("UTC") or start.moves_to_earlier_day(start.timetable.schedule.zone):
        yield GateCause("it would start on an earlier day", early.dag.location)
    for read in list_date_reads(early.project_index.analyzer, early.dag, early.tasks):
        if read.zone and start.moves_to_earlier_day(read.zone):
            yield GateCause(f"it would start on an earlier day in {read.zone}", read.location)
        if read.kind == "clock" and not read.zone:
            for zone in early.dag.airflow.process_zones:
                if zone is None or start.moves_to_earlier_day(zone):
                    yield GateCause(f"{read.name} may give an earlier day under the deployment's TZ", read.location)


def _check_time_of_day_reads(early: EarlyDag) -> Iterator[GateCause]:
    timetable = get_timetable(early.dag)
    # The start of a data interval has passed by the time that any input of its run is done.
    has_intervals = isinstance(timetable, Timetable) and timetable.schedule.intervals
    for read in list_date_reads(early.project_index.analyzer, early.dag, early.tasks):
        is_interval_start = has_intervals and read.kind not in ("clock", "lost") and not read.interval_end
        if read.name == "next_execution_date" or (read.uses_time_of_day and not is_interval_start):
            yield GateCause(f"it picks data by {read.name}", read.location)
    for task in early.tasks:
        if task.kind == "latest-only":
            yield GateCause(f"{format_id(task.id)} compares its data interval with the clock", task.location)


def _check_remarks(early: EarlyDag) -> Iterator[GateCause]:
    project_index = early.project_index
    for dag, evidence in project_index.name_hints.find_remarked_producers(early.dag).items():
        if dag not in project_index.find_ancestors(early.dag):
            yield GateCause(evidence.text, evidence.consumer_location)


def _check_remaining_sensors(early: EarlyDag) -> Iterator[GateCause]:
    for task in early.tasks:
        if task.is_any_sensor:
            yield GateCause(f"the timeout of the sensor {format_id(task.id)} would expire sooner", task.location)


def _check_own_analysis(early: EarlyDag) -> Iterator[GateCause]:
    for _, task, cause in _find_gaps(early.project_index, early.dag, early.tasks):
        yield GateCause(f"it was not fully analysed: {cause}", task.location if task else early.dag.location)
    analyzer = early.project_index.analyzer
    for analysis in list_date_analyses(analyzer, early.dag, early.tasks):
        if limit := analysis.incomplete:
            yield GateCause(f"it was not fully analysed: {limit.cause}", limit.location or early.dag.location)
    for read in list_date_reads(analyzer, early.dag, early.tasks):
        if read.kind == "unsure":
            yield GateCause(f"it was not fully analysed: {read.name}", read.location)


def _check_unread_files(early: EarlyDag) -> Iterator[GateCause]:
    for unread in early.project_index.project.loaded_unread_files:
        description = f"{os.path.basename(unread.file)} could not be read, and may have a DAG that runs in that time"
        yield GateCause(description, SourceRange(unread.file, 1))


def _check_skipped_runs(context: ConsumerContext) -> Iterator[GateCause]:
    """A producer run after the awaited one used to precede the consumer too."""
    current_producers = {
        link.producer
        for link, mapping in context.run_mappings.items()
        if mapping.pairing and mapping.pairing.awaits_latest_run
    }
    for link, producer in context.producers:
        if producer not in current_producers:
            yield GateCause(f"{producer.name} runs again after the run that it waits for", link.location)


def _check_opaque_tasks(context: ConsumerContext) -> Iterator[GateCause]:
    if not any(link.kind == "stagger" for link in context.links):
        return
    for task in context.remaining_tasks:
        if context.analyzer.is_opaque(task):
            yield GateCause(f"what {format_id(task.id)} reads is not known", task.location)


def _check_trigger_targets(early: EarlyDag) -> Iterator[GateCause]:
    for task in early.tasks:
        if task.trigger and task.trigger.dag_id not in early.project_index.project.dags_by_id:
            yield GateCause(f"{format_id(task.id)} triggers a DAG that was not analysed", task.location)


def _find_gaps(project_index: ProjectIndex, dag: Dag, tasks: Iterable[Task]) -> Iterator[_AnalysisGap]:
    analyzer = project_index.analyzer
    if dag.incomplete:
        yield _AnalysisGap(dag, None, dag.incomplete.cause)
    for task in tasks:
        if task.is_external:
            yield _AnalysisGap(dag, task, f"code outside the scan creates {format_id(task.id)}")
        elif task.kind in ("empty", "sensor", "marker", "trigger"):
            continue
        elif limit := analyzer.analyze_accesses(task).incomplete or analyzer.find_unknown_code(task):
            yield _AnalysisGap(dag, task, limit.cause)


def _find_followers(early: EarlyDag) -> Iterator[Dag]:
    """Yield the DAGs whose work starts when that of `early.dag` ends."""
    project_index = early.project_index
    yield from (dag for dag in project_index.dataset_consumers.get(early.dag, ()) if not has_time_gate(dag))
    for task in early.tasks:
        if task.trigger and isinstance(task.trigger.dag_id, str):
            yield from project_index.project.dags_by_id.get(task.trigger.dag_id, ())
    for link in project_index.links_from.get(early.dag.name, ()):
        if link.sensor and link.consumer:
            pairing = build_run_mapping(project_index.analyzer, link, get_timetable(link.consumer)).pairing
            if pairing and pairing.min_advance < timedelta():  # its sensor is already waiting at the old time
                yield link.consumer


def _get_follower_start(follower: Dag, leader_start: EarlyStart) -> EarlyStart:
    """A follower without an old time of its own gains the same time as the DAG that it follows."""
    timetable = get_timetable(follower)
    if follower.kept_dates and isinstance(timetable, Timetable):
        pairing = pair_with_latest(timetable, leader_start.timetable)
        return combine_inputs([PairedInput(pairing, leader_start)]) or leader_start
    return leader_start._replace(direct_advance=timedelta())
