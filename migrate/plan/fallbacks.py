"""Chooses the fallback for each failed edit: a placeholder task, an added emitter, a safer form or a reason."""

from collections.abc import Iterable, Mapping, Sequence

from migrate.links import ProjectIndex
from migrate.model import Dag, Task, find_reachable
from migrate.model.links import Reason
from migrate.model.plan import Plan
from migrate.plan.failures import (
    Mismatch,
    MixedForms,
    PlacementFailure,
    TaskInUse,
    UnplacedAlert,
    UnplacedEdit,
    UnplacedOutlet,
    UnremovableTask,
)
from migrate.rules import (
    build_dropped_edit_reason,
    build_no_location_reason,
    build_unplaced_alert_reason,
    build_used_as_value_reason,
    find_file_reasons,
)


class FailedEdits:
    """The edits that the next plan must avoid. Entries are finite and never removed, so replanning terminates."""

    def __init__(self, project_index: ProjectIndex) -> None:
        self._project_index = project_index
        self.unremovable_tasks: set[Task] = set()  # a marker stays; a sensor or trigger gets a placeholder task
        self.tasks_without_outlet: set[Task] = set()  # an added task emits after each of these
        self.dated_consumers: set[Dag] = set()  # these share their code with a dated consumer
        self.gated_consumers: set[Dag] = set()  # these share their code with a time-gated consumer
        self.blocking_reasons: dict[Dag, list[Reason]] = {}

    def record_placement_failures(self, failures: Iterable[PlacementFailure]) -> bool:
        """Return whether `failures` added an entry."""
        initial_count = self._count_entries()
        for failure in failures:
            match failure:
                case UnremovableTask(task):
                    self.unremovable_tasks.add(task)
                case TaskInUse(task) if task.marker:
                    self.unremovable_tasks.add(task)
                case TaskInUse(task, consumer, location):
                    self._block_consumers([consumer], build_used_as_value_reason(task, location))
                case UnplacedOutlet(task):
                    self.tasks_without_outlet.add(task)
                case UnplacedAlert(consumer, sensor, keyword):
                    self._block_consumers([consumer], build_unplaced_alert_reason(keyword, sensor.location))
                case MixedForms(consumers, has_time_gate):
                    self.dated_consumers |= consumers
                    if has_time_gate:
                        self.gated_consumers |= consumers
                case UnplacedEdit(description, location, consumers):
                    file_reasons = list(find_file_reasons(self._project_index, location.file))
                    for reason in file_reasons or [build_no_location_reason(description, location)]:
                        self._block_consumers(consumers, reason)
        return self._count_entries() > initial_count

    def record_mismatches(
        self, plan: Plan, mismatches: Sequence[Mismatch], consumers_by_file: Mapping[str, set[Dag]]
    ) -> bool:
        """Return whether `mismatches` added an entry. `consumers_by_file` has a key for each edited file."""
        initial_count = self._count_entries()
        # A mismatch of a DAG is more specific than one of its whole file, so the latter is then ignored.
        files_with_dag_mismatch = {mismatch.file for mismatch in mismatches if mismatch.dag}
        for mismatch in mismatches:
            if mismatch.task_without_outlet:
                self.tasks_without_outlet.add(mismatch.task_without_outlet)
            elif mismatch.dag or mismatch.file not in files_with_dag_mismatch:
                consumers = self._find_responsible_consumers(plan, mismatch, consumers_by_file)
                if deleted_tasks := self._find_responsible_deletions(plan, mismatch, consumers):
                    self.unremovable_tasks.update(deleted_tasks)
                else:
                    self._block_consumers(consumers, build_dropped_edit_reason(mismatch.message, mismatch.file))
        return self._count_entries() > initial_count

    def _find_responsible_consumers(
        self, plan: Plan, mismatch: Mismatch, consumers_by_file: Mapping[str, set[Dag]]
    ) -> set[Dag]:
        """Return the narrowest set of converted consumers whose edits can have caused `mismatch`."""
        all_consumers = {conversion.consumer for conversion in plan.conversions}
        if mismatch.dag and mismatch.dag in all_consumers:
            return {mismatch.dag}

        downstream_consumers = {
            conversion.consumer
            for conversion in plan.conversions
            if any(emitter.producer is mismatch.dag for emitter in conversion.emitters)
        }
        if downstream_consumers:
            return downstream_consumers

        importers = self._project_index.project.importers
        file_consumers: set[Dag] = set()
        for edited_file, consumers in consumers_by_file.items():
            importing_files = find_reachable([edited_file], lambda file: importers.get(file, ()))
            if mismatch.file == edited_file or mismatch.file in importing_files:
                file_consumers |= consumers
        return file_consumers or all_consumers

    def _find_responsible_deletions(self, plan: Plan, mismatch: Mismatch, consumers: set[Dag]) -> list[Task]:
        """Return the deleted markers, and the tasks deleted for `consumers`, within `mismatch.dag` if that is set."""
        tasks = [
            task
            for conversion in plan.conversions
            for task in conversion.deleted_tasks
            if task.marker or conversion.consumer in consumers
        ]
        if mismatch.dag is None:
            return tasks
        return [task for task in tasks if self._project_index.dag_by_task[task] is mismatch.dag]

    def _block_consumers(self, consumers: Iterable[Dag], reason: Reason) -> None:
        for consumer in consumers:
            reasons = self.blocking_reasons.setdefault(consumer, [])
            if reason not in reasons:
                reasons.append(reason)

    def _count_entries(self) -> int:
        reason_count = sum(map(len, self.blocking_reasons.values()))
        sets = (self.unremovable_tasks, self.tasks_without_outlet, self.dated_consumers, self.gated_consumers)
        return sum(len(entries) for entries in sets) + reason_count
