"""Follows a task's arguments to every string and function that the task may use."""

import ast
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from migrate.interpreter import (
    IMPORT_TIME_CAUSE,
    SEQUENCES,
    CallResult,
    Class,
    ConditionalValue,
    DerivedValue,
    Descriptor,
    ExternalName,
    Function,
    Instance,
    Method,
    Module,
    Partial,
    UnionValue,
    UnknownAttribute,
    Value,
)
from migrate.model import UNKNOWN_SUBSTRING, DateRead, SourceRange, Unknown
from migrate.scan.task_analysis.dates.callbacks import ContextParameter, find_context_parameters
from migrate.scan.task_analysis.dates.clock import ClockReadFinder
from migrate.scan.task_analysis.dates.code_index import CodeIndex, get_code_index
from migrate.scan.task_analysis.dates.functions import CONTEXT_METHODS, FunctionSummary
from migrate.scan.task_analysis.dates.libraries import is_known_package, runs_dynamic_code
from migrate.scan.task_analysis.dates.names import TIME_CLOCK_FUNCTIONS, build_indirect_clock_read
from migrate.scan.task_analysis.dates.python_code import find_parameter_reads
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.limits import LimitRecorder, describe_unknown_code
from migrate.trees import get_called_name, get_location

# An external base class, such as a notifier or a thread, calls these methods itself.
_INHERITED_ENTRY_POINTS = (*CONTEXT_METHODS, "run")
_IGNORED_TYPES = frozenset({bool, int, float, type(None)})  # they contain neither text nor code
_CLOCK_CALL_CAUSE = re.compile(r"`(?:time\.(?:time|strftime|localtime|gmtime)|[\w.]+\.(?:now|utcnow|today))\(")


class Text(NamedTuple):
    value: str  # may contain UNKNOWN_SUBSTRING
    location: SourceRange
    is_rendered: bool  # Airflow may treat it as a template


# A value, its location and `is_argument`: whether Airflow receives the value, and so renders a string and passes the
# context to a function. A NamedTuple is too slow to construct for each value.
type _Reference = tuple[Value, SourceRange, bool]


class ReachableValues:
    def __init__(self, definition: TaskDefinition, limits: LimitRecorder) -> None:
        self.texts: list[Text] = []
        self.functions: list[FunctionSummary] = []
        self.reads: list[DateRead] = []  # of functions and unknown values; the caller analyses `texts`
        self.unknown_code: Unknown | None = None  # the first code outside the scan, other than of a known package
        self._definition = definition
        self._limits = limits
        self._pending: list[_Reference] = []
        self._visited: dict[tuple[int, bool], Value] = {}  # holding a value keeps its `id` unique
        self._used_attributes: set[str] = set()
        self._unused_members: dict[str, list[Value]] = {}  # class members whose names no function has used yet
        self._uses_every_attribute = False
        self._environment_files: set[str] = set()
        self._context_parameters: set[ContextParameter] = set()

    def add_arguments(self, values: Iterable[Value]) -> None:
        """Add everything that is reachable from `values`, which Airflow receives."""
        self._push(values, self._definition.location, is_argument=True)
        self._visit_pending()

    def add_values(self, values: Iterable[Value]) -> None:
        """Add everything that is reachable from `values`, which Airflow neither renders nor calls."""
        self._push(values, self._definition.location, is_argument=False)
        self._visit_pending()

    def add_context_receivers(self, callbacks: Iterable[Value]) -> None:
        """Record that Airflow calls each of `callbacks` with the context as the first argument."""
        self.add_values([parameter for callback in callbacks for parameter in find_context_parameters(callback)])

    def _visit_pending(self) -> None:
        while self._pending:
            reference = self._pending.pop()
            value, location, is_argument = reference
            if isinstance(value, (str, PurePath)):
                self.texts.append(Text(str(value), location, is_rendered=is_argument))
                continue
            if isinstance(value, ContextParameter):
                self._visit_context_parameter(value)
                continue
            key = (id(value), is_argument)
            if key not in self._visited:
                self._visited[key] = value
                self._visit_value(reference)
                self._push(_get_children(value), location, is_argument=is_argument)

    def _push(self, values: Iterable[Value], location: SourceRange, *, is_argument: bool) -> None:
        self._pending += [(value, location, is_argument) for value in values if type(value) not in _IGNORED_TYPES]

    def _visit_value(self, reference: _Reference) -> None:
        value, location, is_argument = reference
        if isinstance(value, Unknown):
            self._visit_unknown(value, location, is_argument=is_argument)
        elif isinstance(value, Function):
            self._visit_function(value, receives_context=is_argument)
        elif isinstance(value, Instance):
            if is_argument:
                self._push([value.cls.find_attribute("__call__")], location, is_argument=True)
            self._push([value.cls], location, is_argument=False)
        elif isinstance(value, Class):
            self._visit_class(value, location, is_argument=is_argument)
        elif isinstance(value, ExternalName):
            self._visit_external_name(value.name, location)
        elif isinstance(value, Module):
            self.reads.append(DateRead("unsure", value.name, location))
        elif isinstance(value, (list, tuple)):
            self._add_module_options(value, location)

    def _add_module_options(self, words: Iterable[Value], location: SourceRange) -> None:
        """Add the `-m name` of a command that is given as a list, so that the module is followed as a script."""
        for option, name in pairwise(words):
            if isinstance(option, str) and option == "-m" and isinstance(name, str):
                self.texts.append(Text(f"-m {name}", location, is_rendered=False))

    def _visit_context_parameter(self, parameter: ContextParameter) -> None:
        if parameter not in self._context_parameters:
            self._context_parameters.add(parameter)
            self._visit_function(parameter.function, receives_context=False, context_parameter=parameter.name)

    def _visit_external_name(self, dotted_name: str, location: SourceRange) -> None:
        if not is_known_package(dotted_name) or runs_dynamic_code(dotted_name):
            self.reads.append(DateRead("unsure", dotted_name, location))
            self.unknown_code = self.unknown_code or Unknown(describe_unknown_code(dotted_name), location)

    def _visit_unknown(self, value: Unknown, location: SourceRange, *, is_argument: bool) -> None:
        if isinstance(value, UnionValue) or (isinstance(value, ConditionalValue) and value.value is not None):
            return  # its children describe it fully
        if value.text.strip(UNKNOWN_SUBSTRING):
            self.texts.append(Text(value.text, location, is_rendered=is_argument))
        if isinstance(value, CallResult):
            self._add_clock_arguments(value, location)
        if value.location and _CLOCK_CALL_CAUSE.search(value.cause):
            self._add_import_time_clock_read(value.location)
        if value.location and value.cause == IMPORT_TIME_CAUSE:
            self._add_import_time_clock_read(value.location)
        elif value.location and self._is_dynamic_import(value.location):
            self._visit_external_name("importlib.import_module", location)
        elif is_argument:
            self.reads.append(DateRead("unsure", "an argument that is known only at run time", location))
        elif value.location:
            self._add_environment_reads(value.location.file)

    def _add_clock_arguments(self, call: CallResult, location: SourceRange) -> None:
        """A library calls a clock function that it receives, as in `field(default_factory=datetime.now)`."""
        for argument in (*call.args, *call.kwargs.values()):
            if isinstance(argument, ExternalName) and argument.name.rpartition(".")[2] in TIME_CLOCK_FUNCTIONS:
                self.reads.append(build_indirect_clock_read(argument.name, location))

    def _is_dynamic_import(self, location: SourceRange) -> bool:
        files = self._definition.modules.files
        if b"import_module" not in (files.get_source(location.file) or b""):
            return False
        tree = files.get_tree(location.file)
        return tree is not None and any(
            get_called_name(call) == "import_module" and get_location(call, location.file) == location
            for call in get_code_index(tree).get_nodes(ast.Call)
        )

    def _add_environment_reads(self, file: str) -> None:
        """An unknown constant of `file` may be an `AIRFLOW_CTX_` variable, if a task is the first to import it."""
        files = self._definition.modules.files
        if file in self._environment_files:
            return
        self._environment_files.add(file)
        if b"AIRFLOW_CTX" in (files.get_source(file) or b"") and (tree := files.get_tree(file)):
            for text, node in get_code_index(tree).string_literals:
                if text.startswith("AIRFLOW_CTX"):
                    self.texts.append(Text(text, get_location(node, file), is_rendered=False))

    def _add_import_time_clock_read(self, location: SourceRange) -> None:
        """Airflow imports the file again for each task, so a clock read at module level is a read by the task."""
        tree = self._definition.modules.files.get_tree(location.file)
        if tree is None:
            return
        code = get_code_index(tree)
        finder = ClockReadFinder(code, location.file, self._limits)
        for call in code.get_nodes(ast.Call):
            if get_location(call, location.file) == location and (read := finder.find_read(call)):
                self.reads.append(read)

    def _visit_class(self, cls: Class, location: SourceRange, *, is_argument: bool) -> None:
        operator = self._definition.instance
        is_operator_class = operator is not None and cls is operator.cls
        if is_argument and not is_operator_class:
            self._push([cls.find_attribute("__init__")], location, is_argument=True)
        for base in cls.mro:
            if isinstance(base, Class):
                self._add_members(base, is_operator_class=is_operator_class, has_external_base=bool(cls.external_bases))
            elif isinstance(base, ExternalName):
                self._visit_external_name(base.name, location)
            else:
                self.reads.append(DateRead("unsure", f"a base class of {cls.name}", location))

    def _add_members(self, cls: Class, *, is_operator_class: bool, has_external_base: bool) -> None:
        location = SourceRange(cls.file, cls.node.lineno if cls.node else 1)
        operator = self._definition.instance
        # The scan has run the constructor of an operator, unless the task is mapped.
        is_constructed = is_operator_class and operator is not None and operator.library_object is not None
        for name, member in cls.namespace.items():
            if name == "__doc__" or (is_constructed and name == "__init__"):
                continue
            is_called_implicitly = name.startswith("__") or (has_external_base and name in _INHERITED_ENTRY_POINTS)
            if is_operator_class or is_called_implicitly or self._uses_every_attribute or name in self._used_attributes:
                self._push([member], location, is_argument=False)
            else:
                self._unused_members.setdefault(name, []).append(member)

    def _visit_function(
        self, function: Function, *, receives_context: bool, context_parameter: str | None = None
    ) -> None:
        summary = self._definition.file_cache.functions.get_summary(
            function, receives_context=receives_context, context_parameter=context_parameter
        )
        code = summary.code
        file = function.scope.file
        self.functions.append(summary)
        self.reads += summary.reads
        self._limits.merge(summary.limits.incomplete)
        self.unknown_code = self.unknown_code or summary.unknown_code
        if receives_context:
            self.reads += find_parameter_reads(code, self._get_unbound_parameters(function), file)
        self.texts += _list_literal_texts(code, file)
        location = get_location(function.node, file)
        self._push(summary.referenced_values, location, is_argument=False)
        self._push(summary.context_receivers, location, is_argument=True)
        self._push(summary.context_parameters, location, is_argument=False)
        attribute_names = code.attribute_names
        if summary.selects_attributes:
            self._uses_every_attribute = True
            attribute_names = attribute_names | self._unused_members.keys()
        for name in sorted(attribute_names - self._used_attributes):
            self._used_attributes.add(name)
            self._push(self._unused_members.pop(name, ()), location, is_argument=False)

    def _get_unbound_parameters(self, function: Function) -> list[ast.arg]:
        """Return the parameters of `function` that neither `op_args` nor `op_kwargs` supplies."""
        arguments = self._definition.arguments
        signature = function.node.args
        parameters = [*signature.args, *signature.kwonlyargs]
        if arguments.get("python_callable") is not function:
            return parameters
        op_args = arguments.get("op_args")
        if isinstance(op_args, (list, tuple)):
            parameters = [*signature.args[len(op_args) :], *signature.kwonlyargs]
        op_kwargs = arguments.get("op_kwargs")
        if isinstance(op_kwargs, dict):
            parameters = [parameter for parameter in parameters if parameter.arg not in op_kwargs]
        return parameters


@lru_cache(maxsize=4096)
def _list_literal_texts(code: CodeIndex, file: str) -> tuple[Text, ...]:
    return tuple(Text(text, get_location(node, file), is_rendered=False) for text, node in code.string_literals)


def _get_children(value: Value) -> Iterable[Value]:
    """Return the values that `value` contains or wraps."""
    if isinstance(value, SEQUENCES):
        return value
    match value:
        case dict():
            return [*value.values(), *(key for key in value if isinstance(key, Unknown))]
        case UnionValue():
            return value.options
        case ConditionalValue():
            return [value.value]
        case DerivedValue():
            return value.parts
        case CallResult():
            return [value.callee, *value.args, value.kwargs]
        case UnknownAttribute(owner=Unknown()):
            return [value.owner]
        case Instance(library_object=None):
            return [value.attributes]
        case Method():
            return [value.function, value.receiver]
        case Partial():
            return [value.function, *value.preset.args[1:], value.preset.kwargs]
        case Descriptor():
            return [value.function]
    if decorated_function := getattr(value, "function", None):  # a `@task` that is called as a plain function
        return [decorated_function]
    return ()
