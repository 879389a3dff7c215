"""Real calls of library functions that have no side effects. The scanned code itself is never run."""

from collections.abc import Callable

from migrate.interpreter.classes import unwrap_enum
from migrate.interpreter.core import CallHandler, Interpreter, Object
from migrate.interpreter.costs import OBJECTS_PER_STEP, charge_allocation, charge_traversal
from migrate.interpreter.frames import Invocation
from migrate.interpreter.objects import find_unknown
from migrate.interpreter.values import MAX_INTEGER_BITS, MAX_SIZE, Value, derive_unknown
from migrate.model import Unknown


def wrap_pure(function: Callable[..., Value]) -> CallHandler:
    return lambda interpreter, call: call_pure(interpreter, function, call)


def call_pure(interpreter: Interpreter, function: Callable[..., Value], call: Invocation) -> Value:
    """Return the result of `function` if the arguments are known data and it does not raise, else an `Unknown`."""
    args = [unwrap_enum(argument) for argument in call.args]
    receiver = getattr(function, "__self__", None)
    if unknown := find_unknown(args) or find_unknown(call.kwargs):
        interpreter.possible_error_count += 1
        cause = Unknown(unknown.cause, unknown.location or call.location)
        return derive_unknown(cause, receiver, args, call.kwargs)
    arguments = [*args, *call.kwargs.values()]
    charge_traversal(interpreter, receiver, *arguments)
    if any(isinstance(argument, Object) for argument in args) or _may_exceed_size_limit(function, arguments):
        return interpreter.make_unknown("a value that cannot be worked out", call.node)
    try:
        result = function(*args, **call.kwargs)
    except Exception as error:  # arbitrary arguments can make `function` raise any exception
        return interpreter.make_unknown(f"a call that raises {type(error).__name__}", call.node)
    if isinstance(result, int) and result.bit_length() > MAX_INTEGER_BITS:
        return interpreter.make_unknown("a value past the size limit", call.node)
    if isinstance(result, list):  # of new strings, as from `split`
        interpreter.consume_steps(len(result) // OBJECTS_PER_STEP)
    charge_allocation(interpreter, result)
    return interpreter.register_container(result)


def _may_exceed_size_limit(function: Callable[..., Value], arguments: list[Value]) -> bool:
    """Return whether `function` is a string method that may add more than `MAX_SIZE` characters."""
    receiver = getattr(function, "__self__", None)
    if not isinstance(receiver, str):
        return False
    match function.__name__, arguments:
        case "replace", [str(old), str(new), *_]:
            return receiver.count(old) * len(new) > MAX_SIZE
        case "center" | "ljust" | "rjust" | "zfill", [int(width), *_]:
            return width > MAX_SIZE
        case "expandtabs", [int(tab_size)]:
            return receiver.count("\t") * tab_size > MAX_SIZE
        case "translate", [dict() | list() | tuple() as table]:
            replacements = table.values() if isinstance(table, dict) else table
            return any(isinstance(text, str) and len(receiver) * (len(text) - 1) > MAX_SIZE for text in replacements)
    return False
