"""Summarises a user-defined function: the dates that it reads, and the values that it refers to."""

import ast
from dataclasses import dataclass, field

from migrate.interpreter import (
    MAX_STEPS,
    MISSING,
    CallResult,
    ExternalName,
    Frame,
    Function,
    Interpreter,
    Library,
    Module,
    Modules,
    Scope,
    StepLimitExceededError,
    UnionValue,
    Value,
    load_name,
)
from migrate.model import DateRead, Unknown
from migrate.scan.task_analysis.dates import python_code
from migrate.scan.task_analysis.dates.callbacks import ContextParameter
from migrate.scan.task_analysis.dates.code_index import CodeIndex, get_code_index
from migrate.scan.task_analysis.dates.libraries import is_known_package, runs_dynamic_code
from migrate.scan.task_analysis.dates.names import TIME_CLOCK_FUNCTIONS, build_indirect_clock_read
from migrate.scan.task_analysis.limits import LimitRecorder, describe_unknown_code
from migrate.trees import get_called_name, get_location

# Airflow passes the context to these methods as their first argument after `self`.
CONTEXT_METHODS = (
    "execute",
    "execute_complete",
    "poke",
    "pre_execute",
    "post_execute",
    "choose_branch",
    "notify",
    "async_notify",
)


@dataclass
class FunctionSummary:
    code: CodeIndex
    file: str
    reads: list[DateRead] = field(default_factory=list)
    referenced_values: list[Value] = field(default_factory=list)
    global_values: dict[str, Value] = field(default_factory=dict)  # by variable, without modules and functions
    external_names: set[str] = field(default_factory=set)  # the last component of each, regardless of import aliases
    context_receivers: list[Function] = field(default_factory=list)  # the functions that it calls with `**context`
    context_parameters: list[ContextParameter] = field(default_factory=list)  # those that it passes the context to
    selects_attributes: bool = False  # it calls `getattr` with a computed name
    unknown_code: Unknown | None = None  # the first code outside the scan that it uses, other than of a known package
    limits: LimitRecorder = field(default_factory=LimitRecorder)


class FunctionSummaries:
    """A cache of the summaries of the functions in `modules`."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._summaries: dict[tuple[Function, bool, str | None], FunctionSummary] = {}

    def get_summary(
        self, function: Function, *, receives_context: bool, context_parameter: str | None = None
    ) -> FunctionSummary:
        """`receives_context` means that the `**kwargs` of `function` hold the context. So does `context_parameter`."""
        key = (function, receives_context, context_parameter)
        if key not in self._summaries:
            builder = _SummaryBuilder(function, self._modules)
            self._summaries[key] = builder.build_summary(context_parameter, receives_context=receives_context)
        return self._summaries[key]


class _SummaryBuilder:
    def __init__(self, function: Function, modules: Modules) -> None:
        self._function = function
        self._code = get_code_index(function.node)
        self._file = function.scope.file
        self._summary = FunctionSummary(self._code, self._file)
        self._interpreter = Interpreter(Library(), modules)
        self._interpreter.frame = Frame(self._file, Scope(self._file, function.scope))
        self._values_by_node: dict[ast.AST, Value] = {}

    def build_summary(self, context_parameter: str | None, *, receives_context: bool) -> FunctionSummary:
        try:
            self._resolve_names()
        except StepLimitExceededError, RecursionError:
            self._add_unsure_read("code past the evaluation budget", self._function.node)
            cause = f"the imports of `{self._function.name}` exceed the step limit or the recursion limit"
            self._summary.limits.record(cause, get_location(self._function.node, self._file))
        context_variables = self._find_context_variables(receives_context=receives_context)
        if context_parameter:
            context_variables.add(context_parameter)
        if context_variables and "locals" in self._summary.external_names:
            self._add_unsure_read("locals(), which holds the context", self._function.node)
        contexts = python_code.find_context_expressions(self._code, context_variables, self._find_context_calls())
        self._summary.reads += python_code.find_code_reads(self._code, contexts, self._file, self._summary.limits)
        for context in contexts:
            if not python_code.find_key_lookup(self._code, context) and not self._code.is_in_log_message(context):
                self._follow_context(context)
        return self._summary

    def _find_context_variables(self, *, receives_context: bool) -> set[str]:
        function = self._function
        signature = function.node.args
        names = set()
        for parameter in (*signature.args, *signature.kwonlyargs):
            if python_code.looks_like_context(parameter.arg):
                names.add(parameter.arg)
        if receives_context and signature.kwarg:
            names.add(signature.kwarg.arg)
        if function.owner and function.name in CONTEXT_METHODS:
            names.update(function.positional[1:2])
        return names

    def _find_context_calls(self) -> list[ast.Call]:
        """Return the calls that return the context, under any alias."""
        calls = []
        for call in self._code.get_nodes(ast.Call):
            callee = self._values_by_node.get(call.func)
            name = callee.name if isinstance(callee, ExternalName) else get_called_name(call)
            if name.rpartition(".")[2] in ("get_current_context", "get_template_context"):
                calls.append(call)
        return calls

    def _resolve_names(self) -> None:
        interpreter = self._interpreter
        scope = interpreter.frame.scope
        if module_interpreter := interpreter.modules.import_interpreter:
            module_interpreter.remaining_steps = MAX_STEPS  # for the modules that only task code imports
        interpreter.run([*self._code.get_nodes(ast.Import), *self._code.get_nodes(ast.ImportFrom)])
        self._summary.referenced_values += self._function.defaults.values()
        local_names = self._code.local_names - scope.variables.keys()
        for name, loads in self._code.loads_by_name.items():
            if name in local_names:
                continue
            value = load_name(interpreter, scope, name)
            if isinstance(value, (Module, ExternalName, Function, Unknown)):
                for load in loads:
                    self._add_reference(load, value)
            else:
                self._add_reference(loads[0], value)
                self._summary.global_values[name] = value
        self._check_unused_imports()

    def _check_unused_imports(self) -> None:
        """A function imports a module without using it in order to run its top-level code."""
        for statement in self._code.get_nodes(ast.Import):
            for alias in statement.names:
                variable = alias.asname or alias.name.partition(".")[0]
                if variable not in self._code.loads_by_name and not is_known_package(alias.name):
                    self._add_unsure_read(alias.name, statement)

    def _add_reference(self, node: ast.expr, value: Value) -> None:
        """Record that `node` evaluates to `value`, after following attribute accesses on modules."""
        parent = self._code.get_parent(node)
        while isinstance(parent, ast.Attribute) and isinstance(value, (Module, ExternalName)):
            value = value.get_attribute(self._interpreter, parent.attr)
            node = parent
            parent = self._code.get_parent(node)
        self._values_by_node[node] = value
        is_called = isinstance(parent, ast.Call) and parent.func is node
        if isinstance(value, Module):
            self._add_unsure_read(value.name, node)
        elif isinstance(value, ExternalName):
            self._add_external_name(value.name, node)
        elif value is MISSING or (is_called and _is_unknown_callable(value)):
            self._add_unknown_code(ast.unparse(node), node)
        else:
            self._summary.referenced_values.append(value)

    def _add_external_name(self, dotted_name: str, node: ast.expr) -> None:
        short_name = dotted_name.rpartition(".")[2]
        self._summary.external_names.add(short_name)
        if runs_dynamic_code(dotted_name):
            self._add_unknown_code(f"what {short_name} runs", node)
        elif not is_known_package(dotted_name):
            self._add_unknown_code(dotted_name, node)
        elif short_name in TIME_CLOCK_FUNCTIONS and get_called_name(self._code.get_parent(node)) != short_name:
            self._summary.reads.append(build_indirect_clock_read(dotted_name, get_location(node, self._file)))
        elif dotted_name == "builtins.getattr" and not _has_constant_name(self._code.get_parent(node)):
            self._summary.selects_attributes = True

    def _add_unknown_code(self, name: str, node: ast.expr) -> None:
        self._add_unsure_read(name, node)
        if self._summary.unknown_code is None:
            self._summary.unknown_code = Unknown(describe_unknown_code(name), get_location(node, self._file))

    def _follow_context(self, context: ast.expr) -> None:
        """Add an `unsure` read unless the whole context, `context`, is passed to code that is also analysed."""
        parent = self._code.get_parent(context)
        keyword = None
        if isinstance(parent, ast.keyword):
            keyword = parent
            parent = self._code.get_parent(keyword)
        if isinstance(parent, ast.Call):
            if ast.unparse(parent.func).startswith("super("):
                return  # the base class is analysed separately
            callee = self._find_callee(parent)
            if isinstance(callee, Function):
                if keyword and keyword.arg is None:
                    self._summary.context_receivers.append(callee)
                    return
                if parameter := _get_parameter_name(callee, parent, context):
                    self._summary.context_parameters.append(ContextParameter(callee, parameter))
                    return
        self._add_unsure_read(f"{get_called_name(parent) or 'code'}, which is given the context", context)

    def _find_callee(self, call: ast.Call) -> Value:
        name = get_called_name(call)
        if self._function.owner and ast.unparse(call.func) == f"self.{name}":
            return self._function.owner.find_attribute(name)
        return self._values_by_node.get(call.func)

    def _add_unsure_read(self, name: str, node: ast.expr | ast.stmt) -> None:
        self._summary.reads.append(DateRead("unsure", name, get_location(node, self._file)))


def _is_unknown_callable(value: Value) -> bool:
    """The options of a union and the parts of a call's result are followed like any other value."""
    return isinstance(value, Unknown) and not isinstance(value, (UnionValue, CallResult))


def _has_constant_name(call: ast.AST | None) -> bool:
    """`call` is expected to be a call of `getattr`."""
    return isinstance(call, ast.Call) and len(call.args) > 1 and isinstance(call.args[1], ast.Constant)


def _get_parameter_name(callee: Function, call: ast.Call, argument: ast.expr) -> str:
    """Return the parameter of `callee` that receives `argument`, or an empty string."""
    positional_names = [name for name in callee.positional if name != "self"]
    if any(isinstance(operand, ast.Starred) for operand in call.args):
        positional_names = []
    names_by_argument = dict(zip(call.args, positional_names, strict=False))
    for keyword in call.keywords:
        if keyword.arg and keyword.arg in callee.parameters:
            names_by_argument[keyword.value] = keyword.arg
    return names_by_argument.get(argument, "")
