"""Combines the accesses in a task's arguments, commands, Python code, inlets and outlets."""

from migrate.interpreter import SEQUENCES, CallResult, Value
from migrate.libraries.airflow.schedules import get_dataset_names
from migrate.model import AccessAnalysis
from migrate.scan.task_analysis.data import dbt, operators, paths, python_code, shell
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.values import get_callee_name, iterate_strings
from migrate.scan.task_analysis.definition import TaskDefinition


def analyze_accesses(definition: TaskDefinition) -> AccessAnalysis:
    collector = _collect_accesses(definition)
    if collector.unnamed_values:
        # The index is built on demand, and only while no task's changes to module state are in effect.
        shared_names = definition.file_cache.unknown_values
        shared_names.update_index()
        if any(shared_names.find_name(value) for value in collector.unnamed_values):
            collector = _collect_accesses(definition)
    return collector.build_analysis()


def _collect_accesses(definition: TaskDefinition) -> AccessCollector:
    collector = AccessCollector(definition)
    with definition.modules.restore_state_on_exit():
        try:
            operators.add_argument_accesses(collector)
            shell.add_argument_accesses(collector)
            dbt.add_operator_accesses(collector)
            result = python_code.evaluate_callable(collector)
            if definition.is_bash_function:
                for command in iterate_strings(result):
                    shell.add_command_accesses(collector, command)
            _add_declared_accesses(collector, definition.arguments.get("inlets"), writes=False)
            _add_declared_accesses(collector, definition.arguments.get("outlets"), writes=True)
        except RecursionError:
            collector.record_limit("an argument of the task exceeds the recursion limit")
    return collector


def _add_declared_accesses(collector: AccessCollector, entities: Value, *, writes: bool) -> None:
    """`entities` is the value of `inlets` or `outlets`: datasets, and the lineage classes `File` and `Table`."""
    if not entities:
        return
    if not isinstance(entities, SEQUENCES):
        entities = [entities]
    location = collector.definition.location
    for entity in entities:
        if isinstance(entity, CallResult):
            _add_lineage_entity(collector, entity, writes=writes)
        for name in get_dataset_names(entity):
            uri = name if isinstance(name, str) else name.text
            if not paths.is_uri(uri):
                uri = f"dataset://{uri}"
            collector.add_paths(uri, location, writes=writes)


def _add_lineage_entity(collector: AccessCollector, entity: CallResult, *, writes: bool) -> None:
    location = collector.definition.location
    class_name = get_callee_name(entity)
    if class_name.endswith("entities.File"):
        collector.add_paths(entity.kwargs.get("url", entity.args[:1]), location, writes=writes)
    elif class_name.endswith("entities.Table"):
        tables = collector.qualify_tables([entity.kwargs.get("database")], entity.kwargs.get("name"))
        connection = collector.get_fingerprint(entity.kwargs.get("cluster"))
        collector.add_tables(tables, connection, location, writes=writes)
