"""On Airflow 3, lifts the time gate of a dated consumer by moving its cron to the time of its last input."""

import copy
from collections.abc import Mapping

from migrate.links import ConsumerContext, find_dag_date_limits, find_task_date_limits
from migrate.model import Dag, DateRead, TimeSchedule
from migrate.timing import Timetable, get_timetable

_CRON_FIELD_COUNT = 5


def find_earlier_time(
    context: ConsumerContext, moved_times: Mapping[Dag, int], converting: Mapping[Dag, ConsumerContext]
) -> int | None:
    """Return the time of day of the consumer's last input, or None if a move to it would change more than the start.

    `moved_times` has the new time of day, in seconds, of each producer whose cron moves.
    """
    timetable = context.timetable
    if not isinstance(timetable, Timetable) or timetable.time_of_day is None or timetable.schedule.intervals:
        return None
    if len(str(timetable.schedule.every).split()) != _CRON_FIELD_COUNT or not _reads_only_days(context):
        return None
    if not _followers_pair_by_day(context, timetable.schedule.zone, converting):
        return None

    input_times = []
    for link, producer in context.producers:
        mapping = context.run_mappings[link]
        if not mapping.pairing or not context.has_default_pairing(link):
            return None
        producer_timetable = mapping.pairing.producer
        if producer_timetable.time_of_day is None or producer_timetable.schedule.intervals:
            return None
        if producer_timetable.schedule.zone != timetable.schedule.zone or mapping.pairing.moves_to_earlier_day:
            return None
        input_times.append(moved_times.get(producer, producer_timetable.time_of_day))
    if max(input_times) >= timetable.time_of_day:
        return None
    return max(input_times)


def move_schedule(schedule: TimeSchedule, time_of_day: int) -> TimeSchedule:
    """Return the cron `schedule` with `time_of_day`, in seconds after midnight, on the same days."""
    hour, minute = divmod(time_of_day // 60, 60)
    day_fields = str(schedule.every).split()[2:]
    return copy.replace(schedule, every=" ".join([str(minute), str(hour), *day_fields]))


def _reads_only_days(context: ConsumerContext) -> bool:
    dag = context.dag
    if dag.incomplete or any(task.is_any_sensor for task in context.remaining_tasks):
        return False
    if any(find_dag_date_limits(dag)) or any(find_task_date_limits(dag)):
        return False
    # `uses_time_of_day` is never set for a callback, so there only the name shows that a read is of the day.
    has_callbacks = any(task.callbacks for task in context.remaining_tasks)
    has_callbacks = has_callbacks or bool(context.analyzer.get_callback_date_reads(dag))

    def is_day(read: DateRead) -> bool:
        if read.kind not in ("context", "clock") or read.uses_time_of_day:
            return False
        return not has_callbacks or read.name in ("ds", "ds_nodash")

    return all(map(is_day, context.date_reads))


def _followers_pair_by_day(context: ConsumerContext, zone: str, converting: Mapping[Dag, ConsumerContext]) -> bool:
    """Return whether each dated follower still selects the consumer's runs after their time of day changes."""
    for link in context.outgoing_links:
        follower = converting.get(link.consumer) if link.consumer else None
        if follower is None or link not in follower.links:
            continue
        if not follower.has_default_pairing(link) or not _has_zone(follower.dag, zone):
            return False
    followers = context.project_index.dataset_consumers.get(context.dag, ())
    return not any(dag.kept_dates and (dag.kept_dates.rules or not _has_zone(dag, zone)) for dag in followers)


def _has_zone(dag: Dag, zone: str) -> bool:
    timetable = get_timetable(dag)
    return isinstance(timetable, Timetable) and timetable.schedule.zone == zone
