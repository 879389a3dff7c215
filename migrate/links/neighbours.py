"""Finds time-scheduled DAGs that run shortly before or after one another."""

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from functools import cache

from migrate.model import Dag, Project, TimeSchedule
from migrate.timing import Timetable, get_timetable, have_equal_cadence, pair_with_latest

_MAX_COMPARED_TIMETABLES = 8
_MIN_PERIOD_RATIO = 0.4
_MAX_PERIOD_RATIO = 2.5


def runs_shortly_after(later: Dag, earlier: Dag) -> bool:
    """Return whether both DAGs have equal cadence and `later` runs less than half a period after `earlier`."""
    later_timetable = get_timetable(later)
    earlier_timetable = get_timetable(earlier)
    if not isinstance(later_timetable, Timetable) or not isinstance(earlier_timetable, Timetable):
        return False
    return _is_shortly_after(later_timetable, earlier_timetable)


def find_dags_with_predecessor(project: Project) -> list[Dag]:
    """Return a superset of the DAGs that run shortly after another, so that only their tasks need analysis."""
    return _find_dags_with_neighbour(project, _is_shortly_after)


def find_dags_with_successor(project: Project) -> list[Dag]:
    """Return a superset of the DAGs that run shortly before another, so that only their tasks need analysis."""
    return _find_dags_with_neighbour(project, lambda timetable, peer: _is_shortly_after(peer, timetable))


@cache
def _is_shortly_after(later: Timetable, earlier: Timetable) -> bool:
    if later is earlier or not have_equal_cadence(later, earlier):
        return False
    pairing = pair_with_latest(later, earlier)
    return pairing.min_advance > timedelta() and pairing.max_advance < later.period / 2


def _find_dags_with_neighbour(project: Project, is_neighbour: Callable[[Timetable, Timetable], bool]) -> list[Dag]:
    timetables = {dag: timetable for dag in project.dags if isinstance(timetable := get_timetable(dag), Timetable)}
    timetables_by_period: dict[timedelta, list[Timetable]] = defaultdict(list)
    for timetable in dict.fromkeys(timetables.values()):
        timetables_by_period[timetable.period].append(timetable)

    @cache
    def may_have_neighbour(timetable: Timetable) -> bool:
        peers: list[Timetable] = []
        for period, candidates in timetables_by_period.items():
            if _MIN_PERIOD_RATIO < period / timetable.period < _MAX_PERIOD_RATIO:
                peers += candidates
        if len(peers) > _MAX_COMPARED_TIMETABLES:
            return True  # one of so many is almost certainly a neighbour, and comparing all pairs is quadratic
        return any(is_neighbour(timetable, peer) for peer in peers)

    return [
        dag
        for dag, timetable in timetables.items()
        if isinstance(dag.schedule, TimeSchedule) and may_have_neighbour(timetable)
    ]
