"""Runs on Airflow's interpreter: `simulate_runs.py BEFORE AFTER RUN_COUNT` writes `AFTER.json`.

It makes runs of each converted producer, in which tasks end in a random order and with random outcomes, and lists each
way in which a consumer starts other than when its sensor would have passed. `DagRun.update_state` decides which tasks
start or are skipped and how a run ends, and the operators decide what they skip. This script replaces the workers.
"""

import json
import logging
import random
import sys
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import airflow
import pendulum
from airflow import settings
from airflow.models.taskinstance import _stop_remaining_tasks
from airflow.models.xcom import XCOM_RETURN_KEY
from airflow.utils.db import initdb
from airflow.utils.state import DagRunState, State
from airflow.utils.types import DagRunType
from sqlalchemy import event

IS_AIRFLOW_2 = airflow.__version__.startswith("2.")
if IS_AIRFLOW_2:
    from airflow.models import DagBag
    from airflow.models.taskmap import TaskMap
else:
    from airflow.dag_processing.bundles.manager import DagBundlesManager
    from airflow.dag_processing.dagbag import DagBag, sync_bag_to_db
    from airflow.models.serialized_dag import SerializedDagModel
    from airflow.models.xcom import XComModel
    from airflow.sdk import exceptions
    from airflow.utils.types import DagRunTriggeredByType

LOGICAL_DATES = (pendulum.datetime(2024, 2, 1, 4) + timedelta(days=index) for index in count())
ORIGINAL_SUFFIX = "_original"
COUNTS = Counter()  # of the sensors that would and would not have passed


class Run:
    """A run in the metadata database. It has the part of a backend's interface that a dispatcher reads states with."""

    def __init__(self, dag, original, session):
        self.original_task_ids = set(original.task_ids)
        self.dag, self.session, self.date = dag, session, next(LOGICAL_DATES)
        arguments = {"run_type": DagRunType.MANUAL, "state": DagRunState.RUNNING, "session": session}
        arguments.update(run_id=f"manual__{self.date.isoformat()}", data_interval=(self.date, self.date))
        if IS_AIRFLOW_2:
            self.scheduled_dag = dag
            arguments.update(execution_date=self.date)
        else:
            self.scheduled_dag = SerializedDagModel.get_dag(dag.dag_id, session=session)
            arguments.update(logical_date=self.date, run_after=self.date, triggered_by=DagRunTriggeredByType.TEST)
        self.dag_run = self.scheduled_dag.create_dagrun(**arguments)
        self.dag_run.dag = self.scheduled_dag
        self.instances = []
        self.read_instances()

    def read_instances(self):
        self.session.flush()
        self.session.expire_all()
        self.instances = self.dag_run.get_task_instances(session=self.session)
        self.instances.sort(key=lambda instance: (instance.task_id, instance.map_index))

    def start_ready_tasks(self):
        """Let Airflow update the states until none changes."""
        while self.dag_run.state == DagRunState.RUNNING:
            old_states = [instance.state for instance in self.instances]
            ready_instances, _ = self.dag_run.update_state(session=self.session, execute_callbacks=False)
            for instance in ready_instances:
                instance.state = State.RUNNING
                self.session.merge(instance)
            self.read_instances()
            has_changed = old_states != [instance.state for instance in self.instances]
            if not has_changed or all(instance.state for instance in self.instances):
                break

    def finish_task(self, instance, rng, failure_rate):
        task = self.dag.get_task(instance.task_id)
        kind = instance.task_id.split("_")[0] if instance.task_id in self.original_task_ids else "added"
        instance.task = self.scheduled_dag.get_task(instance.task_id)
        state = State.SUCCESS
        if task.task_type != "EmptyOperator" and rng.random() < failure_rate:
            state = State.FAILED
        elif kind in ("skipping", "soft") and rng.random() < 0.4:
            state = State.SKIPPED
        elif kind == "listing":
            self.push_list(instance, rng.choice([0, 1, 2]))
        elif kind == "branch":
            children = sorted(child for child in task.downstream_task_ids if child in self.original_task_ids)
            self.execute_operator(task, instance, rng.choice([*children, *children, None]))
        elif kind in ("circuit", "gate"):
            self.execute_operator(task, instance, rng.random() < 0.5)
        instance.state = state
        self.session.merge(instance)
        self.session.flush()
        if state == State.FAILED and getattr(self.dag, "fail_stop" if IS_AIRFLOW_2 else "fail_fast"):
            arguments = {} if IS_AIRFLOW_2 else {"dag": self.scheduled_dag}
            _stop_remaining_tasks(task_instance=instance, session=self.session, **arguments)
        self.read_instances()

    def push_list(self, instance, length):
        keys = {"dag_id": instance.dag_id, "task_id": instance.task_id, "run_id": instance.run_id, "map_index": -1}
        if IS_AIRFLOW_2:
            self.session.add(TaskMap(**keys, length=length, keys=None))
        else:
            XComModel.set(XCOM_RETURN_KEY, ["true"] * length, **keys, mapped_length=length, session=self.session)

    def execute_operator(self, task, instance, result):
        task.python_callable = lambda: result
        context = {"task": task, "dag_run": self.dag_run, "ti": instance}
        if IS_AIRFLOW_2:
            task.execute({**context, "outlet_events": None})
            return
        worker_instance = SimpleNamespace(task=task, map_index=-1, xcom_push=lambda key, value: None)
        try:
            task.execute({**context, "ti": worker_instance})
        except exceptions.DownstreamTasksSkipped as request:  # the API server does this on a worker's request
            skipped_ids = {target if isinstance(target, str) else target[0] for target in request.tasks}
            for other in self.instances:
                if other.task_id in skipped_ids and other.state not in (State.RUNNING, State.SUCCESS, State.FAILED):
                    other.state = State.SKIPPED

    def get_states(self, dag_id, task_id, date):
        states = [instance.state for instance in self.instances if instance.task_id == task_id]
        return {getattr(state, "value", state) or "none" for state in (states if task_id else [self.dag_run.state])}

    def find_scheduled_date(self, dag_id, earliest, latest):
        return self.date

    def find_emitter(self, name):
        (task_id,) = [task.task_id for task in self.dag.tasks if name in map(get_dataset_name, task.outlets)]
        return self.dag.dag_id, task_id


def get_dataset_name(dataset):
    return dataset.uri if IS_AIRFLOW_2 else dataset.name


def is_started(consumer, run):
    if hasattr(consumer, "dated_consumer"):
        consumer.dated_consumer.backend = run
        return not consumer.dated_consumer.find_missing_inputs(run.date)
    (dataset,) = getattr(consumer.timetable, "dataset_condition" if IS_AIRFLOW_2 else "asset_condition").objects
    return "success" in run.get_states(*run.find_emitter(get_dataset_name(dataset)), run.date)


def list_awaited_tasks(sensor, producer):
    if sensor.external_task_group_id:
        return list(producer.task_group_dict[sensor.external_task_group_id].children)
    return list(sensor.external_task_ids or ())


def get_original_state(original, run):
    """Return the state of a run of `original` whose tasks end as they did in `run`."""
    original_run = Run(original, original, run.session)
    for instance in original_run.instances:
        states = run.get_states(None, instance.task_id, None) - {"removed"}
        instance.state = min(states, key=["failed", "upstream_failed", "success", "skipped", "none"].index)
    run.session.flush()
    original_run.dag_run.update_state(session=run.session, execute_callbacks=False)
    return original_run.dag_run.state


def simulate_run(original, producer, consumers, rng, session):
    """Yield a message for each difference. `consumers` maps each converted DAG to the tasks that its sensor awaited."""
    run = Run(producer, original, session)
    slow_task_id = rng.choice(sorted(original.task_ids))
    failure_rate = rng.choice([0, 0.15, 0.3])
    started, passed = set(), set()
    while True:
        run.start_ready_tasks()
        unfinished_ids = {instance.task_id for instance in run.instances if instance.state not in State.finished}
        for consumer, task_ids in consumers.items():
            if task_ids and all(run.get_states(None, task_id, None) == {"success"} for task_id in task_ids):
                passed.add(consumer)
            if consumer not in started and is_started(consumer, run):
                started.add(consumer)
                if pending_ids := unfinished_ids.intersection(task_ids or original.task_ids):
                    yield f"{consumer.dag_id} starts before the end of {min(pending_ids)}"
        running = [instance for instance in run.instances if instance.state == State.RUNNING]
        if not running:
            break
        # An added task ends at once, which gives the earliest event.
        added = [instance for instance in running if instance.task_id not in run.original_task_ids]
        fast = [instance for instance in running if instance.task_id != slow_task_id]
        run.finish_task(rng.choice(added or fast or running), rng, failure_rate)
    run.start_ready_tasks()

    original_state = run.dag_run.state
    if set(producer.task_ids) != run.original_task_ids:
        original_state = get_original_state(original, run)
    states = {instance.task_id: str(instance.state) for instance in run.instances}
    if run.dag_run.state != original_state:
        yield f"{producer.dag_id} ends as {run.dag_run.state}, not as {original_state}: {states}"
    for consumer, task_ids in consumers.items():
        has_passed = consumer in passed if task_ids else original_state == DagRunState.SUCCESS
        has_started = consumer in started or is_started(consumer, run)
        COUNTS["passed" if has_passed else "not passed"] += 1
        if has_started != has_passed:
            yield f"{consumer.dag_id} {'starts' if has_started else 'does not start'}, unlike after its sensor: {states}"


def load_dags(directory):
    sys.path.insert(0, directory)
    bag = DagBag(directory, **({"include_examples": False} if IS_AIRFLOW_2 else {}))
    assert not bag.import_errors, bag.import_errors
    return bag


def main(before_directory, after_directory, run_count):
    event.listen(settings.engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=OFF"))
    initdb()
    logging.disable()
    before, after = load_dags(before_directory), load_dags(after_directory)
    consumers_by_producer = defaultdict(dict)
    for dag_id, consumer in sorted(before.dags.items()):
        if consumer.has_task("wait") and not after.dags[dag_id].has_task("wait"):
            sensor = consumer.get_task("wait")
            awaited_ids = list_awaited_tasks(sensor, before.dags[sensor.external_dag_id + ORIGINAL_SUFFIX])
            consumers_by_producer[sensor.external_dag_id][after.dags[dag_id]] = awaited_ids
    originals = {dag_id: before.dags[dag_id + ORIGINAL_SUFFIX] for dag_id in consumers_by_producer}
    producers = {dag_id: after.dags[dag_id] for dag_id in consumers_by_producer}
    session = settings.Session()
    if not IS_AIRFLOW_2:
        DagBundlesManager().sync_bundles_to_db()
        after.dags = {dag.dag_id: dag for dag in (*originals.values(), *producers.values())}
        sync_bag_to_db(after, "dags-folder", None)

    differences = defaultdict(list)
    for dag_id, consumers in consumers_by_producer.items():
        for index in range(int(run_count)):
            rng = random.Random(f"{dag_id} {index}")
            differences[dag_id] += simulate_run(originals[dag_id], producers[dag_id], consumers, rng, session)
            session.commit()
            session.expunge_all()
    Path(f"{after_directory}.json").write_text(json.dumps({"differences": differences, "counts": COUNTS}))


main(*sys.argv[1:])
