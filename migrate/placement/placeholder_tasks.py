"""Edit requests that replace a sensor or trigger, which cannot be deleted, with an empty task of the same id."""

import ast
from collections.abc import Iterator

from migrate.model import Call, Dag, Task
from migrate.model.edits import ReplaceSensor
from migrate.model.plan import Conversion
from migrate.placement.context import PlacementContext
from migrate.placement.selection import PENDING_CODE, EditCandidate, EditRequest
from migrate.plan.failures import UnplacedEdit


def build_placeholder_requests(context: PlacementContext, conversion: Conversion) -> Iterator[EditRequest]:
    consumers = frozenset([conversion.consumer])
    for task in conversion.placeholder_tasks:
        outlet = None
        if task.trigger:
            outlet = conversion.emitters[0].dataset  # a trigger is the only link into its consumer
        candidates = list(_find_candidates(context, task, outlet))
        yield EditRequest(consumers, candidates, UnplacedEdit(f"taking out {task.id}", task.location, consumers))


def _find_candidates(context: PlacementContext, task: Task, outlet: str | None) -> Iterator[EditCandidate]:
    """Yield the calls that create `task` and no task of another kind, outermost first."""
    if not isinstance(task.trigger_rule, str):
        return
    dag = context.project_index.dag_by_task[task]
    for call in reversed(task.call_stack):
        reference = context.project.task_references.get(call.location)
        if not reference or not reference.pure:
            continue
        dag_argument = None
        if task.dag_argument:
            dag_argument = _find_dag_argument(context, call, dag)
            if dag_argument is None:
                continue
        snippet = context.code_generator.build_empty_task(
            dag,
            _remove_group_prefix(dag, task.id),
            trigger_rule=task.trigger_rule,
            dag_argument=dag_argument,
            outlet=outlet,
        )
        edit = ReplaceSensor(call.location, PENDING_CODE)
        yield EditCandidate(call, "placeholder", len(reference.tasks), (snippet,), (edit,))


def _remove_group_prefix(dag: Dag, task_id: str) -> str:
    prefixes = [f"{group_id}." for group_id in dag.groups if task_id.startswith(f"{group_id}.")]
    return task_id.removeprefix(max(prefixes, key=len, default=""))


def _find_dag_argument(context: PlacementContext, call: Call, dag: Dag) -> str | None:
    """Return the source of the argument that passes `dag` to `call`."""
    node = context.trees.find_node(call.location)
    if not isinstance(node, ast.Call):
        return None
    for keyword in node.keywords:
        if keyword.arg == "dag":
            return ast.unparse(keyword.value)
    dag_variables = {point.dag_name for point in dag.insertion_points}
    for argument in node.args:
        if isinstance(argument, ast.Name) and argument.id in dag_variables:
            return argument.id
    return None
