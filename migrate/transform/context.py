"""The state that all passes over one file share."""

import ast
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import libcst as cst

from migrate.model import SourceRange
from migrate.model.edits import Code
from migrate.transform.errors import EditError
from migrate.transform.imports.binding import CodeUse
from migrate.transform.imports.changes import ImportChanges
from migrate.transform.node_index import NodeIndex
from migrate.transform.parsing import parse_module
from migrate.transform.source import Source
from migrate.transform.syntax.arguments import find_keyword_argument
from migrate.transform.syntax.blocks import Block
from migrate.transform.syntax.code_generator import CodeGenerator
from migrate.transform.syntax.entries import RemovedTail
from migrate.transform.syntax.expressions import copy_parentheses, find_adjacent_whitespace, parenthesize_operand
from migrate.transform.syntax.statements import StatementChanges

_ACCEPTS_ANY_EXPRESSION = (ast.stmt, ast.keyword, ast.List, ast.Tuple, ast.Set)


class LocatedEdit(Protocol):
    """A frozen dataclass that keeps any new code in fields of type `Code` or `tuple[Code, ...]`."""

    @property
    def location(self) -> SourceRange: ...


class _Target(NamedTuple):
    edit: LocatedEdit
    node: ast.expr | ast.stmt


class EditContext:
    """One parsed file and its edits.

    It is used in two phases. First, the constructor of each pass claims its edits with a `claim_*` method and
    declares the code that it deletes with `discard_node`. Then the walk over `module` uses `imports` and `generator`,
    which depend on all of those declarations.
    """

    def __init__(
        self,
        source: Source,
        edits: Sequence[LocatedEdit],
        encoding: str = "utf-8",
        exported_names: Collection[str] = (),
    ) -> None:
        self.source = source
        self.module = parse_module(source)
        self.index = NodeIndex(source, self.module)
        self.statement_changes = StatementChanges(self.index.ast_nodes)
        self.visited_nodes: set[cst.CSTNode] = {self.module}  # the edited nodes and their ancestors
        self.discarded_nodes: set[cst.CSTNode] = set()
        self.replaced_nodes: set[cst.CSTNode] = set()
        self.required_spaces: set[cst.CSTNode] = set()  # empty whitespace between a keyword and a replaced node
        self._edits = edits
        self._encoding = encoding
        self._exported_names = exported_names
        self._removed_tails: dict[cst.CSTNode, RemovedTail] = {}
        self._targets: list[_Target] = []

    def claim_statements[Edit: LocatedEdit](self, edit_type: type[Edit]) -> dict[cst.CSTNode, list[Edit]]:
        """Return the edits of `edit_type`, grouped by the statement at their location."""
        return self._claim_edits(edit_type, ast.stmt)

    def claim_expressions[Edit: LocatedEdit](self, edit_type: type[Edit]) -> dict[cst.CSTNode, list[Edit]]:
        """Return the edits of `edit_type`, grouped by the expression at their location. For `*a` that is `a`."""
        return self._claim_edits(edit_type, ast.expr)

    def claim_replacements[Edit: LocatedEdit](self, edit_type: type[Edit]) -> dict[cst.CSTNode, Edit]:
        """Like `claim_expressions`, for edits that replace the whole expression. Edits inside it are ignored."""
        replacements = {}
        for node, edits in self.claim_expressions(edit_type).items():
            ast_node = self.index.ast_nodes[node]
            if edits[0].location[1:] != _get_range(ast_node):
                raise EditError(f"the starred expression on line {ast_node.lineno} cannot be replaced")
            replacements[node] = edits[0]
            self.replaced_nodes.add(node)
            self._require_spaces_around(node)
        return replacements

    def discard_node(self, node: cst.CSTNode) -> None:
        """Declare that a pass deletes `node`. Edits in it are ignored, and imports that only it uses are removed."""
        self.discarded_nodes.add(node)

    def declare_keyword(self, node: cst.CSTNode, keyword: str, edits: Sequence[LocatedEdit]) -> None:
        """Declare that `edits` set `keyword` on the call or bare decorator `node`, and discard its current value.

        Raises `EditError` if `node` is neither, or if there is more than one edit.
        """
        line_number = self.get_line_number(node)
        if not isinstance(node, cst.Call) and not isinstance(self.index.parents[node], cst.Decorator):
            raise EditError(f"line {line_number} has no call to give {keyword}=")
        if len(edits) > 1:
            raise EditError(f"two edits disagree about {keyword}= on line {line_number}")
        if argument := find_keyword_argument(node, keyword):
            self.discard_node(argument.value)

    def include_in_walk(self, ast_node: ast.expr | ast.stmt) -> cst.CSTNode:
        """Make the walk reach the LibCST node for `ast_node`, and return that node."""
        node = self.index.find_cst_node(ast_node)
        if node is None:
            raise EditError(f"the expression at line {ast_node.lineno}, column {ast_node.col_offset} cannot be edited")
        self._include_path(node)
        return node

    def check_edits(self) -> None:
        """Raise `EditError` if no pass has claimed an edit, or if a replaced expression has a second edit."""
        claimed_edits = {target.edit for target in self._targets}
        for edit in self._edits:
            if edit not in claimed_edits:
                raise EditError(f"no pass handles {type(edit).__name__}")
        replaced_nodes = {self.index.ast_nodes[node] for node in self.replaced_nodes}
        first_edits: dict[ast.AST, LocatedEdit] = {}
        for edit, node in self._effective_targets:
            if node in replaced_nodes and first_edits.setdefault(node, edit) != edit:
                raise EditError(f"two edits disagree about line {node.lineno}")

    def build_replacement(self, node: cst.BaseExpression, code: Code) -> cst.BaseExpression:
        """Return `code` as an expression that can be substituted for the original `node`."""
        parent = self.source.parents[self.index.ast_nodes[node]]
        expression = self.generator.build_expression(code)
        is_argument = isinstance(parent, ast.Call) and parent.func is not self.index.ast_nodes[node]
        if not is_argument and not isinstance(parent, _ACCEPTS_ANY_EXPRESSION):
            expression = parenthesize_operand(expression)
        return copy_parentheses(node, expression)

    def is_inside_deleted_code(self, node: cst.CSTNode) -> bool:
        return self.source.parents[self.index.ast_nodes[node]] in self._deleted_ast_nodes

    def flatten_block[Node: cst.Module | cst.IndentedBlock](self, node: Node, indent: str = "") -> Block[Node]:
        return Block(node, indent, self.module.default_indent, self._removed_tails)

    def get_line_number(self, node: cst.CSTNode) -> int:
        return self.index.ast_nodes[node].lineno

    def get_hanging_indent(self, node: cst.CSTNode) -> str:
        """Return the indentation of a continuation line inside the brackets of `node`."""
        ast_node = self.index.ast_nodes[node]
        line_number = ast_node.lineno
        if isinstance(ast_node, ast.Call):
            line_number = ast_node.func.end_lineno or line_number
        return self.source.get_indent(line_number - 1) + self.source.indent_unit

    @cached_property
    def imports(self) -> ImportChanges:
        code_uses = [CodeUse(node, code) for edit, node in self._effective_targets for code in _get_new_code(edit)]
        return ImportChanges(self.source, code_uses, self._deleted_ast_nodes, self._exported_names)

    @cached_property
    def generator(self) -> CodeGenerator:
        return CodeGenerator(self.source.preferred_quote, self._encoding, self.imports.local_names)

    def _claim_edits[Edit: LocatedEdit](
        self, edit_type: type[Edit], node_type: type[ast.expr | ast.stmt]
    ) -> dict[cst.CSTNode, list[Edit]]:
        edits_by_node: dict[cst.CSTNode, list[Edit]] = {}
        for edit in self._edits:
            if isinstance(edit, edit_type):
                ast_node = self._find_ast_node(edit.location, node_type)
                self._targets.append(_Target(edit, ast_node))
                edits_by_node.setdefault(self.include_in_walk(ast_node), []).append(edit)
        return edits_by_node

    def _find_ast_node(self, location: SourceRange, node_type: type[ast.expr | ast.stmt]) -> ast.expr | ast.stmt:
        for node in self._ast_nodes_by_range.get(location[1:], ()):
            if isinstance(node, node_type):
                return node.value if isinstance(node, ast.Starred) else node
        kind = "statement" if node_type is ast.stmt else "expression"
        raise EditError(f"line {location.line} has no {kind} that can be edited at column {location.column}")

    @cached_property
    def _ast_nodes_by_range(self) -> dict[tuple[int | None, ...], list[ast.expr | ast.stmt]]:
        edited_lines = {edit.location.line for edit in self._edits}
        nodes: dict[tuple[int | None, ...], list[ast.expr | ast.stmt]] = {}
        for node in self.source.parents:
            if isinstance(node, (ast.expr, ast.stmt)) and node.lineno in edited_lines:
                nodes.setdefault(_get_range(node), []).append(node)
        return nodes

    def _include_path(self, node: cst.CSTNode) -> None:
        while node not in self.visited_nodes:
            self.visited_nodes.add(node)
            node = self.index.parents[node]

    def _require_spaces_around(self, node: cst.CSTNode) -> None:
        """In `x if[a]else y`, only the brackets of `[a]` separate it from the keywords."""
        if isinstance(node, cst.GeneratorExp) and not node.lpar:  # Its `ast` range includes the call's parentheses.
            return
        ast_node = self.index.ast_nodes[node]
        start = self.source.get_offset(ast_node.lineno, ast_node.col_offset)
        end = self.source.get_offset(ast_node.end_lineno or 0, ast_node.end_col_offset or 0)
        for offset, direction in ((start - 1, -1), (end, 1)):
            if self.source.text[offset].isalpha():
                *owners, whitespace = find_adjacent_whitespace(node, self.index.parents, direction)
                self.visited_nodes.update(owners)
                self.required_spaces.add(whitespace)

    @cached_property
    def _deleted_ast_nodes(self) -> set[ast.AST]:
        """Every node that is absent from the result."""
        deleted_nodes: set[ast.AST] = set()
        pending: list[ast.AST] = [self.index.ast_nodes[node] for node in self.discarded_nodes | self.replaced_nodes]
        while pending:
            node = pending.pop()
            if node not in deleted_nodes:
                deleted_nodes.add(node)
                pending.extend(ast.iter_child_nodes(node))
        return deleted_nodes

    @cached_property
    def _effective_targets(self) -> list[_Target]:
        """The targets outside deleted code. A discarded statement still anchors the statements inserted after it."""
        discarded_nodes = {self.index.ast_nodes[node] for node in self.discarded_nodes}
        return [
            target
            for target in self._targets
            if self.source.parents[target.node] not in self._deleted_ast_nodes
            and (isinstance(target.node, ast.stmt) or target.node not in discarded_nodes)
        ]


def _get_range(node: ast.expr | ast.stmt) -> tuple[int | None, ...]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _get_new_code(edit: LocatedEdit) -> Iterator[Code]:
    for value in vars(edit).values():
        if isinstance(value, Code):
            yield value
        elif isinstance(value, tuple):
            yield from (item for item in value if isinstance(item, Code))
