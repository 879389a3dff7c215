"""Sensor calls that no evaluation executes. They still count as sensors on the DAGs that they name."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from migrate.interpreter import Frame, Interpreter, Invocation, Scope
from migrate.libraries.airflow import names
from migrate.libraries.airflow.graph import Arguments, TaskNode
from migrate.libraries.airflow.state import EvaluationState
from migrate.libraries.airflow.tasks import create_task
from migrate.model import UNKNOWN_SUBSTRING, Project, SourceRange, Task, Unknown
from migrate.scan.arguments import TEMPLATE_CAUSE
from migrate.scan.facts import FileFacts
from migrate.trees import get_called_name, get_location

_SENSOR_CALL = re.compile(rb"[^#\n]*?\b(?=\w*Sensor)\w++\s*+\(")

_Function = ast.FunctionDef | ast.Lambda


class SensorCall(NamedTuple):
    task: TaskNode
    enclosing_functions: tuple[SourceRange, ...]
    unreferenced_helper: str | None


def find_unreached_sensors(
    state: EvaluationState, interpreter: Interpreter, file: str, reached: set[SourceRange]
) -> Iterator[SensorCall]:
    """Yield a task for each sensor call in the imported `file` whose location is not in `reached`."""
    files = interpreter.modules.files
    if _looks_like_test_file(file) or not _has_unreached_sensor_line(file, files.get_source(file) or b"", reached):
        return
    tree = files.get_tree(file)
    assert tree
    for call, functions in _find_sensor_calls(tree):
        if get_location(call, file) in reached:
            continue
        task = _evaluate_sensor_call(state, interpreter, file, call, functions)
        locations = tuple(get_location(function, file) for function in functions)
        yield SensorCall(task, locations, _find_unreferenced_helper(tree, functions))


def select_live_sensors(project: Project, tasks: Iterable[Task], facts: Mapping[str, FileFacts]) -> Iterator[Task]:
    """Yield the sensors in `facts` that created none of `tasks`, and that code outside the scan may still create."""
    link_tasks = [task for task in tasks if task.sensor or task.marker or task.trigger]
    reached = {call.location for task in link_tasks for call in task.call_stack}
    escaped_functions = {function for file_facts in facts.values() for function in file_facts.escaped_functions}
    for file, file_facts in facts.items():
        for task, enclosing_functions, helper in file_facts.unreached_sensors:
            if task.location in reached:
                continue
            if helper and not _is_used_by_importers(project, file, helper):
                continue
            if _has_known_target(task) or not escaped_functions.isdisjoint(enclosing_functions):
                yield task


def _has_known_target(task: Task) -> bool:
    """Return whether any part of the sensor's `external_dag_id` is known."""
    assert task.sensor
    dag_id = task.sensor.dag_id
    if isinstance(dag_id, Unknown):
        return dag_id.cause == TEMPLATE_CAUSE or bool(dag_id.text.strip(UNKNOWN_SUBSTRING))
    return bool(dag_id)


def _is_used_by_importers(project: Project, file: str, name: str) -> bool:
    if name in project.exported_names.get(file, ()):
        return True
    pattern = re.compile(rb"\b%b\b" % name.encode())
    return any(pattern.search(project.sources.get(importer, b"")) for importer in project.importers.get(file, ()))


def _looks_like_test_file(file: str) -> bool:
    directory, name = os.path.split(file)
    return name == "conftest.py" or (name.startswith("test_") and "/test" in directory)


def _has_unreached_sensor_line(file: str, source: bytes, reached: set[SourceRange]) -> bool:
    """Search the text first, since walking a tree costs as much as parsing it."""
    if b"external_dag_id" not in source:
        return False
    reached_lines = {location.line for location in reached if location.file == file}
    for line_number, line in enumerate(source.splitlines(), 1):
        if b"Sensor" in line and line_number not in reached_lines and _SENSOR_CALL.match(line):
            return True
    return False


def _find_sensor_calls(tree: ast.Module) -> Iterator[tuple[ast.Call, tuple[_Function, ...]]]:
    """Yield each sensor call with its enclosing functions, outermost first."""
    pending: list[tuple[ast.AST, tuple[_Function, ...]]] = [(tree, ())]
    while pending:
        node, functions = pending.pop()
        if isinstance(node, _Function):
            functions = (*functions, node)
        elif isinstance(node, ast.Call) and _looks_like_sensor_call(node):
            yield node, functions
        pending += [(child, functions) for child in ast.iter_child_nodes(node)]


def _looks_like_sensor_call(call: ast.Call) -> bool:
    name = get_called_name(call)
    if name == names.SENSOR:
        return True
    return "sensor" in name.lower() and any(keyword.arg == "external_dag_id" for keyword in call.keywords)


def _evaluate_sensor_call(
    state: EvaluationState, interpreter: Interpreter, file: str, call: ast.Call, functions: Sequence[_Function]
) -> TaskNode:
    """Evaluate the id arguments of `call`, with an unknown value for every local variable of `functions`."""
    interpreter.frame = Frame(file, Scope(file, interpreter.modules.scopes[file]))
    unknown = interpreter.make_unknown("it stands in code that the scan did not reach", call)
    for function in functions:
        interpreter.frame.scope.variables.update(dict.fromkeys(_find_local_names(function), unknown))
    arguments: Arguments = {"external_dag_id": unknown}
    for keyword in call.keywords:
        if keyword.arg and keyword.arg.startswith(("external_", "task_id")):
            arguments[keyword.arg] = interpreter.evaluate(keyword.value)
    invocation = Invocation(call, interpreter.frame, [], {})
    return create_task(state, interpreter, f"airflow.{names.SENSOR}", invocation, arguments)


def _find_local_names(function: _Function) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _find_unreferenced_helper(tree: ast.Module, functions: Sequence[_Function]) -> str | None:
    """Return the name of the outermost function, if it creates no DAG and `tree` never refers to it.

    A rewrite leaves such a function behind when it removes the last call.
    """
    if not functions or not isinstance(functions[0], ast.FunctionDef):
        return None
    function = functions[0]
    decorators = {ast.unparse(getattr(decorator, "func", decorator)) for decorator in function.decorator_list}
    if decorators - {"task_group"} or _mentions_dag_class(function) or not _is_outside_classes(tree, function):
        return None
    if any(isinstance(node, ast.Name) and node.id == function.name for node in ast.walk(tree)):
        return None
    return function.name


def _mentions_dag_class(function: ast.FunctionDef) -> bool:
    for node in ast.walk(function):
        if isinstance(node, ast.Name) and "DAG" in node.id:
            return True
        if isinstance(node, ast.Attribute) and "DAG" in node.attr:
            return True
    return False


def _is_outside_classes(tree: ast.Module, function: ast.FunctionDef) -> bool:
    """Methods are called as attributes, so a search for their name as a variable proves nothing."""
    statements = list(tree.body)
    for statement in statements:
        if not isinstance(statement, ast.ClassDef):
            statements += getattr(statement, "body", ())
    return function in statements
