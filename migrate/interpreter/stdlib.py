"""The modelled functions and constants of the standard library. To add a function, add it to `STDLIB_FUNCTIONS`."""

import ast
import itertools
import math
import posixpath
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

from migrate.interpreter.classes import Class, Instance
from migrate.interpreter.container_methods import call_dict
from migrate.interpreter.containers import find_conditional, get_elements
from migrate.interpreter.core import CallHandler, Interpreter
from migrate.interpreter.costs import OBJECTS_PER_STEP
from migrate.interpreter.datetimes import DATETIME_FUNCTIONS, find_datetime_constant
from migrate.interpreter.frames import Invocation
from migrate.interpreter.functions import Descriptor, Function, Partial
from migrate.interpreter.local_files import FILE_FUNCTIONS
from migrate.interpreter.objects import NativeFunction, find_unknown
from migrate.interpreter.operators import apply_binary_operator
from migrate.interpreter.pure_calls import call_pure, wrap_pure
from migrate.interpreter.regexes import REGEX_FUNCTIONS
from migrate.interpreter.strings import join_strings
from migrate.interpreter.values import FrozenDict, Value
from migrate.model import Unknown

_PATH_CONSTANTS = {"os.sep": "/", "os.path.sep": "/", "os.pardir": ".."}
_PATH_FUNCTION_NAMES = ("basename", "dirname", "splitext", "split", "normpath")
_MAX_COPY_DEPTH = 8


def find_constant(name: str) -> Value:
    """Return the value of the dotted `name`, or MISSING."""
    if name in _PATH_CONSTANTS:
        return _PATH_CONSTANTS[name]
    return find_datetime_constant(name)


def apply_identity_decorator(interpreter: Interpreter, call: Invocation) -> Value:
    """Model a decorator, used with or without arguments, that returns its function or class unchanged."""
    if call.args and isinstance(call.args[0], (Function, Class)):
        return call.args[0]
    return NativeFunction(apply_identity_decorator)


def _call_dedent(interpreter: Interpreter, call: Invocation) -> Value:
    if call.args and isinstance(call.args[0], Unknown):
        return call.args[0]
    return call_pure(interpreter, textwrap.dedent, call)


def _call_path_builder(build_path: Callable[..., Value], interpreter: Interpreter, call: Invocation) -> Value:
    """Return `build_path(*segments)`, or a partly known string if a segment is unknown."""
    if find_unknown(call.args):
        return join_strings(interpreter, "/", call.args)
    return call_pure(interpreter, build_path, call)


def _normalize_absolute_path(path: str) -> str:
    if not posixpath.isabs(path):
        raise ValueError(f"path {path!r} is relative to an unknown working directory")
    return posixpath.normpath(path)


def _add_import_root(interpreter: Interpreter, call: Invocation) -> None:
    if call.args and isinstance(call.args[-1], (str, PurePosixPath)) and posixpath.isabs(call.args[-1]):
        interpreter.modules.extra_roots.insert(0, posixpath.normpath(call.args[-1]))


def _call_import_module(interpreter: Interpreter, call: Invocation) -> Value:
    name = call.get_argument(0, "name")
    if isinstance(name, str):
        return interpreter.modules.resolve_import(interpreter, name)
    return interpreter.make_unknown("an import by name", call.node)


def _call_reduce(interpreter: Interpreter, call: Invocation) -> Value:
    elements = [*call.args[2:3], *get_elements(interpreter, call.get_argument(1))]
    if not elements or find_conditional(elements):
        callee = interpreter.make_unknown("`reduce` over unknown values", call.node)
        return interpreter.library.call_unknown(interpreter, callee, call)
    result = elements[0]
    for element in elements[1:]:
        result = interpreter.call_implicitly(call.args[0], result, element)
    return result


def _call_wraps(interpreter: Interpreter, call: Invocation) -> Value:
    return NativeFunction(partial(_update_wrapper, call.get_argument(0, "wrapped")))


def _update_wrapper(wrapped: Value, interpreter: Interpreter, call: Invocation) -> Value:
    wrapper = call.get_argument(0)
    if isinstance(wrapper, Function) and isinstance(wrapped, Function):
        wrapper.attributes.update(__name__=wrapped.get_attribute(interpreter, "__name__"), __wrapped__=wrapped)
    return wrapper


def _call_dataclass(interpreter: Interpreter, call: Invocation) -> Value:
    if call.args and isinstance(cls := call.args[0], Class):
        cls.collect_fields()
        return cls
    return NativeFunction(_call_dataclass)


def _call_namedtuple(interpreter: Interpreter, call: Invocation) -> Value:
    name = call.get_argument(0, "typename")
    field_names = call.get_argument(1, "field_names")
    if find_unknown([name, field_names]) or "defaults" in call.kwargs:
        return interpreter.make_unknown("a named tuple", call.node)
    if isinstance(field_names, str):
        fields = field_names.replace(",", " ").split()
    else:
        fields = get_elements(interpreter, field_names)
    return Class(str(name), node=None, file=interpreter.frame.file, bases=[], fields=fields)


def _copy_value(interpreter: Interpreter, value: Value, depth: int) -> Value:
    """Copy the outer `depth` levels of `value`. Enum members and the library's objects are shared."""
    interpreter.consume_steps()
    if not depth:
        return value
    if isinstance(value, dict):
        mapping = {key: _copy_value(interpreter, item, depth - 1) for key, item in value.items()}
        return FrozenDict(mapping) if isinstance(value, FrozenDict) else interpreter.register_container(mapping)
    if isinstance(value, Instance) and not value.library_object and value.cls.members is None:
        return Instance(value.cls, _copy_value(interpreter, value.attributes, depth))
    if type(value) in (list, set):
        elements = [_copy_value(interpreter, element, depth - 1) for element in value]
        return interpreter.register_container(type(value)(elements))
    return value


def _call_replace(interpreter: Interpreter, call: Invocation) -> Value:
    instance = _copy_value(interpreter, call.get_argument(0), depth=1)
    if not isinstance(instance, Instance):
        return interpreter.make_unknown("a copy of an unknown object", call.node)
    instance.attributes.update(call.kwargs)
    return instance


def _chain_iterables(interpreter: Interpreter, iterables: list[Value]) -> list[Value]:
    return [*get_elements(interpreter, iterable) for iterable in iterables]


def _call_chain_from_iterable(interpreter: Interpreter, call: Invocation) -> Value:
    return _chain_iterables(interpreter, get_elements(interpreter, call.get_argument(0)))


def _call_product(interpreter: Interpreter, call: Invocation) -> Value:
    factors = [get_elements(interpreter, argument) for argument in call.args]
    if call.kwargs or any(map(find_conditional, factors)):
        return interpreter.make_unknown("a product of unknown values", call.node)
    interpreter.consume_steps(math.prod(map(len, factors)))
    return list(itertools.product(*factors))


def _call_pairwise(interpreter: Interpreter, call: Invocation) -> Value:
    elements = get_elements(interpreter, call.get_argument(0))
    if conditional := find_conditional(elements):
        return [conditional]
    interpreter.consume_steps(len(elements) // OBJECTS_PER_STEP)
    return list(itertools.pairwise(elements))


def _call_operator(operator_type: type[ast.operator], interpreter: Interpreter, call: Invocation) -> Value:
    return apply_binary_operator(interpreter, operator_type, call.get_argument(0), call.get_argument(1))


STDLIB_FUNCTIONS: dict[str, CallHandler] = {
    **DATETIME_FUNCTIONS,
    **FILE_FUNCTIONS,
    **REGEX_FUNCTIONS,
    **{f"os.path.{name}": wrap_pure(getattr(posixpath, name)) for name in _PATH_FUNCTION_NAMES},
    "abc.abstractmethod": apply_identity_decorator,
    "asyncio.run": lambda interpreter, call: call.get_argument(0, "main"),  # the coroutine has already run
    "attr.define": _call_dataclass,
    "attrs.define": _call_dataclass,
    "attrs.frozen": _call_dataclass,
    "collections.OrderedDict": call_dict,
    "collections.namedtuple": _call_namedtuple,
    "copy.copy": lambda interpreter, call: _copy_value(interpreter, call.get_argument(0, "x"), depth=1),
    "copy.deepcopy": lambda interpreter, call: _copy_value(interpreter, call.get_argument(0, "x"), _MAX_COPY_DEPTH),
    "dataclasses.dataclass": _call_dataclass,
    "dataclasses.replace": _call_replace,
    "functools.cache": apply_identity_decorator,
    "functools.cached_property": lambda interpreter, call: Descriptor("property", call.get_argument(0)),
    "functools.lru_cache": apply_identity_decorator,
    "functools.partial": lambda interpreter, call: Partial(call.get_argument(0), call),
    "functools.reduce": _call_reduce,
    "functools.wraps": _call_wraps,
    "importlib.import_module": _call_import_module,
    "itertools.chain": lambda interpreter, call: _chain_iterables(interpreter, call.args),
    "itertools.chain.from_iterable": _call_chain_from_iterable,
    "itertools.pairwise": _call_pairwise,
    "itertools.product": _call_product,
    "operator.add": partial(_call_operator, ast.Add),
    "operator.and_": partial(_call_operator, ast.BitAnd),
    "operator.concat": partial(_call_operator, ast.Add),
    "operator.iadd": partial(_call_operator, ast.Add),
    "operator.iconcat": partial(_call_operator, ast.Add),
    "operator.lshift": partial(_call_operator, ast.LShift),
    "operator.or_": partial(_call_operator, ast.BitOr),
    "operator.rshift": partial(_call_operator, ast.RShift),
    "os.path.abspath": wrap_pure(_normalize_absolute_path),
    "os.path.join": partial(_call_path_builder, posixpath.join),
    "os.path.realpath": wrap_pure(_normalize_absolute_path),
    "pathlib.Path": partial(_call_path_builder, PurePosixPath),
    "pathlib.PosixPath": partial(_call_path_builder, PurePosixPath),
    "pathlib.PurePath": partial(_call_path_builder, PurePosixPath),
    "sys.path.append": _add_import_root,
    "sys.path.insert": _add_import_root,
    "textwrap.dedent": _call_dedent,
    "typing.cast": lambda interpreter, call: call.get_argument(1, "val"),
    "typing.final": apply_identity_decorator,
}
