"""Which producer runs each sensor matches today: the analysis that the findings about dates share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import Literal, NamedTuple, Self

from migrate.links import ProjectIndex, SensorLink, get_target_rule
from migrate.model import Dag, DatasetSchedule, Sensor, Task, Unknown
from migrate.model.links import Link
from migrate.rules.sensor_cycles import WaitGraph
from migrate.scan import Analyzer
from migrate.timing import Pairing, Timetable, get_timetable, pair_by_target_dates, pair_with_latest

# A wait is long if it exceeds half of the producer's period, clamped to this range.
_MIN_LONG_WAIT = timedelta(hours=1)
_MAX_LONG_WAIT = timedelta(hours=12)


class SensorMatch(NamedTuple):
    link: Link
    consumer: Dag
    task: Task
    sensor: Sensor
    pairing: Pairing | None  # None unless both timetables and the target dates are known
    is_look_back: bool  # an old run is intended: the producer is the consumer, or another sensor awaits a recent run
    analyzer: Analyzer
    wait_graph: WaitGraph
    now: datetime  # example dates in messages are later than this


class DeltaFit(NamedTuple):
    delta: timedelta
    fraction: float  # of the consumer runs for which `delta` selects the intended run

    @classmethod
    def from_counts(cls, delta_counts: Counter[timedelta]) -> Self:
        delta, run_count = delta_counts.most_common(1)[0]
        return cls(delta, run_count / delta_counts.total())


def find_sensor_matches(project_index: ProjectIndex, now: datetime) -> Iterator[SensorMatch]:
    sensor_links_by_consumer: dict[Dag, list[SensorLink]] = {}
    for sensor_link in project_index.sensor_links:
        if not _triggers_own_producer(sensor_link):
            sensor_links_by_consumer.setdefault(sensor_link.consumer, []).append(sensor_link)
    wait_graph = WaitGraph(project_index)
    for sensor_links in sensor_links_by_consumer.values():
        yield from _match_consumer_sensors(project_index.analyzer, wait_graph, sensor_links, now)


def pair_sensor_runs(analyzer: Analyzer, sensor: Sensor, consumer: Dag, producer: Dag | None) -> Pairing | None:
    """Return the runs of `producer` that `sensor` waits for, or None if they cannot be determined."""
    if producer is None or lacks_logical_dates(producer):
        return None
    if sensor.custom or (sensor.date_function and sensor.delta):
        return None
    consumer_timetable = get_timetable(consumer)
    producer_timetable = get_timetable(producer)
    if not isinstance(consumer_timetable, Timetable) or not isinstance(producer_timetable, Timetable):
        return None
    target_rule = get_target_rule(analyzer, sensor)
    if isinstance(target_rule, Unknown):
        return None
    pairing = pair_by_target_dates(consumer_timetable, producer_timetable, target_rule)
    return pairing if isinstance(pairing, Pairing) else None


def lacks_logical_dates(dag: Dag) -> bool:
    """Return whether `dag` is scheduled on datasets and has no dispatcher to give its runs the dates of a cron."""
    return isinstance(dag.schedule, DatasetSchedule) and not dag.kept_dates


def classify_timing(pairing: Pairing) -> Literal["long-wait", "stale-match"] | None:
    """Return the code of the finding that applies if the matched runs are much later or earlier than the latest."""
    threshold = max(_MIN_LONG_WAIT, min(pairing.producer.period / 2, _MAX_LONG_WAIT))
    if -pairing.min_advance > threshold:
        return "long-wait"
    if measure_staleness(pairing):
        return "stale-match"
    return None


@cache
def measure_staleness(pairing: Pairing) -> timedelta:
    """Return the maximum age of a matched run relative to the producer's latest run.

    A match that is exactly one run behind can be intended, and counts as zero.
    """
    producer = pairing.producer
    staleness = timedelta()
    for consumer_run, producer_runs in pairing.pairs:
        matched_run = producer_runs[-1]
        latest_run = producer.get_latest_run(consumer_run.run_after)
        _, following_run = producer.get_surrounding_runs(matched_run.logical_date)
        if following_run.logical_date < latest_run.logical_date:
            staleness = max(staleness, latest_run.run_after - matched_run.run_after)
    return staleness


@cache
def find_best_delta(consumer: Timetable, producer: Timetable) -> DeltaFit:
    """Return the `execution_delta` that most often selects the latest run of `producer`."""
    pairs = pair_with_latest(consumer, producer).pairs
    delta_counts = Counter(consumer_run.logical_date - latest_run.logical_date for consumer_run, (latest_run,) in pairs)
    return DeltaFit.from_counts(delta_counts)


def _triggers_own_producer(sensor_link: SensorLink) -> bool:
    """Return whether the consumer may start the producer's run itself, and so choose its logical date."""
    for task in sensor_link.consumer.tasks.values():
        if task.trigger is None or task.trigger.plain:
            continue
        if isinstance(task.trigger.dag_id, Unknown) or task.trigger.dag_id == sensor_link.link.producer_id:
            return True
    return False


def _match_consumer_sensors(
    analyzer: Analyzer, wait_graph: WaitGraph, sensor_links: Sequence[SensorLink], now: datetime
) -> list[SensorMatch]:
    """Return the matches of one consumer's `sensor_links`, those without a pairing first."""
    pairings = {
        link: pair_sensor_runs(analyzer, sensor, consumer, link.producer) for link, consumer, _, sensor in sensor_links
    }
    fresh_producers = {
        link.producer for link, pairing in pairings.items() if pairing and not measure_staleness(pairing)
    }
    matches = []
    for link, consumer, task, sensor in sensor_links:
        is_look_back = link.producer is consumer or link.producer in fresh_producers
        matches.append(
            SensorMatch(link, consumer, task, sensor, pairings[link], is_look_back, analyzer, wait_graph, now)
        )
    return sorted(matches, key=lambda match: match.pairing is not None)
