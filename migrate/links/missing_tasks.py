"""Describes the tasks or group that a link awaits and its producer does not define."""

from typing import NamedTuple

from migrate.errors import suggest_nearest
from migrate.model.links import Link

GROUP_SUFFIX = "."
"""Appended to the id of an undefined or empty group to form an entry of `Link.task_ids` that matches no task."""


class MissingTasks(NamedTuple):
    description: str  # without a final period
    suggestion: str  # a sentence, or empty


def describe_missing_tasks(link: Link) -> MissingTasks | None:
    """Return None unless the producer is known to lack one of `link.task_ids`."""
    producer = link.producer
    if producer is None:
        return None
    missing_ids = [task_id for task_id in link.task_ids if producer.is_known_to_lack(task_id)]
    if not missing_ids:
        return None
    first_id = missing_ids[0].removesuffix(GROUP_SUFFIX)
    listed_ids = ", ".join([first_id, *missing_ids[1:]])
    if missing_ids[0].endswith(GROUP_SUFFIX):
        description = f"{producer.name} has no group {listed_ids}"
        if first_id in producer.tasks:
            return MissingTasks(description, "That is a task: use external_task_id.")
        return MissingTasks(description, suggest_nearest(first_id, producer.groups).strip())
    description = f"{producer.name} has no task {listed_ids}"
    if first_id in producer.groups:
        return MissingTasks(description, "That is a group: use external_task_group_id.")
    return MissingTasks(description, suggest_nearest(first_id, producer.tasks).strip())
