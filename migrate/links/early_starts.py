"""How much earlier than its old time a DAG starts when it starts as soon as its inputs are done."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from migrate.links.project_index import ProjectIndex
from migrate.model import Dag, DatasetSchedule
from migrate.runtime import limits
from migrate.timing import Pairing, Timetable, get_timetable, pair_by_target_dates, pair_with_latest


class EarlyStart(NamedTuple):
    """Upper bounds for the time that the runs of `timetable` gain."""

    timetable: Timetable
    advance: timedelta
    direct_advance: timedelta  # what `advance` would be if every producer started at its old time
    pairings_by_input: tuple[frozenset[Pairing], ...]  # the input's own pairing, and those that advance its producer

    def moves_to_earlier_day(self, zone_name: str) -> bool:
        """Return whether all inputs can be done on an earlier day than the old time, in the zone `zone_name`."""
        return all(
            any(pairing.is_earlier_day_in_zone(zone_name) for pairing in pairings)
            for pairings in self.pairings_by_input
        )


class PairedInput(NamedTuple):
    pairing: Pairing
    producer_start: EarlyStart | None  # None if the producer starts at its old time


def combine_inputs(inputs: Iterable[PairedInput]) -> EarlyStart | None:
    """Return the early start of the consumer of `inputs`, or None if one of them is never due before its old time."""
    advances = []
    pairings = []
    pairings_by_input = []
    for pairing, producer_start in inputs:
        advance = pairing.max_advance
        upstream_pairings: frozenset[Pairing] = frozenset()
        if producer_start:
            advance += producer_start.advance
            upstream_pairings = upstream_pairings.union(*producer_start.pairings_by_input)
        advances.append(advance)
        pairings.append(pairing)
        pairings_by_input.append(upstream_pairings | {pairing})
    if not advances or min(advances) <= timedelta():
        return None
    direct_advance = min(pairing.max_advance for pairing in pairings)
    return EarlyStart(pairings[0].consumer, min(advances), direct_advance, tuple(pairings_by_input))


def has_time_gate(dag: Dag) -> bool:
    """Return whether `dag` is already converted, and never starts before its old time."""
    if dag.kept_dates is None:
        return False
    return dag.kept_dates.time_gate or not limits.supports_early_start(dag.airflow.version)


class EarlyStarts:
    """The early starts of one plan. Record a DAG's conversion before asking about any DAG downstream of it."""

    def __init__(self, project_index: ProjectIndex) -> None:
        self._project_index = project_index
        self._starts: dict[Dag, EarlyStart | None] = {}

    def record_start(self, dag: Dag, start: EarlyStart | None) -> None:
        self._starts[dag] = start

    def get_start(self, dag: Dag) -> EarlyStart | None:
        """Return the recorded start of `dag`, or else the one that an earlier conversion gave it."""
        if dag not in self._starts:
            self._starts[dag] = None  # ends the recursion in a cycle
            self._starts[dag] = combine_inputs(self._list_existing_inputs(dag))
        return self._starts[dag]

    def _list_existing_inputs(self, dag: Dag) -> list[PairedInput]:
        timetable = get_timetable(dag)
        if not dag.kept_dates or has_time_gate(dag):
            return []
        if not isinstance(timetable, Timetable) or not isinstance(dag.schedule, DatasetSchedule):
            return []
        inputs = []
        for name in dag.schedule.names:
            emitters = self._project_index.get_emitters(name) if isinstance(name, str) else []
            for producer, _ in emitters:
                producer_timetable = get_timetable(producer)
                if isinstance(producer_timetable, Timetable):
                    pairing = _pair_input(timetable, producer_timetable, dag.kept_dates.rules.get(name, ()))
                    inputs.append(PairedInput(pairing, self.get_start(producer)))
        return inputs


def _pair_input(consumer: Timetable, producer: Timetable, rules: Iterable[object]) -> Pairing:
    """Without a delta in `rules`, the producer's latest run approximates the awaited one."""
    if deltas := [rule for rule in rules if isinstance(rule, timedelta)]:
        pairing = pair_by_target_dates(consumer, producer, min(deltas))
        if isinstance(pairing, Pairing):
            return pairing
    return pair_with_latest(consumer, producer)
