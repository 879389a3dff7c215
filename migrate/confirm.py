"""The self-check: compares a rescan of the transformed files with the first scan and the plan."""

import copy
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields
from typing import NamedTuple

from migrate.links import flow
from migrate.model import (
    Dag,
    DatasetSchedule,
    DateFunction,
    InputFunction,
    InputRule,
    KeptDates,
    LatestRun,
    Project,
    Sensor,
    Task,
    Unknown,
)
from migrate.model.plan import (
    Barrier,
    Conversion,
    DatedInput,
    DeltaRule,
    FunctionRule,
    Input,
    KeepDatesCall,
    LatestRunRule,
    Plan,
    RunRule,
)
from migrate.plan import find_outlet_calls
from migrate.plan.failures import Mismatch
from migrate.scan import Rescan
from migrate.workers import map_in_processes

_MIN_BATCHES_PER_PROCESS = 2


class _Difference(NamedTuple):
    """A deviation from the plan within one DAG."""

    message: str
    task_id_without_outlet: str | None = None


class _SerializedMismatch(NamedTuple):
    """A `Mismatch` that refers to its DAG by index, since object identity does not survive a worker process."""

    file: str
    difference: _Difference
    dag_index: int | None = None  # in `Project.dags`


class _DagKey(NamedTuple):
    """Identifies a DAG in both scans."""

    entry_file: str
    name: str
    occurrence: int  # among the DAGs with the same file and name


def find_mismatches(before: Project, plan: Plan, rescan: Rescan) -> list[Mismatch]:
    """Return every way in which `rescan` differs from `before` with `plan` carried out."""
    comparison = _Comparison(before, plan)
    dags_by_file: dict[str, list[Dag]] = defaultdict(list)
    for dag in before.dags:
        dags_by_file[dag.entry_file].append(dag)

    def compare_batch(files: list[str]) -> list[_SerializedMismatch]:
        after = rescan.scan_batch(files)
        old_dags = [dag for file in files for dag in dags_by_file[file]]
        return [*comparison.compare_dags(old_dags, after.dags), *comparison.compare_files(after)]

    # A DAG that no change affects is not rescanned, but it is a mismatch if the plan needed it to change.
    unaffected_dags = [
        dag
        for dag in before.dags
        if dag.entry_file not in rescan.affected_files and comparison.is_converted_or_producer(dag)
    ]
    mismatches = list(comparison.compare_dags(unaffected_dags, unaffected_dags))
    for batch_mismatches in map_in_processes(compare_batch, rescan.batches, _MIN_BATCHES_PER_PROCESS):
        mismatches += batch_mismatches
    return [
        *(_deserialize_mismatch(before, mismatch) for mismatch in mismatches),
        *_find_safe_mode_mismatches(plan, rescan),
    ]


def _find_safe_mode_mismatches(plan: Plan, rescan: Rescan) -> Iterator[Mismatch]:
    """If the file can hold the outlet of an existing task, blame that first: an added task can emit instead."""
    changes = dict(rescan.find_safe_mode_changes())
    if not changes:
        return
    tasks_by_file: dict[str, list[Task]] = defaultdict(list)
    for conversion in plan.conversions:
        for emitter in conversion.emitters:
            task = emitter.producer.tasks.get(emitter.task_id)
            if task and emitter.dataset not in task.outlets:
                for call in find_outlet_calls(task):
                    tasks_by_file[call.location.file].append(task)
    for file, is_loaded in changes.items():
        message = "Airflow's safe mode would begin to load the file" if is_loaded else "Airflow would skip the file"
        if file not in tasks_by_file:
            yield Mismatch(file, message)
        for task in tasks_by_file.get(file, ()):
            yield Mismatch(file, message, task_without_outlet=task)


def _deserialize_mismatch(project: Project, mismatch: _SerializedMismatch) -> Mismatch:
    message, task_id = mismatch.difference
    if mismatch.dag_index is None:
        return Mismatch(mismatch.file, message)
    dag = project.dags[mismatch.dag_index]
    if task_id is None:
        return Mismatch(mismatch.file, message, dag)
    return Mismatch(mismatch.file, message, dag, task_without_outlet=dag.tasks[task_id])


class _Comparison:
    """The expected state of the project, indexed by the DAGs and tasks of the first scan."""

    def __init__(self, before: Project, plan: Plan) -> None:
        self._plan = plan
        self._dag_indexes = {dag: index for index, dag in enumerate(before.dags)}
        self._old_unread_files = set(before.unread_files)
        self._old_errors = {(error.location.file, error.cause) for error in before.errors if error.location}
        self._conversions = {conversion.consumer: conversion for conversion in plan.conversions}
        self._inputs_by_producer: dict[Dag, dict[str, Input]] = defaultdict(dict)  # inner key: the dataset
        for decision in plan.converted:
            for planned_input in decision.inputs:
                self._inputs_by_producer[planned_input.producer][planned_input.dataset] = planned_input
        self._fixed_fields: dict[Task, dict[str, object]] = defaultdict(dict)
        for fix in plan.sensor_fixes:
            # `Sensor` stores a list of states as a set.
            value = frozenset(fix.value) if isinstance(fix.value, tuple) else fix.value
            self._fixed_fields[fix.task][fix.field_name] = value

    def is_converted_or_producer(self, dag: Dag) -> bool:
        return dag in self._conversions or dag in self._inputs_by_producer

    def compare_dags(self, old_dags: Iterable[Dag], new_dags: Iterable[Dag]) -> Iterator[_SerializedMismatch]:
        unmatched_dags = _index_dags(new_dags)
        for key, old in _index_dags(old_dags).items():
            for difference in self._compare_dag(old, unmatched_dags.pop(key, None)):
                yield _SerializedMismatch(old.entry_file, difference, self._dag_indexes[old])
        for new in unmatched_dags.values():
            yield _SerializedMismatch(new.entry_file, _Difference(f"there would be a new DAG, {new.name}"))

    def compare_files(self, after: Project) -> Iterator[_SerializedMismatch]:
        for unread in after.unread_files:
            if unread not in self._old_unread_files:
                yield _SerializedMismatch(
                    unread.file, _Difference(f"the file could not be read again: {unread.reason}")
                )
        for error in after.errors:
            if error.location and (error.location.file, error.cause) not in self._old_errors:
                yield _SerializedMismatch(error.location.file, _Difference(error.cause))

    def _compare_dag(self, old: Dag, new: Dag | None) -> Iterator[_Difference]:
        if new is None:
            yield _Difference(f"{old.name} would be gone")
            return
        if _get_dag_settings(old) != _get_dag_settings(new):
            yield _Difference(f"other settings of {old.name} would change")
        yield from _compare_schedule(old, new, self._conversions.get(old))
        for message, task_id in (*self._compare_sensors(old, new), *self._compare_tasks(old, new)):
            yield _Difference(f"in {old.name}, {message}", task_id)

    def _compare_sensors(self, old: Dag, new: Dag) -> Iterator[_Difference]:
        for task in old.sensors:
            if task in self._plan.removed_tasks or task.id not in new.tasks:
                continue
            expected_fields = _get_sensor_fields(task) | self._fixed_fields.get(task, {})
            actual_fields = _get_sensor_fields(new.tasks[task.id])
            if task in self._fixed_fields:  # `alert_arguments` repeats the fields that a fix sets
                del expected_fields["alert_arguments"], actual_fields["alert_arguments"]
            if actual_fields != expected_fields:
                yield _Difference(f"the sensor {task.id} would not be as planned")

    def _compare_tasks(self, old: Dag, new: Dag) -> Iterator[_Difference]:
        deleted_ids = {task.id for task in old.tasks.values() if task in self._plan.deleted_tasks}
        expected_parents = flow.get_parents_without(old, deleted_ids)
        added_emitters: dict[str, Input] = {}
        planned_outlets: dict[str, list[str]] = defaultdict(list)
        for planned_input in self._inputs_by_producer.get(old, {}).values():
            if planned_input.emitter_task_id in old.tasks:
                planned_outlets[planned_input.emitter_task_id].append(planned_input.dataset)
            else:
                added_emitters[planned_input.emitter_task_id] = planned_input

        expected_ids = {*expected_parents, *added_emitters}
        if barrier := self._plan.barriers.get(old):
            expected_ids.add(barrier.task_id)
        if differing_ids := new.tasks.keys() ^ expected_ids:
            task_id = min(differing_ids)
            outcome = "added" if task_id in new.tasks else "lost"
            yield _Difference(f"the task {task_id} would be {outcome}")
            return
        for task_id, parent_ids in expected_parents.items():
            old_task = old.tasks[task_id]
            new_task = new.tasks[task_id]
            if not self._has_planned_attributes(old_task, new_task):
                yield _Difference(f"the task {task_id} would change")
            if not _has_equivalent_parents(new, new_task, parent_ids):
                yield _Difference(f"the task {task_id} would run in another order")
            yield from _compare_outlets(old_task, new_task, planned_outlets.get(task_id, ()))
        for task_id, planned_input in added_emitters.items():
            awaited_ids = set(planned_input.task_ids or flow.find_deciding_leaves(old, deleted_ids)) - deleted_ids
            if not _emits_after(new, new.tasks[task_id], planned_input.dataset, awaited_ids):
                yield _Difference(f"the task {task_id} would not emit when the sensor passed")
        if barrier and not _is_planned_barrier(new.tasks[barrier.task_id], barrier):
            yield _Difference(f"the task {barrier.task_id} would not wait for the rest of the run")

    def _has_planned_attributes(self, old: Task, new: Task) -> bool:
        if old in self._plan.placeholder_tasks:
            return new.kind == "empty" and new.trigger_rule == old.trigger_rule
        return _get_task_attributes(old) == _get_task_attributes(new)


def _index_dags(dags: Iterable[Dag]) -> dict[_DagKey, Dag]:
    counts: Counter[tuple[str, str]] = Counter()
    dags_by_key = {}
    for dag in dags:
        counts[dag.entry_file, dag.name] += 1
        dags_by_key[_DagKey(dag.entry_file, dag.name, counts[dag.entry_file, dag.name])] = dag
    return dags_by_key


def _compare_schedule(old: Dag, new: Dag, conversion: Conversion | None) -> Iterator[_Difference]:
    """`conversion` is None if `old` does not convert."""
    if conversion is None:
        has_same_schedule = _strip_locations(old.schedule) == _strip_locations(new.schedule)
        if not has_same_schedule or bool(old.kept_dates) != bool(new.kept_dates):
            yield _Difference(f"the schedule of {old.name} would change")
        return
    datasets: tuple[str | Unknown, ...] = tuple(emitter.dataset for emitter in conversion.emitters)
    if isinstance(old.schedule, DatasetSchedule):
        datasets = old.schedule.names + datasets
    if not isinstance(new.schedule, DatasetSchedule) or new.schedule.names != datasets:
        yield _Difference(f"the new schedule would not reach {old.name}")
    if call := conversion.keep_dates:
        if not _keeps_planned_dates(new.kept_dates, call):
            yield _Difference(f"the dates of {old.name} would not be kept")
        elif new.kept_dates and not _has_planned_alert(new.kept_dates, call):
            yield _Difference(f"the alert of {old.name} would not be kept")
    if new.kept_dates and not conversion.keep_dates:
        yield _Difference(f"{old.name} would keep dates that it does not need")


def _keeps_planned_dates(kept_dates: KeptDates | None, call: KeepDatesCall) -> bool:
    if not kept_dates or kept_dates.schedule != copy.replace(call.schedule, timetable=False):
        return False
    if kept_dates.time_gate != call.time_gate:
        return False
    return all(_has_planned_input(kept_dates, dated_input) for dated_input in call.inputs)


def _has_planned_alert(kept_dates: KeptDates, call: KeepDatesCall) -> bool:
    for argument in call.sensor_arguments:
        if argument.keyword in kept_dates.sensor_arguments:
            if kept_dates.sensor_arguments[argument.keyword] != argument.value:
                return False
        elif call.keeps_alert:
            return False
    return True


def _has_planned_input(kept_dates: KeptDates, dated_input: DatedInput) -> bool:
    dataset = dated_input.dataset
    if kept_dates.watched.get(dataset, (dataset,)) != dated_input.watched:
        return False
    if dataset not in kept_dates.rules:
        return dated_input.has_default_pairing
    return set(map(_describe_read_rule, kept_dates.rules[dataset])) == set(
        map(_describe_planned_rule, dated_input.rules)
    )


def _describe_planned_rule(rule: RunRule) -> object:
    """Return what `_describe_read_rule` returns for the code of `rule`."""
    match rule:
        case DeltaRule(delta):
            return delta
        case LatestRunRule(schedule):
            return LatestRun(copy.replace(schedule, timetable=False))
        case FunctionRule():
            return InputFunction


def _describe_read_rule(rule: InputRule) -> object:
    return InputFunction if isinstance(rule, InputFunction) else rule


def _has_equivalent_parents(dag: Dag, task: Task, expected_ids: set[str]) -> bool:
    """Return whether `task` has no unexpected parent, and each missing one must have succeeded before it anyway."""
    if not task.upstream <= expected_ids:
        return False
    missing_ids = expected_ids - task.upstream
    if not missing_ids:
        return True
    return task.trigger_rule == "all_success" and flow.drop_implied_tasks(dag, {task.id, *missing_ids}) == (task.id,)


def _compare_outlets(old: Task, new: Task, planned_datasets: Collection[str]) -> Iterator[_Difference]:
    if set(map(_strip_locations, new.outlets)) == {*map(_strip_locations, old.outlets), *planned_datasets}:
        return
    message = f"the outlets of {old.id} would not be the planned ones"
    if planned_datasets:
        yield _Difference(message, task_id_without_outlet=old.id)
    else:
        yield _Difference(message)


def _emits_after(dag: Dag, task: Task, dataset: str, awaited_ids: set[str]) -> bool:
    return task.outlets == (dataset,) and not task.depends_on_past and awaited_ids <= dag.get_ancestors([task.id])


def _is_planned_barrier(task: Task, barrier: Barrier) -> bool:
    return task.trigger_rule == "all_done" and task.upstream == set(barrier.upstream_ids)


def _get_dag_settings(dag: Dag) -> object:
    """Return the attributes of `dag` that no edit may change, in a form that compares across scans."""
    return _strip_locations(
        (dag.start_date, dag.end_date, dag.catchup, dag.description, dag.sometimes_unscheduled, bool(dag.incomplete))
    )


def _get_task_attributes(task: Task) -> object:
    """Return the attributes of `task` that no edit may change, in a form that compares across scans."""
    run_conditions = _strip_locations((task.trigger_rule, task.depends_on_past, bool(task.conditional)))
    return task.operator, task.mapped, task.teardown, task.callbacks, run_conditions


def _get_sensor_fields(task: Task) -> dict[str, object]:
    """Return the fields of `task.sensor` in a form that compares across scans. All are None for another task."""
    return {field.name: _strip_locations(getattr(task.sensor, field.name, None)) for field in fields(Sensor)}


def _strip_locations(value: object) -> object:
    """Return `value` without the parts that depend on source positions, which edits shift."""
    if isinstance(value, tuple):
        return tuple(map(_strip_locations, value))
    if isinstance(value, DatasetSchedule):
        return _strip_locations(value.names), value.needs_all
    if isinstance(value, Unknown):
        return Unknown, value.text
    if isinstance(value, DateFunction):
        return DateFunction
    return value
