"""The timestamps at which a schedule triggers, computed arithmetically instead of by iterating over earlier ones."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from migrate.timing.cron import Cron
from migrate.timing.zones import DAY, WEEK, Zone


class TriggerTimes(Protocol):
    """An ascending sequence of timestamps, unbounded in both directions."""

    @property
    def cycle_seconds(self) -> int | None:
        """`DAY` or `WEEK` if the sequence repeats after that time at a constant UTC offset, otherwise None."""

    @property
    def count_per_week(self) -> float:
        """The mean number of trigger times in a week."""

    @property
    def max_count_per_day(self) -> int:
        """The largest number of trigger times in a day without a transition."""

    def find_next(self, timestamp: int) -> int:
        """Return the first trigger time strictly after `timestamp`."""

    def find_latest(self, timestamp: int) -> int:
        """Return the last trigger time at or before `timestamp`."""


@dataclass(frozen=True)
class PeriodicTriggerTimes:
    """The `TriggerTimes` of a timedelta schedule: `phase_seconds` plus every multiple of `period_seconds`."""

    period_seconds: int
    phase_seconds: int

    @property
    def cycle_seconds(self) -> int | None:
        for cycle_seconds in (DAY, WEEK):
            if cycle_seconds % self.period_seconds == 0:
                return cycle_seconds
        return None

    @property
    def count_per_week(self) -> float:
        return WEEK / self.period_seconds

    @property
    def max_count_per_day(self) -> int:
        return math.ceil(DAY / self.period_seconds)

    def find_next(self, timestamp: int) -> int:
        return self.find_latest(timestamp) + self.period_seconds

    def find_latest(self, timestamp: int) -> int:
        return timestamp - (timestamp - self.phase_seconds) % self.period_seconds


class CronTriggerTimes:
    """The `TriggerTimes` of a cron expression in a time zone."""

    def __init__(self, cron: Cron, zone: Zone) -> None:
        self.cron = cron
        self.cycle_seconds = cron.days.cycle_seconds
        self.max_count_per_day = len(cron.times)
        self._zone = zone
        self._times_by_transition_day: dict[int, list[int]] = {}

    @property
    def count_per_week(self) -> float:
        return self.cron.days.count_per_week * len(self.cron.times)

    def find_next(self, timestamp: int) -> int:
        # Start a day early: a transition at midnight can move a trigger time into the next day.
        day = self._zone.get_day(timestamp) - 1
        while True:
            day = self.cron.days.find_nearest_day(day, 1)
            base, times = self._get_day_times(day)
            index = bisect_right(times, timestamp - base)
            if index < len(times):
                return base + times[index]
            day += 1

    def find_latest(self, timestamp: int) -> int:
        day = self._zone.get_day(timestamp)
        while True:
            day = self.cron.days.find_nearest_day(day, -1)
            base, times = self._get_day_times(day)
            index = bisect_right(times, timestamp - base)
            if index > 0:
                return base + times[index - 1]
            day -= 1

    def _get_day_times(self, day: int) -> tuple[int, Sequence[int]]:
        """Return `(base, times)`, where the trigger times of `day` are `base + time` for each of the ascending `times`.

        This is the innermost call of every pairing, so it builds neither a list nor a named tuple.
        """
        offset = self._zone.get_constant_offset(day)
        if offset is not None:
            return day * DAY - offset, self.cron.times
        if day not in self._times_by_transition_day:
            self._times_by_transition_day[day] = self._compute_transition_day_times(day)
        return 0, self._times_by_transition_day[day]

    def _compute_transition_day_times(self, day: int) -> list[int]:
        """Return the ascending trigger times of a `day` on which the UTC offset changes."""
        wall_times = [day * DAY + time for time in self.cron.times]
        if self.cron.has_wildcard_hour:
            # An ambiguous wall time triggers twice, and a nonexistent one not at all.
            resolved_times = map(self._zone.resolve_wall_time, wall_times)
            return sorted({timestamp for resolved in resolved_times if resolved.exists for timestamp in resolved})
        # Airflow takes the later of the two timestamps, and searches for the next trigger time from its wall time.
        trigger_times: list[int] = []
        for wall_time in wall_times:
            if not trigger_times or wall_time > trigger_times[-1] + self._zone.get_offset(trigger_times[-1]):
                trigger_times.append(max(self._zone.resolve_wall_time(wall_time)))
        return trigger_times
