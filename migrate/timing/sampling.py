"""Selects a small set of a consumer's runs that is representative of all its runs in the comparison window."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from migrate.timing.timetables import WINDOW_END, WINDOW_START, Timetable
from migrate.timing.zones import DAY, MINUTE, WEEK

# After this many runs, a yearly schedule has fallen on every weekday, in both leap years and common years.
_SPARSE_RUN_COUNT = 28
_SPARSE_WINDOW_END = WINDOW_START + 30 * 365 * DAY
# Up to these numbers of runs per day, the whole window is enumerated. A date function costs far more than a delta.
_MAX_ENUMERATED_RUNS_PER_DAY = 24
_MAX_ENUMERATED_RUNS_PER_DAY_WITH_FUNCTION = 4
_TIME_OF_DAY_STRIDE = 317 * MINUTE  # coprime with the number of minutes in a day, so no time of day repeats


class _TimeRange(NamedTuple):
    start: int
    end: int  # exclusive


def sample_logical_dates(
    consumer: Timetable, other_timetables: Sequence[Timetable], deltas: Sequence[int | None]
) -> list[int]:
    """Return ascending logical dates of `consumer`. Each represents its run and the step to the next run.

    `deltas` are the seconds that the consumer subtracts from its logical date to look up runs of `other_timetables`.
    None represents a date function, which may treat each day differently.
    """
    has_date_function = None in deltas
    known_deltas = {delta or 0 for delta in deltas} | {0}
    timetables = (consumer, *other_timetables)
    transitions = _find_shifted_transitions(timetables, known_deltas)

    cycles = [timetable.trigger_times.cycle_seconds or 0 for timetable in timetables]
    if all(cycles) and not has_date_function:
        return sorted(_sample_cycles(consumer, max(cycles), transitions))

    limit = _MAX_ENUMERATED_RUNS_PER_DAY_WITH_FUNCTION if has_date_function else _MAX_ENUMERATED_RUNS_PER_DAY
    if consumer.trigger_times.max_count_per_day <= limit:
        return sorted(_enumerate_window(consumer))

    logical_dates = _sample_frequent_runs(consumer, transitions)
    for timetable in other_timetables:
        logical_dates.update(_iterate_coinciding_dates(consumer, timetable, known_deltas))
    return sorted(logical_dates)


def _find_shifted_transitions(timetables: Iterable[Timetable], deltas: set[int]) -> set[int]:
    """Return the timestamps that reach a transition of any of the time zones when one of `deltas` is subtracted."""
    zones = {timetable.zone for timetable in timetables}
    transitions = {transition for zone in zones for transition in zone.find_transitions(WINDOW_START, WINDOW_END)}
    return {transition + delta for transition in transitions for delta in deltas}


def _sample_cycles(timetable: Timetable, cycle_seconds: int, transitions: set[int]) -> set[int]:
    """Sample a whole cycle on each side of each transition. This is exhaustive, as runs repeat between transitions."""
    if not transitions:
        return _collect_logical_dates(timetable, [_TimeRange(WINDOW_START, WINDOW_START + cycle_seconds)])
    time_ranges = [
        _TimeRange(transition - cycle_seconds - DAY, transition + 2 * cycle_seconds + DAY) for transition in transitions
    ]
    return _collect_logical_dates(timetable, time_ranges)


def _enumerate_window(timetable: Timetable) -> set[int]:
    """Return every logical date in the window. For a sparse timetable, continue up to `_SPARSE_RUN_COUNT` dates."""
    logical_dates = _collect_logical_dates(timetable, [_TimeRange(WINDOW_START, WINDOW_END)])
    first_dates = islice(timetable.iterate_logical_dates(WINDOW_START), _SPARSE_RUN_COUNT)
    logical_dates.update(date for date in first_dates if date < _SPARSE_WINDOW_END)
    return logical_dates


def _sample_frequent_runs(timetable: Timetable, transitions: set[int]) -> set[int]:
    """Sample the first week or day, the days around each transition, and two runs of each remaining day."""
    trigger_times = timetable.trigger_times
    first_date = trigger_times.find_next(WINDOW_START - 1)
    duration = WEEK if trigger_times.max_count_per_day <= _MAX_ENUMERATED_RUNS_PER_DAY else DAY
    time_ranges = [_TimeRange(first_date, first_date + duration)]
    time_ranges += [_TimeRange(transition - DAY, transition + DAY) for transition in transitions]
    logical_dates = _collect_logical_dates(timetable, time_ranges)
    for day_index, midnight in enumerate(range(WINDOW_START, WINDOW_END, DAY)):
        time_of_day = day_index * _TIME_OF_DAY_STRIDE % DAY
        logical_dates.add(trigger_times.find_latest(midnight - 1))
        logical_dates.add(trigger_times.find_next(midnight + time_of_day))
    return logical_dates


def _iterate_coinciding_dates(consumer: Timetable, other: Timetable, deltas: set[int]) -> Iterator[int]:
    """Yield the logical dates of `consumer` at and just before the first runs of `other`, shifted by each delta.

    If `other` is sparse, the other samples miss these few runs.
    """
    for other_date in islice(other.iterate_logical_dates(WINDOW_START), _SPARSE_RUN_COUNT):
        for delta in deltas:
            yield consumer.trigger_times.find_latest(other_date + delta)
            yield consumer.trigger_times.find_latest(other_date + delta - 1)


def _collect_logical_dates(timetable: Timetable, time_ranges: Iterable[_TimeRange]) -> set[int]:
    logical_dates = set()
    for start, end in time_ranges:
        for logical_date in timetable.iterate_logical_dates(start):
            if logical_date >= end:
                break
            logical_dates.add(logical_date)
    return logical_dates
