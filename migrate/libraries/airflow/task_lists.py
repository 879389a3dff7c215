"""Detects code that depends on the position or the number of tasks in a list that Airflow provides."""

import ast

from migrate.interpreter import Interpreter
from migrate.libraries.airflow.graph import DagNode
from migrate.trees import get_called_name, is_chain, map_parents

DAG_TASK_LISTS = ("tasks", "task_ids", "task_dict", "task_count", "roots", "leaves", "topological_sort")
GROUP_TASK_LISTS = ("children", "roots", "leaves")
NEIGHBOUR_LISTS = ("upstream_list", "downstream_list", "upstream_task_ids", "downstream_task_ids")
_POSITIONAL_FUNCTIONS = ("len", "enumerate", "zip", "next", "pop", "pairwise")
_MAPPINGS = ("task_dict", "children")


def record_list_read(interpreter: Interpreter, dag: DagNode | None, attribute: str) -> None:
    """Record that the current statement reads `attribute`, which lists tasks of `dag`.

    If positions matter to it, no task of `dag` may be deleted, and none may be added before the statement.
    """
    if dag is None or interpreter.statement is None:
        return
    parents = map_parents([interpreter.statement])
    reads = [node for node in parents if isinstance(node, ast.Attribute) and node.attr == attribute]
    if not reads or any(_may_use_positions(read, parents) for read in reads):
        dag.has_positional_read = True
        dag.mark_modified(interpreter)


def _may_use_positions(read: ast.Attribute, parents: dict[ast.AST, ast.AST]) -> bool:
    """Return False if the value of `read` is only iterated over, searched, looked up by id or wired as a whole."""
    node: ast.AST = read
    while True:
        parent = parents[node]
        if isinstance(parent, ast.Subscript):
            return node is not read or read.attr not in _MAPPINGS
        if get_called_name(parent) in _POSITIONAL_FUNCTIONS:
            return True
        if isinstance(parent, ast.Compare):
            return not isinstance(parent.ops[0], (ast.In, ast.NotIn))
        if is_chain(parent) or isinstance(parent, (ast.For, ast.Expr)):
            return False
        if isinstance(parent, ast.stmt):
            return True
        node = parent
