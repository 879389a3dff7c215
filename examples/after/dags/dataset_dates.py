# migrate-checksum: cb2ca5d2a94f1c41ffd9311b25ea870b
# Written by migrate 0.2.0, which replaces this file only while it is unedited.
"""Keeps the dates of DAGs that moved from a clock to datasets. For Airflow 2.4 to 2.11.

A slot is one logical date of a DAG's old schedule. `keep_dates()` puts one task before all others. When a dataset
starts a run, that task finds the slots whose inputs have all succeeded and that have no run yet. It gives its own
run the dates of the first and queues a run for each of the rest. If there is none, it skips the whole run.

It uses these internals of Airflow:
- It reads the metadata database, and writes this DAG's rows of `dag_run`, `task_instance` and, before 2.10,
  `dataset_dag_run_queue`. Runs that had nothing to do are moved to the earliest start date, out of the way.
- It steps through the old schedule with the cron timetable's `_get_next` and `_get_prev`.
- It sets each task's `pre_execute` hook and the first tasks' trigger rules, wraps the DAG's success callback, and
  leaves the DAG's `end_date` to its tasks. From 2.10 it lets any one of the datasets start a run.
- With `moving_start`, it sets the tasks' start dates back to 1970.
"""

# ruff: noqa: E402
from __future__ import annotations

from abc import ABC, abstractmethod
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any, Iterable, Mapping, NamedTuple

import airflow
import pendulum
from airflow.timetables.interval import CronDataIntervalTimetable

AIRFLOW = tuple(int(number) for number in airflow.__version__.split(".")[:2])
REACH = timedelta(days=400)  # no input lies further than this from its slot
SECOND = timedelta(seconds=1)
LONG_AGO = datetime(1970, 1, 2, tzinfo=timezone.utc)
# All that the added task takes from `default_args`: where it runs, and who hears if it fails.
INHERITED = "owner start_date queue executor executor_config run_as_user email email_on_failure on_failure_callback"


class LatestRun(NamedTuple):
    """The producer's latest run that has fired by the time that the slot's run would have fired."""

    schedule: str
    timezone: Any = None
    intervals: bool | None = None


class Clock:
    """A cron or a fixed period. With `intervals`, a run is dated one tick before it fires."""

    def __init__(self, schedule: str | timedelta, zone: Any, intervals: bool | None, start: datetime) -> None:
        self.every = schedule if isinstance(schedule, timedelta) else CronDataIntervalTimetable(schedule, zone)
        self.intervals = AIRFLOW[0] == 2 if intervals is None else intervals
        self.start = start

    def around(self, when: datetime) -> tuple[datetime, datetime]:
        """The last tick at or before `when`, and the first one after it."""
        if isinstance(self.every, timedelta):
            periods = (when.timestamp() - self.start.timestamp()) // self.every.total_seconds()
            tick = utc(self.start + self.every * int(periods))
            return tick, tick + self.every
        # Step forwards, as the scheduler does: near a clock change, stepping back can miss a tick.
        tick = following = self.every._get_prev(self.every._get_prev(utc(when) - timedelta(hours=1)))
        while following <= when:
            tick, following = following, self.every._get_next(following)
        return tick, following

    def latest(self, when: datetime) -> datetime:
        return self.around(when)[0]

    def before(self, when: datetime) -> datetime:
        return self.latest(when - SECOND)

    def after(self, when: datetime) -> datetime:
        return self.around(when)[1]

    def is_slot(self, when: datetime) -> bool:
        return self.latest(when) == when

    def fires(self, slot: datetime) -> datetime:
        """When the slot's run used to start, which is also the end of its data interval."""
        return self.after(slot) if self.intervals else slot

    def last_fired(self, when: datetime) -> datetime:
        return self.before(self.latest(when)) if self.intervals else self.latest(when)

    def manual_interval(self, start: datetime, end: datetime) -> tuple[datetime, datetime]:
        """What a manual run used to get where it now gets an empty interval. One that was asked for stays."""
        if start != end or not self.intervals:
            return start, end
        if isinstance(self.every, timedelta):
            return utc(end) - self.every, utc(end)
        return self.last_fired(end), self.latest(end)


class Needs:
    """Which logical dates of each input a slot needs."""

    def __init__(self, clock: Clock, inputs: Mapping[str, Any], zone: Any) -> None:
        def prepare(rule: Any) -> Any:
            if isinstance(rule, LatestRun):
                return Clock(rule.schedule, rule.timezone or zone, rule.intervals, clock.start)
            if isinstance(rule, timedelta) or callable(rule):
                return rule
            raise TypeError(f"An input of keep_dates() is a timedelta, a function or a LatestRun, not {rule!r}")

        self.clock = clock
        self.rules = {name: [prepare(rule) for rule in listed(rules)] for name, rules in inputs.items()}

    def dates(self, name: str, slot: datetime) -> set[datetime]:
        found = []
        for rule in self.rules[name]:
            if isinstance(rule, Clock):
                found.append(rule.last_fired(self.clock.fires(slot)))
            else:
                found += listed(slot - rule if isinstance(rule, timedelta) else rule(slot))
        return {utc(date) for date in found}

    def slots(self, name: str, dates: set[datetime]) -> set[datetime]:
        """The slots that need any of these dates. Later slots never need earlier dates, which allows a search."""
        found, slot = set(), None
        for date in sorted(dates):
            if slot is None or max(self.dates(name, slot), default=slot) < date:
                slot = self._first_reaching(name, date)
            while slot <= date + REACH:
                needed = self.dates(name, slot)
                if min(needed, default=slot) > date:
                    break
                if needed & dates:
                    found.add(slot)
                slot = self.clock.after(slot)
        return found

    def _first_reaching(self, name: str, date: datetime) -> datetime:
        low, high = self.clock.latest(date - REACH), self.clock.after(date + REACH)
        while self.clock.after(low) < high:
            middle = utc(datetime.fromtimestamp((low.timestamp() + high.timestamp()) // 2, timezone.utc))
            slot = max(self.clock.latest(middle), self.clock.after(low))
            low, high = (slot, high) if max(self.dates(name, slot), default=slot) < date else (low, slot)
        return high


class Ledger(ABC):
    """What Airflow has on record for one DAG and its inputs."""

    def __init__(self, gate: Any) -> None:
        self.dag, self.needs, self.clock = gate.dag, gate.needs, gate.needs.clock
        self.watched: Mapping[str, str] = gate.watched
        self.work = [task for task in gate.dag.tasks if task.task_id != gate.task_id]

    @abstractmethod
    def emitter(self, name: str) -> tuple[str, str] | None:
        """The DAG and the task that emit an input."""

    @abstractmethod
    def announced(self, name: str, since: datetime) -> set[datetime]:
        """The logical dates of the runs that have emitted an input lately."""

    @abstractmethod
    def outcomes(self, dag_id: str, task_id: str, date: datetime) -> list[tuple[str, datetime | None]]:
        """The state and the end time of a task's instances, or without a task, of the run."""

    @abstractmethod
    def has_run(self, slot: datetime) -> bool: ...

    def missing(self, slot: datetime) -> set[str]:
        """The inputs that have not succeeded for a slot."""
        return {
            name
            for name in self.needs.rules
            for date in self.needs.dates(name, slot)
            if {state for state, _ in self._input(name, date)} != {"success"}
        }

    def open_slots(self, woken: datetime, first_event: datetime) -> list[datetime]:
        """The slots without a run that are owed one as soon as their inputs have succeeded."""
        since = self.clock.before(self.clock.latest(woken))
        if self.dag.catchup:
            since = min(since, first_event)
        fed = {slot for name in self.needs.rules for slot in self.needs.slots(name, self.announced(name, since))}
        found = {slot for slot in fed if self._is_open(slot)}
        # An input that finished before the deployment, or was marked successful, sent no event.
        found.update(self._open_before(self.clock.last_fired(pendulum.now("UTC")), since))
        if fed:
            found.update(self._open_before(max(fed), None if self.dag.catchup else since))
        return sorted(found)

    def _open_before(self, slot: datetime, since: datetime | None) -> Iterable[datetime]:
        while self._is_open(slot) and (self._finished(slot) >= since if since else slot >= self.clock.start):
            yield slot
            slot = self.clock.before(slot)

    def _is_open(self, slot: datetime) -> bool:
        return any(covers(task, slot) for task in self.work) and not self.has_run(slot)

    def _finished(self, slot: datetime) -> datetime:
        """When the slot's last input finished. Where that is not on record, when its run used to start."""
        inputs = (self._input(name, date) for name in self.needs.rules for date in self.needs.dates(name, slot))
        return max((end for outcomes in inputs for _, end in outcomes if end), default=self.clock.fires(slot))

    def _input(self, name: str, date: datetime) -> list[tuple[str, datetime | None]]:
        emitter = self.emitter(name)
        found = self.outcomes(*emitter, date) if emitter else []
        # A run from before the emitting task was added is judged by what the sensor watched.
        dag_id, _, task_id = self.watched.get(name, name).partition("/")
        if not found and emitter != (dag_id, task_id) and (emitter is None or emitter[0] == dag_id):
            return self.outcomes(dag_id, task_id, date)
        return found


def utc(when: datetime) -> datetime:
    converted: datetime = pendulum.instance(when).in_timezone("UTC")
    return converted


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def covers(task: Any, slot: datetime) -> bool:
    """Whether a slot lies between a task's start and end dates."""
    return (task.start_date or slot) <= slot <= (task.end_date or slot)


def first_date(dag: Any) -> datetime:
    """Where the old schedule began."""
    starts = [start for start in (dag.start_date, *(task.start_date for task in dag.tasks)) if start]
    return utc(min(starts, default=LONG_AGO))


def lift_start_dates(dag: Any) -> None:
    """A start date that moves with the clock would pass a slot whose inputs are late, and so drop it."""
    now = pendulum.now("UTC")
    for task in dag.tasks:
        if isinstance(task.start_date, datetime) and task.start_date <= now:
            task.start_date = utc(LONG_AGO)


def set_argument(task: Any, name: str, value: Any, attribute: str | None = None) -> None:
    if hasattr(task, "partial_kwargs"):  # a mapped task
        task.partial_kwargs[name] = value
    else:
        setattr(task, attribute or name, value)


def add_gate(dag: Any, gate_class: Any, needs: Needs, watched: Mapping[str, str] | None) -> Any:
    """Add the `keep_dates` task, and make every other task wait for it."""
    if any(isinstance(task, gate_class) for task in dag.tasks):
        raise ValueError(f"keep_dates() was called twice for {dag.dag_id}")
    work, task_id = dag.tasks, "keep_dates"
    while task_id in dag.task_group.used_group_ids:
        task_id += "_"
    defaults = dag.default_args
    dag.default_args = {"start_date": needs.clock.start, **{k: defaults[k] for k in INHERITED.split() if k in defaults}}
    gate = gate_class(
        task_id=task_id,
        dag=dag,
        task_group=dag.task_group,
        mode="reschedule",
        retries=3,
        retry_delay=timedelta(seconds=20),
        email_on_retry=False,
    )
    dag.default_args = defaults
    gate.needs, gate.watched = needs, watched or {}
    # A task with no upstream ran whatever its rule said, and one with `always` did not wait for its upstream.
    for task in work:
        if not task.upstream_task_ids or task.trigger_rule == "always":
            rule = type(gate.trigger_rule)("one_success" if task.upstream_task_ids else "all_success")
            set_argument(task, "trigger_rule", rule)
            gate.set_downstream(task)
    return gate


def wrap_callbacks(dag: Any, name: str, wrapper: Any, *arguments: Any) -> None:
    callbacks = getattr(dag, name)
    if callbacks:
        wrapped = [partial(wrapper, *arguments, callback) for callback in listed(callbacks)]
        setattr(dag, name, wrapped if isinstance(callbacks, list) else wrapped[0])


def require_airflow(oldest: tuple[int, int]) -> None:
    if AIRFLOW[0] != oldest[0] or oldest > AIRFLOW:
        raise RuntimeError(
            f"{__file__} was written for Airflow {oldest[0]}.{oldest[1]} and later {oldest[0]}.x, not for "
            f"{airflow.__version__}. Run `migrate --airflow-version {AIRFLOW[0]}.{AIRFLOW[1]}` to replace it."
        )


require_airflow((2, 4))

from airflow import datasets
from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.models import DagModel, DagRun, TaskInstance
from airflow.models.dag import DagContext
from airflow.models.dataset import DatasetDagRunQueue, DatasetEvent, DatasetModel, TaskOutletDatasetReference
from airflow.sensors.base import BaseSensorOperator
from airflow.timetables.simple import DatasetTriggeredTimetable
from airflow.utils.session import create_session
from airflow.utils.state import DagRunState
from airflow.utils.types import DagRunType

WAKES_ON_ANY = AIRFLOW >= (2, 10)


def keep_dates(
    schedule: str | timedelta,
    inputs: Mapping[str, Any],
    *,
    dag: Any = None,
    timezone: Any = None,
    intervals: bool | None = None,
    watched: Mapping[str, str] | None = None,
    moving_start: bool = False,
    scheduled_ids: bool = False,
) -> None:
    """Run a DAG once for each slot of `schedule`, when that slot's inputs have succeeded. Call it after the last task.

    `inputs` maps each dataset to the producer's runs that a slot needs: a timedelta to subtract from the slot,
    a function of the slot that returns one date or a list, a `LatestRun`, or a list of these.
    `watched` maps a dataset to the "dag" or "dag/task" that it stands for, where its name is something else.
    `moving_start` says that the start date is one such as `days_ago(1)`, which must not drop a slot that is late.
    `scheduled_ids` gives every slot a run of its own, with the `scheduled__` run id that it used to have.
    """
    dag = dag or DagContext.get_current_dag()
    if dag is None:
        raise ValueError("Call keep_dates() inside the DAG's block, or pass dag=")
    if not isinstance(dag.timetable, DatasetTriggeredTimetable):
        return
    clock = Clock(schedule, timezone or dag.timezone, intervals, first_date(dag))
    for task in dag.tasks:
        hook = task.partial_kwargs.get("pre_execute") if hasattr(task, "partial_kwargs") else task._pre_execute_hook
        set_argument(task, "pre_execute", partial(_refuse_wrong_dates, clock, hook), "_pre_execute_hook")
    dag.end_date = None  # its tasks have a copy; the added one must still run when the last slot's inputs arrive
    add_gate(dag, KeepDates, Needs(clock, inputs, dag.timezone), watched).scheduled_ids = scheduled_ids
    if moving_start:
        lift_start_dates(dag)
    wrap_callbacks(dag, "on_success_callback", _unless_idle, clock)
    if WAKES_ON_ANY and len(inputs) > 1:  # an event of any one input can be what completes a slot
        each = [dataset for _, dataset in dag.timetable.dataset_condition.iter_datasets()]
        dag.timetable.dataset_condition = datasets.DatasetAny(*each)


class KeepDates(BaseSensorOperator):  # type: ignore[misc]
    """Dates its run. It waits only in a run that has a slot already, such as one that was cleared."""

    def poke(self, context: Any) -> bool:
        run = context["dag_run"]
        with create_session() as db:
            ledger = Database(self, db)
            if run.run_type == DagRunType.MANUAL:
                return ledger.date(run, run.execution_date, ledger.clock.manual_interval(*_interval(run)))
            if _has_slot(ledger.clock, run):
                missing = ledger.missing(utc(run.execution_date))
                self.log.info("Inputs that have not succeeded: %s", sorted(missing))
                return not missing
            if ledger.take_slot(run):
                self.log.info("This run is for %s", run.execution_date)
                return True
            others = TaskInstance.task_id != self.task_id
            tasks = db.query(TaskInstance).filter_by(dag_id=run.dag_id, run_id=run.run_id).filter(others)
            tasks.update({"state": "skipped"}, synchronize_session=False)
        raise AirflowSkipException("This run has no slot to work on")


class Database(Ledger):
    def __init__(self, gate: Any, db: Any) -> None:
        super().__init__(gate)
        self.db, self.gate_id, self.scheduled_ids = db, gate.task_id, gate.scheduled_ids
        ids = db.query(DatasetModel.id)
        self.ids = {name: ids.filter_by(uri=datasets.Dataset(name).uri).scalar() for name in self.needs.rules}
        outlets = db.query(TaskOutletDatasetReference.dag_id, TaskOutletDatasetReference.task_id)
        newest_first = outlets.order_by(TaskOutletDatasetReference.created_at.desc())
        self.emitters = {name: newest_first.filter_by(dataset_id=key).first() for name, key in self.ids.items()}

    def emitter(self, name: str) -> tuple[str, str] | None:
        row = self.emitters[name]
        return (row.dag_id, row.task_id) if row else None

    def announced(self, name: str, since: datetime) -> set[datetime]:
        source = (DatasetEvent.source_dag_id == DagRun.dag_id) & (DatasetEvent.source_run_id == DagRun.run_id)
        recent = (DatasetEvent.dataset_id == self.ids[name]) & (DatasetEvent.timestamp >= since)
        return {utc(date) for (date,) in self.db.query(DagRun.execution_date).filter(source, recent)}

    def outcomes(self, dag_id: str, task_id: str, date: datetime) -> list[tuple[str, datetime | None]]:
        rows = self.db.query(DagRun.state, DagRun.end_date)
        if task_id:
            rows = self.db.query(TaskInstance.state, TaskInstance.end_date).join(TaskInstance.dag_run)
            rows = rows.filter(TaskInstance.task_id == task_id)
        return list(rows.filter(DagRun.dag_id == dag_id, DagRun.execution_date == date))

    def has_run(self, slot: datetime) -> bool:
        return bool(self.outcomes(self.dag.dag_id, "", slot))

    def take_slot(self, run: Any) -> bool:
        """See that every complete slot gets a run, and say whether this run became one of them."""
        self.db.query(DagModel.dag_id).filter_by(dag_id=run.dag_id).with_for_update().one()  # one such task at a time
        woken = utc(run.execution_date)
        events = self.db.query(DagRun).filter_by(id=run.id).one().consumed_dataset_events
        slots = self.open_slots(woken, min((event.timestamp for event in events), default=woken))
        missing = {slot: self.missing(slot) for slot in slots}
        ready = [slot for slot in slots if not missing[slot]]
        if not WAKES_ON_ANY:
            due = self.clock.after(self.clock.last_fired(woken))
            coming = (self.clock.after(max(slots, default=due)), due, self.clock.after(due))
            self._requeue([*missing.values(), *map(self.missing, coming)])
        # Airflow holds back a run that is dated in the future, and it chose this run's tasks by this run's date.
        takes = bool(ready) and not self.scheduled_ids and ready[0] <= pendulum.now("UTC")
        takes = takes and all(covers(task, ready[0]) == covers(task, woken) for task in self.work)
        if ready:
            self._move_idle_runs(self.clock.before(ready[0]))
        if takes:
            slot = ready.pop(0)
            self.date(run, slot, (slot, self.clock.fires(slot)))
        for slot in ready:
            self.dag.create_dagrun(
                run_type=DagRunType.SCHEDULED,
                execution_date=slot,
                data_interval=(slot, self.clock.fires(slot)),
                state=DagRunState.QUEUED,
                session=self.db,
            )
        return takes

    def date(self, run: Any, logical_date: datetime, interval: tuple[datetime, datetime]) -> bool:
        dates = {"execution_date": logical_date, "data_interval_start": interval[0], "data_interval_end": interval[1]}
        self.db.query(DagRun).filter_by(id=run.id).update(dates, synchronize_session=False)
        for column, value in dates.items():  # the task's copy of the run is saved again when the task ends
            setattr(run, column, value)
        return True

    def _move_idle_runs(self, since: datetime) -> None:
        """Among the slots, an idle run would pass for the latest run, and for the one that `depends_on_past` asks."""
        runs = self.db.query(DagRun.id, DagRun.execution_date).join(DagRun.task_instances)
        runs = runs.filter(DagRun.dag_id == self.dag.dag_id, DagRun.run_type == DagRunType.DATASET_TRIGGERED)
        idle = (TaskInstance.task_id == self.gate_id) & (TaskInstance.state == "skipped")
        for key, date in runs.filter(idle, DagRun.execution_date > since).all():
            if not self.clock.is_slot(date):
                aside = first_date(self.dag) + timedelta(microseconds=2 * key + 1)  # unique, and never a slot
                self.db.query(DagRun).filter_by(id=key).update({"execution_date": aside}, synchronize_session=False)

    def _requeue(self, missing: list[set[str]]) -> None:
        """Starting this run emptied the queue. Put back what unfinished slots have, so that the rest wakes the DAG."""
        missing = [names for names in missing if names]
        arrived = {name for names in missing for name in self.ids if name not in names}
        if len(arrived) == len(self.ids):  # a full queue would start runs without end
            arrived -= min(reversed(missing), key=len)
        for name in arrived:
            self.db.merge(DatasetDagRunQueue(dataset_id=self.ids[name], target_dag_id=self.dag.dag_id))


def _interval(run: Any) -> tuple[datetime, datetime]:
    return run.data_interval_start or run.execution_date, run.data_interval_end or run.execution_date


def _has_slot(clock: Clock, run: Any) -> bool:
    return run.run_type != DagRunType.DATASET_TRIGGERED or clock.is_slot(run.execution_date)


def _refuse_wrong_dates(clock: Clock, hook: Any, context: Any) -> Any:
    """Stops a task that a rule such as `all_done` lets through after `keep_dates` has failed."""
    run = context["dag_run"]
    undated = run.run_type == DagRunType.MANUAL and clock.manual_interval(*_interval(run)) != _interval(run)
    if (undated or not _has_slot(clock, run)) and not context["test_mode"]:
        raise AirflowFailException("This run has not been given its dates. Clear it, starting with `keep_dates`.")
    return hook and hook(context)


def _unless_idle(clock: Clock, callback: Any, context: Any) -> None:
    if _has_slot(clock, context["dag_run"]):
        callback(context)
