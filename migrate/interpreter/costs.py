"""Charges steps for operations whose time or memory depends on the size of a value.

The step limit thereby bounds the total memory and time of an evaluation, identically on every machine.
"""

from pathlib import PurePath

from migrate.interpreter.core import Interpreter
from migrate.interpreter.objects import MAX_DATA_DEPTH, SCALAR_TYPES
from migrate.interpreter.values import SEQUENCES, Value

OBJECTS_PER_STEP = 4  # new tuples, numbers or conditional elements
ELEMENTS_PER_STEP = 20  # references that are copied to a new container
CHARACTERS_PER_STEP = 250  # also elements that are only read

_CONTAINER_COST = 20  # of visiting one nested container, in elements


def charge_allocation(interpreter: Interpreter, value: Value) -> None:
    """Consume the steps for the new `value`, but not for the values that it contains."""
    if isinstance(value, (str, bytes)):
        interpreter.consume_steps(len(value) // CHARACTERS_PER_STEP)
    elif isinstance(value, (list, tuple)):
        interpreter.consume_steps(len(value) // ELEMENTS_PER_STEP)
    elif isinstance(value, (dict, set, frozenset)):
        interpreter.consume_steps(len(value) // OBJECTS_PER_STEP)


def charge_traversal(interpreter: Interpreter, *values: Value) -> None:
    """Consume the steps for reading `values`. A nested container counts each time that it occurs."""
    size = 0
    for value in values:
        if isinstance(value, (str, bytes, range)):
            size += len(value)
        elif isinstance(value, PurePath):
            size += len(str(value))
        elif type(value) not in SCALAR_TYPES:
            size += _charge_container(interpreter, value, MAX_DATA_DEPTH)
    interpreter.consume_steps(size // CHARACTERS_PER_STEP)


def _charge_container(interpreter: Interpreter, value: Value, depth: int) -> int:
    """Return the size that is not charged yet. Charging early stops the traversal of a huge value at the limit."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if not depth or not isinstance(value, SEQUENCES):
        return 0
    size = _CONTAINER_COST + len(value)
    if not SCALAR_TYPES.issuperset(map(type, value)):
        size += sum(_charge_container(interpreter, element, depth - 1) for element in value)
    steps, remainder = divmod(size, CHARACTERS_PER_STEP)
    interpreter.consume_steps(steps)
    return remainder
