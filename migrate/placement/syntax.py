"""Finds the `ast` nodes at a source range, for the edits that depend on the surrounding code."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import lru_cache

from migrate.model import SourceRange
from migrate.trees import map_parents, parse

_CACHED_TREE_COUNT = 8

type _Position = tuple[int, int]  # line and column


class SyntaxTrees:
    """Parses files on demand. Only the latest trees are cached, so node identity holds within one file at a time."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self.get_tree = lru_cache(maxsize=_CACHED_TREE_COUNT)(lambda file: parse(sources[file]))

    def find_path(self, location: SourceRange) -> list[ast.AST]:
        """Return the nodes from the module down to the innermost one that contains `location`."""
        path: list[ast.AST] = [self.get_tree(location.file)]
        start = (location.line, location.column)
        end = (location.end_line, location.end_column)
        while child := _find_containing_child(path[-1], start, end):
            path.append(child)
        return path

    def find_node(self, location: SourceRange) -> ast.AST:
        return self.find_path(location)[-1]

    def resolve_single_use(self, node: ast.expr, file: str) -> ast.expr | None:
        """Return the value of the variable `node` if `file` assigns it once and reads it only there, else None.

        An expression that is not a variable is returned unchanged.
        """
        if not isinstance(node, ast.Name):
            return node
        parents = map_parents([self.get_tree(file)])
        occurrences = [other for other in parents if isinstance(other, ast.Name) and other.id == node.id]
        if len(occurrences) != 2:
            return None
        for occurrence in occurrences:
            statement = parents[occurrence]
            if isinstance(occurrence.ctx, ast.Store) and isinstance(statement, (ast.Assign, ast.AnnAssign)):
                return statement.value
        return None


def _find_containing_child(node: ast.AST, start: _Position, end: _Position) -> ast.AST | None:
    for child in _find_nearby_children(node, start):
        if _contains_range(child, start, end):
            return child
    return None


def _find_nearby_children(node: ast.AST, start: _Position) -> Iterator[ast.AST]:
    """Yield the children of `node`, but from each block only the statement that can contain `start`."""
    for _, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            yield value
        elif isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            index = bisect_right(value, start, key=_get_start) - 1
            yield value[max(index, 0)]
        elif isinstance(value, list):
            yield from (element for element in value if isinstance(element, ast.AST))


def _contains_range(node: ast.AST, start: _Position, end: _Position) -> bool:
    if not hasattr(node, "lineno"):  # such as a `with` item or a comprehension clause
        return any(_contains_range(child, start, end) for child in ast.iter_child_nodes(node))
    return _get_start(node) <= start and end <= _get_end(node)


def _get_start(node: ast.AST) -> _Position:
    """A definition starts at its first decorator."""
    if decorators := getattr(node, "decorator_list", None):
        node = decorators[0]
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _get_end(node: ast.AST) -> _Position:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
