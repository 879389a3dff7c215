"""Maps `ast` nodes, to which edit locations refer, to the LibCST nodes of the same file.

Both trees have the same statements and expressions in the same order, so they are paired by structure, and only along
the paths to edited nodes. That avoids the cost of LibCST's position metadata, and its differences from `ast`: columns
in characters, other ranges for tuples and generators, and shifted columns in lines that do not round-trip.
"""

import ast
from collections.abc import Iterator

import libcst as cst

from migrate.transform.errors import EditError
from migrate.transform.source import Source

# For each node type, the field that holds a `cst.Name` or a pattern where `ast` has no expression.
_NON_EXPRESSION_FIELDS: frozendict[type[cst.CSTNode], str] = frozendict(
    {
        cst.Arg: "keyword",
        cst.Attribute: "attr",
        cst.ClassDef: "name",
        cst.ExceptHandler: "name",
        cst.ExceptStarHandler: "name",
        cst.FunctionDef: "name",
        cst.MatchCase: "pattern",
        cst.Param: "name",
    }
)
_SKIPPED_CST_TYPES = frozenset(
    {
        cst.SimpleWhitespace,
        cst.ParenthesizedWhitespace,
        cst.TrailingWhitespace,
        cst.EmptyLine,
        cst.Comma,
        cst.AssignEqual,
        cst.TypeParameters,
    }
)
_PAIRED_CST_TYPES = (cst.BaseExpression, cst.BaseSmallStatement, cst.BaseCompoundStatement)
# Their children are not paired. In particular, new code inside an f-string could not use the file's quotes.
_LEAF_AST_TYPES = (ast.Constant, ast.JoinedStr, ast.TemplateStr, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal)


class NodeIndex:
    """`ast_nodes` and `parents` cover each node that `find_cst_node` has returned, its ancestors and its children."""

    def __init__(self, source: Source, module: cst.Module) -> None:
        self.ast_nodes: dict[cst.CSTNode, ast.expr | ast.stmt] = {}
        self.parents: dict[cst.CSTNode, cst.CSTNode] = {}
        self._source = source
        self._cst_nodes: dict[ast.AST, cst.CSTNode] = {source.tree: module}
        self._expanded_nodes: set[ast.AST] = set()

    def find_cst_node(self, node: ast.AST) -> cst.CSTNode | None:
        """Return None if `node` has no counterpart, or is inside a string, a pattern or a type parameter."""
        path = [node]
        for ancestor in self._source.get_ancestors(node):
            if path[-1] in self._cst_nodes:
                break
            path.append(ancestor)
        for path_node in reversed(path):
            if path_node in self._cst_nodes and path_node not in self._expanded_nodes:
                self._pair_children(path_node)
        return self._cst_nodes.get(node)

    def _pair_children(self, node: ast.AST) -> None:
        self._expanded_nodes.add(node)
        if isinstance(node, _LEAF_AST_TYPES):
            return
        cst_node = self._cst_nodes[node]
        ast_children = list(_get_ast_children(node))
        if isinstance(node, ast.Subscript) and _has_implicit_tuple(cst_node):
            ast_children = [node.value, *_get_ast_children(node.slice)]
        ast_children.sort(key=lambda child: (child.lineno, child.col_offset))
        cst_children = list(self._get_cst_children(cst_node))
        if len(ast_children) != len(cst_children):
            raise EditError(f"LibCST and Python parse line {getattr(node, 'lineno', 1)} differently")
        for ast_child, cst_child in zip(ast_children, cst_children, strict=True):
            self._cst_nodes[ast_child] = cst_child
            self.ast_nodes[cst_child] = ast_child

    def _get_cst_children(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """Yield the nearest descendants that are statements or expressions in `ast`, and record their parents."""
        skipped_child = getattr(node, _NON_EXPRESSION_FIELDS.get(type(node), ""), None)
        for child in node.children:
            if type(child) in _SKIPPED_CST_TYPES or child is skipped_child:
                continue
            self.parents[child] = node
            if not isinstance(child, _PAIRED_CST_TYPES) or _is_merged_into_parent(child, node):
                yield from self._get_cst_children(child)
            else:
                yield child


def _get_ast_children(node: ast.AST) -> Iterator[ast.expr | ast.stmt]:
    """Yield the nearest descendants that are statements or expressions in LibCST."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.pattern | ast.type_param):
            continue
        if isinstance(child, ast.expr | ast.stmt) and not isinstance(child, ast.Starred | ast.Slice):
            yield child
        else:
            yield from _get_ast_children(child)


def _has_implicit_tuple(node: cst.CSTNode) -> bool:
    """Return whether `node` is a subscript such as `x[a, b]` or `x[*a]`, for which only `ast` has a tuple."""
    first = cst.ensure_type(node, cst.Subscript).slice[0]
    return isinstance(first.comma, cst.Comma) or (isinstance(first.slice, cst.Index) and bool(first.slice.star))


def _is_merged_into_parent(child: cst.CSTNode, parent: cst.CSTNode) -> bool:
    """Match a `child` that is not paired: `*a`, the `a or b` of `a or b or c`, or the tuple of `del a, b`."""
    if isinstance(child, cst.Tuple) and isinstance(parent, cst.Del):
        return not child.lpar
    if isinstance(child, cst.BooleanOperation) and isinstance(parent, cst.BooleanOperation):
        return not child.lpar and type(child.operator) is type(parent.operator)
    return isinstance(child, cst.StarredElement)
