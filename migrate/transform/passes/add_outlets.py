"""Makes producer tasks emit datasets."""

import libcst as cst

from migrate.model.edits import AppendOutlet, InsertEmitter, OverrideOutlets, SetOutlets
from migrate.transform.context import EditContext
from migrate.transform.errors import EditError
from migrate.transform.passes.base import EditPass
from migrate.transform.syntax.arguments import convert_to_call, set_keyword_argument
from migrate.transform.syntax.commas import Display
from migrate.transform.syntax.expressions import append_elements, parenthesize_operand
from migrate.transform.syntax.gaps import NO_SPACE
from migrate.transform.syntax.statements import Statement, StatementResult


class AddOutlets(EditPass):
    """Adds a dataset to a task's `outlets`, or inserts a task that emits it."""

    def __init__(self, context: EditContext) -> None:
        super().__init__(context)
        self._new_arguments = context.claim_expressions(SetOutlets)
        self._appends = context.claim_expressions(AppendOutlet)
        self._overrides = context.claim_expressions(OverrideOutlets)
        self._emitters = context.claim_statements(InsertEmitter)
        for node, edits in self._new_arguments.items():
            context.declare_keyword(node, "outlets", edits)
        for node in self._appends:
            if not isinstance(node, Display):
                raise EditError(f"line {context.get_line_number(node)} has no list, tuple or set to add to")

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        """`Operator(...)` becomes `Operator(..., outlets=[dataset])`."""
        if original_node not in self._new_arguments:
            return updated_node
        return self._set_outlets(original_node, updated_node)

    def leave_Decorator(self, original_node: cst.Decorator, updated_node: cst.Decorator) -> cst.Decorator:
        """`@task` becomes `@task(outlets=[dataset])`."""
        target = original_node.decorator
        if target not in self._new_arguments or isinstance(target, cst.Call):
            return updated_node
        return updated_node.with_changes(decorator=self._set_outlets(target, convert_to_call(updated_node.decorator)))

    def leave_expression(
        self, original_node: cst.BaseExpression, updated_node: cst.BaseExpression
    ) -> cst.BaseExpression:
        """`[a]` becomes `[a, dataset]`, and a TaskFlow function `f` becomes `f.override(outlets=[dataset])`."""
        if original_node in self._appends and isinstance(updated_node, Display):
            datasets = [self.context.generator.build_expression(edit.dataset) for edit in self._appends[original_node]]
            return append_elements(updated_node, datasets, self.context.get_hanging_indent(original_node))
        if original_node in self._overrides:
            outlets = self._build_outlets(self._overrides[original_node])
            argument = cst.Arg(outlets, cst.Name("outlets"), cst.AssignEqual(NO_SPACE, NO_SPACE))
            return cst.Call(cst.Attribute(parenthesize_operand(updated_node), cst.Name("override")), [argument])
        return updated_node

    def leave_statement(self, original_node: Statement, updated_node: Statement) -> StatementResult:
        if original_node not in self._emitters:
            return updated_node
        statements = [updated_node]
        for edit in self._emitters[original_node]:
            statements.extend(map(self.context.generator.build_statement, edit.statements))
        return cst.FlattenSentinel(statements)

    def _set_outlets(self, target: cst.CSTNode, call: cst.Call) -> cst.Call:
        outlets = self._build_outlets(self._new_arguments[target])
        return set_keyword_argument(call, "outlets", outlets, self.context.get_hanging_indent(target))

    def _build_outlets(self, edits: list[SetOutlets] | list[OverrideOutlets]) -> cst.List:
        return cst.List([cst.Element(self.context.generator.build_expression(edit.dataset)) for edit in edits])
