"""Removes the sensors that datasets replace, and their dependencies."""

import libcst as cst

from migrate.model.edits import RemoveSensorExpression, RemoveSensorStatement, ReplaceSensor
from migrate.transform.context import EditContext
from migrate.transform.errors import EditError
from migrate.transform.passes.base import EditPass
from migrate.transform.syntax.arguments import remove_arguments
from migrate.transform.syntax.chains import continues_chain, is_chain, remove_operands
from migrate.transform.syntax.commas import Display, has_bare_generator
from migrate.transform.syntax.expressions import remove_elements
from migrate.transform.syntax.statements import Statement, StatementResult


class RemoveSensors(EditPass):
    """Removes statements, and removes or replaces the expressions that refer to a removed task."""

    def __init__(self, context: EditContext) -> None:
        super().__init__(context)
        self._replacements = context.claim_replacements(ReplaceSensor)
        self._statements = context.claim_statements(RemoveSensorStatement)
        self._expressions = set(context.claim_expressions(RemoveSensorExpression))
        self._add_emptied_chains()
        for node in [*self._statements, *self._expressions]:
            context.discard_node(node)

    def visit_Module(self, node: cst.Module) -> None:
        for expression in sorted(self._expressions, key=self.context.get_line_number):
            if not self._is_optional(expression) and not self.context.is_inside_deleted_code(expression):
                line_number = self.context.get_line_number(expression)
                raise EditError(f"the expression on line {line_number} is not an element, argument or chain operand")

    def leave_statement(self, original_node: Statement, updated_node: Statement) -> StatementResult:
        if original_node in self._statements:
            return cst.RemoveFromParent()
        return updated_node

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        """`chain(sensor, a)` becomes `chain(a)`."""
        if original_node in self.context.replaced_nodes:
            return updated_node
        if has_bare_generator(original_node) and original_node.args[0].value in self._expressions:
            # An earlier pass may have parenthesized the generator, which changes its identity.
            return remove_arguments(updated_node, {updated_node.args[0].value})
        return remove_arguments(updated_node, self._expressions)

    def leave_BinaryOperation(
        self, original_node: cst.BinaryOperation, updated_node: cst.BinaryOperation
    ) -> cst.BaseExpression:
        """`a >> sensor >> b` becomes `a >> b`. A chain is edited once, at its outermost operation."""
        parent = self.context.index.parents[original_node]
        if not is_chain(updated_node) or continues_chain(parent, original_node):
            return updated_node
        return remove_operands(updated_node, self._expressions, is_statement=isinstance(parent, cst.Expr))

    def leave_expression(
        self, original_node: cst.BaseExpression, updated_node: cst.BaseExpression
    ) -> cst.BaseExpression:
        """`[sensor, a]` becomes `[a]`, and a sensor that cannot be removed is replaced."""
        if edit := self._replacements.get(original_node):
            return self.context.build_replacement(original_node, edit.value)
        if isinstance(updated_node, Display):
            return remove_elements(updated_node, self._expressions)
        return updated_node

    def _add_emptied_chains(self) -> None:
        """Also remove each `>>` or `<<` operation whose two operands are removed."""
        pending = list(self._expressions)
        while pending:
            parent = self.context.index.parents[pending.pop()]
            if (
                is_chain(parent)
                and parent not in self._expressions
                and {parent.left, parent.right} <= self._expressions
            ):
                self._expressions.add(parent)
                pending.append(parent)

    def _is_optional(self, expression: cst.CSTNode) -> bool:
        """Return whether the parent of `expression` is valid without it."""
        parents = self.context.index.parents
        parent = parents[expression]
        if isinstance(parent, cst.Arg):
            return parent.keyword is None and parent.star != "**" and isinstance(parents[parent], cst.Call)
        if isinstance(parent, cst.Element | cst.StarredElement):
            return isinstance(parents[parent], Display)
        return is_chain(parent)
