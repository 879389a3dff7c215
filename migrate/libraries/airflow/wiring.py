"""Edges between tasks: `>>`, `<<`, `set_upstream`, `set_downstream`, `chain`, `cross_downstream` and `Label`."""

import ast
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

from migrate.interpreter import (
    MISSING,
    SEQUENCES,
    ConditionalValue,
    Interpreter,
    Invocation,
    NativeFunction,
    Object,
    UnionValue,
    Value,
    find_conditional,
    get_elements,
    implies,
)
from migrate.libraries.airflow.graph import DagNode, TaskNode, unwrap_instance
from migrate.libraries.airflow.state import EvaluationState
from migrate.model import UNKNOWN_SUBSTRING, Unknown

DEPENDENCY_METHODS = ("set_upstream", "set_downstream")
_EDGES_PER_STEP = 10

type Boundary = Literal["roots", "leaves"]  # an edge starts at the leaves of one operand, and ends at the other's roots


class _Endpoint(NamedTuple):
    task: TaskNode
    is_certain: bool  # the operand includes `task` whenever `task` exists


class Wirable(Object):
    """An operand of `>>` and `<<`."""

    state: EvaluationState

    def get_boundary_tasks(self, interpreter: Interpreter, boundary: Boundary) -> list[TaskNode]:
        raise NotImplementedError

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in DEPENDENCY_METHODS:
            return NativeFunction(partial(self._call_dependency_method, name))
        return MISSING

    def _call_dependency_method(self, method: str, interpreter: Interpreter, call: Invocation) -> None:
        apply_dependency_method(self.state, interpreter, self, method, call.get_argument(0, "task_or_task_list"))


@dataclass(eq=False, repr=False)
class Label(Wirable):
    """An edge label. It connects everything upstream of it to everything downstream of it."""

    state: EvaluationState
    upstream: list[Value] = field(default_factory=list)
    downstream: list[Value] = field(default_factory=list)

    def get_boundary_tasks(self, interpreter: Interpreter, boundary: Boundary) -> list[TaskNode]:
        return []


def connect(state: EvaluationState, interpreter: Interpreter, upstream: Value, downstream: Value) -> None:
    """Add an edge from each leaf of `upstream` to each root of `downstream`. A task without a DAG joins theirs."""
    if isinstance(upstream, Label) and isinstance(downstream, Label):
        state.errors.append(interpreter.make_unknown("a label is wired to a label"))
    if isinstance(upstream, Label):
        upstream.downstream.append(downstream)
        upstream = upstream.upstream
    if isinstance(downstream, Label):
        downstream.upstream.append(upstream)
        downstream = downstream.downstream
    parents = _find_endpoints(state, interpreter, upstream, "leaves")
    children = _find_endpoints(state, interpreter, downstream, "roots")
    interpreter.consume_steps(len(parents) * len(children) // _EDGES_PER_STEP)
    endpoints = parents + children
    dag = _find_first_dag(endpoints)
    if dag is None:
        if parents and children:
            state.errors.append(interpreter.make_unknown("tasks are wired that have no DAG"))
        return
    for task, _ in endpoints:
        if task.dag is None:
            state.add_task_to_dag(interpreter, task, dag)
        elif task.dag is not dag:
            dag.mark_incomplete(interpreter.make_unknown("tasks of two DAGs are wired together"))
            return
    _add_edges(interpreter, parents, children)
    dag.mark_modified(interpreter)


def apply_shift(
    state: EvaluationState, interpreter: Interpreter, operator: type[ast.operator], left: Value, right: Value
) -> Value:
    if isinstance(left, SEQUENCES) and isinstance(right, SEQUENCES):
        state.errors.append(interpreter.make_unknown("a list is wired to a list"))
    if operator is ast.RShift:
        connect(state, interpreter, left, right)
    else:
        connect(state, interpreter, right, left)
    return right


def apply_dependency_method(
    state: EvaluationState, interpreter: Interpreter, owner: Value, method: str, argument: Value
) -> None:
    """Evaluate `owner.method(argument)`, where `method` is in `DEPENDENCY_METHODS`."""
    if method == "set_downstream":
        connect(state, interpreter, owner, argument)
    else:
        connect(state, interpreter, argument, owner)


def apply_cross_downstream(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> None:
    upstream = call.get_argument(0, "from_tasks")
    if isinstance(unwrap_instance(upstream), Wirable):
        message = "`cross_downstream` is given a task in the place of a list"
        state.errors.append(interpreter.make_unknown(message, call.node))
    connect(state, interpreter, upstream, call.get_argument(1, "to_tasks"))


def apply_chain(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> None:
    """Connect consecutive arguments. Two consecutive lists are connected element by element."""
    conditional_element = find_conditional(call.args)
    for upstream, downstream in pairwise(call.args):
        if not isinstance(upstream, (list, tuple)) or not isinstance(downstream, (list, tuple)):
            connect(state, interpreter, upstream, downstream)
            continue
        conditional_member = find_conditional([*upstream, *downstream])
        if len(upstream) == len(downstream) and not conditional_member:
            for parent, child in zip(upstream, downstream, strict=True):
                connect(state, interpreter, parent, child)
            continue
        connect(state, interpreter, upstream, downstream)
        conditional_element = conditional_element or conditional_member
        if not conditional_element:
            state.errors.append(interpreter.make_unknown("`chain` is given lists of different lengths", call.node))
    if conditional_element:
        _mark_dags_incomplete(state, interpreter, call.args, conditional_element)


def apply_chain_linear(state: EvaluationState, interpreter: Interpreter, call: Invocation) -> None:
    """Connect every task of each argument to every task of the next one."""
    for upstream, downstream in pairwise(call.args):
        connect(state, interpreter, upstream, downstream)
    if conditional_element := find_conditional(call.args):
        _mark_dags_incomplete(state, interpreter, call.args, conditional_element)


def _mark_dags_incomplete(state: EvaluationState, interpreter: Interpreter, operand: Value, cause: Unknown) -> None:
    for task, _ in _find_endpoints(state, interpreter, operand, "leaves"):
        if task.dag:
            task.dag.mark_incomplete(cause)


def _find_first_dag(endpoints: list[_Endpoint]) -> DagNode | None:
    for task, _ in endpoints:
        if task.dag:
            return task.dag
    return None


def _add_edges(interpreter: Interpreter, parents: list[_Endpoint], children: list[_Endpoint]) -> None:
    for child, is_child_certain in children:
        is_always_executed = is_child_certain and implies(child.condition, interpreter.condition)
        for parent, is_parent_certain in parents:
            child.upstream[parent] = (is_always_executed and is_parent_certain) or child.upstream.get(parent, False)
            parent.downstream.add(child)


def _find_endpoints(
    state: EvaluationState, interpreter: Interpreter, operand: Value, boundary: Boundary
) -> list[_Endpoint]:
    operand = unwrap_instance(operand)
    if isinstance(operand, Wirable):
        return [_Endpoint(task, is_certain=True) for task in operand.get_boundary_tasks(interpreter, boundary)]
    if isinstance(operand, SEQUENCES):
        endpoints = []
        for element in get_elements(interpreter, operand):
            endpoints += _find_endpoints(state, interpreter, element, boundary)
        return endpoints
    if isinstance(operand, ConditionalValue):
        return [
            _Endpoint(task, is_certain and implies(task.condition, operand.condition))
            for task, is_certain in _find_endpoints(state, interpreter, operand.value, boundary)
        ]
    if isinstance(operand, UnionValue):
        return _find_union_endpoints(state, interpreter, operand, boundary)
    if operand is None:
        state.errors.append(interpreter.make_unknown("None is wired"))
        return []
    if not isinstance(operand, Unknown):
        # Airflow may raise here. Creating an unknown value makes an enclosing `try` evaluate its handlers too.
        interpreter.make_unknown("something that is not known to be a task is wired")
    return [_Endpoint(state.get_placeholder_task(interpreter, operand), is_certain=True)]


def _find_union_endpoints(
    state: EvaluationState, interpreter: Interpreter, union: UnionValue, boundary: Boundary
) -> list[_Endpoint]:
    options = [option for option in union.options if option is not None and option is not MISSING]
    tasks = [task for task, _ in _find_endpoints(state, interpreter, options, boundary)]
    # Of several tasks with one id only one exists, and an incoming edge certainly reaches it. An outgoing edge stays
    # uncertain, since the tasks may differ in what they wait for.
    qualified_ids = {(task.dag, task.written_id) for task in tasks}
    is_certain = (
        boundary == "roots"
        and len(qualified_ids) == 1
        and len(tasks) == len(union.options)
        and UNKNOWN_SUBSTRING not in tasks[0].written_id
    )
    return [_Endpoint(task, is_certain) for task in tasks]
