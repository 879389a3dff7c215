"""Everything that the evaluation of one scanned file has created or entered."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from migrate.interpreter import Interpreter, UnionValue, Value
from migrate.libraries.airflow.call_recorder import CallRecorder
from migrate.libraries.airflow.graph import DagNode, GroupNode, TaskNode, unwrap_instance
from migrate.model import UNKNOWN_SUBSTRING, SourceRange, Unknown

type PlaceholderFactory = Callable[[EvaluationState, Interpreter, Value], TaskNode]


class Parents(NamedTuple):
    dag: DagNode | None
    group: GroupNode | None


class _Placeholder(NamedTuple):
    value: Value  # the reference keeps `id(value)` from being reused
    task: TaskNode


class EvaluationState:
    """`create_placeholder` is a parameter because adding an edge can create a task, and creating one can add edges."""

    def __init__(self, scanned_file: str, create_placeholder: PlaceholderFactory) -> None:
        self.calls = CallRecorder(scanned_file)
        self.dags: list[DagNode] = []
        self.tasks: list[TaskNode] = []
        self.open_dags: list[DagNode] = []  # the `with` blocks and `@dag` functions being executed, innermost last
        self.open_groups: list[GroupNode] = []
        self.has_outputs = False  # until an `XComArg` exists, the arguments of a task need no search for one
        self.errors: list[Unknown] = []  # where Python or Airflow would raise
        self.has_skipped_code = False  # some code that would run was not evaluated
        self.escaped_functions: set[SourceRange] = set()  # those passed to code outside the scan
        self._create_placeholder = create_placeholder
        self._placeholders: dict[int, _Placeholder] = {}

    @property
    def current_dag(self) -> DagNode | None:
        return self.open_dags[-1] if self.open_dags else None

    def resolve_parents(self, dag_argument: Value, group_argument: Value = None) -> Parents:
        """Return the DAG and the group that a new task or group joins, given its arguments.

        If `dag_argument` is one of several DAGs, it joins none, and each of them is marked as incomplete.
        """
        group = unwrap_instance(group_argument)
        if not isinstance(group, GroupNode):
            group = self.open_groups[-1] if self.open_groups else None
        dag = unwrap_instance(dag_argument)
        if dag is None:
            dag = self.current_dag
            if dag is None and group:
                dag = group.dag
        if isinstance(dag, DagNode):
            return Parents(dag, group)
        if isinstance(dag, UnionValue):
            for option in map(unwrap_instance, dag.options):
                if isinstance(option, DagNode):
                    option.mark_incomplete(dag)
        return Parents(None, group)

    def add_task_to_dag(self, interpreter: Interpreter, task: TaskNode, dag: DagNode) -> None:
        existing_task = dag.tasks.get(task.id)
        # Tasks under different conditions may never exist together.
        if existing_task and existing_task.condition is task.condition and UNKNOWN_SUBSTRING not in task.id:
            self.errors.append(interpreter.make_unknown(f"two tasks have the id {task.id!r}"))
        dag.insert_task(task)
        dag.mark_modified(interpreter)

    def get_placeholder_task(self, interpreter: Interpreter, value: Value) -> TaskNode:
        """Return the task that represents the unknown `value` in dependencies, creating it on first use."""
        if id(value) not in self._placeholders:
            self._placeholders[id(value)] = _Placeholder(value, self._create_placeholder(self, interpreter, value))
        return self._placeholders[id(value)].task

    def record_skipped_code(self, cause: Unknown) -> None:
        self.has_skipped_code = True
        for dag in self.open_dags:
            dag.mark_incomplete(cause)
        for group in self.open_groups:
            group.mark_incomplete(cause)

    @contextmanager
    def suspend_open_contexts(self) -> Iterator[None]:
        """Hide the open DAGs and groups from a module whose import is deferred until its first use."""
        open_dags = self.open_dags
        open_groups = self.open_groups
        self.open_dags = []
        self.open_groups = []
        try:
            yield
        finally:
            self.open_dags = open_dags
            self.open_groups = open_groups
