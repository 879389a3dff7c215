"""Finds the parameter through which a callback receives the context, whatever its name."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.interpreter import SEQUENCES, ConditionalValue, Function, Instance, Method, Partial, UnionValue, Value


class ContextParameter(NamedTuple):
    function: Function
    name: str


def find_context_parameters(callback: Value, bound_count: int = 0) -> Iterator[ContextParameter]:
    """Yield the first parameter after `bound_count` bound ones, of each function that `callback` may call."""
    if isinstance(callback, SEQUENCES):
        for element in callback:
            if not isinstance(element, SEQUENCES):
                yield from find_context_parameters(element, bound_count)
    match callback:
        case UnionValue():
            for option in callback.options:
                yield from find_context_parameters(option, bound_count)
        case ConditionalValue():
            yield from find_context_parameters(callback.value, bound_count)
        case Partial():
            yield from find_context_parameters(callback.function, bound_count + len(callback.preset.args) - 1)
        case Method():
            yield from find_context_parameters(callback.function, bound_count + 1)
        case Instance():
            method = callback.cls.find_attribute("__call__")
            if isinstance(method, Function):
                yield from find_context_parameters(method, bound_count + 1)
        case Function() if bound_count < len(callback.positional):
            yield ContextParameter(callback, callback.positional[bound_count])
        case Function() if callback.node.args.vararg:
            yield ContextParameter(callback, callback.node.args.vararg.arg)
