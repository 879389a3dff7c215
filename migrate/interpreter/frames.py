"""The records of an execution: scopes, frames, calls, blocks and the trace."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol

from migrate.interpreter.values import Value
from migrate.model import Call, SourceRange
from migrate.trees import get_location

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Exit(IntEnum):
    """How a statement transfers control, ordered by the distance of the jump. None means normal completion."""

    CONTINUE = 1
    BREAK = 2
    RETURN = 3
    RAISE = 4


@dataclass(eq=False, repr=False, slots=True)
class Scope:
    file: str
    outer: Scope | None = None
    variables: dict[str, Value] = field(default_factory=dict)
    declaring_scopes: dict[str, Scope] = field(default_factory=dict)  # for each `global` and `nonlocal` name
    loop_assigned_names: set[str] = field(default_factory=set)  # the names that were assigned inside a loop
    is_class: bool = False
    wildcard_module: str = ""  # the module outside the scan that this scope imports `*` from

    @property
    def module(self) -> Scope:
        scope = self
        while scope.outer:
            scope = scope.outer
        return scope


@dataclass(eq=False, repr=False, slots=True)
class Frame:
    """One execution of a module, a class body or a function."""

    file: str
    scope: Scope
    invocation: Invocation | None = None
    function: Definition | None = None
    owner: Value = None  # the class that defines `function`, or whose body is executed
    return_values: list[Value] = field(default_factory=list)
    yielded_values: list[Value] | None = None
    loop_depth: int = 0  # the number of loops that are running


@dataclass(eq=False, repr=False, slots=True)
class Invocation:
    """One execution of a call.

    An unknown `*args` is a `ConditionalValue` in `args`, and an unknown `**kwargs` is such a key in `kwargs`.
    """

    node: ast.expr
    frame: Frame
    args: list[Value]
    kwargs: dict[Any, Value]
    sources: tuple[Invocation, ...] = ()  # the calls whose keyword arguments this call forwards
    created_objects: list[Value] = field(default_factory=list)  # the objects that the library created during the call
    prepended_count: int = 0  # the number of `args` that precede those written in `node`
    stack: tuple[Call, ...] = ()  # this call and its callers; the library fills it on demand

    @property
    def location(self) -> SourceRange:
        return get_location(self.node, self.frame.file)

    def get_argument(self, position: int, name: str = "", default: Value = None) -> Value:
        """Return the argument passed at `position` or as the keyword `name`, which a positional-only one omits."""
        if position < len(self.args):
            return self.args[position]
        return self.kwargs.get(name, default)

    def prepend_arguments(self, *args: Value) -> Invocation:
        """Return a copy with `args` before the positional arguments. It shares `kwargs` and `created_objects`."""
        shift = self.prepended_count + len(args)
        return Invocation(
            self.node, self.frame, [*args, *self.args], self.kwargs, self.sources, self.created_objects, shift
        )


class KeywordArguments(dict[Any, Value]):
    """The `**kwargs` parameter of a function. `source` is the call that supplied it."""

    source: Invocation


class Watcher(Protocol):
    def on_statement_end(self, statement: ast.stmt, block: Block) -> None: ...


@dataclass(eq=False, repr=False, slots=True)
class Block:
    """One execution of a list of statements.

    `watchers` are notified when the current statement completes normally, and then move to `outer`.
    """

    outer: Block | None
    watchers: dict[Watcher, None]


# An expression, its statement, its frame and its value. A NamedTuple is too slow to construct for each expression.
Evaluation = tuple[ast.expr, ast.stmt | None, Frame, Value]


@dataclass(eq=False, repr=False)
class Trace:
    """What the import of one module executed, excluding nested imports."""

    evaluations: list[Evaluation] = field(default_factory=list)  # those with a value of a watched type
    creating_calls: list[tuple[Evaluation, list[Value]]] = field(default_factory=list)  # with the created objects
    statement_counts: dict[str, dict[ast.stmt, int]] = field(default_factory=lambda: defaultdict(dict))  # by file
