"""Compares the DAGs that Airflow loaded before and after the rewrite with the plan and with the scan."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from migrate.model import Dag, Project, Task, TimeSchedule, Unknown, find_reachable
from migrate.model.plan import Decision, Input, Plan
from migrate.verify.descriptions import DagBagDescription, DagDescription
from migrate.verify.dispatchers import LoadedDag, find_legacy_task_ids, merge_dispatchers


def find_differences(
    project: Project, plan: Plan, before: DagBagDescription, after: DagBagDescription
) -> Iterator[str]:
    """Yield a message for each DAG or sensor that `project` lacks, and each way that `after` departs from `plan`."""
    for file, error in after["errors"].items():
        if file not in before["errors"]:
            yield f"{file} no longer loads: {error}"
    old_dags = merge_dispatchers(project, before)
    new_dags = merge_dispatchers(project, after)
    for dag_id in sorted(new_dags.keys() - old_dags.keys()):
        yield f"{dag_id} is new"

    decision_by_consumer = {decision.consumer.name: decision for decision in plan.converted if decision.consumer}
    rescheduled_ids = _find_rescheduled_ids(plan)
    emitter_ids_by_producer = defaultdict(set)
    for dataset_input in _get_planned_inputs(plan):
        emitter_ids_by_producer[dataset_input.producer.name].add(dataset_input.emitter_task_id)
    for producer, barrier in plan.barriers.items():
        emitter_ids_by_producer[producer.name].add(barrier.task_id)
    for dag_id, old in old_dags.items():
        scanned_dags = _find_scanned_dags(project, dag_id)
        yield from _check_scan_coverage(dag_id, old.description, scanned_dags)
        new = new_dags.get(dag_id)
        if new is None:
            if old.description["file"] not in after["errors"]:
                yield f"{dag_id} is gone"
            continue
        decision = decision_by_consumer.get(dag_id)
        if decision is None or _is_schedule_disabled(decision, new):
            yield from _check_unchanged_schedule(dag_id, old, new)
        else:
            yield from _check_planned_schedule(dag_id, old, new, decision)
            if new.dispatchers and dag_id not in rescheduled_ids:
                yield from _check_cron(dag_id, old, new)
        removed_tasks = [task for dag in scanned_dags for task in dag.tasks.values() if task in plan.removed_tasks]
        emitter_ids = emitter_ids_by_producer[dag_id]
        for message in _compare_tasks(old.description, new.description, plan, removed_tasks, emitter_ids):
            yield f"in {dag_id}, {message}"
    yield from _check_emitters(plan, after)


def find_unchecked_dag_ids(plan: Plan, before: DagBagDescription) -> list[str]:
    """Return the sorted ids of the DAGs that `plan` changes and that Airflow did not load before the rewrite."""
    dag_ids = {decision.consumer.name for decision in plan.converted if decision.consumer}
    dag_ids.update(dataset_input.producer.name for dataset_input in _get_planned_inputs(plan))
    return sorted(dag_ids - before["dags"].keys())


def _get_planned_inputs(plan: Plan) -> list[Input]:
    return [dataset_input for decision in plan.converted for dataset_input in decision.inputs]


def _find_scanned_dags(project: Project, dag_id: str) -> list[Dag]:
    """Return the DAGs with id `dag_id` or, if there are none, those whose partially known id may equal it."""
    if dags := project.dags_by_id.get(dag_id):
        return list(dags)
    return [dag for dag in project.dags if isinstance(dag.id, Unknown) and dag.id.may_equal(dag_id)]


def _check_scan_coverage(dag_id: str, loaded_dag: DagDescription, scanned_dags: list[Dag]) -> Iterator[str]:
    if not scanned_dags:
        yield f"the scan missed the DAG {dag_id}, in {loaded_dag['file']}"
        return
    sensor_id_patterns = [Unknown("", text=task.id) for dag in scanned_dags for task in dag.sensors]
    for task_id, task in loaded_dag["tasks"].items():
        external_dag_id = task["external_dag_id"]
        if external_dag_id is not None and not any(pattern.may_equal(task_id) for pattern in sensor_id_patterns):
            yield f"the scan missed the sensor {dag_id}/{task_id}, which waits on {external_dag_id}"


def _find_rescheduled_ids(plan: Plan) -> set[str]:
    """Return the ids of the consumers whose `keep_dates` call is planned with a schedule other than their own."""
    dag_ids = set()
    for conversion in plan.conversions:
        schedule = (conversion.consumer.kept_dates or conversion.consumer).schedule
        own_every = schedule.every if isinstance(schedule, TimeSchedule) else None
        if conversion.keep_dates and conversion.keep_dates.schedule.every != own_every:
            dag_ids.add(conversion.consumer.name)
    return dag_ids


def _check_unchanged_schedule(dag_id: str, old: LoadedDag, new: LoadedDag) -> Iterator[str]:
    """A renewed module moves the schedule of a DAG with a `keep_dates` task to a dispatcher, which is no change."""
    if old.datasets != new.datasets:
        yield f"the datasets of {dag_id} changed from {old.datasets} to {new.datasets}"
    elif new.dispatchers and (old.dispatchers or find_legacy_task_ids(old.description)):
        yield from _check_cron(dag_id, old, new)
    elif old.dispatchers:
        yield f"{dag_id} no longer has a dispatcher"
    elif new.dispatchers:
        yield f"{dag_id} has a dispatcher that was not planned"
    elif old.description["schedule"] != new.description["schedule"]:
        yield f"the schedule of {dag_id} changed from {old.description['schedule']} to {new.description['schedule']}"


def _check_planned_schedule(dag_id: str, old: LoadedDag, new: LoadedDag, decision: Decision) -> Iterator[str]:
    """A consumer that is converted already keeps its datasets, and gains those of `decision`."""
    expected = sorted({*old.datasets, *(dataset_input.dataset for dataset_input in decision.inputs)})
    if len(new.datasets) != len(expected) or not all(map(_is_same_dataset, new.datasets, expected, strict=True)):
        yield f"{dag_id} is scheduled on {new.datasets or new.description['schedule']}, not on {expected}"
    if decision.keeps_dates and not new.dispatchers:
        yield f"{dag_id} has no dispatcher, so it does not keep its dates"
    elif new.dispatchers and not decision.keeps_dates:
        yield f"{dag_id} has a dispatcher that was not planned"
    elif new.dispatchers and new.description["inputs"]:
        yield f"{dag_id} is started both by its dispatcher and by datasets"


def _check_cron(dag_id: str, old: LoadedDag, new: LoadedDag) -> Iterator[str]:
    if old.cron and old.cron != new.cron:
        yield f"the dispatcher of {dag_id} runs on {new.cron or 'no cron'}, not on {old.cron}"


def _is_schedule_disabled(decision: Decision, loaded_dag: LoadedDag) -> bool:
    """Return whether the consumer's schedule is None in some environments, and this is one of them."""
    return decision.consumer is not None and decision.consumer.sometimes_unscheduled and not loaded_dag.datasets


def _is_same_dataset(loaded_name: str, planned_name: str) -> bool:
    if "://" in planned_name:  # Airflow normalizes a URI
        return loaded_name.rstrip("/").lower() == planned_name.rstrip("/").lower()
    return loaded_name == planned_name


def _compare_tasks(
    old: DagDescription, new: DagDescription, plan: Plan, removed_tasks: list[Task], emitter_ids: set[str]
) -> Iterator[str]:
    """`removed_tasks` and `emitter_ids` are what `plan` removes from this DAG and may add to it."""
    old_ids, new_ids = set(old["tasks"]), set(new["tasks"])
    removed_ids = {task.id for task in removed_tasks}
    placeholder_ids = {task.id for task in removed_tasks if task in plan.placeholder_tasks}
    expected_absent_ids = removed_ids - placeholder_ids
    legacy_ids = find_legacy_task_ids(old) - new_ids
    for task_id in sorted(old_ids - new_ids - expected_absent_ids - legacy_ids):
        yield f"the task {task_id} is gone"
    for task_id in sorted(new_ids & expected_absent_ids):
        yield f"the task {task_id} is still there"
    for task_id in sorted(new_ids - old_ids - emitter_ids):
        yield f"the task {task_id} is new"

    common_ids = old_ids & new_ids
    for task_id in sorted(common_ids):
        before, after = old["tasks"][task_id], new["tasks"][task_id]
        if before["operator"] != after["operator"] and task_id not in removed_ids:
            yield f"{task_id} changed from {before['operator']} to {after['operator']}"
        if before["trigger_rule"] != after["trigger_rule"] and legacy_ids.isdisjoint(before["upstream"]):
            yield f"the trigger rule of {task_id} changed from {before['trigger_rule']} to {after['trigger_rule']}"
        if missing_outlets := set(before["outlets"]) - set(after["outlets"]):
            yield f"{task_id} no longer emits {min(missing_outlets)}"
        if before["upstream"] != after["upstream"]:
            changed_ancestor_ids = _find_ancestor_ids(old, task_id) ^ _find_ancestor_ids(new, task_id)
            if reordered_ids := changed_ancestor_ids & common_ids:
                yield f"the order of {min(reordered_ids)} and {task_id} changed"


def _check_emitters(plan: Plan, after: DagBagDescription) -> Iterator[str]:
    """Check that each planned dataset has exactly one emitter, downstream of every task that its consumers await."""
    emitter_counts: Counter[str] = Counter()
    for dag in after["dags"].values():
        for task in dag["tasks"].values():
            emitter_counts.update(task["outlets"])
    input_by_dataset = {dataset_input.dataset: dataset_input for dataset_input in _get_planned_inputs(plan)}
    for dataset, dataset_input in input_by_dataset.items():
        producer = after["dags"].get(dataset_input.producer.name)
        if producer is None:
            continue
        outlet = _find_outlet(producer, dataset_input.emitter_task_id, dataset)
        if outlet is None:
            yield f"{dataset_input.producer.name}/{dataset_input.emitter_task_id} does not emit {dataset}"
        elif emitter_counts[outlet] > 1:
            yield f"{dataset} has {emitter_counts[outlet]} emitters"
        elif task_ids := _find_unawaited_ids(producer, dataset_input.emitter_task_id, dataset_input.task_ids):
            yield f"{dataset} does not wait for {min(task_ids)}"


def _find_outlet(dag: DagDescription, task_id: str, dataset: str) -> str | None:
    """Return Airflow's name for `dataset`, if `dag` has the task `task_id` and that task emits it."""
    if task := dag["tasks"].get(task_id):
        for outlet in task["outlets"]:
            if _is_same_dataset(outlet, dataset):
                return outlet
    return None


def _find_unawaited_ids(dag: DagDescription, emitter_id: str, task_ids: Collection[str]) -> set[str]:
    """Return those of `task_ids` that exist in `dag` and are neither `emitter_id` nor upstream of it."""
    existing_ids = dag["tasks"].keys() & task_ids
    return existing_ids - {emitter_id} - _find_ancestor_ids(dag, emitter_id)


def _find_ancestor_ids(dag: DagDescription, task_id: str) -> set[str]:
    return find_reachable([task_id], lambda other_id: dag["tasks"][other_id]["upstream"])
