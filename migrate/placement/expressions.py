"""Decides whether an expression of the user's code has the same meaning after another statement."""

import ast
import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from migrate.model import SourceRange
from migrate.model.edits import Import
from migrate.placement.snippets import Snippet, build_string
from migrate.placement.syntax import SyntaxTrees

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, *_COMPREHENSIONS)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_EFFECT_NODES = (ast.NamedExpr, ast.Await, ast.Yield, ast.YieldFrom)
_CONSUMING_FUNCTIONS = frozenset({"pop", "popitem", "popleft", "next"})
_NAME_DELIMITER = "\0"  # `ast.unparse` escapes it in a string literal


def copy_expression(trees: SyntaxTrees, source: SourceRange, statement: SourceRange) -> Snippet | None:
    """Return the expression at `source`, or None if one of its variables may differ after `statement`.

    This compares bindings. The rescan compares values, and so detects a mutated object.
    """
    source_path = trees.find_path(source)
    expression = source_path[-1]
    if isinstance(expression, ast.Constant) and isinstance(expression.value, str):
        return build_string(expression.value)
    nodes = list(ast.walk(expression))
    if not isinstance(expression, ast.expr) or any(isinstance(node, _EFFECT_NODES) for node in nodes):
        return None
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    if names and source.file != statement.file:
        return _copy_with_imports(expression, names, source_path)
    statement_path = trees.find_path(statement)
    if not all(_has_same_binding(name, source_path, statement_path) for name in names):
        return None
    return (ast.unparse(expression),)


def consumes_item(expression: ast.AST) -> bool:
    """Return whether `expression` removes an item from a collection or an iterator, which later code can observe."""
    calls = [node for node in ast.walk(expression) if isinstance(node, ast.Call)]
    return any(ast.unparse(call.func).rpartition(".")[2] in _CONSUMING_FUNCTIONS for call in calls)


def _copy_with_imports(expression: ast.expr, names: Iterable[str], source_path: Sequence[ast.AST]) -> Snippet | None:
    """Return `expression` for another file, if an absolute `from` import supplies each of its `names`."""
    imports: dict[str, Import] = {}
    for name in names:
        name_import = _find_import(name, source_path)
        if name_import is None:
            return None
        imports[name] = name_import
    marked_expression = copy.deepcopy(expression)
    for node in ast.walk(marked_expression):
        if isinstance(node, ast.Name):
            node.id = f"{_NAME_DELIMITER}{node.id}{_NAME_DELIMITER}"
    pieces = ast.unparse(marked_expression).split(_NAME_DELIMITER)
    return tuple(imports[piece] if index % 2 else piece for index, piece in enumerate(pieces))


def _find_import(name: str, source_path: Sequence[ast.AST]) -> Import | None:
    """Return the unconditional import that is the only binding of the module-level variable `name`."""
    module = source_path[0]
    bindings = list(_find_bindings(name, module))
    if _find_binding_scope(name, source_path) is not module or len(bindings) != 1:
        return None
    for statement in ast.iter_child_nodes(module):
        if isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            for alias in statement.names:
                if alias is bindings[0]:
                    return Import(statement.module, alias.name)
    return None


def _has_same_binding(name: str, source_path: Sequence[ast.AST], statement_path: Sequence[ast.AST]) -> bool:
    """Each path runs from the module down to a node."""
    scope = _find_binding_scope(name, source_path)
    if scope is not _find_binding_scope(name, statement_path):
        return False
    bindings = list(_find_bindings(name, scope))
    start, end = sorted([_get_end(source_path[-1]), _get_end(statement_path[-1])])
    if _find_innermost_scope(source_path) is not _find_innermost_scope(statement_path):
        # The order of execution is not that of the source, so only a variable that is bound once is safe.
        if len(bindings) > 1:
            return False
    elif any(start < _get_end(binding) <= end for binding in bindings):
        return False
    # After a loop, its variables have the values of the last iteration.
    exited_loops = [node for node in source_path if isinstance(node, _LOOPS) and node not in statement_path[:-1]]
    return not any(any(_find_bindings(name, loop)) for loop in exited_loops)


def _find_binding_scope(name: str, path: Sequence[ast.AST]) -> ast.AST:
    for scope in _list_scopes(path):
        if any(_find_bindings(name, scope)):
            return scope
    return path[0]


def _find_innermost_scope(path: Sequence[ast.AST]) -> ast.AST:
    return _list_scopes(path)[0]


def _list_scopes(path: Sequence[ast.AST]) -> list[ast.AST]:
    """Return the scopes in which `path[-1]` is evaluated, innermost first."""
    scopes = [path[0]]
    for node, child in pairwise(path):
        # Decorators and default values are evaluated outside their definition.
        if isinstance(node, _DEFINITIONS) and child not in node.body:
            continue
        if isinstance(node, _SCOPES):
            scopes.append(node)
    return scopes[::-1]


def _find_bindings(name: str, scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes that bind `name` in `scope`, excluding nested scopes."""
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if _get_bound_name(node) == name:
            yield node
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def _get_bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
    return None


def _get_end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)
