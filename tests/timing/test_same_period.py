"""The pairing that `keep_dates` assumes for a dataset without an entry in `inputs`."""

from datetime import timedelta

import pytest

from migrate.model import TimeSchedule
from migrate.timing import pair_by_target_dates
from migrate.timing.timetables import build_timetable

# The consumer's cron and zone, the producer's cron and zone, `execution_delta` in minutes, and the expected result.
PAIRINGS = {
    "same day": ("0 7 * * *", "UTC", "0 4 * * *", "UTC", 180, True),
    "previous day": ("0 7 * * *", "UTC", "0 22 * * *", "UTC", 540, False),
    "weekly on daily": ("0 7 * * MON", "UTC", "0 4 * * *", "UTC", 180, True),
    "producer runs twice a day": ("0 7 * * *", "UTC", "0 4,16 * * *", "UTC", 180, False),
    "same hour": ("30 * * * *", "UTC", "0 * * * *", "UTC", 30, True),
    "previous hour": ("0 * * * *", "UTC", "30 * * * *", "UTC", 30, False),
    "same day only in UTC": ("0 10 * * *", "Asia/Tokyo", "0 16 * * *", "UTC", -900, False),
    "misses at a clock change": ("0 7 * * *", "Europe/Berlin", "0 1 * * *", "Europe/Berlin", 360, False),
}


@pytest.mark.parametrize("pairing", PAIRINGS.values(), ids=PAIRINGS)
def test_only_the_single_run_of_the_same_day_or_hour_is_the_same_period(pairing):
    consumer_cron, consumer_zone, producer_cron, producer_zone, minutes, expected = pairing
    consumer = build_timetable(TimeSchedule(consumer_cron, consumer_zone, intervals=True), 0)
    producer = build_timetable(TimeSchedule(producer_cron, producer_zone, intervals=True), 0)
    assert pair_by_target_dates(consumer, producer, timedelta(minutes=minutes)).is_same_period is expected
