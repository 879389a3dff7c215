"""Functions defined in the scanned code: parameter binding and calls."""

import ast
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.frames import Definition, Exit, Frame, Invocation, KeywordArguments, Scope
from migrate.interpreter.values import MISSING, ConditionalValue, Value, copy_unknown, make_union
from migrate.model import Unknown
from migrate.trees import cache_on_node

_MAX_CALL_DEPTH = 40

type DescriptorKind = Literal["staticmethod", "classmethod", "property"]


class Signature(NamedTuple):
    positional: list[str]
    parameters: list[str]  # the positional and the keyword-only parameters
    parameter_set: frozenset[str]


@cache_on_node
def get_signature(node: Definition) -> Signature:
    positional = [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]
    keyword_only = [parameter.arg for parameter in node.args.kwonlyargs]
    parameters = positional + keyword_only
    return Signature(positional, parameters, frozenset(parameters))


@dataclass(eq=False, repr=False)
class Function(Object):
    node: Definition
    scope: Scope  # the enclosing scope
    defaults: dict[str, Value]
    owner: Value = None  # the class that defines it
    attributes: dict[str, Value] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    @property
    def positional(self) -> list[str]:
        return get_signature(self.node).positional

    @property
    def parameters(self) -> list[str]:
        return get_signature(self.node).parameters

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name == "__doc__" and not isinstance(self.node, ast.Lambda):
            return ast.get_docstring(self.node, clean=False)
        if name in ("__name__", "__qualname__"):
            return self.attributes.get(name, self.name)
        return self.attributes.get(name, MISSING)

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        self.attributes[name] = value

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        """Run the body at once, for a coroutine or generator too. A generator returns the list of its values."""
        conditions = interpreter.active_calls.setdefault(self.node, [])
        # If each level of a recursion runs under a new unknown condition, evaluation never reaches the base case.
        if len(conditions) > 1 and interpreter.condition is not conditions[-1] and conditions[-1] is not conditions[-2]:
            return interpreter.skip_code(f"`{self.name}` calls itself", call.node)
        if interpreter.call_depth >= _MAX_CALL_DEPTH:
            return interpreter.skip_code(f"calls nest more than {_MAX_CALL_DEPTH} deep", call.node)
        scope = Scope(self.scope.file, self.scope, self._bind_arguments(interpreter, call))
        outer_frame = interpreter.frame
        outer_condition = interpreter.condition
        outer_exits = interpreter.possible_exits
        interpreter.frame = Frame(scope.file, scope, call, self.node, self.owner)
        interpreter.possible_exits = set()
        interpreter.call_depth += 1
        conditions.append(outer_condition)
        try:
            if interpreter.is_tracing:
                for name, value in scope.variables.items():
                    if isinstance(value, Object):
                        value.on_bound(interpreter, scope, name)
            if isinstance(self.node, ast.Lambda):
                return interpreter.evaluate(self.node.body)
            exit_kind = interpreter.run(self.node.body)
            return self._get_result(interpreter, exit_kind)
        finally:
            interpreter.frame = outer_frame
            interpreter.condition = outer_condition
            interpreter.possible_exits = outer_exits
            interpreter.call_depth -= 1
            conditions.pop()

    def _get_result(self, interpreter: Interpreter, exit_kind: Exit | None) -> Value:
        if interpreter.frame.yielded_values is not None:
            return interpreter.frame.yielded_values
        results = interpreter.frame.return_values
        if exit_kind is Exit.RAISE and not results:
            return interpreter.make_unknown(f"`{self.name}` raises")
        if exit_kind is None:
            results.append(None)
        if len(results) == 1:
            return results[0]
        if interpreter.condition:
            return make_union(interpreter.condition.cause, results)
        return make_union(interpreter.make_unknown(f"`{self.name}` has several results"), results)

    def _bind_arguments(self, interpreter: Interpreter, call: Invocation) -> dict[str, Value]:
        """Return the value of each parameter. After an unknown `*args` or `**kwargs`, no default is known to apply."""
        positional, parameters, parameter_set = get_signature(self.node)
        unknown_arguments: Unknown | None = None
        known_count = 0  # the number of arguments whose position is known
        for argument in call.args:
            if type(argument) is ConditionalValue:
                unknown_arguments = argument
                break
            known_count += 1
        variables = {}
        for index in range(min(known_count, len(positional))):  # faster than `dict(zip(...))` for few arguments
            variables[positional[index]] = call.args[index]
        extra_keywords = KeywordArguments()
        for name, value in call.kwargs.items():
            if name in parameter_set:
                variables[name] = value
            else:
                extra_keywords[name] = value
                if isinstance(name, Unknown):
                    unknown_arguments = name
        for name in parameters:
            if name in variables:
                continue
            if unknown_arguments:
                variables[name] = copy_unknown(unknown_arguments)
            elif name in self.defaults:
                variables[name] = self.defaults[name]
            else:
                variables[name] = interpreter.make_unknown(f"`{name}` is given at run time", call.node)
        if vararg := self.node.args.vararg:
            variables[vararg.arg] = tuple(call.args[min(known_count, len(positional)) :])
        if kwarg := self.node.args.kwarg:
            extra_keywords.source = call
            variables[kwarg.arg] = interpreter.register_container(extra_keywords)
        return variables


@dataclass(eq=False, repr=False)
class Method(Object):
    """`function` with `receiver` bound as its first argument."""

    function: Value
    receiver: Value

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if isinstance(self.function, Object):
            return self.function.get_attribute(interpreter, name)
        return MISSING

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        return interpreter.call(self.function, call.prepend_arguments(self.receiver))


@dataclass(eq=False, repr=False)
class Partial(Object):
    """The result of `functools.partial`."""

    function: Value
    preset: Invocation  # the call of `partial`, whose first argument is `function`

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        merged_call = call.prepend_arguments(*self.preset.args[1:])
        merged_call.kwargs = self.preset.kwargs | call.kwargs
        merged_call.sources = (*call.sources, self.preset)
        return interpreter.call(self.function, merged_call)


@dataclass(eq=False, repr=False)
class Descriptor(Object):
    """`function` wrapped by the builtin that `kind` names."""

    kind: DescriptorKind
    function: Value
