"""Which producer runs each input of a `keep_dates(...)` call selects: the analysis that its findings share."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from migrate.links import ProjectIndex, get_unique_dag
from migrate.model import Dag, DatasetSchedule, InputFunction, InputRule, KeptDates, LatestRun, Unknown
from migrate.rules.sensor_matches import DeltaFit, find_best_delta
from migrate.scan import Analyzer
from migrate.timing import Pairing, Timetable, get_timetable, pair_by_target_dates, pair_with_latest
from migrate.timing.timetables import build_timetable
from migrate.timing.zones import DAY, HOUR, convert_to_datetime


class InputMatch(NamedTuple):
    """One rule of one dataset of a dated consumer, applied to one producer."""

    consumer: Dag
    call: KeptDates
    dataset: str
    producer: Dag
    rule: InputRule | None  # None if `inputs` has no entry for `dataset`
    pairing: Pairing | None  # None unless both timetables and the target dates are known
    analyzer: Analyzer
    now: datetime  # example dates in messages are later than this


def find_input_matches(project_index: ProjectIndex, now: datetime) -> Iterator[InputMatch]:
    analyzer = project_index.analyzer
    for consumer, schedule in project_index.dataset_schedules.items():
        call = consumer.kept_dates
        if call is None:
            continue
        for dataset in _get_checkable_datasets(schedule, call):
            for producer in _find_producers(project_index, call, dataset):
                for rule in call.rules.get(dataset, [None]):
                    pairing = pair_input_runs(analyzer, rule, consumer, producer)
                    yield InputMatch(consumer, call, dataset, producer, rule, pairing, analyzer, now)


def pair_input_runs(analyzer: Analyzer, rule: InputRule | None, consumer: Dag, producer: Dag) -> Pairing | None:
    """Return the runs of `producer` that `rule` selects, or None if they cannot be determined."""
    consumer_timetable = get_timetable(consumer)
    producer_timetable = get_timetable(producer)
    if not isinstance(consumer_timetable, Timetable) or not isinstance(producer_timetable, Timetable):
        return None
    pairing: Pairing | Unknown
    match rule:
        case None:
            pairing = _pair_within_period(consumer_timetable, producer_timetable)
        case timedelta():
            pairing = pair_by_target_dates(consumer_timetable, producer_timetable, rule)
        case InputFunction():
            pairing = pair_by_target_dates(consumer_timetable, producer_timetable, analyzer.get_date_resolver(rule))
        case LatestRun():
            pairing = _pair_by_latest_run(consumer_timetable, producer_timetable, rule)
        case Unknown():
            return None
    return pairing if isinstance(pairing, Pairing) else None


def find_replacement_delta(match: InputMatch) -> DeltaFit:
    """Return the delta that most often selects the run that `match.rule` was written for.

    For a timedelta, that is the run nearest to its target date, so an input from an earlier period stays there. For
    any other rule it is the producer's latest run.
    """
    assert match.pairing
    consumer = match.pairing.consumer
    producer = match.pairing.producer
    if not isinstance(match.rule, timedelta):
        return find_best_delta(consumer, producer)
    delta_counts: Counter[timedelta] = Counter()
    for consumer_run, _ in pair_with_latest(consumer, producer).pairs:
        target_date = consumer_run.logical_date - match.rule
        earlier_run, later_run = producer.get_surrounding_runs(target_date)
        is_earlier_nearest = target_date - earlier_run.logical_date <= later_run.logical_date - target_date
        nearest_run = earlier_run if is_earlier_nearest else later_run
        delta_counts[consumer_run.logical_date - nearest_run.logical_date] += 1
    return DeltaFit.from_counts(delta_counts)


def _get_checkable_datasets(schedule: DatasetSchedule, call: KeptDates) -> list[str]:
    """Return the datasets of `schedule` for which no entry of `call` has a key that is known only at run time."""
    unknown_keys = [key for key in (*call.rules, *call.watched) if isinstance(key, Unknown)]
    return [
        name
        for name in schedule.names
        if isinstance(name, str) and not any(key.may_equal(name) for key in unknown_keys)
    ]


def _find_producers(project_index: ProjectIndex, call: KeptDates, dataset: str) -> list[Dag]:
    """Return the scanned DAGs whose runs the dispatcher reads for `dataset`."""
    if dataset not in call.watched:
        emitting_dags = {emitter.dag for emitter in project_index.get_emitters(dataset)}
        return list(emitting_dags) if len(emitting_dags) == 1 else []
    dag_ids = [target.partition("/")[0] for target in call.watched[dataset] if isinstance(target, str)]
    producers = [get_unique_dag(project_index.project, dag_id) for dag_id in dict.fromkeys(dag_ids)]
    return [producer for producer in producers if producer]


@cache
def _pair_by_latest_run(consumer: Timetable, producer: Timetable, rule: LatestRun) -> Pairing | Unknown:
    """Pair by the schedule that `rule` states, which can differ from that of `producer`."""
    stated_timetable = build_timetable(rule.schedule, 0)
    if isinstance(stated_timetable, Unknown) or isinstance(rule.schedule.every, timedelta):
        return Unknown("the runs of the stated schedule are not known")

    def get_target_dates(logical_date: int) -> tuple[int]:
        return (stated_timetable.get_latest_logical_date(consumer.get_run_after(logical_date)),)

    return Pairing(consumer, producer, get_target_dates, delta_seconds=None)


@cache
def _pair_within_period(consumer: Timetable, producer: Timetable) -> Pairing:
    """Pair each consumer run with the producer's last run of the same day or hour, as the dispatcher does."""

    def get_target_dates(logical_date: int) -> tuple[int]:
        period = _get_own_period(consumer, logical_date)
        producer_date = producer.trigger_times.find_latest(period[-1])
        # The consumer's own date lies in the period, so it is unmatched whenever the period has no producer run.
        return (producer_date if producer_date in period else logical_date,)

    return Pairing(consumer, producer, get_target_dates, delta_seconds=None)


def _get_own_period(consumer: Timetable, logical_date: int) -> range:
    """Return the timestamps of the local day, else the hour, in which `consumer` has no run but `logical_date`."""
    local_date = convert_to_datetime(logical_date).astimezone(consumer.zone.tzinfo)
    midnight = local_date.replace(hour=0, minute=0, second=0)
    day = range(int(midnight.timestamp()), int((midnight + timedelta(seconds=DAY)).timestamp()))
    hour_start = int(local_date.replace(minute=0, second=0).timestamp())
    previous_date = consumer.trigger_times.find_latest(logical_date - 1)
    next_date = consumer.trigger_times.find_next(logical_date)
    for period in (day, range(hour_start, hour_start + HOUR)):
        if previous_date not in period and next_date not in period:
            return period
    return range(logical_date, logical_date + 1)
