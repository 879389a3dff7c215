"""Changes the schedule of consumer DAGs."""

import libcst as cst

from migrate.model.edits import (
    AppendScheduleDatasets,
    Code,
    RenameScheduleArgument,
    RenameScheduleKey,
    ReplaceScheduleValue,
    SetScheduleArgument,
)
from migrate.transform.context import EditContext
from migrate.transform.errors import EditError
from migrate.transform.passes.base import EditPass
from migrate.transform.syntax.arguments import (
    convert_to_call,
    find_keyword_argument,
    remove_arguments,
    rename_keyword_argument,
    set_keyword_argument,
)
from migrate.transform.syntax.expressions import append_elements

_KEYWORD = "schedule"


class SetSchedule(EditPass):
    """Sets `schedule` where the DAG's schedule is written, and renames older keywords such as `schedule_interval`."""

    def __init__(self, context: EditContext) -> None:
        super().__init__(context)
        self._new_arguments = context.claim_expressions(SetScheduleArgument)
        self._renamed_arguments = context.claim_expressions(RenameScheduleArgument)
        self._renamed_keys = context.claim_replacements(RenameScheduleKey)
        self._replaced_values = context.claim_replacements(ReplaceScheduleValue)
        self._appends = context.claim_expressions(AppendScheduleDatasets)
        for node, edits in self._new_arguments.items():
            context.declare_keyword(node, _KEYWORD, [*edits, *self._renamed_arguments.get(node, ())])
            if old_argument := find_keyword_argument(node, edits[0].old_keyword):
                context.discard_node(old_argument.value)
        for node, renames in self._renamed_arguments.items():
            for rename in renames:
                self._check_rename(node, rename.old_keyword)

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        """`DAG(schedule_interval=old)` becomes `DAG(schedule=new)`, or `DAG(schedule=old)` for a rename."""
        if original_node in self._new_arguments:
            return self._set_schedule(original_node, updated_node)
        for edit in self._renamed_arguments.get(original_node, ()):
            updated_node = rename_keyword_argument(updated_node, edit.old_keyword, _KEYWORD)
        return updated_node

    def leave_Decorator(self, original_node: cst.Decorator, updated_node: cst.Decorator) -> cst.Decorator:
        """`@dag` becomes `@dag(schedule=new)`."""
        target = original_node.decorator
        if target not in self._new_arguments or isinstance(target, cst.Call):
            return updated_node
        return updated_node.with_changes(decorator=self._set_schedule(target, convert_to_call(updated_node.decorator)))

    def leave_List(self, original_node: cst.List, updated_node: cst.List) -> cst.BaseExpression:
        """`[a]` becomes `[a, dataset]`."""
        if original_node not in self._appends:
            return updated_node
        codes = [code for edit in self._appends[original_node] for code in edit.datasets]
        datasets = map(self.context.generator.build_expression, codes)
        return append_elements(updated_node, datasets, self.context.get_hanging_indent(original_node))

    def leave_expression(
        self, original_node: cst.BaseExpression, updated_node: cst.BaseExpression
    ) -> cst.BaseExpression:
        """Replace a schedule value or a dict key that is written outside the DAG's call."""
        if original_node in self._renamed_keys:
            return self.context.build_replacement(original_node, Code(repr(_KEYWORD)))
        if edit := self._replaced_values.get(original_node):
            return self.context.build_replacement(original_node, edit.value)
        return updated_node

    def _set_schedule(self, target: cst.CSTNode, call: cst.Call) -> cst.Call:
        edit = self._new_arguments[target][0]
        hanging_indent = self.context.get_hanging_indent(target)
        old_argument = find_keyword_argument(call, edit.old_keyword)
        if old_argument and edit.old_keyword and edit.old_keyword != _KEYWORD:
            if find_keyword_argument(call, _KEYWORD):
                call = remove_arguments(call, {old_argument.value})
            else:
                call = rename_keyword_argument(call, edit.old_keyword, _KEYWORD)
        return set_keyword_argument(call, _KEYWORD, self.context.generator.build_expression(edit.value), hanging_indent)

    def _check_rename(self, node: cst.CSTNode, old_keyword: str) -> None:
        arguments = {find_keyword_argument(node, old_keyword), find_keyword_argument(node, _KEYWORD)} - {None}
        if len(arguments) != 1:
            line_number = self.context.get_line_number(node)
            raise EditError(f"{old_keyword}= on line {line_number} cannot be renamed to {_KEYWORD}=")
