"""`for` and `while` loops, including those with an unknown number of iterations."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from migrate.interpreter.containers import get_elements, make_unknown_elements
from migrate.interpreter.core import Interpreter
from migrate.interpreter.frames import Exit
from migrate.interpreter.names import assign_target
from migrate.interpreter.operators import get_truth_value
from migrate.interpreter.values import MAX_SIZE, ConditionalValue, Value, copy_unknown, implies
from migrate.model import Unknown

_MAX_IDLE_STEPS = 1_000

type _LoopBody = Callable[[Value], Exit | None]


class _LoopBudget:
    """Stops a loop after `_MAX_IDLE_STEPS` interpreter steps in which `library.get_progress()` is unchanged."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._progress = interpreter.library.get_progress()
        self._steps_at_last_progress = interpreter.remaining_steps

    def check_progress(self) -> Unknown | None:
        """Return None if the loop may continue. Otherwise report the remaining iterations as skipped code."""
        progress = self._interpreter.library.get_progress()
        if progress != self._progress:
            self._progress = progress
            self._steps_at_last_progress = self._interpreter.remaining_steps
        idle_steps = self._steps_at_last_progress - self._interpreter.remaining_steps
        if progress is None or idle_steps <= _MAX_IDLE_STEPS:
            return None
        return self._interpreter.skip_code("the later rounds of a long loop")


def execute_for(interpreter: Interpreter, node: ast.For | ast.AsyncFor) -> Exit | None:
    def run_body(element: Value) -> Exit | None:
        assign_target(interpreter, node.target, element)
        return interpreter.run(node.body)

    exit_kind = run_loop(interpreter, interpreter.evaluate(node.iter), run_body)
    if exit_kind is Exit.BREAK:
        return None
    return exit_kind or interpreter.run(node.orelse)


def execute_while(interpreter: Interpreter, node: ast.While) -> Exit | None:
    outer_condition = interpreter.condition
    budget = _LoopBudget(interpreter)
    while (truth_value := get_truth_value(interpreter.evaluate(node.test))) is not False:
        unknown_cause = truth_value if isinstance(truth_value, Unknown) else budget.check_progress()
        if interpreter.condition and interpreter.condition is not outer_condition:  # an iteration may have exited
            unknown_cause = interpreter.condition.cause
        if unknown_cause:
            exit_kind = run_loop(interpreter, copy_unknown(unknown_cause), lambda _: interpreter.run(node.body))
        else:
            exit_kind = interpreter.run(node.body)
            if exit_kind in (None, Exit.CONTINUE):
                continue
        if Exit.RETURN not in interpreter.possible_exits:
            interpreter.condition = outer_condition
        return exit_kind if exit_kind in (Exit.RETURN, Exit.RAISE) else None
    return interpreter.run(node.orelse)


def run_loop(interpreter: Interpreter, iterable: Value, body: _LoopBody) -> Exit | None:
    """Call `body` for each element of `iterable`. For a `ConditionalValue`, it runs once, conditionally."""
    outer_condition = interpreter.condition
    outer_exits = interpreter.possible_exits
    interpreter.possible_exits = set()
    interpreter.frame.loop_depth += 1
    try:
        elements: Iterable[Value]
        if isinstance(iterable, range) and len(iterable) <= MAX_SIZE:
            elements = _iterate_within_budget(interpreter, iterable)
        else:
            elements = get_elements(interpreter, iterable)
        for element in elements:
            interpreter.consume_steps()
            iteration_condition = interpreter.condition
            if type(element) is ConditionalValue:
                exit_kind = _run_conditional_iteration(interpreter, element, body)
            else:
                exit_kind = body(element)
            if exit_kind and exit_kind is not Exit.CONTINUE:
                return exit_kind
            if interpreter.possible_exits <= {Exit.CONTINUE}:
                interpreter.condition = iteration_condition
        return None
    finally:
        interpreter.frame.loop_depth -= 1
        if Exit.RETURN in interpreter.possible_exits:
            outer_exits.add(Exit.RETURN)
        else:
            interpreter.condition = outer_condition
        interpreter.possible_exits = outer_exits


def _iterate_within_budget(interpreter: Interpreter, elements: Iterable[Value]) -> Iterator[Value]:
    """Yield `elements` until the `_LoopBudget` is spent, then one `ConditionalValue` for the remainder."""
    budget = _LoopBudget(interpreter)
    for element in elements:
        if cause := budget.check_progress():
            yield make_unknown_elements(cause)
            return
        yield element


def _run_conditional_iteration(interpreter: Interpreter, element: ConditionalValue, body: _LoopBody) -> Exit | None:
    if element.condition and implies(interpreter.condition, element.condition):
        return body(element.value)
    variables = interpreter.frame.scope.variables
    initial_variables = variables.copy()
    exit_kind = interpreter.run_branches(element, partial(body, element.value), lambda: None)
    if isinstance(element.value, Unknown):
        # A number or string that changes in each iteration can have more values than those after zero and one.
        for name, value in variables.items():
            initial_value = initial_variables.get(name, value)
            if value is not initial_value and isinstance(initial_value, (int, float, str)):
                variables[name] = Unknown(element.cause, element.location, getattr(value, "text", element.text))
    return exit_kind
