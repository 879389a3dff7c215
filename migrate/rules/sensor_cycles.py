"""Which sensors wait for each other, and whether they do so in the same runs."""

from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from migrate.links import ProjectIndex
from migrate.links.graphs import find_cycle_members
from migrate.model import Task, find_reachable
from migrate.model.links import Link

_MAX_OFFSET = timedelta(days=31)  # a path whose deltas add up to more is assumed never to return to zero


class _SensorInstance(NamedTuple):
    link: Link
    offset: timedelta  # by which its logical date precedes that of the instance at which the search started


class WaitGraph:
    """For each sensor that waits for success, the sensors that must pass before it can."""

    def __init__(self, project_index: ProjectIndex) -> None:
        links = dict.fromkeys(
            link
            for link, _, _, sensor in project_index.sensor_links
            if not sensor.custom and sensor.allowed_states == frozenset({"success"})
        )
        self._blocking_links = {
            link: [other for other in _find_blocking_links(project_index, link) if other in links] for link in links
        }
        self.cycle_members = find_cycle_members(self._blocking_links)

    def is_deadlocked(self, link: Link, deltas: Mapping[Link, timedelta]) -> bool:
        """Return whether `link` is in a cycle of sensors whose `deltas` add up to zero."""

        def find_blocking_instances(instance: _SensorInstance) -> list[_SensorInstance]:
            if instance.link not in deltas or instance.link not in self.cycle_members:
                return []
            offset = instance.offset + deltas[instance.link]
            if abs(offset) >= _MAX_OFFSET:
                return []
            return [_SensorInstance(other, offset) for other in self._blocking_links[instance.link]]

        start = _SensorInstance(link, timedelta())
        return start in find_reachable([start], find_blocking_instances)


def _find_blocking_links(project_index: ProjectIndex, link: Link) -> list[Link]:
    """Return the producer's sensors that must pass before the tasks that `link` awaits can finish."""
    producer = link.producer
    if producer is None or producer not in project_index.links_into:
        return []
    if link.task_ids:
        awaited_ids = {task_id for task_id in link.task_ids if task_id in producer.tasks}
        ancestor_ids = find_reachable(awaited_ids, lambda task_id: _get_required_parents(producer.tasks[task_id]))
        required_ids = awaited_ids | ancestor_ids
    else:
        required_ids = set(producer.tasks)
    return [other for other in project_index.links_into[producer] if other.task and other.task.id in required_ids]


def _get_required_parents(task: Task) -> frozenset[str]:
    """Return the ids of the parents that must finish before `task` can start."""
    waits_for_all = str(task.trigger_rule).startswith(("all_", "none_"))
    waits_for_only_parent = task.trigger_rule == "one_success" and len(task.upstream) == 1
    if waits_for_all or waits_for_only_parent:
        return task.upstream - task.conditional_upstream
    return frozenset()
