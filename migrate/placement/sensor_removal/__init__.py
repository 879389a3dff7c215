"""Deletes sensors, markers and triggers, with the variables, list elements and blocks that served only them."""

from collections import defaultdict
from collections.abc import Mapping, Set

from migrate.model import Project, SourceRange, Task, TaskReference
from migrate.model.edits import RemoveSensorStatement
from migrate.placement.context import PlacementContext
from migrate.placement.sensor_removal.blocks import remove_emptied_blocks
from migrate.placement.sensor_removal.chains import reject_reassigned_operands, shorten_chains
from migrate.placement.sensor_removal.references import remove_references
from migrate.placement.sensor_removal.state import FileRemoval, Removal
from migrate.placement.sensor_removal.variables import record_tasks_in_use

__all__ = ["Removal", "remove_tasks"]


def remove_tasks(context: PlacementContext, tasks: Set[Task]) -> Removal:
    """Return the edits that delete `tasks` and connect their neighbours, and the tasks for which that fails."""
    removal = Removal()
    references = _find_exclusive_references(context.project, tasks)
    for file, tasks_by_location in _group_outermost_references(references).items():
        state = FileRemoval(context, removal, file, tasks_by_location)
        remove_references(state)
        shorten_chains(state, tasks)
        remove_emptied_blocks(state)
        for statement, statement_tasks in state.removed_statements.items():
            state.add_edit(RemoveSensorStatement(state.get_location(statement)), statement_tasks)
        reject_reassigned_operands(state)
        record_tasks_in_use(state)

    for task in tasks:
        if not any(call.location in references for call in task.call_stack):
            removal.unremovable_tasks.add(task)  # each call that creates it also creates something that stays
    for edit, edit_tasks in removal.edits.items():
        if not context.project_index.may_edit(edit.location.file):
            removal.unremovable_tasks |= edit_tasks
    return removal


def _find_exclusive_references(project: Project, tasks: Set[Task]) -> dict[SourceRange, TaskReference]:
    """Return the expressions whose values consist of `tasks` only."""
    return {
        location: reference
        for location, reference in project.task_references.items()
        if reference.pure and reference.tasks and reference.tasks <= tasks
    }


def _group_outermost_references(
    references: Mapping[SourceRange, TaskReference],
) -> dict[str, dict[SourceRange, frozenset[Task]]]:
    """Group `references` by file, without those in a helper function all of whose calls are deleted."""
    references_by_file: dict[str, dict[SourceRange, frozenset[Task]]] = defaultdict(dict)
    for location, reference in references.items():
        if any(references.keys().isdisjoint(call_chain) for call_chain in reference.callers):
            references_by_file[location.file][location] = reference.tasks
    return references_by_file
