"""Python's builtin functions. One that returns an iterator in Python returns a list here."""

import ast
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial

from migrate.interpreter.attributes import find_attribute, get_attribute, set_attribute
from migrate.interpreter.classes import Class, Instance, Super
from migrate.interpreter.container_methods import call_dict
from migrate.interpreter.containers import (
    find_conditional,
    get_elements,
    invalidate_elements,
    make_conditional,
    make_set,
    make_unknown_elements,
    map_elements,
)
from migrate.interpreter.core import CallHandler, Interpreter, Object
from migrate.interpreter.costs import OBJECTS_PER_STEP, charge_traversal
from migrate.interpreter.frames import Invocation
from migrate.interpreter.functions import Descriptor, Function, Method, Partial
from migrate.interpreter.objects import ExternalName, Sentinel, find_unknown
from migrate.interpreter.operators import apply_binary_operator, compute_all, compute_any, get_truth_value
from migrate.interpreter.pure_calls import wrap_pure
from migrate.interpreter.strings import format_value
from migrate.interpreter.values import MAX_SIZE, MISSING, Condition, FrozenDict, Value, copy_unknown
from migrate.model import Unknown

_MAX_RANGE_BOUND = MAX_SIZE**2
_TYPES_BY_NAME: dict[str, type] = {
    **{f"builtins.{cls.__name__}": cls for cls in (str, int, float, bool, list, tuple, dict, set)},
    **{f"datetime.{cls.__name__}": cls for cls in (datetime, date, timedelta)},
    "builtins.frozendict": FrozenDict,
    "builtins.sentinel": Sentinel,
}


def _get_argument_elements(interpreter: Interpreter, call: Invocation) -> list[Value]:
    """Return the elements of the first positional argument, or an empty list if there is none."""
    if not call.args:
        return []
    return get_elements(interpreter, call.args[0])


def _call_list(interpreter: Interpreter, call: Invocation) -> Value:
    return interpreter.register_container(_get_argument_elements(interpreter, call))


def _call_set(interpreter: Interpreter, call: Invocation) -> Value:
    return make_set(interpreter, _get_argument_elements(interpreter, call))


def _call_sentinel(interpreter: Interpreter, call: Invocation) -> Value:
    name = call.get_argument(0)
    if isinstance(name, str) and not call.kwargs:
        return Sentinel(name)
    return interpreter.library.call_unknown(interpreter, ExternalName("builtins.sentinel"), call)


def _call_len(interpreter: Interpreter, call: Invocation) -> Value:
    if isinstance(sized := call.get_argument(0), (str, range)):
        return len(sized)
    elements = _get_argument_elements(interpreter, call)
    if conditional := find_conditional(elements):
        return copy_unknown(conditional)
    return len(elements)


def _call_enumerate(interpreter: Interpreter, call: Invocation) -> Value:
    elements = _get_argument_elements(interpreter, call)
    interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    start = call.get_argument(1, "start", 0)
    conditional = find_conditional(elements)
    if conditional is None and isinstance(start, int):
        return list(enumerate(elements, start))
    cause = conditional or interpreter.make_unknown("a start", call.node)
    return map_elements(elements, lambda element: (copy_unknown(cause), element))


def _call_zip(interpreter: Interpreter, call: Invocation) -> Value:
    columns = [get_elements(interpreter, argument) for argument in call.args]
    for column in columns:
        if conditional := find_conditional(column):
            return [make_unknown_elements(conditional)]
    rows = list(zip(*columns, strict=False))
    interpreter.consume_steps(len(rows) // OBJECTS_PER_STEP)
    return rows


def _call_sorted(interpreter: Interpreter, call: Invocation) -> Value:
    elements = _get_argument_elements(interpreter, call)
    sort_keys = elements
    if key_function := call.kwargs.get("key"):
        sort_keys = [interpreter.call_implicitly(key_function, element) for element in elements]
    charge_traversal(interpreter, sort_keys)
    if not find_conditional(elements):
        with suppress(TypeError):  # raised for unknown sort keys
            indexes = sorted(
                range(len(elements)), key=sort_keys.__getitem__, reverse=call.kwargs.get("reverse") is True
            )
            return interpreter.register_container([elements[index] for index in indexes])
    invalidate_elements(interpreter, elements)
    return elements


def _call_map(interpreter: Interpreter, call: Invocation) -> Value:
    elements = get_elements(interpreter, call.get_argument(1))
    return map_elements(elements, partial(interpreter.call_implicitly, call.get_argument(0)))


def _call_filter(interpreter: Interpreter, call: Invocation) -> Value:
    predicate = call.get_argument(0)
    selected = []
    for element in get_elements(interpreter, call.get_argument(1)):
        result = element if predicate is None else interpreter.call_implicitly(predicate, element)
        truth_value = get_truth_value(result)
        if isinstance(truth_value, Unknown):
            selected.append(make_conditional(element, Condition(truth_value, outer=None)))
        elif truth_value:
            selected.append(element)
    return selected


def _get_truth_values(interpreter: Interpreter, call: Invocation) -> list[bool | Unknown]:
    elements = _get_argument_elements(interpreter, call)
    interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    return [get_truth_value(element) for element in elements]


def _call_all(interpreter: Interpreter, call: Invocation) -> Value:
    return compute_all(_get_truth_values(interpreter, call))


def _call_any(interpreter: Interpreter, call: Invocation) -> Value:
    return compute_any(_get_truth_values(interpreter, call))


def _call_sum(interpreter: Interpreter, call: Invocation) -> Value:
    total = call.get_argument(1, "start", 0)
    for element in _get_argument_elements(interpreter, call):
        interpreter.consume_steps()
        total = apply_binary_operator(interpreter, ast.Add, total, element)
    return total


def _call_next(interpreter: Interpreter, call: Invocation) -> Value:
    # The position of an iterator is not tracked, and one that is held in a variable may have advanced.
    is_new_iterator = isinstance(call.node, ast.Call) and call.node.args and not isinstance(call.node.args[0], ast.Name)
    candidates = [*_get_argument_elements(interpreter, call), *call.args[1:]]
    if is_new_iterator and candidates and not find_conditional(candidates[:1]):
        return candidates[0]
    return interpreter.make_unknown("an iterator", call.node)


def _call_isinstance(interpreter: Interpreter, call: Invocation) -> Value:
    value = call.get_argument(0)
    classes = call.get_argument(1)
    if not isinstance(classes, tuple):
        classes = (classes,)
    return compute_any([_is_instance(interpreter, value, cls) for cls in classes])


def _is_instance(interpreter: Interpreter, value: Value, cls: Value) -> bool | Unknown:
    if isinstance(value, (Unknown, ExternalName)) and (unknown := find_unknown(value)):
        return copy_unknown(unknown)
    if isinstance(value, Instance) and cls in value.cls.mro:
        return True
    if isinstance(cls, ExternalName) and cls.name in _TYPES_BY_NAME:
        if isinstance(value, FrozenDict):  # in Python, `frozendict` does not derive from `dict`
            return _TYPES_BY_NAME[cls.name] is FrozenDict
        return isinstance(value, _TYPES_BY_NAME[cls.name])
    if isinstance(cls, Class):
        return False
    return interpreter.library.is_instance(interpreter, value, cls)


def _call_getattr(interpreter: Interpreter, call: Invocation) -> Value:
    name = call.get_argument(1)
    if not isinstance(name, str):
        return interpreter.make_unknown("an attribute whose name is not known", call.node)
    if len(call.args) > 2 and _call_hasattr(interpreter, call) is False:
        return call.args[2]
    return get_attribute(interpreter, call.get_argument(0), name)


def _call_hasattr(interpreter: Interpreter, call: Invocation) -> Value:
    owner = call.get_argument(0)
    name = call.get_argument(1)
    if isinstance(name, str) and not isinstance(owner, (Unknown, ExternalName)):
        if find_attribute(interpreter, owner, name) is not MISSING:
            return True
        if isinstance(owner, Instance) and not owner.cls.external_bases:
            return False
    return interpreter.make_unknown("`hasattr` of an object that is not known", call.node)


def _call_setattr(interpreter: Interpreter, call: Invocation) -> None:
    name = call.get_argument(1)
    if isinstance(name, str):
        set_attribute(interpreter, call.get_argument(0), name, call.get_argument(2))


def _call_super(interpreter: Interpreter, call: Invocation) -> Value:
    cls = interpreter.frame.owner
    instance = None
    if len(call.args) == 2:
        cls, instance = call.args
    elif method_call := interpreter.frame.invocation:
        instance = method_call.get_argument(0, "self")
    if isinstance(instance, Instance):
        return Super(instance, cls)
    return interpreter.make_unknown("`super()`", call.node)


def _call_callable(interpreter: Interpreter, call: Invocation) -> Value:
    value = call.get_argument(0)
    if isinstance(value, (Function, Method, Partial, Class)):
        return True
    if isinstance(value, (Unknown, Object)):
        return interpreter.make_unknown("`callable` of an unknown value", call.node)
    return False


def _call_locals(interpreter: Interpreter, call: Invocation) -> Value:
    variables = interpreter.frame.scope.variables
    if interpreter.frame.function:  # in a function, `locals()` is a snapshot
        return interpreter.register_container(variables.copy())
    return variables


def _call_exec(interpreter: Interpreter, call: Invocation) -> Value:
    return interpreter.skip_code("`exec` or `eval`", call.node)


def _make_range(*bounds: int) -> range:
    if max(map(abs, bounds)) > _MAX_RANGE_BOUND:
        raise OverflowError(f"range bounds {bounds} exceed {_MAX_RANGE_BOUND}")
    return range(*bounds)


_HANDLERS_BY_NAME: dict[str, CallHandler] = {
    **{function.__name__: wrap_pure(function) for function in (int, float, abs, min, max, chr, ord, divmod)},
    "all": _call_all,
    "any": _call_any,
    "bool": lambda interpreter, call: get_truth_value(call.get_argument(0)),
    "callable": _call_callable,
    "classmethod": lambda interpreter, call: Descriptor("classmethod", call.get_argument(0)),
    "dict": call_dict,
    "enumerate": _call_enumerate,
    "eval": _call_exec,
    "exec": _call_exec,
    "filter": _call_filter,
    "frozendict": lambda interpreter, call: FrozenDict(call_dict(interpreter, call)),
    "frozenset": _call_set,
    "getattr": _call_getattr,
    "globals": lambda interpreter, call: interpreter.frame.scope.module.variables,
    "hasattr": _call_hasattr,
    "isinstance": _call_isinstance,
    "iter": _call_list,
    "len": _call_len,
    "list": _call_list,
    "locals": _call_locals,
    "map": _call_map,
    "next": _call_next,
    "print": lambda interpreter, call: None,
    "property": lambda interpreter, call: Descriptor("property", call.get_argument(0)),
    "range": wrap_pure(_make_range),
    "repr": lambda interpreter, call: format_value(interpreter, call.get_argument(0), conversion="r"),
    "reversed": lambda interpreter, call: _get_argument_elements(interpreter, call)[::-1],
    "sentinel": _call_sentinel,
    "set": _call_set,
    "setattr": _call_setattr,
    "sorted": _call_sorted,
    "staticmethod": lambda interpreter, call: Descriptor("staticmethod", call.get_argument(0)),
    "str": lambda interpreter, call: format_value(interpreter, call.get_argument(0, default="")),
    "sum": _call_sum,
    "super": _call_super,
    "tuple": lambda interpreter, call: tuple(_get_argument_elements(interpreter, call)),
    "zip": _call_zip,
}
BUILTIN_FUNCTIONS = {f"builtins.{name}": handler for name, handler in _HANDLERS_BY_NAME.items()}
