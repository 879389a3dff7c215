"""Combines the dates that a task's operator, inputs and callbacks read."""

import ast
from collections.abc import Iterator

from migrate.interpreter import Function, Value
from migrate.model import TASK_START, DateAnalysis, DateRead
from migrate.model.analysis import DEADLINE
from migrate.scan.task_analysis.dates.code_index import get_code_index
from migrate.scan.task_analysis.dates.collector import DateCollector
from migrate.scan.task_analysis.dates.libraries import get_operator_read
from migrate.scan.task_analysis.dates.names import SELF_START_DATE
from migrate.scan.task_analysis.definition import CALLBACK_OPERATOR, TaskDefinition
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.trees import get_called_name

# Options of `jinja2.Environment` with these suffixes change the syntax of templates.
_SYNTAX_OPTION_SUFFIXES = ("_string", "_prefix", "extensions")
_STRING_FUNCTIONS = ("format", "join", "dedent", "strip", "replace")
_ALERT_CALLBACKS = ("on_failure_callback", "on_retry_callback", "sla_miss_callback")


def analyze_dates(definition: TaskDefinition, inputs: DateCollector) -> DateAnalysis:
    """`inputs` must be the collector for `definition.get_inputs()`."""
    reads: list[DateRead] = []
    limits = LimitRecorder()
    if definition.operator != CALLBACK_OPERATOR:
        reads += _select_task_reads(definition, inputs)
        limits.merge(inputs.limits.incomplete)
    elif definition.dag_arguments.get("deadline"):
        reads.append(DateRead("possible", DEADLINE, definition.location))
    for name, callback in definition.get_callbacks().items():
        context_receivers = [] if name == "sla_miss_callback" else [callback]
        collector = DateCollector(definition, [callback], context_receivers)
        reads += _select_callback_reads(name, collector)
        limits.merge(collector.limits.incomplete)
    return DateAnalysis(tuple(dict.fromkeys(reads)), limits.incomplete)


def _select_task_reads(definition: TaskDefinition, inputs: DateCollector) -> Iterator[DateRead]:
    if read := get_operator_read(definition.operator, definition.location, definition.airflow_major):
        yield read
    if _may_change_template_syntax(definition):
        yield DateRead("unsure", "templates with a syntax of their own", definition.location)
    if definition.is_bash_function and _returns_computed_command(definition.arguments.get("python_callable")):
        yield DateRead("unsure", "a command that is known only at run time", definition.location)
    for read in inputs.reads:
        if read.name != SELF_START_DATE:
            yield read
        elif definition.instance:
            yield read._replace(name=TASK_START)


def _returns_computed_command(function: Value) -> bool:
    """Return whether `function` returns the result of a call, which may be a template that it did not write."""
    if not isinstance(function, Function):
        return False
    code = get_code_index(function.node)
    values = [code.resolve_variable(node.value) for node in code.get_nodes(ast.Return) if node.value]
    return any(get_called_name(value) not in ("", *_STRING_FUNCTIONS) for value in values)


def _may_change_template_syntax(definition: TaskDefinition) -> bool:
    options = definition.dag_arguments.get("jinja_environment_kwargs") or {}
    return not isinstance(options, dict) or any(str(name).endswith(_SYNTAX_OPTION_SUFFIXES) for name in options)


def _select_callback_reads(name: str, collector: DateCollector) -> Iterator[DateRead]:
    """A callback selects no data by the clock. An alert only reports the run id, but other callbacks may store it."""
    for read in collector.reads:
        if read.kind != "clock" and not (read.kind == "identity" and name in _ALERT_CALLBACKS):
            yield read._replace(uses_time_of_day=False)
