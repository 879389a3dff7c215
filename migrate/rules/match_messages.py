"""Parts of the messages of the findings about the target dates of a sensor or of a `keep_dates(...)` call."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from migrate.model import LatestRun
from migrate.rules.input_matches import InputMatch, find_replacement_delta
from migrate.timing import Pairing, Run, Timetable, UnmatchedRun, format_timedelta

_EXAMPLE_HORIZON = timedelta(days=5 * 366)
_EXAMPLE_CANDIDATE_COUNT = 31


class InputRepair(NamedTuple):
    text: str
    delta: timedelta | None = None


def build_input_repair(match: InputMatch, *, min_fraction: float) -> InputRepair:
    """Return the `inputs` entry to write. A delta is suggested if it fits at least `min_fraction` of the runs."""
    assert match.pairing
    entry = f'Set the `inputs` entry of "{match.dataset}" to'
    fit = find_replacement_delta(match)
    latest_run = _format_latest_run(match.pairing)
    if fit.fraction >= min_fraction and not (latest_run and isinstance(match.rule, LatestRun)):
        scope = "" if fit.fraction == 1 else ", which fits most runs"
        return InputRepair(f"{entry} {format_timedelta(fit.delta)}{scope}.", fit.delta)
    rule = latest_run or "a function that returns the date of the run to wait for"
    return InputRepair(f"{entry} {rule}, or give both DAGs the same zone and days.")


def describe_input_target(match: InputMatch) -> str:
    """Return a phrase that completes "no run of the producer has ..."."""
    if match.rule is not None:
        return f"the date that its keep_dates call states for {match.dataset}"
    assert match.pairing
    unit = "day" if match.pairing.consumer.trigger_times.max_count_per_day == 1 else "hour"
    return f"a date in the same {unit} as its own, which is the default for {match.dataset}"


def format_miss_examples(pairing: Pairing, producer_id: str | None, now: datetime, *, max_count: int) -> str:
    """Describe up to `max_count` consumer runs after `now` that match no producer run.

    The result is empty or starts with ". ", and has no final period.
    """
    misses = list(islice(pairing.iterate_misses(now, _EXAMPLE_HORIZON), max_count))
    if not misses:
        return ""
    text = f". {_describe_miss(pairing, producer_id, misses[0])}"
    if later_times := [_format_datetime(run.run_after, pairing.consumer) for run, _ in misses[1:]]:
        text += f". It also misses on {', '.join(later_times)}"
    return text


def format_match_example(pairing: Pairing, now: datetime) -> str:
    """Describe the consumer run, among the next after `now`, whose match is furthest from the producer's latest run.

    The result is empty or starts with ". ", and has no final period.
    """

    def measure_distance_from_latest(pair: tuple[Run, Run]) -> timedelta:
        consumer_run, producer_run = pair
        return abs(pairing.producer.get_latest_run(consumer_run.run_after).run_after - producer_run.run_after)

    pairs = list(islice(pairing.iterate_pairs(now, _EXAMPLE_HORIZON), _EXAMPLE_CANDIDATE_COUNT))
    if not pairs:
        return ""
    consumer_run, producer_run = max(pairs, key=measure_distance_from_latest)
    consumer_time = _format_datetime(consumer_run.run_after, pairing.consumer)
    producer_time = _format_datetime(producer_run.run_after, pairing.producer)
    return f". The run that fires on {consumer_time} waits for the one that fires on {producer_time}"


def _format_latest_run(pairing: Pairing) -> str | None:
    """Return the source of the `LatestRun` of the producer, or None if it has no cron."""
    schedule = pairing.producer.schedule
    if not isinstance(schedule.every, str):
        return None
    arguments = [f'"{schedule.every}"']
    if schedule.zone != pairing.consumer.schedule.zone:
        arguments.append(f'timezone="{schedule.zone}"')
    if schedule.intervals != pairing.consumer.schedule.intervals:
        arguments.append(f"intervals={schedule.intervals}")
    return f"LatestRun({', '.join(arguments)})"


def _describe_miss(pairing: Pairing, producer_id: str | None, miss: UnmatchedRun) -> str:
    consumer_run, target_date = miss
    producer = pairing.producer
    previous_run, next_run = producer.get_surrounding_runs(target_date)
    target = _format_datetime(target_date, producer)
    nearest_dates = " and ".join(_format_datetime(run.logical_date, producer) for run in (previous_run, next_run))
    return (
        f"The run that fires on {_format_datetime(consumer_run.run_after, pairing.consumer)} "
        f"seeks {target}; the nearest runs of {producer_id} are dated {nearest_dates}"
    )


def _format_datetime(instant: datetime, timetable: Timetable) -> str:
    """Format `instant` in the time zone of `timetable`, followed by the time in UTC if that is another zone."""
    utc_time = instant.astimezone(UTC)
    if timetable.schedule.zone == "UTC":
        return f"{utc_time:%a %Y-%m-%d %H:%M} UTC"
    local_time = instant.astimezone(timetable.zone.tzinfo)
    utc_format = "%H:%M" if utc_time.day == local_time.day else "%a %H:%M"
    return f"{local_time:%a %Y-%m-%d %H:%M} {timetable.schedule.zone} ({utc_time:{utc_format}} UTC)"
