"""The methods of lists, sets and dicts."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from migrate.interpreter.containers import (
    add_elements,
    charge_key_search,
    get_elements,
    get_entries,
    get_keys,
    get_values,
    invalidate_elements,
    look_up_key,
    make_unknown_elements,
    pop_key,
    set_item,
    update_mapping,
)
from migrate.interpreter.core import Interpreter
from migrate.interpreter.costs import charge_allocation, charge_traversal
from migrate.interpreter.frames import Invocation
from migrate.interpreter.objects import NativeFunction, find_unknown
from migrate.interpreter.values import MISSING, FrozenDict, Value
from migrate.model import Unknown

type _MethodHandler = Callable[[Value, Interpreter, Invocation], Value]

# The real method is called for these, if the container and the arguments are fully known.
_MUTATING_METHODS = frozenset({"insert", "remove", "pop", "clear", "sort", "reverse", "discard", "popitem"})
_READING_METHODS = frozenset({"index", "count", "union", "intersection", "difference", "issubset", "issuperset"})


def find_container_method(container: Value, name: str) -> Value:
    """Return the method `name` bound to `container`, or MISSING."""
    handlers = _DICT_METHODS if isinstance(container, dict) else _LIST_AND_SET_METHODS
    if name in handlers:
        return NativeFunction(partial(handlers[name], container))
    if (name in _MUTATING_METHODS or name in _READING_METHODS) and hasattr(container, name):
        return NativeFunction(partial(_call_real_method, container, name))
    return MISSING


def call_dict(interpreter: Interpreter, call: Invocation) -> Value:
    mapping = interpreter.register_container({})
    _call_update(mapping, interpreter, call)
    return mapping


def _call_real_method(container: Value, name: str, interpreter: Interpreter, call: Invocation) -> Value:
    charge_traversal(interpreter, container, *call.args)
    is_mutation = name in _MUTATING_METHODS
    is_conditional = is_mutation and interpreter.begin_mutation(container) is not None
    if not is_conditional and not call.kwargs and not find_unknown([container, call.args]):
        with suppress(LookupError, TypeError, ValueError):
            result = getattr(container, name)(*call.args)
            if not is_mutation:
                charge_allocation(interpreter, result)
            return result
    if is_mutation:
        invalidate_elements(interpreter, container)
    if name == "insert":
        container.append(make_unknown_elements(interpreter.make_unknown("an insertion", call.node)))
    return interpreter.make_unknown(f"`.{name}(...)` of values that are not all known", call.node)


def _call_get(mapping: dict[Value, Value], interpreter: Interpreter, call: Invocation) -> Value:
    key = call.get_argument(0, "key")
    charge_key_search(interpreter, mapping, key)
    return look_up_key(mapping, key, call.get_argument(1, "default"))


def _call_pop(mapping: dict[Value, Value], interpreter: Interpreter, call: Invocation) -> Value:
    return pop_key(interpreter, mapping, call.get_argument(0, "key"), call.get_argument(1, "default", MISSING))


def _call_setdefault(mapping: dict[Value, Value], interpreter: Interpreter, call: Invocation) -> Value:
    key = call.get_argument(0, "key")
    charge_key_search(interpreter, mapping, key)
    value = look_up_key(mapping, key, call.get_argument(1, "default"))
    if not isinstance(key, Unknown):
        set_item(interpreter, mapping, key, value)
    return value


def _call_update(mapping: dict[Value, Value], interpreter: Interpreter, call: Invocation) -> None:
    for other in (*call.args, call.kwargs):
        update_mapping(interpreter, mapping, other)


def _call_view(
    get_view: Callable[[Value], list[Value]], mapping: dict[Value, Value], interpreter: Interpreter, call: Invocation
) -> Value:
    charge_allocation(interpreter, mapping)
    return get_view(mapping)


def _call_copy(container: Value, interpreter: Interpreter, call: Invocation) -> Value:
    if isinstance(container, FrozenDict):
        return container
    charge_allocation(interpreter, container)
    return interpreter.register_container(container.copy())


def _call_append(container: Value, interpreter: Interpreter, call: Invocation) -> None:
    add_elements(interpreter, container, call.args[:1])


def _call_extend(container: Value, interpreter: Interpreter, call: Invocation) -> None:
    add_elements(interpreter, container, get_elements(interpreter, call.get_argument(0)))


_DICT_METHODS: dict[str, _MethodHandler] = {
    "copy": _call_copy,
    "get": _call_get,
    "items": partial(_call_view, get_entries),
    "keys": partial(_call_view, get_keys),
    "pop": _call_pop,
    "setdefault": _call_setdefault,
    "update": _call_update,
    "values": partial(_call_view, get_values),
}
_LIST_AND_SET_METHODS: dict[str, _MethodHandler] = {
    "add": _call_append,
    "append": _call_append,
    "copy": _call_copy,
    "extend": _call_extend,
    "update": _call_extend,
}
