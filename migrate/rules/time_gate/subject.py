"""The argument and the result of each condition of the time gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from migrate.links import AwaitedTasks, EarlyStart, ProjectIndex
from migrate.model import Dag, DatasetSchedule, SourceRange, Task, find_reachable
from migrate.model.links import Link
from migrate.timing import Timetable, get_timetable, triggers_before_runs

_ASSUMED_RUN_DURATION = timedelta(hours=1)  # of a DAG that starts before the gained time, and may still run in it


class GateCause(NamedTuple):
    description: str  # a clause whose subject, "it", is the DAG that would start early
    location: SourceRange


@dataclass(frozen=True)
class EarlyDag:
    """A DAG that would start early: a consumer, or a DAG that follows one."""

    project_index: ProjectIndex
    dag: Dag
    start: EarlyStart
    tasks: Sequence[Task]  # those that remain after the conversion
    is_converted: Callable[[Link], bool]

    @cached_property
    def awaited_tasks(self) -> AwaitedTasks:
        return AwaitedTasks(self.project_index, self.dag, self.is_converted)

    def is_awaited_by(self, other: Dag, task_id: str) -> bool:
        """Return whether `other` starts its work only after the task `task_id` of `dag`."""
        if self.dag not in self.project_index.find_ancestors(other):
            return False
        # Whether the links into `other` convert is not decided yet, so only the order that exists today counts.
        return AwaitedTasks(self.project_index, other, lambda link: False).includes(self.dag, task_id)

    def may_run_in_gained_time(self, other: Dag, *, shares_data: bool = False) -> bool:
        """A DAG that is known to share data with `dag` is assumed to run for up to a quarter of the period."""
        run_duration = self.start.timetable.period / 4
        if not shares_data:
            run_duration = min(run_duration, _ASSUMED_RUN_DURATION)
        duration = self.start.advance + run_duration
        for starter in {other, *find_reachable([other], self._list_starters)}:
            timetable = get_timetable(starter)
            if isinstance(timetable, Timetable):
                if triggers_before_runs(timetable, self.start.timetable, duration):
                    return True
            elif timetable is not None or self._has_unscanned_producer(starter):
                return True  # it starts automatically, at an unknown time
        return False

    def _list_starters(self, dag: Dag) -> list[Dag]:
        """Return the DAGs whose events or triggers start `dag`."""
        triggering_dags = [trigger.dag for trigger in self.project_index.find_triggers(dag)]
        return [*self.project_index.dataset_producers.get(dag, ()), *triggering_dags]

    def _has_unscanned_producer(self, dag: Dag) -> bool:
        if not isinstance(dag.schedule, DatasetSchedule):
            return False
        return not all(isinstance(name, str) and self.project_index.get_emitters(name) for name in dag.schedule.names)
