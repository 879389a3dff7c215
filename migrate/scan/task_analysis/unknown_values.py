"""Names for unknown values, which show that two tasks use the same one, such as a connection id."""

from collections.abc import Iterable
from itertools import islice

from migrate.interpreter import (
    CallResult,
    Class,
    DerivedValue,
    Function,
    Instance,
    Method,
    Modules,
    Partial,
    Scope,
    UnknownAttribute,
    Value,
)
from migrate.model import Unknown

_MAX_CONSTANT_DEPTH = 4


class UnknownValueNames:
    """Names the unknown values that the tasks of one scanned file can share.

    A module constant has the same name in every file that imports it. Any other value that is reachable from
    `task_values` is numbered by its position there. No name depends on the order of the queries.
    """

    def __init__(self, scanned_file: str, modules: Modules, task_values: list[Value]) -> None:
        self._scanned_file = scanned_file
        self._modules = modules
        self._unindexed_task_values = task_values
        self._indexed_module_count = 0
        # These two hold each visited value by its `id`, which keeps the `id` unique.
        self._visited_constants: dict[int, Value] = {}
        self._visited_task_values: dict[int, Value] = {}
        self._constant_names: dict[int, str] = {}
        self._task_value_names: dict[int, str] = {}

    def find_name(self, value: Unknown) -> str | None:
        """Return None if `value` was not reachable at the last `update_index`."""
        return self._constant_names.get(id(value)) or self._task_value_names.get(id(value))

    def update_index(self) -> None:
        """Index the modules loaded since the last call. No task's changes to module state may be in effect."""
        # A module comes after those that it imports, so a constant is named for the module that defines it.
        for file, scope in islice(self._modules.scopes.items(), self._indexed_module_count, None):
            self._index_constants(scope.variables, file, _MAX_CONSTANT_DEPTH)
        self._indexed_module_count = len(self._modules.scopes)
        self._index_task_values()

    def _index_constants(self, value: Value, name: str, remaining_depth: int) -> None:
        if isinstance(value, Class):
            value = value.namespace
        elif isinstance(value, Instance):
            value = value.attributes
        if id(value) in self._visited_constants or not isinstance(value, (Unknown, dict)):
            return
        self._visited_constants[id(value)] = value
        if isinstance(value, Unknown):
            self._constant_names[id(value)] = name
        elif remaining_depth:
            for key, member in value.items():
                if isinstance(key, str):
                    self._index_constants(member, f"{name}:{key}", remaining_depth - 1)

    def _index_task_values(self) -> None:
        pending = self._unindexed_task_values
        while pending:
            value = pending.pop()
            if id(value) in self._visited_task_values:
                continue
            self._visited_task_values[id(value)] = value
            if isinstance(value, Unknown):
                self._task_value_names[id(value)] = f"{self._scanned_file}#{len(self._task_value_names)}"
            pending += _get_children(value)


def _get_children(value: Value) -> Iterable[Value]:
    """Sets are omitted, because their order differs between processes."""
    match value:
        case list() | tuple():
            return value
        case dict():
            return value.values()
        case Function():
            return [value.scope, value.defaults]
        case Scope():
            return [value.variables, value.outer]
        case Instance():
            return [value.attributes, value.cls]
        case Class():
            return [value.namespace, value.mro]
        case Method():
            return [value.function, value.receiver]
        case Partial():
            return [value.preset.args, value.preset.kwargs]
        case CallResult():
            return [value.callee, value.args, value.kwargs]
        case DerivedValue():
            return value.parts
        case UnknownAttribute():
            return [value.owner]
    return ()
