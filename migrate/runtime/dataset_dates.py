"""Runs a dataset-scheduled DAG once for each logical date of its old schedule, when that date's inputs have succeeded.

`keep_dates()` moves the datasets of a DAG, the consumer, to the one-task DAG `<dag id>__dispatcher`, which each event
and the old schedule start. It creates the consumer's runs, changes no existing one, and alerts as the sensor did.
It supports Airflow 2.4 to 2.11 and 3.0.5 to 3.4, and uses these internals of Airflow:
- All versions: `DagContext`, a cron timetable's `_get_next` and `_get_prev`, and the parsing context's variable.
- Airflow 2: it reads the metadata database and calls `DAG.create_dagrun`. It replaces each task's `_pre_execute_hook`,
  and the DAG's `_time_restriction`, `_check_schedule_interval_matches_timetable` and `get_run_data_interval`.
- Airflow 3: the messages `TriggerDagRun`, `GetPreviousDagRun` and `GetAssetEventByAsset`, and a Jinja extension.
"""

from __future__ import annotations

import logging
import math
import os
import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import islice, product, takewhile
from typing import Any, Iterator, Mapping, NamedTuple

import airflow
import jinja2.ext
import pendulum
from airflow.timetables import interval, trigger

AIRFLOW_VERSION = tuple(int(number) for number in airflow.__version__.split(".")[:2])
if AIRFLOW_VERSION >= (3, 2):
    from airflow.sdk import AssetOrTimeSchedule, exceptions
elif AIRFLOW_VERSION >= (3, 0):
    from airflow import exceptions
    from airflow.timetables.assets import AssetOrTimeSchedule
elif AIRFLOW_VERSION >= (2, 9):
    from airflow.timetables.datasets import DatasetOrTimeSchedule
if AIRFLOW_VERSION >= (3, 0):
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, AssetAny, BaseSensorOperator, get_current_context
    from airflow.sdk.definitions._internal.contextmanager import DagContext
    from airflow.sdk.exceptions import AirflowRuntimeError
    from airflow.sdk.execution_time import comms, task_runner
else:
    from airflow import datasets, exceptions
    from airflow.models.dag import DAG, DagContext, DagModel, DagRun, DagRunType, TaskInstance
    from airflow.models.dataset import DatasetEvent, DatasetModel, TaskOutletDatasetReference
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sensors.base import BaseSensorOperator
    from airflow.utils.session import create_session
    from sqlalchemy.exc import IntegrityError, SQLAlchemyError

SECOND, MINUTE, HOUR = timedelta(seconds=1), timedelta(minutes=1), timedelta(hours=1)
MIN_DATE, MAX_DATE = pendulum.datetime(1970, 1, 2), pendulum.datetime(9000, 1, 1)
MAX_INPUT_OFFSET = timedelta(days=400)  # between the logical date of a consumer and that of an input
MAX_EVENT_AGE = HOUR  # Airflow can attach the whole event history to the first run of a dispatcher
RUN_ID_PREFIX = "dispatched__" if (3, 0) <= AIRFLOW_VERSION < (3, 3) else "scheduled__"  # 3.0 to 3.2 reserve the latter
SCHEDULED_PREFIXES = ("scheduled__", "backfill__", "dispatched__")
LEGACY_PREFIX = "slot__"  # of the runs that migrate 0.2.0 created on Airflow 3, which have no stored logical date
SENSOR_ARGUMENTS = {"timeout", "failed_states", "poke_interval", "mode", "retries", "retry_delay", "execution_timeout"}
SENSOR_ARGUMENTS |= {"on_failure_callback", "on_retry_callback", "email", "email_on_failure", "email_on_retry"}
INHERITED_ARGUMENTS = SENSOR_ARGUMENTS | {"owner", "queue", "pool", "priority_weight", "run_as_user"}
INHERITED_ARGUMENTS |= {"executor", "executor_config", "retry_exponential_backoff", "max_retry_delay"}
INHERITED_DAG_ARGUMENTS = {"access_control", "dagrun_timeout", "on_failure_callback", "params", "template_searchpath"}
INHERITED_DAG_ARGUMENTS |= {"user_defined_macros", "user_defined_filters"}  # a notifier's templates can use these
PARSED_DAG_ID = "_AIRFLOW_PARSING_CONTEXT_DAG_ID"  # set in the process of a task

if PARSED_DAG_ID in os.environ:  # a factory that filters by `get_parsing_context()` must build the consumer
    os.environ[PARSED_DAG_ID] = re.sub(r"__dispatcher(_\d+)?$", "", os.environ[PARSED_DAG_ID])


def keep_dates(
    schedule: str | timedelta,
    inputs: Mapping[str, Any] | None = None,
    *,
    time_gate: bool = False,
    watched: Mapping[str, str | list[str]] | None = None,
    dag: Any = None,
    timezone: Any = None,
    intervals: bool | None = None,
    moving_start: bool = False,
    scheduled_ids: bool = False,
    **sensor_arguments: Any,
) -> None:
    """Build the dispatcher of `dag`, which defaults to the enclosing DAG. Call it after the DAG's last task.

    `schedule` is the old cron, preset or timedelta, in `timezone`. With `intervals`, the default on Airflow 2, a run
    is dated at the start of its data interval. `time_gate` holds each run until its old time, as Airflow 3 always does.
    `inputs` maps a dataset to the producer's logical dates that a run needs: a timedelta to subtract, a function of the
    logical date, a `LatestRun`, or a list of these. The default is the scheduled run of the same day, or else hour.
    `watched` maps a dataset to the "dag", "dag/task" or list of these that must succeed. The default is its name.
    `moving_start` keeps a start date such as `days_ago(1)` from passing a late date. `scheduled_ids` has no effect.
    `sensor_arguments` are those in SENSOR_ARGUMENTS. Unless `mode` is "reschedule", `execution_timeout` ends the wait.
    """
    dag = dag or DagContext.get_current_dag()
    if dag is None or hasattr(dag, "dated_consumer"):
        raise ValueError("Call keep_dates() once for each DAG, inside its block or with dag=")
    unknown_keywords = sorted(set(sensor_arguments) - SENSOR_ARGUMENTS)
    if unknown_keywords:
        raise TypeError(f"keep_dates() does not take {unknown_keywords}, only the sensor's {sorted(SENSOR_ARGUMENTS)}")
    if type(dag.timetable).__name__ not in ("DatasetTriggeredTimetable", "AssetTriggeredTimetable"):
        return  # for instance `schedule=None` in a test environment
    start_date = to_utc(min((item.start_date for item in (dag, *dag.tasks) if item.start_date), default=MIN_DATE))
    old_schedule = Schedule(schedule, timezone or dag.timezone, intervals, start_date)
    dag.dated_consumer = consumer = Consumer(dag, old_schedule, inputs or {}, watched or {})
    consumer.time_gate = time_gate or AIRFLOW_VERSION >= (3, 0)
    if moving_start:
        dag.default_args.pop("start_date", None)  # Airflow 3 refuses to trigger a run before it
        for task in dag.tasks:
            if task.start_date and task.start_date <= pendulum.now():
                task.start_date = MIN_DATE
    is_fallback = PARSED_DAG_ID not in os.environ and consumer.backend.is_dispatcher_paused(consumer)
    dag.catchup = dag.catchup and not is_fallback  # the scheduler does not count every kind of dispatched run
    consumer.backend.configure_consumer(old_schedule.build_timetable(), is_fallback=is_fallback)
    for index, dispatcher_schedule in enumerate(consumer.backend.build_schedules(old_schedule.build_cron_timetable())):
        with DAG(
            f"{consumer.dispatcher_id}_{index}" if index else consumer.dispatcher_id,
            description=f"Creates the runs of {dag.dag_id}. To stop them, pause {dag.dag_id}, not this DAG.",
            schedule=dispatcher_schedule,
            start_date=(MIN_DATE if moving_start else start_date).in_timezone(dag.timezone),
            catchup=False,
            max_active_runs=10_000,  # runs that wait for a late input must not block the run that its event creates
            is_paused_upon_creation=False,
            tags=list(dag.tags or ()),
            default_args={key: value for key, value in dag.default_args.items() if key in INHERITED_ARGUMENTS},
            **{key: getattr(dag, key) for key in INHERITED_DAG_ARGUMENTS},
        ) as dispatcher:
            dispatcher.max_consecutive_failed_dag_runs = 0  # alerts must not pause it
            arguments = {**sensor_arguments, "mode": "reschedule", "failed_states": None, "trigger_dag_id": dag.dag_id}
            task = DispatchOperator(task_id="dispatch", task_group=dispatcher.task_group, **arguments)
            task.configure_wait(consumer, {**dag.default_args, **sensor_arguments})
        dispatcher.default_args = dict(dag.default_args)  # a callback can read any key. The task no longer inherits


class LatestRun(NamedTuple):
    """Selects the latest run of the producer's `schedule` that is due at the consumer's old time."""

    schedule: str | timedelta
    timezone: Any = None
    intervals: bool | None = None


class Schedule:
    """The logical dates of a cron, or of a timedelta that counts from `start_date`."""

    def __init__(self, schedule: str | timedelta, timezone: Any, intervals: bool | None, start_date: datetime) -> None:
        self.schedule, self.timezone, self.start_date = schedule, timezone, start_date
        self.intervals = AIRFLOW_VERSION < (3, 0) if intervals is None else intervals

    def find_adjacent_dates(self, time: datetime) -> tuple[datetime, datetime]:
        """Return the last logical date at or before `time`, and the first one after it."""
        if isinstance(self.schedule, timedelta):
            count = int((time.timestamp() - self.start_date.timestamp()) // self.schedule.total_seconds())
            return self.start_date + self.schedule * count, self.start_date + self.schedule * (count + 1)
        timetable = interval.CronDataIntervalTimetable(self.schedule, self.timezone)
        date = next_date = timetable._get_prev(timetable._get_prev(to_utc(time) - HOUR))
        while next_date <= time:  # forwards, like the scheduler: near a clock change, `_get_prev` can miss a date
            date, next_date = next_date, timetable._get_next(next_date)
        return date, next_date

    def round_down(self, time: datetime) -> datetime:
        return self.find_adjacent_dates(time)[0]

    def get_next(self, date: datetime) -> datetime:
        return self.find_adjacent_dates(date)[1]

    def get_run_after(self, date: datetime) -> datetime:
        return self.get_next(date) if self.intervals else date

    def get_last_due(self, time: datetime) -> datetime:
        return self.round_down(self.round_down(time) - SECOND) if self.intervals else self.round_down(time)

    def build_timetable(self) -> Any:
        if isinstance(self.schedule, timedelta):
            timetable_class = interval.DeltaDataIntervalTimetable if self.intervals else trigger.DeltaTriggerTimetable
            return timetable_class(self.schedule)
        timetable_class = interval.CronDataIntervalTimetable if self.intervals else trigger.CronTriggerTimetable
        return timetable_class(self.schedule, timezone=self.timezone)

    def build_cron_timetable(self) -> Any:
        """Cover a timedelta with a cron, since without catchup its own timetable would not count from `start_date`."""
        if not isinstance(self.schedule, timedelta):
            return self.build_timetable()
        offsets = range(0, 86400, math.gcd(int(self.schedule.total_seconds()), 86400))
        times = [round_up_to_minute(self.start_date + SECOND * offset) for offset in offsets]
        fields = [",".join(sorted({format(time, code) for time in times})) for code in ("%M", "%H")]
        length = self.schedule if self.intervals else timedelta()
        return trigger.CronTriggerTimetable(" ".join([*fields, "* * *"]), timezone="UTC", interval=length)


class DispatchOperator(BaseSensorOperator, TriggerDagRunOperator):  # type: ignore[misc]
    """Creates the consumer's runs. The second base class only adds the consumer to Airflow's dependency graph."""

    operator_extra_links = ()

    def configure_wait(self: Any, consumer: Consumer, sensor_arguments: Mapping[str, Any]) -> None:
        self.consumer, self.alert_states = consumer, normalize_states(sensor_arguments.get("failed_states") or ())
        self.error_class = exceptions.AirflowException if self.retries else exceptions.AirflowFailException
        try_seconds = self.execution_timeout.total_seconds() if self.execution_timeout else math.inf
        if sensor_arguments.get("mode") != "reschedule" and try_seconds < self.timeout:
            self.timeout = try_seconds + (self.retries or 0) * (self.retry_delay.total_seconds() + try_seconds)
        self.poke_interval = max(self.poke_interval, min(60, self.timeout / 4))  # each poke starts a process
        if not self.retries:  # these retries are for transient errors only
            self.retries, self.retry_delay, self.email_on_retry = 2, 20 * SECOND, False

    def execute(self, context: Any) -> None:
        try:
            super().execute(context)
        except exceptions.AirflowSensorTimeout as error:
            raise exceptions.AirflowSensorTimeout(f"{self.wait_reason}. {error}") from None

    def poke(self, context: Any) -> bool:
        consumer, run = self.consumer, context["dag_run"]
        if consumer.backend.is_paused(consumer.dag.dag_id):
            raise exceptions.AirflowSkipException(f"{consumer.dag.dag_id} is paused")
        align_date = consumer.schedule.round_down if isinstance(consumer.schedule.schedule, timedelta) else to_utc
        date = align_date(run.logical_date) if run.run_id.startswith(SCHEDULED_PREFIXES) else None
        due_date = date if date and run.logical_date < date + MINUTE else None
        events = set(consumer.backend.iterate_events(run))
        event_dates = {date for name, source_date in events for date in consumer.find_dates(name, to_utc(source_date))}
        wait_reasons = consumer.dispatch_runs(due_date, event_dates)
        if due_date is None or due_date not in wait_reasons:
            return True
        self.wait_reason = wait_reasons[due_date]
        for name in reversed(consumer.find_missing_inputs(due_date)):  # a sensor's callback can read these attributes
            self.external_dag_id, _, self.external_task_id = consumer.watched.get(name, [name])[0].partition("/")
            if self.alert_states and self.alert_states & consumer.get_states(name, due_date):
                raise self.error_class(f"{self.wait_reason}. The state of {name} is in failed_states")
        return False


class Consumer:
    """Selects the logical dates of `dag` that get a run. These rules are the same on every Airflow version."""

    def __init__(self, dag: Any, schedule: Schedule, inputs: Mapping[str, Any], watched: Mapping[str, Any]) -> None:
        self.dag, self.schedule, self.dispatcher_id, self.time_gate = dag, schedule, f"{dag.dag_id}__dispatcher", False
        self.backend = Airflow3(dag) if AIRFLOW_VERSION >= (3, 0) else Airflow2(dag)
        self.watched = {self.resolve_name(name): to_list(targets) for name, targets in watched.items()}
        self.rules: dict[str, list[Any]] = {name: [] for name in self.backend.datasets}
        self.rules.update({self.resolve_name(name): to_list(rules) for name, rules in inputs.items()})
        for rule in (rule for rules in self.rules.values() for rule in rules):
            if not isinstance(rule, (timedelta, LatestRun)) and not callable(rule):
                raise TypeError(f"keep_dates() needs a timedelta, a function or a LatestRun in inputs, not {rule!r}")

    def resolve_name(self, key: str) -> str:
        for name, dataset in self.backend.datasets.items():  # Airflow normalizes a URI
            if key == name or (key not in self.backend.datasets and type(dataset)(key).uri == dataset.uri):
                return name
        raise ValueError(f"keep_dates() got the dataset {key!r}, which is not in the schedule of {self.dag.dag_id}")

    def dispatch_runs(self, due_date: datetime | None, event_dates: set[datetime]) -> dict[datetime, str]:
        """Create the runs that can start, oldest first. Return why each date that still waits has no run."""
        now = pendulum.now("UTC")
        is_ordered = any(task.depends_on_past or task.wait_for_downstream for task in self.dag.tasks)
        # The dispatcher runs of several late dates can wait at once. Only the newest one searches on every poke.
        is_superseded = due_date and due_date < self.schedule.get_last_due(now) and self.find_missing_inputs(due_date)
        backlog = set() if is_superseded else self.find_backlog(max(event_dates, default=None), is_ordered=is_ordered)
        wait_reasons, blocking_date = {}, None
        for date in sorted(backlog | event_dates | ({due_date} if due_date else set())):
            is_in_range = any((task.start_date or date) <= date <= (task.end_date or date) for task in self.dag.tasks)
            if not is_in_range or self.backend.has_run(self.dag.dag_id, date):
                continue
            run_after, missing_inputs = self.schedule.get_run_after(date), self.find_missing_inputs(date)
            if missing_inputs:
                wait_reasons[date] = f"{self.dag.dag_id} lacks the inputs {missing_inputs} for {date}"
                if is_ordered and date in backlog and self.get_dispatcher_states(date) != {"success"}:
                    blocking_date = blocking_date or date
            elif blocking_date:
                wait_reasons[date] = f"{wait_reasons[blocking_date]}, on which the run for {date} depends"
            elif date == due_date or (run_after if self.time_gate else date) <= now:
                self.backend.create_run(date, run_after)
            logging.getLogger("airflow.task").info("Date %s: %s", date, wait_reasons.get(date, "inputs have succeeded"))
        return wait_reasons

    def find_backlog(self, event_date: datetime | None, *, is_ordered: bool) -> set[datetime]:
        """Return the logical dates after the consumer's latest run that may need a run although no event names them."""
        last_date = self.backend.find_scheduled_date(self.dag.dag_id, MIN_DATE, MAX_DATE) or MIN_DATE
        last_due_date = self.schedule.get_last_due(pendulum.now("UTC"))
        end_date = max((task.end_date or MAX_DATE for task in self.dag.tasks), default=MIN_DATE)
        date, dates = self.schedule.round_down(min(end_date, max(last_due_date, event_date or MIN_DATE))), set()
        while date > last_date:
            is_due = date >= last_due_date or (self.dag.catchup and date >= self.schedule.start_date)
            # The dispatcher skips a date while the consumer is paused. Without catchup, that date never had a run.
            if not is_due and not (is_ordered and self.get_dispatcher_states(date) - {"skipped"}):
                break
            dates.add(date)
            date = self.schedule.round_down(date - SECOND)
        if event_date and not self.get_dispatcher_states(event_date):  # the date before it was the last one due
            dates.add(self.schedule.round_down(event_date - SECOND))
        return {date for date in dates if date > last_date}

    def get_dispatcher_states(self, date: datetime) -> set[str]:
        return self.backend.get_states(self.dispatcher_id, "dispatch", round_up_to_minute(date))

    def find_missing_inputs(self, date: datetime) -> list[str]:
        return [name for name in self.rules if self.get_states(name, date) - {"success"}]

    def get_states(self, name: str, date: datetime) -> set[str]:
        """Return the states of the task instances or runs that the consumer's `date` needs of input `name`."""
        targets = [target.partition("/")[::2] for target in self.watched.get(name) or [name]]
        emitter_dag_id, emitter_task_id = self.backend.find_emitter(name)
        if name not in self.watched and emitter_dag_id not in ("", targets[0][0]):  # `name` is any other URI
            targets = [(emitter_dag_id, emitter_task_id)]
        all_states: set[str] = set()
        for (dag_id, task_id), (earliest, latest) in product(targets, self.get_input_ranges(name, date)):
            run_date = latest if earliest == latest else self.backend.find_scheduled_date(dag_id, earliest, latest)
            states = self.backend.get_states(dag_id, task_id, run_date) if run_date else set()
            # A run is still active when its last task emits, and migrate 0.2.0 wrote "dag" for several of its tasks.
            if run_date and dag_id == emitter_dag_id and states != {"success"} and not (task_id and states):
                emitter_states = self.backend.get_states(dag_id, emitter_task_id, run_date)
                states = emitter_states if emitter_states == {"success"} else states
            if not states:  # a converted producer gets no run where its own sensor would have failed
                run_date = self.backend.find_scheduled_date(f"{dag_id}__dispatcher", earliest, latest)
                if run_date and self.backend.get_states(f"{dag_id}__dispatcher", "dispatch", run_date) == {"failed"}:
                    states = {"upstream_failed" if task_id else "failed"}
            all_states |= states or {"absent"}
        return all_states

    def get_input_ranges(self, name: str, date: datetime) -> list[tuple[datetime, datetime]]:
        """Return the earliest and the latest logical date of each run of input `name` that `date` needs."""
        if self.rules[name]:
            results = [result for rule in self.rules[name] for result in to_list(self.apply_rule(rule, date))]
            return [(to_utc(result), to_utc(result)) for result in results]
        local_date = to_utc(date).in_timezone(self.dag.timezone)
        day = to_utc(local_date.start_of("day")), to_utc(local_date.add(days=1).start_of("day"))
        hour_start = date - timedelta(minutes=local_date.minute, seconds=local_date.second)
        for start, end in (day, (hour_start, hour_start + HOUR)):
            if self.schedule.round_down(date - SECOND) < start and end <= self.schedule.get_next(date):
                return [(start, end - SECOND)]
        return [(date, date)]

    def apply_rule(self, rule: Any, date: datetime) -> Any:
        if not isinstance(rule, LatestRun):
            return date - rule if isinstance(rule, timedelta) else rule(date)
        producer = Schedule(rule.schedule, rule.timezone or self.dag.timezone, rule.intervals, self.schedule.start_date)
        return producer.get_last_due(self.schedule.get_run_after(date))

    def find_dates(self, name: str, source_date: datetime) -> Iterator[datetime]:
        """Yield the logical dates that need `source_date` of input `name`. Later dates must not need earlier inputs."""
        time, step = source_date - MAX_INPUT_OFFSET, MAX_INPUT_OFFSET
        while step >= MINUTE:  # a binary search for the last date that needs only earlier inputs
            date = self.schedule.round_down(time + step)
            if max((latest for _, latest in self.get_input_ranges(name, date)), default=date) < source_date:
                time += step
            step /= 2
        date = self.schedule.round_down(time)
        while date <= source_date + MAX_INPUT_OFFSET:
            ranges = self.get_input_ranges(name, date)
            if min((earliest for earliest, _ in ranges), default=date) > source_date:
                return
            if any(earliest <= source_date <= latest for earliest, latest in ranges):
                yield date
            date = self.schedule.get_next(date)

    def check_run(self, run_type: str, date: datetime | None) -> None:
        """Stop a task of a run that Airflow itself created, such as one that lost its sensor, if it lacks an input."""
        if date is None or (run_type == "dataset_triggered" and self.schedule.round_down(date) != date):
            raise exceptions.AirflowSkipException(f"An event created this run. {self.dispatcher_id} handles events")
        missing_inputs = self.find_missing_inputs(to_utc(date))
        if missing_inputs:
            message = f"{self.dag.dag_id} lacks the inputs {missing_inputs} for {date}"
            raise exceptions.AirflowFailException(f"{message}. Clear this run when they have succeeded")


class Airflow2:
    """Reads the metadata database, and adds runs to it as the scheduler does."""

    def __init__(self, dag: Any) -> None:
        condition = dag.timetable.dataset_condition if AIRFLOW_VERSION >= (2, 10) else dag.dataset_triggers
        self.dag, self.datasets = dag, {str(dataset.uri): dataset for dataset in list_datasets(condition)}

    def configure_consumer(self, timetable: Any, *, is_fallback: bool) -> None:
        dag = self.dag
        dag.timetable, dag.schedule_interval = timetable, timetable.summary if is_fallback else None
        dag.dataset_triggers = None if AIRFLOW_VERSION >= (2, 9) else []
        # Backfills and `prev_ds` read the parsed DAG's timetable. The scheduler reads the serialized DAG, which is
        # built from `schedule_interval`, and the date of the next run, which `_time_restriction` limits.
        if not is_fallback:
            dag._check_schedule_interval_matches_timetable = partial(bool, 1)  # unlike a lambda, it can be pickled
            dag._time_restriction = dag._time_restriction._replace(latest=MIN_DATE)
        dag.get_run_data_interval = self.get_run_data_interval
        for task in dag.tasks:
            if hasattr(task, "partial_kwargs"):  # a mapped task
                task.partial_kwargs["pre_execute"] = partial(self.check_task, task.partial_kwargs.get("pre_execute"))
            else:
                task._pre_execute_hook = partial(self.check_task, task._pre_execute_hook)

    def get_run_data_interval(self, run: Any) -> Any:
        stored = type(self.dag).get_run_data_interval(self.dag, run)
        is_empty = run.run_type == "manual" and stored.start == stored.end  # as the serialized DAG infers it
        return self.dag.timetable.infer_manual_data_interval(run_after=to_utc(stored.end)) if is_empty else stored

    def check_task(self, hook: Any, context: Any) -> Any:
        run = context["dag_run"]
        if run.creating_job_id and run.run_type != "manual" and not context["test_mode"]:
            self.dag.dated_consumer.check_run(run.run_type, run.execution_date)
        return hook(context) if hook else None

    def build_schedules(self, timetable: Any) -> list[Any]:
        if AIRFLOW_VERSION < (2, 9):  # no OR conditions: one DAG for the timetable, and one for each dataset
            return [timetable, *([dataset] for dataset in self.datasets.values())]
        return [DatasetOrTimeSchedule(timetable=timetable, datasets=datasets.DatasetAny(*self.datasets.values()))]

    def is_paused(self, dag_id: str) -> bool:
        with create_session() as session:
            return bool(session.query(DagModel.is_paused).filter_by(dag_id=dag_id).scalar())

    def is_dispatcher_paused(self, consumer: Consumer) -> bool:
        with suppress(SQLAlchemyError, RuntimeError):  # a DAG file must also load without a database
            return self.is_paused(consumer.dispatcher_id)
        return False

    def iterate_events(self, run: Any) -> Iterator[tuple[str, datetime]]:
        """Yield the dataset and the source's logical date for the events of `run`, and for any that it absorbed."""
        with create_session() as session:
            query = session.query(DatasetEvent.timestamp).select_from(DagRun).join(DagRun.consumed_dataset_events)
            for (timestamp,) in query.filter(DagRun.id == run.id).order_by(DatasetEvent.timestamp).limit(1).all():
                is_recent = DatasetEvent.timestamp >= max(timestamp, run.execution_date - MAX_EVENT_AGE)
                query = session.query(DatasetModel.uri, DagRun.execution_date).select_from(DatasetEvent)
                query = query.join(DatasetEvent.dataset).join(DatasetEvent.source_dag_run)
                yield from query.filter(DatasetModel.uri.in_(list(self.datasets)), is_recent).all()

    def find_emitter(self, name: str) -> tuple[str, str]:
        """Return the DAG id and the task id that emit dataset `name`, or empty strings."""
        outlet = TaskOutletDatasetReference
        with create_session() as session:
            query = session.query(outlet.dag_id, outlet.task_id).filter(outlet.dataset_id == DatasetModel.id)
            return query.filter(DatasetModel.uri == name).order_by(outlet.created_at.desc()).first() or ("", "")

    def find_scheduled_date(self, dag_id: str, earliest: datetime, latest: datetime) -> datetime | None:
        """Return the last logical date from `earliest` to `latest` that has a run of the DAG's schedule."""
        with create_session() as session:
            query = session.query(DagRun.execution_date).filter(DagRun.dag_id == dag_id, DagRun.run_type != "manual")
            query = query.filter(DagRun.execution_date.between(earliest, latest)).order_by(DagRun.execution_date.desc())
            # A run that an event created is dated to the microsecond, unless migrate 0.2.0 gave it a logical date.
            return next((to_utc(date) for (date,) in query.limit(1000) if not date.microsecond), None)

    def has_run(self, dag_id: str, date: datetime) -> bool:
        return bool(self.get_states(dag_id, "", date))

    def get_states(self, dag_id: str, task_id: str, date: datetime) -> set[str]:
        """Return the states of the instances of `task_id`, or the state of the run if `task_id` is empty."""
        with create_session() as session:
            instances = session.query(TaskInstance.state).filter_by(task_id=task_id).join(TaskInstance.dag_run)
            query = instances if task_id else session.query(DagRun.state)
            rows = query.filter(DagRun.dag_id == dag_id, DagRun.execution_date == date)
            return normalize_states(row.state for row in rows)

    def create_run(self, date: datetime, run_after: datetime) -> None:
        dates = {"execution_date": date, "data_interval": (date, run_after)}
        with suppress(IntegrityError):  # a concurrent dispatcher run created it
            self.dag.create_dagrun(run_type=DagRunType.SCHEDULED, state="queued", **dates)


class Airflow3:
    """Has the interface of `Airflow2`, and uses the task execution API."""

    def __init__(self, dag: Any) -> None:
        self.dag, self.datasets = dag, {str(item.name): item for item in list_datasets(dag.timetable.asset_condition)}
        self.emitters: dict[str, tuple[str, str]] = {}

    def configure_consumer(self, timetable: Any, *, is_fallback: bool) -> None:
        self.dag.timetable = timetable if is_fallback else DAG(self.dag.dag_id, schedule=None).timetable
        if AIRFLOW_VERSION >= (3, 4) and not is_fallback:  # the empty condition is never met, but backfills work
            self.dag.timetable = airflow.sdk.AssetAndTimeSchedule(timetable=timetable, assets=AssetAny())
        options = {"extensions": ["jinja2.ext.do"], **(self.dag.jinja_environment_kwargs or {})}
        self.dag.jinja_environment_kwargs = {**options, "extensions": [*options["extensions"], PrepareTask]}

    def build_schedules(self, timetable: Any) -> list[Any]:
        return [AssetOrTimeSchedule(timetable=timetable, assets=AssetAny(*self.datasets.values()))]

    def is_paused(self, dag_id: str) -> bool:
        return AIRFLOW_VERSION >= (3, 2) and bool(get_current_context()["ti"].get_dag(dag_id).is_paused)

    def is_dispatcher_paused(self, consumer: Consumer) -> bool:
        """The DAG processor cannot read `is_paused`. Return whether a producer ran since a missed dispatcher run."""
        cutoff = pendulum.now("UTC") - 10 * MINUTE  # the scheduler needs time after an outage or a deployment
        with suppress(AirflowRuntimeError, AttributeError, OSError):  # only the DAG processor has SUPERVISOR_COMMS
            is_new_deployment = os.path.getmtime(__file__) > cutoff.timestamp()
            last_run = None if is_new_deployment else next(self.iterate_runs(consumer.dispatcher_id, MAX_DATE), None)
            missed_time = consumer.schedule.get_next(last_run.run_after) if last_run else MAX_DATE
            dag_ids = [consumer.watched.get(name, [name])[0].split("/")[0] for name in self.datasets]
            runs = (run for dag_id in dag_ids for run in islice(self.iterate_runs(dag_id, cutoff - 10 * MINUTE), 1))
            return missed_time < cutoff and any(missed_time < (run.start_date or MAX_DATE) < cutoff for run in runs)
        return False

    def iterate_events(self, run: Any) -> Iterator[tuple[str, datetime]]:
        events = list(run.consumed_asset_events)
        since = max(min((event.timestamp for event in events), default=MAX_DATE), run.run_after - MAX_EVENT_AGE)
        if events and AIRFLOW_VERSION < (3, 4):  # a run can absorb later events without listing them
            events += [event for name in self.datasets for event in self.fetch_events(name, after=since)]
        recent_events = [event for event in events if event.timestamp >= since and event.source_run_id]
        for event in {(event.asset.name, event.source_run_id): event for event in recent_events}.values():
            self.emitters[event.asset.name] = event.source_dag_id, event.source_task_id
            time = parse_run_id(event.source_run_id) or event.timestamp  # neither is before the logical date
            runs = islice(self.iterate_runs(event.source_dag_id, time), 10)
            date = next((run.logical_date for run in runs if run.run_id == event.source_run_id), None)
            if event.asset.name in self.datasets and (date or event.source_run_id.startswith(LEGACY_PREFIX)):
                yield event.asset.name, date or time

    def fetch_events(self, name: str, **filters: Any) -> list[Any]:
        with suppress(AirflowRuntimeError):  # before 3.4, it fails while a run that one of the events created is queued
            reply = task_runner.SUPERVISOR_COMMS.send(comms.GetAssetEventByAsset(name=name, uri=None, **filters))
            return sorted((event for event in reply.asset_events if event.source_run_id), key=lambda event: event.id)
        return []

    def find_emitter(self, name: str) -> tuple[str, str]:
        if name not in self.emitters:
            events = self.fetch_events(name, ascending=False, limit=10)  # Airflow 3.0 and 3.1 ignore the filters
            self.emitters[name] = (events[-1].source_dag_id, events[-1].source_task_id) if events else ("", "")
        return self.emitters[name]

    def iterate_runs(self, dag_id: str, latest: datetime) -> Iterator[Any]:
        """Yield the runs from the logical date `latest` backwards. Before 3.2, the API fails on an unstarted run."""
        states: list[Any] = [None] if AIRFLOW_VERSION >= (3, 2) else ["running", "success", "failed"]
        build_request = partial(comms.GetPreviousDagRun, dag_id=dag_id, logical_date=latest + timedelta(microseconds=1))
        while True:
            runs = []
            for state in states:
                with suppress(AirflowRuntimeError if state else ()):  # type: ignore[arg-type]
                    runs.append(task_runner.SUPERVISOR_COMMS.send(build_request(state=state)).dag_run)
            if not any(runs):
                return
            run = max(filter(None, runs), key=lambda run: run.logical_date)
            yield run
            build_request = partial(build_request, logical_date=run.logical_date)

    def find_scheduled_date(self, dag_id: str, earliest: datetime, latest: datetime) -> datetime | None:
        runs = takewhile(lambda run: run.logical_date >= earliest, self.iterate_runs(dag_id, latest))
        return next((to_utc(run.logical_date) for run in runs if run.run_id.startswith(SCHEDULED_PREFIXES)), None)

    def has_run(self, dag_id: str, date: datetime, states: list[str] | None = None) -> bool:
        count_runs = partial(get_current_context()["ti"].get_dr_count, dag_id, states=states)
        return bool(count_runs(logical_dates=[date]) or count_runs(run_ids=[LEGACY_PREFIX + date.isoformat()]))

    def get_states(self, dag_id: str, task_id: str, date: datetime) -> set[str]:
        if not task_id:
            return {state for state in ("success", "failed") if self.has_run(dag_id, date, [state])}
        fetch_states = partial(get_current_context()["ti"].get_task_states, dag_id, task_ids=[task_id])
        runs = fetch_states(logical_dates=[date]) or fetch_states(run_ids=[LEGACY_PREFIX + date.isoformat()])
        return normalize_states(state for states in runs.values() for state in states.values())

    def create_run(self, date: datetime, run_after: datetime) -> None:
        dates = {"logical_date": date, "run_after": run_after} if AIRFLOW_VERSION >= (3, 3) else {"logical_date": date}
        request = comms.TriggerDagRun(dag_id=self.dag.dag_id, run_id=RUN_ID_PREFIX + run_after.isoformat(), **dates)
        with suppress(AirflowRuntimeError):  # a concurrent dispatcher run may have created it
            task_runner.SUPERVISOR_COMMS.send(request)
        if not self.has_run(self.dag.dag_id, date):
            raise RuntimeError(f"Airflow rejected the run {request.run_id} of {self.dag.dag_id}")


class PrepareTask(jinja2.ext.Extension):
    """Airflow 3 instantiates it just before it renders a task. It checks the inputs, or sets the context's dates."""

    def __init__(self, environment: jinja2.Environment) -> None:
        super().__init__(environment)
        try:
            context = get_current_context()
            consumer, run = context["dag"].dated_consumer, context["dag_run"]
        except (RuntimeError, AttributeError):  # no task of a consumer is running
            return
        if run.run_type in ("scheduled", "backfill", "asset_triggered"):
            consumer.check_run(run.run_type, run.logical_date)
        elif run.run_id.startswith((LEGACY_PREFIX, *SCHEDULED_PREFIXES)):
            date = to_utc(run.logical_date or parse_run_id(run.run_id))
            context.update(logical_date=date, ds=f"{date:%Y-%m-%d}", ds_nodash=f"{date:%Y%m%d}", ts=date.isoformat())
            context.update(ts_nodash=f"{date:%Y%m%dT%H%M%S}", ts_nodash_with_tz=f"{date:%Y%m%dT%H%M%S%z}")
            context.update(data_interval_start=date, data_interval_end=consumer.schedule.get_run_after(date))
        elif consumer.schedule.intervals and run.logical_date and run.data_interval_start == run.data_interval_end:
            start, end = consumer.schedule.build_timetable().infer_manual_data_interval(run_after=to_utc(run.run_after))
            context.update(data_interval_start=start, data_interval_end=end)


def list_datasets(condition: Any) -> list[Any]:
    children = condition if isinstance(condition, list) else getattr(condition, "objects", None)
    return [dataset for child in children for dataset in list_datasets(child)] if children else [condition]


def normalize_states(states: Any) -> set[str]:
    return {getattr(state, "value", state) or "none" for state in states} - {"removed"}  # surplus mapped instances


def parse_run_id(run_id: str) -> datetime | None:
    match = re.search(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d", run_id)
    return to_utc(datetime.fromisoformat(match.group())) if match else None


def round_up_to_minute(time: datetime) -> datetime:
    return time + timedelta(seconds=-time.timestamp() % 60)


def to_utc(time: Any) -> Any:
    return pendulum.instance(time).in_timezone("UTC")


def to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
