"""For each link, which producer runs a consumer run waits for after the conversion to a dataset."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from migrate.model import Dag, DateFunction, DateResolver, Sensor, Unknown
from migrate.model.links import Link
from migrate.scan import Analyzer
from migrate.timing import Pairing, Timetable, get_timetable, have_equal_cadence, pair_by_target_dates, pair_with_latest


@dataclass(frozen=True)
class RunMapping:
    """How the runs of a consumer map to the runs of one producer.

    Attributes:
        pairing: None if either DAG has no timetable, or if the sensor's target dates are not known.
        rule: A fixed delta, the source of a date function, or "latest" for the producer's latest run. None if
            `pairing` cannot be expressed in generated code.
        unknown_target: Why the sensor's delta or date function yields no usable dates.
        mismatch: Set if the sensor misses its producer and the intended pairing is ambiguous, so that `pairing` is
            only a proposal.
        repair: Describes the correction if the sensor misses its producer and the intended pairing is unambiguous.
    """

    pairing: Pairing | None = None
    target_rule: timedelta | str | Literal["latest"] | None = None
    unknown_target: Unknown | None = None
    mismatch: Literal["never-matches", "sometimes-misses"] | None = None
    repair: str | None = None

    @property
    def is_function(self) -> bool:
        return isinstance(self.target_rule, str) and self.target_rule != "latest"

    @property
    def is_one_to_one(self) -> bool:
        """Whether the consumer runs exactly once for each producer run."""
        if self.pairing is None:
            return False
        if self.pairing.is_one_to_one:
            return True
        return self.target_rule == "latest" and have_equal_cadence(self.pairing.consumer, self.pairing.producer)


def get_consumer_timetable(consumer: Dag, links: list[Link]) -> Timetable | Unknown | None:
    """Return the timetable that determines the logical dates of `consumer`.

    An unscheduled consumer inherits the cron of its producers, if they all have the same one and every link is a
    sensor on the same logical date.
    """
    own_timetable = get_timetable(consumer)
    if own_timetable is not None:
        return own_timetable
    producer_timetables: set[Timetable | Unknown | None] = set()
    for link in links:
        sensor = link.sensor
        if sensor is None or sensor.delta or sensor.date_function or link.producer is None:
            return None
        producer_timetables.add(get_timetable(link.producer))
    if len(producer_timetables) != 1:
        return None
    timetable = producer_timetables.pop()
    if isinstance(timetable, Timetable) and _is_cron(timetable):
        return timetable
    return None


def build_run_mapping(analyzer: Analyzer, link: Link, consumer_timetable: Timetable | Unknown | None) -> RunMapping:
    if link.producer is None:
        return RunMapping()
    producer_timetable = get_timetable(link.producer)
    if not isinstance(consumer_timetable, Timetable) or not isinstance(producer_timetable, Timetable):
        return RunMapping()
    sensor = link.sensor
    if sensor is None:
        latest_pairing = pair_with_latest(consumer_timetable, producer_timetable)
        return RunMapping(latest_pairing, _get_rule_for_latest(latest_pairing))

    target_rule = get_target_rule(analyzer, sensor)
    if isinstance(target_rule, Unknown) or sensor.custom:
        return RunMapping()
    pairing = pair_by_target_dates(consumer_timetable, producer_timetable, target_rule)
    if isinstance(pairing, Unknown):
        return RunMapping(unknown_target=pairing)
    rule = sensor.date_function_source if pairing.constant_delta is None else pairing.constant_delta
    if pairing.match_frequency == "never":
        return _map_never_matching_sensor(link, pairing)
    if pairing.match_frequency == "sometimes":
        return _map_sometimes_missing_sensor(link, pairing, rule)
    if rule is None and pairing.is_latest and _is_cron(producer_timetable):
        return RunMapping(pairing, "latest")
    return RunMapping(pairing, rule)


def get_target_rule(analyzer: Analyzer, sensor: Sensor) -> timedelta | DateResolver | Unknown:
    """Return what derives the target dates from a logical date: `execution_date_fn`, else `execution_delta`."""
    if isinstance(sensor.date_function, DateFunction):
        return analyzer.get_date_resolver(sensor.date_function)
    return sensor.date_function or sensor.delta or timedelta()


def _map_never_matching_sensor(link: Link, pairing: Pairing) -> RunMapping:
    """Map to the latest producer run. That is unambiguous at equal cadence, if it is earlier on the same day."""
    latest_pairing = pair_with_latest(pairing.consumer, pairing.producer)
    targets_other_period = abs(pairing.constant_delta or timedelta()) >= pairing.producer.period
    if (
        have_equal_cadence(pairing.consumer, pairing.producer)
        and not targets_other_period
        and latest_pairing.min_advance > timedelta()
        and not latest_pairing.moves_to_earlier_day
    ):
        return _build_repaired_mapping(link, latest_pairing, "never matches")
    return RunMapping(latest_pairing, _get_rule_for_latest(latest_pairing), mismatch="never-matches")


def _map_sometimes_missing_sensor(link: Link, pairing: Pairing, rule: timedelta | str | None) -> RunMapping:
    """Map to the latest producer run if every match already is that run. Otherwise keep `pairing` and `rule`."""
    latest_pairing = pair_with_latest(pairing.consumer, pairing.producer)
    matches_only_latest = all(
        producer_runs == (pairing.producer.get_latest_run(consumer_run.run_after),)
        for consumer_run, producer_runs in pairing.pairs
    )
    if matches_only_latest and (
        have_equal_cadence(pairing.consumer, pairing.producer)
        or (pairing.misses_only_at_transitions and not latest_pairing.reuses_runs)
    ):
        return _build_repaired_mapping(link, latest_pairing, "misses on some days")
    return RunMapping(pairing, rule, mismatch="sometimes-misses")


def _build_repaired_mapping(link: Link, latest_pairing: Pairing, symptom: str) -> RunMapping:
    repair = f"the sensor on {link.producer_id} {symptom}; each run now follows the latest run of {link.producer_id}"
    return RunMapping(latest_pairing, _get_rule_for_latest(latest_pairing), repair=repair)


def _get_rule_for_latest(latest_pairing: Pairing) -> timedelta | Literal["latest"] | None:
    if latest_pairing.constant_delta is not None:
        return latest_pairing.constant_delta
    if _is_cron(latest_pairing.producer):
        return "latest"
    return None


def _is_cron(timetable: Timetable) -> bool:
    return isinstance(timetable.schedule.every, str)
