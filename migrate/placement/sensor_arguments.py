"""Writes the arguments that `keep_dates` takes over from a sensor."""

from datetime import timedelta

from migrate.model import SensorArgument, SourceRange
from migrate.model.plan import CarriedArgument
from migrate.placement.expressions import copy_expression
from migrate.placement.snippets import Snippet, build_list, build_string, build_timedelta
from migrate.placement.syntax import SyntaxTrees


def build_sensor_argument(trees: SyntaxTrees, argument: CarriedArgument, statement: SourceRange) -> Snippet | None:
    """Return the value of `argument` for a call after `statement`, as written if possible. None if there is no way."""
    for source in argument.sensor.constructor_call.arguments.get(argument.keyword, ()):
        if snippet := copy_expression(trees, source.value, statement):
            return snippet
    if argument.keyword == "email" and argument.value:
        return None  # a copy would not follow later changes to the list of recipients
    return _build_literal(argument.value)


def _build_literal(value: SensorArgument) -> Snippet | None:
    match value:
        case None | bool() | int() | float():
            return (repr(value),)
        case str():
            return build_string(value)
        case timedelta() if not value.microseconds:
            return build_timedelta(value)
        case tuple() if all(isinstance(element, str) for element in value):
            return build_list(build_string(str(element)) for element in value)
    return None
