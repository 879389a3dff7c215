"""Time zone arithmetic on integers.

A timestamp is in seconds since the Unix epoch. A wall time is in seconds since 1970-01-01 00:00 on the local clock, and
a day is the number of local days since that date. A transition is a change of the UTC offset, such as the start of DST.
"""

import re
from bisect import bisect_left
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
lazy from zoneinfo import ZoneInfo

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
NAIVE_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = NAIVE_EPOCH.replace(tzinfo=UTC)
_FIXED_OFFSET_PATTERN = r"(?:UTC)?(?P<sign>[+-])(?P<hours>[01]\d|2[0-3]):?(?P<minutes>\d\d)"


def convert_to_datetime(timestamp: float) -> datetime:
    """Return `timestamp` as a datetime in UTC."""
    return _UTC_EPOCH + timedelta(seconds=timestamp)


class ResolvedWallTime(NamedTuple):
    """The timestamps of a wall time under the offsets before and after a transition.

    They ascend for an ambiguous wall time, descend for a nonexistent one, and are otherwise equal.
    """

    with_old_offset: int
    with_new_offset: int

    @property
    def exists(self) -> bool:
        return self.with_old_offset <= self.with_new_offset


class Zone:
    """A `tzinfo` with cached queries on timestamps. UTC offsets are in seconds."""

    def __init__(self, info: tzinfo) -> None:
        self.tzinfo = info
        self._fixed_offset: int | None = None
        if (offset := info.utcoffset(None)) is not None:
            self._fixed_offset = int(offset.total_seconds())
        self._offset_by_day: dict[int, int | None] = {}
        self._transitions_by_range: dict[tuple[int, int], tuple[int, ...]] = {}

    def get_offset(self, timestamp: float) -> int:
        if self._fixed_offset is not None:
            return self._fixed_offset
        offset = datetime.fromtimestamp(timestamp, self.tzinfo).utcoffset() or timedelta()
        return int(offset.total_seconds())

    def get_day(self, timestamp: float) -> int:
        return int(timestamp + self.get_offset(timestamp)) // DAY

    def resolve_wall_time(self, wall_time: int) -> ResolvedWallTime:
        local_time = (NAIVE_EPOCH + timedelta(seconds=wall_time)).replace(tzinfo=self.tzinfo)
        return ResolvedWallTime(int(local_time.timestamp()), int(local_time.replace(fold=1).timestamp()))

    def get_constant_offset(self, day: int) -> int | None:
        """Return the UTC offset that applies throughout `day`, or None if `day` has a transition."""
        if self._fixed_offset is not None:
            return self._fixed_offset
        if day not in self._offset_by_day:
            offsets = {
                wall_time - timestamp
                for wall_time in (day * DAY, (day + 1) * DAY - 1)
                for timestamp in self.resolve_wall_time(wall_time)
            }
            self._offset_by_day[day] = offsets.pop() if len(offsets) == 1 else None
        return self._offset_by_day[day]

    def find_transitions(self, start: int, end: int) -> tuple[int, ...]:
        """Return the timestamps of the transitions between `start` and `end`."""
        if self._fixed_offset is not None:
            return ()
        if (start, end) not in self._transitions_by_range:
            self._transitions_by_range[start, end] = tuple(
                self._find_next_transition(timestamp)
                for timestamp in range(start, end, DAY)
                if self.get_offset(timestamp) != self.get_offset(timestamp + DAY)
            )
        return self._transitions_by_range[start, end]

    def has_transition(self, start: int, end: int) -> bool:
        """Return whether the UTC offset, sampled weekly, changes between `start` and `end`."""
        timestamps = (*range(start, end, WEEK), end)
        return len({self.get_offset(timestamp) for timestamp in timestamps}) > 1

    def _find_next_transition(self, start: int) -> int:
        """Return the timestamp of the transition in the 24 hours after `start`, which must contain one."""
        old_offset = self.get_offset(start)
        timestamps = range(start, start + DAY)
        return start + bisect_left(timestamps, True, key=lambda timestamp: self.get_offset(timestamp) != old_offset)


@cache
def find_zone(name: str) -> Zone | None:
    """Return the zone for an IANA name or a fixed offset such as `+05:30`, or None if `name` is neither."""
    if name.upper() == "UTC":
        return Zone(UTC)
    if match := re.fullmatch(_FIXED_OFFSET_PATTERN, name):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"]))
        if match["sign"] == "-":
            offset = -offset
        return Zone(timezone(offset))
    try:
        return Zone(ZoneInfo(name))
    except KeyError, ValueError, OSError:
        return None
