"""The objects that represent external and built-in code, and the test for whether a value is fully known."""

from dataclasses import dataclass

from migrate.interpreter.core import CallHandler, Interpreter, Object
from migrate.interpreter.frames import Invocation
from migrate.interpreter.values import MISSING, SEQUENCES, Value
from migrate.model import Unknown

MAX_DATA_DEPTH = 6
SCALAR_TYPES = frozenset({str, int, float, bool, type(None)})


@dataclass(frozen=True)
class ExternalName(Object):
    """A module, class, function or constant outside the scan, identified by its dotted `name`."""

    name: str

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        return interpreter.library.resolve(f"{self.name}.{name}")

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        return interpreter.library.call(interpreter, self, call)


@dataclass(eq=False, repr=False)
class NativeFunction(Object):
    """A function that the interpreter or a library implements."""

    function: CallHandler

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        return self.function(interpreter, call)


@dataclass(eq=False, repr=False)
class Sentinel(Object):
    """The result of `sentinel(name)`, which equals only itself."""

    name: str

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        return self.name if name == "__name__" else MISSING


def find_unknown(value: Value) -> Unknown | None:
    """Return the first unknown part of `value`, or None if Python's own operators can be applied to it.

    A container nested more than `MAX_DATA_DEPTH` levels deep counts as unknown.
    """
    if type(value) in SCALAR_TYPES:
        return None
    if isinstance(value, Unknown):
        return value
    if type(value) is list and SCALAR_TYPES.issuperset(map(type, value)):  # such as the arguments of a string method
        return None
    return _find_nested_unknown(value, MAX_DATA_DEPTH, visited=set())


def _find_nested_unknown(value: Value, depth: int, visited: set[tuple[int, int]]) -> Unknown | None:
    """`visited` has the id and depth of each container, since `[row] * 1000` contains one row many times."""
    if isinstance(value, Unknown):
        return value
    if isinstance(value, ExternalName):
        return Unknown(f"`{value.name}` is outside the scanned code")
    if not isinstance(value, (dict, SEQUENCES)) or (id(value), depth) in visited:
        return None
    if not depth:
        return Unknown("deeply nested data")
    visited.add((id(value), depth))
    if isinstance(value, dict):
        value = [*value, *value.values()]
    for element in value:
        if type(element) not in SCALAR_TYPES and (unknown := _find_nested_unknown(element, depth - 1, visited)):
            return unknown
    return None
