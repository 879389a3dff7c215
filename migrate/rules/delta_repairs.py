"""The `execution_delta` that the findings about a sensor's target dates suggest."""

from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from migrate.links import build_run_mapping
from migrate.model import Sensor
from migrate.model.links import Link
from migrate.rules.finding import ArgumentFix
from migrate.rules.sensor_matches import DeltaFit, SensorMatch, find_best_delta, pair_sensor_runs
from migrate.timing import Pairing, format_timedelta, pair_with_latest

_NO_DELTA_REPAIR = "No one delta fits. Use an execution_date_fn, or give both DAGs the same zone and days."
_SEVERAL_RUNS_REPAIR = "Make its execution_date_fn return only dates that the producer has, or align the schedules."
_DEADLOCK_REPAIR = "Pick an earlier run with an execution_date_fn: the latest runs wait for this sensor."


class DeltaRepair(NamedTuple):
    text: str
    delta: timedelta | None = None
    fix: ArgumentFix | None = None  # set if `delta` selects the only producer run that can be intended


def build_delta_repair(match: SensorMatch, pairing: Pairing, *, min_fraction: float = 0) -> DeltaRepair:
    """Return how to wait for the latest run that can succeed first. The delta must fit `min_fraction` of the runs."""
    if pairing.awaits_several_runs:
        return DeltaRepair(_SEVERAL_RUNS_REPAIR)
    fit = find_best_delta(pairing.consumer, pairing.producer)
    if match.link.producer is match.consumer or _would_deadlock(match, fit.delta):
        fit = _find_previous_run_delta(pairing)
        if _would_deadlock(match, fit.delta):
            return DeltaRepair(_DEADLOCK_REPAIR)
    if fit.fraction < min_fraction:
        return DeltaRepair(_NO_DELTA_REPAIR)
    fix = ArgumentFix("execution_delta", fit.delta) if _is_certain(match, pairing, fit.delta) else None
    return DeltaRepair(_format_repair(match.sensor, fit), fit.delta, fix)


def _would_deadlock(match: SensorMatch, delta: timedelta) -> bool:
    """Return whether `delta` closes a cycle, as the other sensors are or after they follow their own repairs."""
    if match.link not in match.wait_graph.cycle_members:
        return False
    repaired_deltas = {}
    current_deltas = {}
    for link in match.wait_graph.cycle_members:
        if pairing := _pair_link_runs(match, link):
            repaired_deltas[link] = find_best_delta(pairing.consumer, pairing.producer).delta
            if pairing.constant_delta is not None:
                current_deltas[link] = pairing.constant_delta
                if pairing.match_frequency == "always":
                    repaired_deltas[link] = pairing.constant_delta
    return any(
        match.wait_graph.is_deadlocked(match.link, deltas | {match.link: delta})
        for deltas in (current_deltas, repaired_deltas)
    )


def _pair_link_runs(match: SensorMatch, link: Link) -> Pairing | None:
    assert link.sensor and link.consumer
    return pair_sensor_runs(match.analyzer, link.sensor, link.consumer, link.producer)


def _find_previous_run_delta(pairing: Pairing) -> DeltaFit:
    """Return the delta that most often selects the run before the producer's latest."""
    delta_counts: Counter[timedelta] = Counter()
    for consumer_run, (latest_run,) in pair_with_latest(pairing.consumer, pairing.producer).pairs:
        previous_run = pairing.producer.get_latest_run(latest_run.run_after - timedelta(seconds=1))
        delta_counts[consumer_run.logical_date - previous_run.logical_date] += 1
    return DeltaFit.from_counts(delta_counts)


def _is_certain(match: SensorMatch, pairing: Pairing, delta: timedelta) -> bool:
    if match.sensor.date_function or match.link in match.wait_graph.cycle_members:
        return False
    run_mapping = build_run_mapping(match.analyzer, match.link, pairing.consumer)
    return bool(run_mapping.repair) and run_mapping.target_rule == delta


def _format_repair(sensor: Sensor, fit: DeltaFit) -> str:
    assignment = f"Set execution_delta={format_timedelta(fit.delta)}"
    if fit.fraction == 1:
        if sensor.date_function:
            return f"{assignment} in place of its execution_date_fn."
        return f"{assignment}."
    if sensor.date_function or fit.delta == (sensor.delta or timedelta()):
        return "Pick the latest run with an execution_date_fn, since no one delta fits every run."
    return f"{assignment}, which fits most runs; an execution_date_fn can fit all."
