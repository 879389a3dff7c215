"""Corrects the arguments of sensors, for `check --fix`."""

import libcst as cst

from migrate.model.edits import ReplaceSensorArgument, SetSensorArgument
from migrate.transform.context import EditContext
from migrate.transform.passes.base import EditPass
from migrate.transform.syntax.arguments import convert_to_call, set_keyword_argument


class FixSensorArguments(EditPass):
    """Sets a keyword argument of a sensor, or replaces the expression that supplies one."""

    def __init__(self, context: EditContext) -> None:
        super().__init__(context)
        self._new_arguments = context.claim_expressions(SetSensorArgument)
        self._replacements = context.claim_replacements(ReplaceSensorArgument)
        for node, edits in self._new_arguments.items():
            for keyword in dict.fromkeys(edit.keyword for edit in edits):
                context.declare_keyword(node, keyword, [edit for edit in edits if edit.keyword == keyword])

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        """`Sensor(...)` becomes `Sensor(..., keyword=value)`."""
        return self._set_arguments(original_node, updated_node)

    def leave_Decorator(self, original_node: cst.Decorator, updated_node: cst.Decorator) -> cst.Decorator:
        """`@task.sensor` becomes `@task.sensor(keyword=value)`."""
        target = original_node.decorator
        if target not in self._new_arguments or isinstance(target, cst.Call):
            return updated_node
        return updated_node.with_changes(decorator=self._set_arguments(target, convert_to_call(updated_node.decorator)))

    def leave_expression(
        self, original_node: cst.BaseExpression, updated_node: cst.BaseExpression
    ) -> cst.BaseExpression:
        if edit := self._replacements.get(original_node):
            return self.context.build_replacement(original_node, edit.value)
        return updated_node

    def _set_arguments(self, target: cst.CSTNode, call: cst.Call) -> cst.Call:
        for edit in self._new_arguments.get(target, ()):
            value = self.context.generator.build_expression(edit.value)
            call = set_keyword_argument(call, edit.keyword, value, self.context.get_hanging_indent(target))
        return call
