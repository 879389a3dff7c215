"""The interpreter's state and dispatch loop, and the three interfaces that it calls.

`Object`, `BaseLibrary` and `ModuleLoader` receive the `Interpreter` that calls them, so the four share this module.
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import compress, repeat
from operator import is_not
from typing import Any, ClassVar, NamedTuple, Protocol

from migrate.interpreter.frames import Block, Exit, Frame, Invocation, Scope, Trace
from migrate.interpreter.values import MISSING, CallResult, Condition, DeferredImport, UnionValue, Value, make_union
from migrate.model import UNKNOWN_SUBSTRING, SourceRange, Unknown
from migrate.trees import get_location

MAX_STEPS = 500_000

_MAY_BE_DEFERRED = frozenset({DeferredImport, UnionValue})

type ExpressionHandler = Callable[[Interpreter, Any], Value]
type StatementHandler = Callable[[Interpreter, Any], Exit | None]
type CallHandler = Callable[[Interpreter, Invocation], Value]


class StepLimitExceededError(Exception):
    """`Interpreter.remaining_steps` fell below zero."""


class NodeHandlers(NamedTuple):
    """The handler for each node type, and the defaults for node types that have none."""

    expressions: Mapping[type[ast.expr], ExpressionHandler]
    statements: Mapping[type[ast.stmt], StatementHandler]
    default_expression: ExpressionHandler
    default_statement: StatementHandler


@dataclass(slots=True)
class _BranchOutcome:
    exit_kind: Exit | None
    variables: dict[str, Value]
    possible_exits: set[Exit]


class Interpreter:
    """Evaluates syntax trees abstractly. Raises `StepLimitExceededError` after `steps` statements and calls."""

    def __init__(self, library: BaseLibrary, modules: ModuleLoader, steps: int = MAX_STEPS) -> None:
        self.library = library
        self.modules = modules
        self.remaining_steps = steps
        self.frame = Frame("", Scope(""))
        self.block = Block(None, {})
        self.statement: ast.stmt | None = None
        self.condition: Condition | None = None  # None while the current code is certain to run
        self.possible_exits: set[Exit] = set()  # the exits that were taken under an unknown condition
        self.possible_error_count = 0  # the number of operations that may have raised an exception
        self.call_depth = 0
        self.active_calls: dict[ast.AST, list[Condition | None]] = {}  # by function, the condition of each call
        self.trace = Trace()
        self.is_tracing = bool(library.watched_types)
        self._watched_types = library.watched_types
        self._expression_handlers = library.node_handlers.expressions
        self._statement_handlers = library.node_handlers.statements
        self._default_expression_handler = library.node_handlers.default_expression
        self._default_statement_handler = library.node_handlers.default_statement
        self._creation_conditions: dict[int, Condition] = {}  # by the id of a container
        self._registered_containers: list[Value] = []  # prevents the reuse of those ids

    def evaluate(self, node: ast.expr) -> Value:
        if type(node) is ast.Constant:
            return node.value
        if type(node) is ast.Name:  # fast path: local variables are a third of all expressions
            value = self.frame.scope.variables.get(node.id, MISSING)
            if value is MISSING or type(value) in _MAY_BE_DEFERRED:
                value = self._expression_handlers[ast.Name](self, node)
        else:
            value = self._expression_handlers.get(type(node), self._default_expression_handler)(self, node)
        if type(value) in self._watched_types:
            self.trace.evaluations.append((node, self.statement, self.frame, value))
        return value

    def run(self, statements: Sequence[ast.stmt]) -> Exit | None:
        """Execute `statements` as one block, and return the exit that ended it early, if any."""
        if not statements:
            return None
        outer_block = self.block
        outer_statement = self.statement
        block = self.block = Block(outer_block, {})
        watchers = block.watchers
        counts = self.trace.statement_counts[self.frame.file] if self.is_tracing else None
        self.consume_steps(len(statements))
        try:
            for statement in statements:
                self.statement = statement
                if counts is not None:
                    counts[statement] = counts.get(statement, 0) + 1
                handler = self._statement_handlers.get(type(statement), self._default_statement_handler)
                exit_kind = handler(self, statement)
                if watchers:
                    if exit_kind is None:
                        for watcher in watchers:
                            watcher.on_statement_end(statement, block)
                    outer_block.watchers.update(watchers)
                    watchers.clear()
                if exit_kind is not None:
                    return exit_kind
            return None
        finally:
            self.block = outer_block
            self.statement = outer_statement

    def call(self, callee: Value, call: Invocation) -> Value:
        self.consume_steps()
        if isinstance(callee, Object):
            return callee.call(self, call)
        if isinstance(callee, UnionValue):
            results = [self.run_conditionally(callee, self.call, option, call) for option in callee.options]
            return make_union(callee, results)
        return self.library.call_unknown(self, callee, call)

    def call_implicitly(self, callee: Value, *args: Value, node: ast.expr | None = None) -> Value:
        """Make a call that has no `ast.Call`, such as that of a decorator. `node` gives its location."""
        return self.call(callee, Invocation(node or self.make_placeholder_node(), self.frame, list(args), {}))

    def make_placeholder_node(self) -> ast.expr:
        """Return a node on the line of the current statement, for a call that is not in the source."""
        line = self.statement.lineno if self.statement else 1
        return ast.Constant(None, lineno=line, col_offset=0, end_lineno=line, end_col_offset=0)

    def consume_steps(self, steps: int = 1) -> None:
        self.remaining_steps -= steps
        if self.remaining_steps < 0:
            raise StepLimitExceededError

    def get_location(self, node: ast.expr | ast.stmt | None = None) -> SourceRange:
        """Return the location of `node`, by default the current statement."""
        node = node or self.statement
        if node is None:
            return SourceRange(self.frame.file, 1)
        return get_location(node, self.frame.file)

    def make_unknown(self, cause: str, node: ast.expr | None = None) -> Unknown:
        """Return the unknown result of an operation, and count the operation as one that may raise."""
        self.possible_error_count += 1
        return Unknown(cause, self.get_location(node))

    def skip_code(self, cause: str, node: ast.expr | None = None) -> Unknown:
        """Report to the library that some code is not evaluated, and return its unknown result."""
        result = self.make_unknown(cause, node)
        self.library.record_skipped_code(self, result)
        return result

    def assign_variable(self, name: str, value: Value) -> None:
        scope = self.frame.scope
        if name in scope.declaring_scopes:
            scope = scope.declaring_scopes[name]
            value = self.merge_write(scope.variables, scope.variables.get(name, MISSING), value)
        scope.variables[name] = value
        if self.frame.loop_depth:
            scope.loop_assigned_names.add(name)
        if isinstance(value, Object):
            value.on_bound(self, scope, name)

    def run_conditionally(self, cause: Unknown, action: Callable[..., Value], *args: Value) -> Value:
        """Return `action(*args)`, called under a new condition that depends on `cause`."""
        outer_condition = self.condition
        self.condition = Condition(cause, outer_condition)
        try:
            return action(*args)
        finally:
            self.condition = outer_condition

    def run_branches(self, cause: Unknown, *branches: Callable[[], Exit | None]) -> Exit | None:
        """Run each of `branches` from the current local variables, and continue with the union of their results.

        Return an exit only if every branch exits. The other exits are added to `possible_exits`.
        """
        variables = self.frame.scope.variables
        initial_variables = variables.copy()
        outcomes = self._collect_outcomes(cause, branches, initial_variables)
        # A branch that raises fails the import, so no DAG that exists took it.
        outcomes = [outcome for outcome in outcomes if outcome.exit_kind is not Exit.RAISE] or outcomes
        states = [outcome.variables for outcome in outcomes if outcome.exit_kind is not Exit.RETURN]
        first_state, *other_states = states or [initial_variables]
        variables.clear()
        variables.update(first_state)
        for state in other_states:
            _merge_variables(cause, variables, state)
        return self._merge_exits(cause, outcomes)

    def _collect_outcomes(
        self, cause: Unknown, branches: Sequence[Callable[[], Exit | None]], initial_variables: dict[str, Value]
    ) -> list[_BranchOutcome]:
        variables = self.frame.scope.variables
        outer_condition = self.condition
        outer_exits = self.possible_exits
        outcomes: list[_BranchOutcome] = []
        try:
            for branch in branches:
                if outcomes:
                    variables.clear()
                    variables.update(initial_variables)
                self.possible_exits = set()
                self.condition = Condition(cause, outer_condition)
                exit_kind = branch()
                outcomes.append(_BranchOutcome(exit_kind, variables.copy(), self.possible_exits))
        finally:
            self.possible_exits = outer_exits
            self.condition = outer_condition
        return outcomes

    def _merge_exits(self, cause: Unknown, outcomes: list[_BranchOutcome]) -> Exit | None:
        exits = {outcome.exit_kind for outcome in outcomes if outcome.exit_kind}
        certain_exit = None
        if exits and all(outcome.exit_kind for outcome in outcomes):
            certain_exit = min(exits)
            exits.remove(certain_exit)
        for outcome in outcomes:
            exits |= outcome.possible_exits
        if exits:
            self.possible_exits |= exits
            self.condition = Condition(cause, self.condition)  # lasts until the loop or function ends
        return certain_exit

    def register_container(self, container: Value) -> Value:
        """Return the new `container`. Mutations under the condition that created it count as unconditional."""
        if self.condition:
            self._creation_conditions[id(container)] = self.condition
            self._registered_containers.append(container)
        return container

    def begin_mutation(self, container: Value) -> Condition | None:
        """Call before mutating `container`. Return the condition of the mutation, or None if it is unconditional."""
        self.modules.record_mutation(container)
        if self._creation_conditions.get(id(container)) is self.condition:
            return None
        return self.condition

    def merge_write(self, container: Value, old_value: Value, new_value: Value) -> Value:
        """Return the value to store in `container`: `new_value`, or both values if the write is conditional."""
        condition = self.begin_mutation(container)
        if condition is None:
            return new_value
        return make_union(condition.cause, (old_value, new_value))


def _merge_variables(cause: Unknown, variables: dict[str, Value], other: dict[str, Value]) -> None:
    """Set each of `variables` to the union of its value and that in `other`."""
    # Few variables differ. These iterators select them without running bytecode for each variable.
    current_values = map(variables.get, other, repeat(MISSING), strict=False)
    differing_names = list(compress(other, map(is_not, current_values, other.values(), strict=True)))
    for name in differing_names:
        if name in variables:
            variables[name] = make_union(cause, (variables[name], other[name]))
        else:
            variables[name] = other[name]


class Object:
    """A value with behaviour. A method returns MISSING, NotImplemented or None for an unsupported operation."""

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        return MISSING

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        pass

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        return interpreter.library.call_unknown(interpreter, self, call)

    def apply_operator(
        self, interpreter: Interpreter, operator: type[ast.operator], other: Value, reflected: bool
    ) -> Value:
        """Apply a binary `operator`. If `reflected`, this object is the right operand."""
        return NotImplemented

    def get_item(self, interpreter: Interpreter, key: Value) -> Value:
        return MISSING

    def get_elements(self, interpreter: Interpreter) -> list[Value] | None:
        return None

    def enter_context(self, interpreter: Interpreter) -> Value:
        return self

    def exit_context(self, interpreter: Interpreter) -> None:
        pass

    def on_bound(self, interpreter: Interpreter, scope: Scope, name: str) -> None:
        """Called after this object is assigned to the variable `name` of `scope`."""


class BaseLibrary(ABC):
    """The hooks through which the interpreter consults code outside the scan. Subclass `Library`, not this class."""

    node_handlers: ClassVar[NodeHandlers]
    watched_types: frozenset[type] = frozenset()  # expressions with a value of these types are recorded in the `Trace`

    @abstractmethod
    def resolve(self, name: str) -> Value:
        """Return the value of the dotted `name`."""

    @abstractmethod
    def call(self, interpreter: Interpreter, callee: Value, call: Invocation) -> Value:
        """Return the result of calling the `ExternalName` `callee`."""

    def call_unknown(self, interpreter: Interpreter, callee: Value, call: Invocation) -> Value:
        """Return the result of a call that cannot be evaluated. The arguments escape to code outside the scan."""
        interpreter.possible_error_count += 1
        if isinstance(callee, Unknown) and callee.location:
            cause = callee.cause
            location = callee.location
        else:
            cause = f"`{getattr(callee, 'name', 'a call')}(...)` is known only at run time"
            location = call.location
        return CallResult(cause, location, UNKNOWN_SUBSTRING, callee, tuple(call.args), call.kwargs)

    def resolve_inherited(self, cls: Value, name: str) -> Value:
        """Return the attribute `name` that the `Class` `cls` inherits from an external base, or MISSING."""
        return MISSING

    def apply_operator(
        self, interpreter: Interpreter, operator: type[ast.operator], left: Value, right: Value
    ) -> Value:
        """Apply a binary `operator` that neither operand implements. NotImplemented selects Python's semantics."""
        return NotImplemented

    def is_instance(self, interpreter: Interpreter, value: Value, kind: Value) -> bool | Unknown:
        """Return `isinstance(value, kind)` for an external class `kind`."""
        if isinstance(value, Object):
            return interpreter.make_unknown("`isinstance` of a library's class")
        return False

    def enter_import(self, interpreter: Interpreter) -> AbstractContextManager[None]:
        """Return a context for the evaluation of a module, which is deferred from its import to its first use."""
        return nullcontext()

    def get_progress(self) -> int | None:
        """Return a count of the results so far. A long loop that does not change it is cut short, unless it is None."""
        return None

    def on_before_init(self, interpreter: Interpreter, instance: Value, init: Value, call: Invocation) -> None:
        """Called before `init`, a scanned `__init__`, runs. Like a metaclass, it may add to `call.kwargs`."""
        return

    def init_external(self, interpreter: Interpreter, instance: Value, base: Value, call: Invocation) -> None:
        """Model `__init__` of the external class `base` for the `Instance` `instance`."""
        return

    def on_result_discarded(self, interpreter: Interpreter, result: CallResult) -> None:
        """Called when a call to code outside the scan is a whole statement."""
        return

    def on_file_read(self, interpreter: Interpreter, path: Value) -> None:
        """Called before the evaluated code reads or lists `path`, which may be a glob pattern or unknown."""
        return

    def record_error(self, cause: Unknown) -> None:
        """Called where Python would raise an exception. Evaluation continues with an unknown value."""
        return

    def record_skipped_code(self, interpreter: Interpreter, cause: Unknown) -> None:
        """Called when code that Python would run is not evaluated."""
        return


class Files(Hashable, Protocol):
    """The project's files. Each method returns None for a path outside the project."""

    def get_source(self, file: str) -> bytes | None: ...
    def get_tree(self, file: str) -> ast.Module | None: ...
    def read_file(self, file: str) -> bytes | None: ...
    def list_directory(self, directory: str, /) -> Collection[str] | None: ...


class ModuleLoader(Protocol):
    """The state that all interpreters of one simulated process share. `Modules` implements and documents it."""

    files: Files
    import_interpreter: Interpreter | None
    import_stack: list[str]
    scopes: dict[str, Scope]
    imported_names: dict[str, set[str]]
    importers: dict[str, set[str]]
    extra_roots: list[str]

    def resolve_import(
        self, interpreter: Interpreter, name: str, level: int = 0, names: Sequence[str] = ()
    ) -> Value: ...
    def load(self, interpreter: Interpreter, file: str, name: str) -> Scope: ...
    def read_file(self, file: str) -> bytes | None: ...
    def record_mutation(self, container: Value) -> None: ...
