"""Indexes the bindings and uses of every name in a file."""

import ast
import re
from collections import defaultdict
from collections.abc import Set

from migrate.transform.source import Source

AstImport = ast.Import | ast.ImportFrom
_NOT_AN_IMPORT = ""
_IDENTIFIER = re.compile(r"[^\W\d]\w*")


def get_bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def get_module_name(statement: AstImport) -> str:
    """Return the module of a `from` import, or the first module of a plain import."""
    if isinstance(statement, ast.Import):
        return statement.names[0].name
    return "." * statement.level + (statement.module or "")


def get_qualified_name(statement: AstImport, alias: ast.alias) -> str:
    """Return the dotted name of the object that `alias` binds."""
    if isinstance(statement, ast.ImportFrom):
        return f"{get_module_name(statement)}.{alias.name}"
    return alias.name if alias.asname else get_bound_name(alias)


def is_star_import(statement: ast.ImportFrom) -> bool:
    return statement.names[0].name == "*"


class NameIndex:
    """Scopes are not distinguished, so a name that is unbound or unused here is so in every scope.

    `bindings` maps a name to the qualified names that it can refer to, and omits `deleted_nodes`. `uses` includes them.
    """

    def __init__(self, source: Source, deleted_nodes: Set[ast.AST]) -> None:
        self.bindings: dict[str, set[str]] = defaultdict(set)
        self.uses: dict[str, list[ast.AST]] = defaultdict(list)
        self.imports: list[AstImport] = []
        self.star_imports: list[ast.ImportFrom] = []
        for node in source.parents:
            if isinstance(node, ast.Name):
                self.uses[node.id].append(node)
                if not isinstance(node.ctx, ast.Load) and node not in deleted_nodes:
                    self.bindings[node.id].add(_NOT_AN_IMPORT)
                if node.id == "__all__":
                    statement = next(parent for parent in source.get_ancestors(node) if isinstance(parent, ast.stmt))
                    self._add_quoted_uses(statement)
            elif not isinstance(node, (ast.expr, ast.keyword, ast.alias)):
                for field in ("annotation", "returns"):
                    if annotation := getattr(node, field, None):
                        self._add_quoted_uses(annotation)
                if node not in deleted_nodes:
                    self._add_bindings(node)

    def _add_bindings(self, node: ast.AST) -> None:
        if isinstance(node, ast.ImportFrom) and is_star_import(node):
            self.star_imports.append(node)
        elif isinstance(node, AstImport):
            self.imports.append(node)
            for alias in node.names:
                self.bindings[get_bound_name(alias)].add(get_qualified_name(node, alias))
        elif isinstance(node, ast.Global | ast.Nonlocal):
            for name in node.names:
                self.uses[name].append(node)
        else:
            # Definitions, parameters, `except ... as`, and captures in patterns.
            for field in ("name", "arg", "rest"):
                bound_name = getattr(node, field, None)
                if isinstance(bound_name, str):
                    self.bindings[bound_name].add(_NOT_AN_IMPORT)

    def _add_quoted_uses(self, root: ast.AST) -> None:
        for node in ast.walk(root):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                for name in _IDENTIFIER.findall(node.value):
                    self.uses[name].append(node)
