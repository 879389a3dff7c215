"""The state that the steps of a removal share."""

import ast
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from migrate.model import SourceRange, Task
from migrate.model.edits import Edit
from migrate.placement.context import PlacementContext
from migrate.trees import get_location, is_chain, map_parents


@dataclass
class Removal:
    """The result for all files. `edits` is valid only if the other two fields are empty."""

    edits: dict[Edit, frozenset[Task]] = field(default_factory=dict)  # with the tasks that each edit deletes
    unremovable_tasks: set[Task] = field(default_factory=set)
    tasks_in_use: dict[Task, SourceRange] = field(default_factory=dict)  # with the code that reads each task


class FileRemoval:
    """The removal in progress in one file. Each `frozenset[Task]` holds the tasks for which its key is removed."""

    def __init__(
        self,
        context: PlacementContext,
        removal: Removal,
        file: str,
        tasks_by_location: Mapping[SourceRange, frozenset[Task]],
    ) -> None:
        self.context = context
        self.removal = removal
        self.file = file
        self.removed_nodes: dict[ast.AST, frozenset[Task]] = {}  # expressions that hold only deleted tasks
        self.parents: dict[ast.AST, ast.AST] = {}  # of `removed_nodes` and their ancestors
        for location, tasks in tasks_by_location.items():
            path = context.trees.find_path(location)
            self.removed_nodes[path[-1]] = tasks
            for parent, child in pairwise(path):
                self.parents[child] = parent
        self.removed_statements: dict[ast.AST, frozenset[Task]] = {}
        self.dependent_blocks: dict[ast.AST, frozenset[Task]] = {}  # compound statements with a removed node as header
        self.chains: dict[ast.AST, list[ast.expr]] = {}  # dependency expressions, with their operands upstream first

    @cached_property
    def loads_by_name(self) -> Mapping[str, list[ast.Name]]:
        loads: dict[str, list[ast.Name]] = defaultdict(list)
        for node in map_parents([self.context.trees.get_tree(self.file)]):
            if type(node) is ast.Name and type(node.ctx) is ast.Load:
                loads[node.id].append(node)
        return loads

    def get_location(self, node: ast.AST) -> SourceRange:
        assert isinstance(node, (ast.expr, ast.stmt))
        return get_location(node, self.file)

    def has_side_effects(self, node: ast.AST, ignored_call: ast.Call | None = None) -> bool:
        """Return whether evaluating `node` can create, wire or bind anything other than deleted tasks."""
        if node in self.removed_nodes:
            return False
        if isinstance(node, ast.NamedExpr) or is_chain(node):
            return True
        if isinstance(node, ast.Call) and node is not ignored_call and not _is_task_lookup(node):
            return True
        return any(self.has_side_effects(child, ignored_call) for child in ast.iter_child_nodes(node))

    def remove_statement(self, statement: ast.AST, tasks: frozenset[Task]) -> None:
        self.removed_statements[statement] = self.removed_statements.get(statement, frozenset()) | tasks

    def add_edit(self, edit: Edit, tasks: frozenset[Task]) -> None:
        self.removal.edits[edit] = self.removal.edits.get(edit, frozenset()) | tasks

    def mark_unremovable(self, tasks: frozenset[Task]) -> None:
        self.removal.unremovable_tasks |= tasks


def get_target_variables(statement: ast.AST) -> list[ast.Name]:
    """Return the plain variables among the targets of an assignment or a `del` statement."""
    if not isinstance(statement, (ast.Assign, ast.Delete)):
        return []
    return [target for target in statement.targets if isinstance(target, ast.Name)]


def _is_task_lookup(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "get_task"
