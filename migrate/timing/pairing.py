"""Which producer runs each consumer run waits for, and the properties of that mapping."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple

from migrate.model import DateResolver, Unknown
from migrate.timing.sampling import sample_logical_dates
from migrate.timing.timetables import Run, Timetable
from migrate.timing.zones import DAY, HOUR, convert_to_datetime, find_zone

_MAX_DELTA = timedelta(days=50 * 365)
_MAX_TRANSITION_SHIFT = 3 * HOUR  # no change of UTC offset moves a run further

type TargetDates = tuple[float, ...]
"""The producer's logical dates that one consumer run waits for, as ascending timestamps. Never empty."""


class UnmatchedRun(NamedTuple):
    """A consumer run that waits for a logical date for which the producer has no run."""

    run: Run
    target_date: datetime


class RunPair(NamedTuple):
    consumer_run: Run
    producer_runs: tuple[Run, ...]


class ConsumerRun(NamedTuple):
    """A consumer run and its inputs. All dates are timestamps."""

    logical_date: int
    run_after: int
    target_dates: TargetDates
    last_target_date: int
    is_matched: bool  # the producer has a run for each of `target_dates`


class UnknownTargetDatesError(Exception):
    """A date function returned no usable dates for a logical date."""

    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


class Pairing:
    """The mapping from consumer runs to producer runs, evaluated on a representative sample of consumer runs.

    A run's last input is the producer run for its last target date. Properties of last inputs ignore unmatched runs.
    """

    def __init__(
        self,
        consumer: Timetable,
        producer: Timetable,
        get_target_dates: Callable[[int], TargetDates],
        delta_seconds: int | None,
    ) -> None:
        """`get_target_dates(date)` returns dates near `date - delta_seconds`, or any if `delta_seconds` is None."""
        self.consumer = consumer
        self.producer = producer
        self.delta_seconds = delta_seconds
        self._get_target_dates = get_target_dates
        self._run_by_logical_date: dict[int, ConsumerRun] = {}
        self._is_earlier_day_by_zone: dict[str, bool] = {}
        self._consecutive_runs = [
            (self.resolve_run(logical_date), self.resolve_run(consumer.trigger_times.find_next(logical_date)))
            for logical_date in sample_logical_dates(consumer, [producer], [delta_seconds])
        ]
        self._runs = sorted(self._run_by_logical_date.values())
        self._matched_runs = [run for run in self._runs if run.is_matched]

    def resolve_run(self, logical_date: int) -> ConsumerRun:
        """Return the consumer run for `logical_date`. A date function may raise `UnknownTargetDatesError`."""
        run = self._run_by_logical_date.get(logical_date)
        if run is None:
            target_dates = self._get_target_dates(logical_date)
            is_matched = all(map(self.producer.has_logical_date, target_dates))
            run_after = self.consumer.get_run_after(logical_date)
            run = ConsumerRun(logical_date, run_after, target_dates, int(target_dates[-1]), is_matched)
            self._run_by_logical_date[logical_date] = run
        return run

    @property
    def match_frequency(self) -> Literal["always", "sometimes", "never"]:
        """How often the producer has a run for all target dates of a consumer run."""
        if len(self._matched_runs) == len(self._runs):
            return "always"
        if self._matched_runs:
            return "sometimes"
        return "never"

    @property
    def awaits_several_runs(self) -> bool:
        """Whether a consumer run, matched or not, has more than one target date."""
        return any(len(set(run.target_dates)) > 1 for run in self._runs)

    @cached_property
    def misses_only_at_transitions(self) -> bool:
        return self.match_frequency == "sometimes" and all(
            self._spans_transition(run.logical_date, *run.target_dates) for run in self._runs if not run.is_matched
        )

    @cached_property
    def constant_delta(self) -> timedelta | None:
        """The `execution_delta` that gives the same target dates, or None if there is none."""
        deltas = {run.logical_date - target_date for run in self._runs for target_date in run.target_dates}
        if len(deltas) != 1:
            return None
        return timedelta(seconds=deltas.pop())

    @cached_property
    def _start_advances(self) -> set[int]:
        return {run.run_after - self.producer.get_run_after(run.last_target_date) for run in self._matched_runs}

    @property
    def min_advance(self) -> timedelta:
        """The minimum of a run's `run_after` minus that of its last input. Negative if an input is due later."""
        return timedelta(seconds=min(self._start_advances, default=0))

    @property
    def max_advance(self) -> timedelta:
        """The maximum of a run's `run_after` minus that of its last input."""
        return timedelta(seconds=max(self._start_advances, default=0))

    @cached_property
    def reuses_runs(self) -> bool:
        """Whether one producer run is the last input of several consumer runs."""
        return len({run.last_target_date for run in self._matched_runs}) < len(self._matched_runs)

    @cached_property
    def is_one_to_one(self) -> bool:
        """Whether all runs match, and consecutive consumer runs wait for single, consecutive producer runs."""
        return self.match_frequency == "always" and all(
            self._has_consecutive_inputs(run, next_run) for run, next_run in self._consecutive_runs
        )

    @cached_property
    def is_one_to_one_between_transitions(self) -> bool:
        """Whether inputs are consecutive for most steps between runs, and each exception spans a transition."""
        exceptions = [
            (run, next_run)
            for run, next_run in self._consecutive_runs
            if not self._has_consecutive_inputs(run, next_run)
        ]
        return len(exceptions) * 2 < len(self._consecutive_runs) and all(
            self._spans_transition(run.logical_date, next_run.run_after, *run.target_dates)
            for run, next_run in exceptions
        )

    @cached_property
    def awaits_latest_run(self) -> bool:
        """Whether no producer run after a consumer run's last input is due by that run's `run_after`."""
        return all(run.last_target_date >= self.producer.get_latest_logical_date(run.run_after) for run in self._runs)

    @cached_property
    def moves_to_earlier_day(self) -> bool:
        """Whether `is_earlier_day_in_zone` is true for UTC or for the consumer's time zone."""
        return self.is_earlier_day_in_zone("UTC") or self.is_earlier_day_in_zone(self.consumer.schedule.zone)

    def is_earlier_day_in_zone(self, zone_name: str) -> bool:
        """Return whether any run's last input is due on an earlier day than the run, in the zone `zone_name`.

        The result is true for a zone that is not known.
        """
        if zone_name not in self._is_earlier_day_by_zone:
            zone = find_zone(zone_name)
            self._is_earlier_day_by_zone[zone_name] = zone is None or any(
                zone.get_day(self.producer.get_run_after(run.last_target_date)) < zone.get_day(run.run_after)
                for run in self._matched_runs
            )
        return self._is_earlier_day_by_zone[zone_name]

    @cached_property
    def is_latest(self) -> bool:
        """Whether each consumer run waits only for the latest producer run that is due by its own `run_after`."""
        return all(run.target_dates == (self.producer.get_latest_logical_date(run.run_after),) for run in self._runs)

    @cached_property
    def is_same_period(self) -> bool:
        """Whether each run waits only for the producer's only run of the same day, or hour for an hourly consumer.

        Days and hours are those of the logical dates, in the consumer's time zone.
        """
        runs_per_day = self.consumer.trigger_times.max_count_per_day
        if self.match_frequency != "always" or runs_per_day not in (1, DAY // HOUR):
            return False
        zone = self.consumer.zone

        def get_period(timestamp: int) -> int:
            if runs_per_day == 1:
                return zone.get_day(timestamp)
            return timestamp - (timestamp + zone.get_offset(timestamp)) % HOUR  # a repeated hour is two periods

        def is_only_run(timetable: Timetable, date: int) -> bool:
            neighbours = (timetable.trigger_times.find_latest(date - 1), timetable.trigger_times.find_next(date))
            return get_period(date) not in map(get_period, neighbours)

        return all(
            len(run.target_dates) == 1
            and get_period(run.logical_date) == get_period(run.last_target_date)
            and is_only_run(self.consumer, run.logical_date)
            and is_only_run(self.producer, run.last_target_date)
            for run in self._runs
        )

    @cached_property
    def pairs(self) -> Sequence[RunPair]:
        """The matched runs of the sample, in ascending order."""
        pairs = []
        for run in self._matched_runs:
            producer_runs = tuple(self.producer.build_run(int(target_date)) for target_date in run.target_dates)
            pairs.append(RunPair(self.consumer.build_run(run.logical_date), producer_runs))
        return pairs

    def iterate_misses(self, start: datetime, duration: timedelta) -> Iterator[UnmatchedRun]:
        """Yield each unmatched run in the `duration` after `start`, with its first missing target date."""
        for logical_date, target_dates in self._iterate_target_dates(start, duration):
            missing_dates = [date for date in target_dates if not self.producer.has_logical_date(date)]
            if missing_dates:
                yield UnmatchedRun(self.consumer.build_run(logical_date), convert_to_datetime(missing_dates[0]))

    def iterate_pairs(self, start: datetime, duration: timedelta) -> Iterator[tuple[Run, Run]]:
        """Yield each consumer run in the `duration` after `start`, with its last input."""
        for logical_date, target_dates in self._iterate_target_dates(start, duration):
            yield self.consumer.build_run(logical_date), self.producer.build_run(int(target_dates[-1]))

    def _iterate_target_dates(self, start: datetime, duration: timedelta) -> Iterator[tuple[int, TargetDates]]:
        """Yield the logical date and target dates of each run due after `start` and dated up to `start + duration`.

        The range may lie outside the comparison window. Runs whose target dates are unknown are skipped.
        """
        start_timestamp = int(start.timestamp())
        end_timestamp = start_timestamp + duration.total_seconds()
        previous_date = self.consumer.get_latest_logical_date(start_timestamp)
        for logical_date in self.consumer.iterate_logical_dates(previous_date + 1):
            if logical_date > end_timestamp:
                return
            try:
                target_dates = self._get_target_dates(logical_date)
            except UnknownTargetDatesError:
                continue
            yield logical_date, target_dates

    def _has_consecutive_inputs(self, run: ConsumerRun, next_run: ConsumerRun) -> bool:
        if len(run.target_dates) != 1:
            return False
        return next_run.target_dates == (self.producer.trigger_times.find_next(run.last_target_date),)

    def _spans_transition(self, *timestamps: float) -> bool:
        """Return whether the UTC offset of either DAG changes within, or close to, the range of `timestamps`."""
        start = int(min(timestamps)) - _MAX_TRANSITION_SHIFT
        end = int(max(timestamps)) + _MAX_TRANSITION_SHIFT
        return self.consumer.zone.has_transition(start, end) or self.producer.zone.has_transition(start, end)


@cache
def pair_with_latest(consumer: Timetable, producer: Timetable) -> Pairing:
    """Pair each consumer run with the latest producer run that is due by its own `run_after`."""

    def get_target_dates(logical_date: int) -> TargetDates:
        return (producer.get_latest_logical_date(consumer.get_run_after(logical_date)),)

    return Pairing(consumer, producer, get_target_dates, delta_seconds=0)


@cache
def pair_by_target_dates(
    consumer: Timetable, producer: Timetable, delta_or_function: timedelta | DateResolver
) -> Pairing | Unknown:
    """Pair runs as a sensor does whose `execution_delta` or `execution_date_fn` is `delta_or_function`."""
    if isinstance(delta_or_function, timedelta):
        if abs(delta_or_function) > _MAX_DELTA:
            return Unknown("the delta is more than 50 years")
        seconds = delta_or_function.total_seconds()
        return Pairing(consumer, producer, lambda logical_date: (logical_date - seconds,), delta_seconds=int(seconds))
    try:
        return Pairing(consumer, producer, partial(_call_date_function, delta_or_function), delta_seconds=None)
    except UnknownTargetDatesError as error:
        return error.unknown


def _call_date_function(date_function: DateResolver, logical_date: int) -> TargetDates:
    """Return the validated result of `date_function` for `logical_date`, or raise `UnknownTargetDatesError`."""
    argument = convert_to_datetime(logical_date)
    target_dates = date_function(argument)
    if isinstance(target_dates, Unknown):
        raise UnknownTargetDatesError(target_dates)
    if any(date.tzinfo is None or abs(date - argument) > _MAX_DELTA for date in target_dates):
        cause = "the date function gives a date without a time zone, or one over 50 years away"
        raise UnknownTargetDatesError(Unknown(cause))
    timestamps = {date.timestamp() for date in target_dates}
    if not target_dates or len(timestamps) < len(target_dates):
        raise UnknownTargetDatesError(Unknown("for some runs the date function gives no date, or one date twice"))
    return tuple(sorted(timestamps))


def have_equal_cadence(first: Timetable, second: Timetable) -> bool:
    """Return whether the timetables create equally many runs, which either alternate or coincide."""
    if first is second:
        return True
    frequency_ratio = first.runs_per_week / max(second.runs_per_week, 1e-9)
    if not 0.9 < frequency_ratio < 1.1:
        return False
    return (
        pair_with_latest(first, second).is_one_to_one_between_transitions
        or pair_with_latest(second, first).is_one_to_one_between_transitions
    )
