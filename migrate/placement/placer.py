"""Collects the edit requests and the deletions of a plan into one `Placement`."""

from collections import defaultdict
from dataclasses import dataclass, field

from migrate.links import ProjectIndex
from migrate.model import Dag, SourceRange
from migrate.model.edits import Edit
from migrate.model.plan import Conversion, Plan
from migrate.placement.added_inputs import build_added_input_requests
from migrate.placement.context import PlacementContext
from migrate.placement.keep_dates import build_keep_dates_request
from migrate.placement.outlets import build_emitter_requests
from migrate.placement.placeholder_tasks import build_placeholder_requests
from migrate.placement.schedule import build_schedule_request
from migrate.placement.selection import EditRequest, Selection, select_edits
from migrate.placement.sensor_fixes import build_fix_request
from migrate.placement.sensor_removal import remove_tasks
from migrate.plan.failures import PlacementFailure, TaskInUse, UnremovableTask


@dataclass
class Placement:
    """The edits for a plan. They implement it only if `failures` is empty."""

    edits: dict[Edit, frozenset[Dag]] = field(default_factory=dict)  # with the consumers that need each edit
    preparatory_edits: set[Edit] = field(default_factory=set)  # those that change no DAG's runs, such as outlets
    failures: list[PlacementFailure] = field(default_factory=list)

    @property
    def consumers_by_file(self) -> dict[str, set[Dag]]:
        consumers_by_file: dict[str, set[Dag]] = defaultdict(set)
        for edit, consumers in self.edits.items():
            consumers_by_file[edit.location.file] |= consumers
        return dict(consumers_by_file)

    def add_edit(self, edit: Edit, consumers: frozenset[Dag], *, is_preparatory: bool) -> None:
        self.edits[edit] = self.edits.get(edit, frozenset()) | consumers
        if is_preparatory:
            self.preparatory_edits.add(edit)


class Placer:
    """Places any number of plans for one project, and reuses its parsed files between them."""

    def __init__(self, project_index: ProjectIndex) -> None:
        self._project_index = project_index
        self._context = PlacementContext(project_index)

    def place_edits(self, plan: Plan) -> Placement:
        consumer_by_task = {
            task: conversion.consumer for conversion in plan.conversions for task in conversion.deleted_tasks
        }
        removal = remove_tasks(self._context, plan.deleted_tasks)
        selections = self._select_edits(plan)

        placement = Placement()
        for selection in selections:
            for selected in selection.edits:
                placement.add_edit(selected.edit, selected.consumers, is_preparatory=selected.is_preparatory)
        for edit, tasks in removal.edits.items():
            consumers = frozenset(consumer_by_task[task] for task in tasks)
            placement.add_edit(edit, consumers, is_preparatory=all(task.marker for task in tasks))

        placement.failures += map(UnremovableTask, removal.unremovable_tasks)
        for task, location in removal.tasks_in_use.items():
            placement.failures.append(TaskInUse(task, consumer_by_task[task], location))
        for selection in selections:
            placement.failures += selection.failures
        return placement

    def _select_edits(self, plan: Plan) -> list[Selection]:
        context = self._context
        requests = list(build_emitter_requests(context, plan.conversions))
        schedule_requests: dict[Conversion, EditRequest] = {}
        for conversion in plan.conversions:
            if conversion.consumer.kept_dates:
                requests += build_added_input_requests(context, conversion)
            else:
                schedule_requests[conversion] = build_schedule_request(context, conversion)
                requests += [schedule_requests[conversion], *build_placeholder_requests(context, conversion)]
        requests += [build_fix_request(context, fix) for fix in plan.sensor_fixes]
        selection = select_edits(requests, self._project_index)

        # Which expression still holds the old schedule depends on the call at which the new one is passed.
        conversions_by_point: dict[SourceRange | None, list[Conversion]] = defaultdict(list)
        for conversion in schedule_requests:
            conversions_by_point[_get_first_point(conversion)].append(conversion)
        keep_dates_requests = []
        for conversion, request in schedule_requests.items():
            if conversion.keep_dates and request in selection.calls:
                siblings = conversions_by_point[_get_first_point(conversion)]
                keep_dates_requests.append(
                    build_keep_dates_request(context, conversion, selection.calls[request], siblings)
                )
        return [selection, select_edits(keep_dates_requests, self._project_index)]


def _get_first_point(conversion: Conversion) -> SourceRange | None:
    points = conversion.consumer.insertion_points
    return points[0].statement.location if points else None
