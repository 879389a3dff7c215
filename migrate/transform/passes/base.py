"""The base class of the passes, and the transformer that runs several of them in one walk."""

from collections.abc import Sequence
from typing import cast

import libcst as cst

from migrate.transform.context import EditContext
from migrate.transform.syntax.gaps import SPACE
from migrate.transform.syntax.statements import Statement, StatementResult


class EditPass(cst.CSTTransformer):
    """A transformer that applies one group of edits. `context.module.visit(SomePass(context))` runs it alone.

    A subclass claims its edits in `__init__` and applies them in `leave_*` methods, where it looks them up by
    `original_node`. It differs from a plain `CSTTransformer` as follows:

    - `visit_*` and `leave_*` are called only for edited nodes and their ancestors, and never inside deleted code.
      Attribute methods such as `visit_Call_args` are not called.
    - `leave_expression` and `leave_statement` are called for every type of expression or statement.
    - A statement is removed by returning `cst.RemoveFromParent()`, and others are inserted after it by returning
      `cst.FlattenSentinel([updated_node, ...])`. Both take effect when the walk leaves the enclosing block, where
      comments and blank lines can be adjusted. Until then a block's `body` must keep its length.
    """

    def __init__(self, context: EditContext) -> None:
        super().__init__()
        self.context = context
        self._indents = [""]

    def leave_expression(
        self, original_node: cst.BaseExpression, updated_node: cst.BaseExpression
    ) -> cst.BaseExpression:
        return updated_node

    def leave_statement(self, original_node: Statement, updated_node: Statement) -> StatementResult:
        return updated_node

    def call_visit_methods(self, node: cst.CSTNode) -> None:
        super().on_visit(node)

    def call_leave_methods(self, original_node: cst.CSTNode, updated_node: cst.CSTNode) -> cst.CSTNode:
        record_result = self.context.statement_changes.record_result
        result: cst.CSTNode | cst.RemovalSentinel | cst.FlattenSentinel[cst.CSTNode] = updated_node
        if type(updated_node) is type(original_node):  # An earlier pass may have changed the type.
            result = super().on_leave(original_node, updated_node)
        if isinstance(original_node, Statement):
            statement = record_result(original_node, cast(Statement, updated_node), cast(StatementResult, result))
            return record_result(original_node, statement, self.leave_statement(original_node, statement))
        if not isinstance(result, cst.CSTNode):
            raise TypeError(f"leave_{type(original_node).__name__} must return a node, not {result!r}")
        if isinstance(original_node, cst.BaseExpression) and isinstance(result, cst.BaseExpression):
            return self.leave_expression(original_node, result)
        return result

    def on_visit(self, node: cst.CSTNode) -> bool:
        context = self.context
        if node not in context.visited_nodes or node in context.discarded_nodes or node in context.replaced_nodes:
            return False
        if isinstance(node, cst.IndentedBlock | cst.Match):
            self._indents.append(self._indents[-1] + (node.indent or context.module.default_indent))
        self.call_visit_methods(node)
        return True

    def on_leave[Node: cst.CSTNode](self, original_node: Node, updated_node: Node) -> Node:
        context = self.context
        if original_node not in context.visited_nodes:
            return cast(Node, SPACE) if original_node in context.required_spaces else updated_node
        is_discarded = original_node in context.discarded_nodes
        if is_discarded and isinstance(original_node, cst.BaseExpression):
            return updated_node  # The parent's `leave_*` method recognizes it by identity.
        node = self.call_leave_methods(original_node, updated_node)
        node = self._apply_statement_changes(original_node, node)
        if isinstance(original_node, cst.IndentedBlock | cst.Match) and not is_discarded:
            self._indents.pop()
        return cast(Node, node)

    def on_visit_attribute(self, node: cst.CSTNode, attribute: str) -> None:
        pass

    def on_leave_attribute(self, original_node: cst.CSTNode, attribute: str) -> None:
        pass

    def _apply_statement_changes(self, original_node: cst.CSTNode, node: cst.CSTNode) -> cst.CSTNode:
        changes = self.context.statement_changes
        if isinstance(node, cst.SimpleStatementLine | cst.SimpleStatementSuite):
            return changes.apply_to_line(cst.ensure_type(original_node, type(node)), node)
        if isinstance(node, cst.If):
            changes.propagate_elif_removal(cst.ensure_type(original_node, cst.If))
        elif isinstance(node, cst.IndentedBlock | cst.Module):
            original_block = cst.ensure_type(original_node, type(node))
            if changes.has_changes(original_block.body):
                block = self.context.flatten_block(node, self._indents[-1])
                return block.apply_changes(changes.pop_changes(original_block.body))
        return node


class CombinedPass(EditPass):
    """Runs `passes` in one walk. At each node, a pass receives the result of the previous one as `updated_node`."""

    def __init__(self, context: EditContext, passes: Sequence[EditPass]) -> None:
        super().__init__(context)
        self._passes = passes

    def call_visit_methods(self, node: cst.CSTNode) -> None:
        for edit_pass in self._passes:
            edit_pass.call_visit_methods(node)

    def call_leave_methods(self, original_node: cst.CSTNode, updated_node: cst.CSTNode) -> cst.CSTNode:
        for edit_pass in self._passes:
            updated_node = edit_pass.call_leave_methods(original_node, updated_node)
        return updated_node
