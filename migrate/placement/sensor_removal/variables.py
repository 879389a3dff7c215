"""Finds deleted variables that are read by code which the scan did not evaluate, such as a task's callable."""

import ast
from operator import attrgetter

from migrate.model import SourceRange
from migrate.placement.sensor_removal.state import FileRemoval, get_target_variables


def record_tasks_in_use(state: FileRemoval) -> None:
    """Add to `tasks_in_use` each task whose variable is read in a function or imported by another file."""
    exported_names = state.context.project.exported_names.get(state.file, ())
    reads_by_name: dict[str, SourceRange | None] = {}
    for statement, tasks in state.removed_statements.items():
        for variable in get_target_variables(statement):
            if variable.id not in reads_by_name:
                reads_by_name[variable.id] = _find_unevaluated_read(state, variable.id)
            location = reads_by_name[variable.id]
            if location is None and variable.id in exported_names:
                location = state.get_location(variable)
            if location is not None:
                for task in sorted(tasks, key=attrgetter("id")):
                    state.removal.tasks_in_use[task] = location


def _find_unevaluated_read(state: FileRemoval, name: str) -> SourceRange | None:
    for load in state.loads_by_name.get(name, ()):
        location = state.get_location(load)
        if location not in state.context.project.task_references and _is_free_variable(state, name, location):
            return location
    return None


def _is_free_variable(state: FileRemoval, name: str, location: SourceRange) -> bool:
    """Return whether `location` is in a function that does not bind `name`. All module-level code was evaluated."""
    for ancestor in reversed(state.context.trees.find_path(location)):
        if isinstance(ancestor, (ast.FunctionDef, ast.Lambda)):
            return not any(_binds_name(node, name) for node in ast.walk(ancestor))
    return False


def _binds_name(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.arg):
        return node.arg == name
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id == name
