"""Finds the imports whose last use the edits delete."""

import ast
import re
from collections.abc import Collection, Iterator, Set
from functools import cache

from migrate.transform.imports.names import AstImport, NameIndex, get_bound_name, get_module_name
from migrate.transform.source import Source

_UNUSED_IMPORT_PRAGMA = re.compile(r"#.*(noqa(?!:)|noqa:.*\bF401|unused-import|W0611)", re.IGNORECASE)
_SCOPE_TYPES = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def find_unused_aliases(
    source: Source,
    names: NameIndex,
    deleted_nodes: Set[ast.AST],
    required_names: Collection[str],
    exported_names: Collection[str],
) -> Iterator[ast.alias]:
    """`required_names` are used by new code, and `exported_names` may be imported from this file by other modules."""

    scopes: dict[ast.AST, ast.AST] = {}  # the innermost scope of each node that has been looked up

    def get_scope(node: ast.AST) -> ast.AST:
        """Memoized along the whole path, so that the operands of a long chain take linear time together."""
        path = []
        while node not in scopes:
            path.append(node)
            parent = source.parents[node]
            if isinstance(parent, _SCOPE_TYPES):
                scopes[node] = parent
            else:
                node = parent
        scopes.update(dict.fromkeys(path, scopes[node]))
        return scopes[node]

    @cache
    def group_uses_by_scope(name: str) -> dict[ast.AST, list[ast.AST]]:
        """A use counts for every enclosing scope."""
        uses_by_scope: dict[ast.AST, list[ast.AST]] = {}
        for use in names.uses[name]:
            scope = use
            while scope is not source.tree:
                scope = get_scope(scope)
                uses_by_scope.setdefault(scope, []).append(use)
        return uses_by_scope

    affected_names = {name for name, uses in names.uses.items() if not deleted_nodes.isdisjoint(uses)}
    for statement in names.imports:
        for alias in statement.names:
            name = get_bound_name(alias)
            if name not in affected_names or name in required_names or _is_intentional(source, statement, alias):
                continue
            scope = get_scope(statement)
            is_exported = scope is source.tree and (name in exported_names or "*" in exported_names)
            if is_exported or isinstance(scope, ast.ClassDef):
                continue
            uses = group_uses_by_scope(name).get(scope)
            if uses and all(use in deleted_nodes for use in uses):
                yield alias


def _is_intentional(source: Source, statement: AstImport, alias: ast.alias) -> bool:
    """Return whether the import is a re-export, has a linter pragma, or is tested by a `try` statement."""
    if alias.asname == alias.name or get_module_name(statement) == "__future__":
        return True
    if any(_UNUSED_IMPORT_PRAGMA.search(source.lines[node.lineno - 1]) for node in (statement, alias)):
        return True
    return isinstance(source.parents[statement], ast.Try | ast.TryStar | ast.ExceptHandler)
