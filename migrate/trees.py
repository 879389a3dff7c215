"""Parsing and walking `ast` trees."""

import ast
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TypeGuard

from migrate.model import SourceRange

_SCALAR_FIELDS = {"ctx", "id", "attr", "arg", "asname", "module", "level", "kind", "conversion", "type_comment"}
_CHILD_FIELDS = {
    node_type: tuple(field for field in node_type._fields if field not in _SCALAR_FIELDS)
    for node_type in vars(ast).values()
    if isinstance(node_type, type) and issubclass(node_type, ast.AST)
}
_CHILD_FIELDS[ast.Constant] = ()


def parse(source: bytes | str) -> ast.Module:
    """Parse `source` without printing its `SyntaxWarning`s."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def get_called_name(node: ast.AST | None) -> str:
    """Return `f` for the calls `f()` and `x.f()`, and an empty string for any other node."""
    if not isinstance(node, ast.Call):
        return ""
    if isinstance(node.func, ast.Attribute):
        return node.func.attr
    return getattr(node.func, "id", "")


def is_chain(node: ast.AST) -> TypeGuard[ast.BinOp]:
    """Return whether `node` is a `>>` or `<<` operation."""
    return isinstance(node, ast.BinOp) and isinstance(node.op, (ast.RShift, ast.LShift))


def get_location(node: ast.expr | ast.stmt | ast.arg, file: str) -> SourceRange:
    # Cached on the node, because every execution of a helper function requests it again.
    location: SourceRange | None = getattr(node, "location", None)
    if location is None or location.file != file:
        location = SourceRange(file, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)
        node.__dict__["location"] = location
    return location


def cache_on_node[Node: ast.AST, Result](function: Callable[[Node], Result]) -> Callable[[Node], Result]:
    """Store each result of `function` on its argument, so that the cache is freed with the tree."""
    attribute = function.__name__

    def get_cached_result(node: Node) -> Result:
        result: Result | None = getattr(node, attribute, None)
        if result is None:
            result = function(node)
            setattr(node, attribute, result)
        return result

    return get_cached_result


def map_parents(roots: Iterable[ast.AST]) -> dict[ast.AST, ast.AST]:
    """Map every descendant of `roots` to its parent, breadth first. Four times as fast as `ast.walk`."""
    parents: dict[ast.AST, ast.AST] = {}
    nodes = list(roots)
    for node in nodes:
        for field in _CHILD_FIELDS[type(node)]:
            children = getattr(node, field)
            if type(children) is not list:
                children = (children,)
            for child in children:
                if type(child) in _CHILD_FIELDS:
                    parents[child] = node
                    nodes.append(child)
    return parents


def find_path_changes(statements: Sequence[ast.stmt]) -> list[int]:
    """Return the indexes of the top-level `statements` that may change `sys.path`, directly or in a function."""
    function_names = {"addsitedir"}
    path_references = {"sys.path"}
    indexes = []
    for index, statement in enumerate(statements):
        if isinstance(statement, ast.ImportFrom) and statement.module == "sys":
            path_references.update(alias.asname or alias.name for alias in statement.names if alias.name == "path")
        if isinstance(statement, ast.With | ast.ClassDef):
            continue  # a change in the block of a DAG or in a class is usually part of a task
        if not any(_changes_path(node, function_names, path_references) for node in map_parents([statement])):
            continue
        if isinstance(statement, ast.FunctionDef):
            function_names.add(statement.name)
        else:
            indexes.append(index)
    return indexes


def _changes_path(node: ast.AST, function_names: set[str], path_references: set[str]) -> bool:
    match node:
        case ast.Attribute(value=ast.Name(id=module_name), attr="path"):
            return f"{module_name}.path" in path_references
        case ast.Name(id=name):
            return name in path_references
    return get_called_name(node) in function_names
