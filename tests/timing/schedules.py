"""Random cron schedules for tests."""

from migrate.model import TimeSchedule

_ZONES = [
    "UTC",
    "America/New_York",
    "Europe/Berlin",
    "Europe/London",
    "Asia/Kolkata",
    "Australia/Sydney",
    "America/Santiago",  # DST transitions are at midnight
    "Australia/Lord_Howe",  # DST shifts the offset by 30 minutes
]
# Day of month, month and day of week. Daily schedules are the most frequent.
_DAY_FIELDS = ["* * *"] * 8
_DAY_FIELDS += ["* * 1-5", "* * MON", "* * 0", "* * 6,7", "1 * *", "L * *", "*/2 * *", "13 * fri", "* * 1#2"]
_DAY_FIELDS += ["31 * *", "1 */3 *", "* 3,10,11 *", "25-31 * *", "? * SUN"]


def build_random_schedule(rng):
    minute_field = rng.choice(["0", "0", "30", str(rng.randrange(60)), "*/20", "15,45"])
    single_hours = [str(rng.randrange(4)), str(rng.randrange(24)), "23"]
    hour_field = rng.choice([*single_hours, "1,2,3", "*/6", "2,14", "*", "*", "*/2", "9-17"])
    expression = f"{minute_field} {hour_field} {rng.choice(_DAY_FIELDS)}"
    return TimeSchedule(expression, rng.choice(_ZONES), intervals=rng.random() < 0.6)
