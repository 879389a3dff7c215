"""Formatting that the messages of several rules share."""

from collections.abc import Sequence

from migrate.model import format_id

_MAX_LISTED_IDS = 3


def format_task_ids(task_ids: Sequence[str]) -> str:
    """Return a list such as "a, b, c and 2 more"."""
    text = ", ".join(format_id(task_id) for task_id in task_ids[:_MAX_LISTED_IDS])
    if len(task_ids) > _MAX_LISTED_IDS:
        text += f" and {len(task_ids) - _MAX_LISTED_IDS} more"
    return text
