"""Records where a DAG or a task is written: the calls that led to it, and the source of each argument."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

from migrate.interpreter import MISSING, Definition, Frame, Instance, Invocation, Object, Scope, Value, get_signature
from migrate.model import ArgumentSource, Call, ConstructorCall, ExecutionKey, SourceRange
from migrate.trees import cache_on_node, get_location, map_parents

type _Variables = dict[str, Value]


def iterate_call_stack(call: Invocation | None) -> Iterator[Invocation]:
    """Yield `call` and the calls that led to it, innermost first."""
    while call:
        yield call
        call = call.frame.invocation


def record_created_object(call: Invocation, created_object: Object) -> None:
    for invocation in iterate_call_stack(call):
        invocation.created_objects.append(created_object)


class CallRecorder:
    """Creates the `Call` records of one scanned file, and keeps the variables that were visible at each call."""

    def __init__(self, scanned_file: str) -> None:
        self._scanned_file = scanned_file
        self._snapshots: list[list[_Variables]] = []  # by `ExecutionKey.ordinal`; the innermost scope comes first

    def record_execution(self, location: SourceRange, frame: Frame) -> Call:
        """Record an execution of the code at `location`, with the variables that can differ between executions."""
        if not frame.loop_depth and not frame.function:
            return Call(location)
        snapshot: list[_Variables] = []
        scope: Scope | None = frame.scope
        while scope:
            if scope.outer:
                snapshot.append(scope.variables.copy())
            elif not frame.function:  # an edit must not make a function depend on a loop variable of its module
                snapshot.append({name: scope.variables.get(name) for name in scope.loop_assigned_names})
            scope = scope.outer
        self._snapshots.append(snapshot)
        return Call(location, ExecutionKey(self._scanned_file, len(self._snapshots) - 1))

    def record_stack(self, call: Invocation) -> tuple[Call, ...]:
        """Record `call` and its callers once, so that all tasks from one call of a helper share those records."""
        if not call.stack:
            stack: tuple[Call, ...] = (self.record_execution(call.location, call.frame),)
            if call.frame.invocation:
                stack += self.record_stack(call.frame.invocation)
            call.stack = stack
        return call.stack

    def record_constructor_call(self, call: Invocation, argument_names: Iterable[Value]) -> ConstructorCall:
        """Trace the keyword arguments `argument_names` of `call` out through the user's wrappers."""
        open_calls = tuple(self._find_open_calls(call))
        sources = {
            str(name): tuple(self._find_argument_sources(call, name))
            for name in argument_names
            if isinstance(name, str)
        }
        return ConstructorCall(open_calls, frozendict(sources))

    def get_variables(self, execution: ExecutionKey) -> dict[str, str]:
        """Return the expressions that had a `str` or `int` value at `execution`, each with that value as text."""
        variables: _Variables = {}
        for scope_variables in reversed(self._snapshots[execution.ordinal]):
            variables |= scope_variables
        expressions = dict(variables)
        for name, value in variables.items():
            expressions.update(_iterate_members(name, value))
        return {expression: str(value) for expression, value in expressions.items() if type(value) in (str, int)}

    def _find_open_calls(self, call: Invocation) -> Iterator[Call]:
        """Yield `call`, and each caller whose `**kwargs` are forwarded to it."""
        if not isinstance(call.node, ast.Constant):  # a placeholder node has no source to edit
            yield self.record_stack(call)[0]
        caller = call.frame.invocation
        if caller and len(call.sources) == 1 and call.sources[0].node is caller.node:
            yield from self._find_open_calls(call.sources[0])

    def _find_argument_sources(
        self, call: Invocation, name: str, position: int | None = None
    ) -> Iterator[ArgumentSource]:
        """Yield the calls at which the argument `name`, or the one at `position`, is written, innermost first."""
        if not isinstance(call.node, ast.Call):
            return
        for keyword in call.node.keywords:
            if keyword.arg == name:
                yield from self._trace_expression(call, name, keyword.value)
                return
        if position is not None and 0 <= position - call.prepended_count < len(call.node.args):
            if not any(isinstance(argument, ast.Starred) for argument in call.node.args):
                yield from self._trace_expression(call, None, call.node.args[position - call.prepended_count])
            return
        value = call.kwargs.get(name, MISSING)
        for source in call.sources:
            if name in source.kwargs and source.kwargs[name] is value:
                yield from self._find_argument_sources(source, name)
                return

    def _trace_expression(self, call: Invocation, keyword: str | None, argument: ast.expr) -> Iterator[ArgumentSource]:
        """Yield the source of `argument`, then those in the callers if it only forwards a parameter."""
        yield ArgumentSource(self.record_stack(call)[0], keyword, get_location(argument, call.frame.file))
        function = call.frame.function
        caller = call.frame.invocation
        if isinstance(argument, ast.Name) and function and caller and _is_single_use_parameter(function, argument.id):
            positional_names = get_signature(function).positional
            position = positional_names.index(argument.id) if argument.id in positional_names else None
            yield from self._find_argument_sources(caller, argument.id, position)


def _iterate_members(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    """Yield an expression and a value for each item or attribute of the variable `name`."""
    if isinstance(value, dict):
        for key, member in value.items():
            if type(key) is str and key.isidentifier():
                yield f"{name}[{key!r}]", member
    elif isinstance(value, Instance):
        for attribute, member in value.attributes.items():
            yield f"{name}.{attribute}", member


def _is_single_use_parameter(function: Definition, name: str) -> bool:
    """The caller can pass another value for such a parameter without affecting the rest of `function`."""
    return _count_name_uses(function)[name] == 1 and name in get_signature(function).parameters


@cache_on_node
def _count_name_uses(function: Definition) -> Counter[str]:
    return Counter(node.id for node in map_parents([function]) if isinstance(node, ast.Name))
