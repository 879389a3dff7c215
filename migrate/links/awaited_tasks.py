"""Which tasks of other DAGs have finished, for the same period, when a DAG starts its work."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrate.links.project_index import ProjectIndex
from migrate.links.run_graph import RunGraph
from migrate.links.run_mappings import build_run_mapping
from migrate.links.staggers import gates_all_work
from migrate.model import Dag, Unscheduled, find_reachable
from migrate.model.links import Link
from migrate.timing import get_timetable


class _Wait(NamedTuple):
    producer: Dag
    task_ids: tuple[str, ...]  # empty for the whole DAG


class AwaitedTasks:
    """Follows sensors, datasets, triggers, and the links for which `is_converted` is true, upstream from `dag`."""

    def __init__(self, project_index: ProjectIndex, dag: Dag, is_converted: Callable[[Link], bool]) -> None:
        self._project_index = project_index
        self._is_converted = is_converted
        self._task_id_groups: dict[Dag, list[tuple[str, ...]]] = defaultdict(list)
        self._finished_ids: dict[_Wait, set[str]] = {}
        self.direct_producers = {wait.producer for wait in self._find_waits(dag)}
        find_reachable([dag], self._record_waits)

    def includes(self, producer: Dag, task_id: str) -> bool:
        groups = self._task_id_groups.get(producer, ())
        return any(self._is_finished(producer, task_id, task_ids) for task_ids in groups)

    def _is_finished(self, producer: Dag, task_id: str, awaited_ids: tuple[str, ...]) -> bool:
        if not awaited_ids or task_id in awaited_ids:
            return True
        wait = _Wait(producer, awaited_ids)
        if wait not in self._finished_ids:
            graph = RunGraph(self._project_index.analyzer, producer)
            self._finished_ids[wait] = graph.find_finished_ancestors(producer.tasks.keys() & awaited_ids, "success")
        return task_id in self._finished_ids[wait]

    def _record_waits(self, dag: Dag) -> Iterator[Dag]:
        for producer, task_ids in self._find_waits(dag):
            self._task_id_groups[producer].append(task_ids)
            yield producer

    def _find_waits(self, dag: Dag) -> Iterator[_Wait]:
        project_index = self._project_index
        for link in project_index.links_into.get(dag, ()):
            if link.producer and self._awaits_latest_run(dag, link):
                yield _Wait(link.producer, link.task_ids)

        schedule = project_index.dataset_schedules.get(dag)
        if schedule and (schedule.needs_all or dag.kept_dates):
            for name in schedule.names:
                if isinstance(name, str) and project_index.has_one_emitter(name):
                    producer, task = project_index.get_emitters(name)[0]
                    yield _Wait(producer, (task.id,))

        triggers = project_index.find_triggers(dag)
        if isinstance(dag.schedule, Unscheduled) and len(triggers) == 1:
            yield _Wait(triggers[0].dag, (triggers[0].task.id,))

    def _awaits_latest_run(self, dag: Dag, link: Link) -> bool:
        if not self._is_converted(link) and not (link.sensor and gates_all_work(link)):
            return False
        pairing = build_run_mapping(self._project_index.analyzer, link, get_timetable(dag)).pairing
        return pairing is not None and pairing.awaits_latest_run
