"""Preserves the logical dates of converted DAGs."""

import libcst as cst

from migrate.model.edits import ExtendKeepDatesArgument, InsertKeepDates
from migrate.transform.context import EditContext
from migrate.transform.errors import EditError
from migrate.transform.passes.base import EditPass
from migrate.transform.syntax.arguments import find_keyword_argument, set_keyword_argument
from migrate.transform.syntax.expressions import append_entries
from migrate.transform.syntax.statements import Statement, StatementResult


class KeepDates(EditPass):
    """Inserts `keep_dates(...)` calls, and adds inputs to existing ones."""

    def __init__(self, context: EditContext) -> None:
        super().__init__(context)
        self._insertions = context.claim_statements(InsertKeepDates)
        self._extensions = context.claim_expressions(ExtendKeepDatesArgument)

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        """`keep_dates(cron, {a: x})` becomes `keep_dates(cron, {a: x, b: y})`."""
        for edit in self._extensions.get(original_node, ()):
            entries = cst.ensure_type(self.context.generator.build_expression(edit.entries), cst.Dict)
            hanging_indent = self.context.get_hanging_indent(original_node)
            argument = _find_argument(updated_node, edit.keyword)
            if argument is None:
                updated_node = set_keyword_argument(updated_node, edit.keyword, entries, hanging_indent)
            elif isinstance(argument.value, cst.Dict):
                extended = argument.with_changes(value=append_entries(argument.value, entries.elements, hanging_indent))
                arguments = [extended if other is argument else other for other in updated_node.args]
                updated_node = updated_node.with_changes(args=arguments)
            else:
                line_number = self.context.get_line_number(original_node)
                raise EditError(f"{edit.keyword} on line {line_number} is not a dict display")
        return updated_node

    def leave_statement(self, original_node: Statement, updated_node: Statement) -> StatementResult:
        if original_node not in self._insertions:
            return updated_node
        calls = [self.context.generator.build_statement(edit.call) for edit in self._insertions[original_node]]
        return cst.FlattenSentinel([updated_node, *calls])


def _find_argument(call: cst.Call, keyword: str) -> cst.Arg | None:
    """`inputs` can also be the second positional argument."""
    if keyword == "inputs" and len(call.args) > 1 and call.args[1].keyword is None:
        return call.args[1]
    return find_keyword_argument(call, keyword)
