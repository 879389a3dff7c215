"""The conditions of the time gate that concern tables and paths."""

from collections.abc import Iterator

from migrate.links import DataDependency, TaskAccess, data_names, find_all_accesses, find_external_reads
from migrate.rules.time_gate.subject import EarlyDag, GateCause
from migrate.scan import get_access_use
from migrate.timing import Timetable, get_timetable, triggers_before_runs


def check_reads(early: EarlyDag) -> Iterator[GateCause]:
    """Each read needs a known writer that finishes first, and no writer that may not."""
    analyzer = early.project_index.analyzer
    external_reads = set(find_external_reads(analyzer, early.dag))
    for read in find_all_accesses(analyzer, early.dag, writes=False):
        label = read.access.label
        if not data_names.is_specific(read.access):
            yield GateCause(f"it reads {label}", read.access.location)
            continue
        is_covered = read not in external_reads
        if is_covered and get_access_use(read.access) == "clears":
            continue  # it replaces its own rows, and `check_writes` finds the other writers
        uncertain_writes = []
        for write in early.project_index.data_overlaps.find_writes(read):
            if _finishes_first(early, write):
                is_covered = is_covered or DataDependency(*write, *read).is_same_data
            elif early.is_awaited_by(write.dag, read.task_id):
                continue
            elif data_names.is_specific(write.access):
                description = f"it reads {label}, which {write.dag.name} writes outside its inputs"
                yield GateCause(description, read.access.location)
            else:
                uncertain_writes.append(write)
        if not is_covered:
            yield GateCause(f"it reads {label}, which none of its inputs is known to write", read.access.location)
        for write in uncertain_writes:
            if early.may_run_in_gained_time(write.dag):
                description = f"it reads {label}, and {write.dag.name} writes {write.access.label} in that time"
                yield GateCause(description, write.access.location)


def check_writes(early: EarlyDag) -> Iterator[GateCause]:
    index = early.project_index.data_overlaps
    for write in find_all_accesses(early.project_index.analyzer, early.dag, writes=True):
        for verb, find_others in (("reads", index.find_reads), ("writes", index.find_writes)):
            for other in find_others(write):
                if (
                    early.may_run_in_gained_time(other.dag, shares_data=_is_known_overlap(write, other))
                    and not _finishes_first(early, other)
                    and not early.is_awaited_by(other.dag, write.task_id)
                ):
                    yield GateCause(_describe_conflict(write, verb, other), write.access.location)


def _is_known_overlap(write: TaskAccess, other: TaskAccess) -> bool:
    are_specific = data_names.is_specific(write.access) and data_names.is_specific(other.access)
    return are_specific and data_names.may_be_same(write.access, other.access)


def _describe_conflict(write: TaskAccess, verb: str, other: TaskAccess) -> str:
    label = write.access.label
    if _is_known_overlap(write, other):
        return f"it writes {label}, which {other.dag.name} {verb} in that time"
    return f"it writes {label}, and {other.dag.name} {verb} {other.access.label} in that time"


def _finishes_first(early: EarlyDag, other: TaskAccess) -> bool:
    """Return whether `early.dag` waits for the task of `other`, in the last run that preceded its old time."""
    if not early.awaited_tasks.includes(other.dag, other.task_id):
        return False
    timetable = get_timetable(other.dag)
    if other.dag in early.awaited_tasks.direct_producers or not isinstance(timetable, Timetable):
        return True
    return not triggers_before_runs(timetable, early.start.timetable, early.start.direct_advance)
