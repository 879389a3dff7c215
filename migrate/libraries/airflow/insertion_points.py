"""Finds the statements after which a DAG is complete, so that an edit can add tasks there."""

import ast
from itertools import islice

from migrate.interpreter import Block, Interpreter, Scope
from migrate.libraries.airflow.graph import DagNode
from migrate.libraries.airflow.state import EvaluationState
from migrate.model import InsertionPoint

# Variable names are looked up only for the most recent tasks: this runs after every statement, and a DAG can have
# thousands of tasks.
_MAX_NAMED_TASKS = 12


class InsertionPointRecorder:
    """Maintains `dag.insertion_points`: the last statement that modifies `dag`, and the statements that enclose it."""

    def __init__(self, state: EvaluationState, interpreter: Interpreter, dag: DagNode) -> None:
        self._state = state
        self._interpreter = interpreter
        self._dag = dag
        self.entry_block: Block | None = None  # contains the `with` statement or the call that last opened `dag`
        self._creation_blocks: set[Block] = set()  # those being executed when `dag` was created
        block: Block | None = interpreter.block
        while block:
            self._creation_blocks.add(block)
            block = block.outer

    def restart(self, interpreter: Interpreter) -> None:
        """Discard the insertion points, and subscribe to the end of the current statement."""
        self._dag.insertion_points = []
        interpreter.block.watchers[self] = None

    def on_statement_end(self, statement: ast.stmt, block: Block) -> None:
        interpreter = self._interpreter
        if interpreter.condition is not self._dag.condition or self._state.open_groups:
            return
        is_creation_block = block in self._creation_blocks
        in_context = self._state.current_dag is self._dag and (is_creation_block or block.outer is self.entry_block)
        if not in_context and not is_creation_block:
            return
        scope = interpreter.frame.scope
        dag_name = self._dag.find_variable_name(scope)
        if dag_name or in_context:
            execution = self._state.calls.record_execution(interpreter.get_location(statement), interpreter.frame)
            point = InsertionPoint(execution, in_context, dag_name, self._find_task_names(scope))
            self._dag.insertion_points.append(point)

    def _find_task_names(self, scope: Scope) -> frozendict[str, str]:
        task_names = {}
        for task in islice(reversed(self._dag.tasks.values()), _MAX_NAMED_TASKS):
            if task.bindings and (name := task.find_variable_name(scope)):
                task_names[task.id] = name
        return frozendict(task_names)
