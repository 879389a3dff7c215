"""The runs of other DAGs that a task finds or starts through the database, the REST API, the command line or XCom."""

import ast
import re
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from migrate.interpreter import SEQUENCES, Value
from migrate.model import UNKNOWN_SUBSTRING, Lookup, SourceRange
from migrate.scan.task_analysis.dates.code_index import CodeIndex
from migrate.scan.task_analysis.dates.collector import DateCollector
from migrate.scan.task_analysis.dates.functions import FunctionSummary
from migrate.scan.task_analysis.dates.reachability import ReachableValues
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.scan.task_analysis.lookup_patterns import (
    DAG_ID,
    FOREIGN_XCOM_TEXT,
    NEXT_RUN_FIELD,
    RUN_QUERY_TEXT,
    TRIGGER_TEXT,
    contains_lookup,
)
from migrate.trees import get_called_name, get_location

type _Kind = Literal["xcom", "query", "trigger", "schedule"]

_XCOM_CALL = re.compile(r".*\bXCom\w*\.get_\w+")
_RUN_CALL = re.compile(
    r".*DagRun\w*\.\w+|.*DagModel\.\w+|(?:.*\.)?(?:get_last_dagrun|get_dagrun|get_dag|get_dr_count|get_ti_count"
    r"|get_dagrun_state|get_task_states|get_dag_runs?|get_task_instances?|TaskInstance|DagStateTrigger"
    r"|ExternalTaskSensor|TaskStateTrigger|WorkflowTrigger)"
)
_RUN_MODEL = re.compile(r"(?:.*\.)?(?:(?:[A-Z]\w*)?Run|DR|TaskInstance|TI|XCom\w*)")
_TRIGGER_FUNCTIONS = ("trigger_dag", "TriggerDagRunOperator", "post_dag_run", "trigger_dag_run")
_DAG_MODEL_GETTERS = ("get_dagmodel", "get_current")
_SCHEDULE_COLUMNS = ("schedule_interval", "timetable_summary")
_DAG_ID_KEYWORDS = ("dag_id", "dag_ids", "external_dag_id")
_OWN_DAG_ID = re.compile(r".*\b(?:self|dag|dag_run|ti|task|task_instance)\W*\.dag_id|None")


class _Query(NamedTuple):
    kind: _Kind
    target: ast.expr  # evaluates to the id of the DAG, or to several


def find_callback_lookups(definition: TaskDefinition, dag_ids: Container[str]) -> Iterator[Lookup]:
    """A callback usually looks up the run that it reports on, so only a DAG that it names counts."""
    callbacks = list(definition.get_callbacks().values())
    reachable = ReachableValues(definition, LimitRecorder())
    reachable.add_arguments(callbacks)
    if has_lookup(reachable):
        lookups = find_task_lookups(definition, DateCollector(definition, callbacks, []), dag_ids)
        yield from (lookup for lookup in lookups if lookup.kind != "possible")


def find_task_lookups(definition: TaskDefinition, inputs: DateCollector, dag_ids: Container[str]) -> Iterator[Lookup]:
    """Yield the lookups in `inputs`. One that may find any of `dag_ids` has the id `UNKNOWN_SUBSTRING`."""
    unresolved: dict[_Kind, SourceRange] = {}
    for function in inputs.reachable.functions:
        for kind, target in _list_queries(function.code):
            location = get_location(target, function.file)
            target = function.code.resolve_variable(target)
            if _OWN_DAG_ID.fullmatch(ast.unparse(target)):
                own_id = definition.dag_arguments.get("dag_id")
                if kind == "query" and isinstance(own_id, str):
                    yield Lookup("possible", own_id, location)
                elif kind == "schedule" and isinstance(own_id, str):
                    yield Lookup(kind, own_id, location)
            elif target_ids := _evaluate_target(definition, function, target):
                yield from (Lookup(kind, dag_id, location) for dag_id in target_ids)
            else:
                unresolved.setdefault(kind, location)
    for text in inputs.reachable.texts:
        if "dagRuns" not in text.value and not contains_lookup(text.value):  # cached, unlike the searches below
            continue
        if TRIGGER_TEXT.search(text.value) or ("dagRuns" in text.value and _sends_post_request(definition, inputs)):
            unresolved.setdefault("trigger", text.location)
        if RUN_QUERY_TEXT.search(text.value):
            unresolved.setdefault("query", text.location)
        if FOREIGN_XCOM_TEXT.search(text.value):
            unresolved.setdefault("xcom", text.location)
        if NEXT_RUN_FIELD.search(text.value):
            unresolved.setdefault("schedule", text.location)
    if "schedule" in unresolved:  # the ids that such a task names can be those that it excludes
        yield Lookup("schedule", UNKNOWN_SUBSTRING, unresolved.pop("schedule"))
    for kind, location in unresolved.items():
        named_ids = _find_named_ids(inputs, dag_ids)
        yield from (Lookup(kind, dag_id, location) for dag_id in named_ids)
        if not named_ids or any(read.kind == "unsure" for read in inputs.reads):
            yield Lookup("possible", UNKNOWN_SUBSTRING, location)


def _sends_post_request(definition: TaskDefinition, inputs: DateCollector) -> bool:
    if definition.operator_name in ("HttpOperator", "SimpleHttpOperator"):
        return definition.arguments.get("method", "POST") not in ("GET", "HEAD")
    if any("post" in function.code.attribute_names for function in inputs.reachable.functions):
        return True
    return any("POST" in text.value for text in inputs.reachable.texts)


def has_lookup(reachable: ReachableValues) -> bool:
    if any(_list_queries(function.code) for function in reachable.functions):
        return True
    return any(contains_lookup(text.value) for text in reachable.texts)


@lru_cache(maxsize=4096)
def _list_queries(code: CodeIndex) -> list[_Query]:
    return [*_find_queries(code), *_find_schedule_queries(code)]


def _find_queries(code: CodeIndex) -> Iterator[_Query]:
    for call in code.get_nodes(ast.Call):
        callee = ast.unparse(call.func)
        name = get_called_name(call)
        targets = [keyword.value for keyword in call.keywords if keyword.arg in _DAG_ID_KEYWORDS]
        if name in _TRIGGER_FUNCTIONS:
            targets += [keyword.value for keyword in call.keywords if keyword.arg == "trigger_dag_id"]
            yield from (_Query("trigger", target) for target in targets or call.args[:1])
        elif name == "create_dagrun" and isinstance(call.func, ast.Attribute):
            yield _Query("trigger", call.func.value)
        elif name == "xcom_pull":
            yield from (_Query("xcom", target) for target in (*targets, *call.args[1:2]))
        elif _XCOM_CALL.fullmatch(callee):
            yield from (_Query("xcom", target) for target in targets)
        elif name == "filter_by" and any(map(_RUN_MODEL.fullmatch, [*code.loads_by_name, *code.attribute_names])):
            yield from (_Query("query", target) for target in targets)
        elif name == "in_" and isinstance(call.func, ast.Attribute) and _is_dag_id_column(call.func.value):
            yield from (_Query("query", target) for target in call.args)
        elif _RUN_CALL.fullmatch(callee):
            is_first_argument = name in ("find", "get_last_dagrun", "get_dag", "get_dagmodel", "get_current")
            if is_first_argument or name.endswith(("_count", "_state", "_states", "_run", "_runs")):
                targets = targets or call.args[:1]
            yield from (_Query("query", target) for target in targets)
    for comparison in code.get_nodes(ast.Compare):
        left, right = comparison.left, comparison.comparators[0]
        if isinstance(comparison.ops[0], ast.Eq) and _is_dag_id_column(left):
            yield _Query("query", right)
        elif isinstance(comparison.ops[0], ast.Eq) and _is_dag_id_column(right):
            yield _Query("query", left)


def _find_schedule_queries(code: CodeIndex) -> Iterator[_Query]:
    """Unless `code` gets single `DagModel` rows by id, the target is the field that it reads, which is no DAG id."""
    field = next(filter(_is_schedule_field, code.get_nodes(ast.Attribute)), None)
    if field is None:
        return
    targets: list[ast.expr] = []
    for call in code.get_nodes(ast.Call):
        if get_called_name(call) in _DAG_MODEL_GETTERS:
            targets += [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg == "dag_id")]
    yield from (_Query("schedule", target) for target in targets or [field])


def _is_schedule_field(node: ast.Attribute) -> bool:
    if node.attr in _SCHEDULE_COLUMNS:
        return ast.unparse(node.value).endswith("DagModel")
    return NEXT_RUN_FIELD.fullmatch(node.attr) is not None


def _is_dag_id_column(node: ast.expr) -> bool:
    if not isinstance(node, ast.Attribute) or node.attr != "dag_id":
        return False
    return _RUN_MODEL.fullmatch(ast.unparse(node.value)) is not None


def _evaluate_target(definition: TaskDefinition, function: FunctionSummary, target: ast.expr) -> list[str]:
    """Return the DAG ids that `target` evaluates to, or an empty list if that takes more than reading one value."""
    value: Value = None
    match target:
        case ast.Constant():
            value = target.value
        case ast.Name():
            value = function.global_values.get(target.id)
        case ast.Attribute(value=ast.Name(id="self")) if definition.instance:
            value = definition.instance.attributes.get(target.attr)
    values = list(value) if isinstance(value, SEQUENCES) else [value]
    return values if all(isinstance(element, str) for element in values) else []


def _find_named_ids(inputs: DateCollector, dag_ids: Container[str]) -> list[str]:
    """Return those of `dag_ids` that are a whole string of the task, or a word of a lookup's text."""
    words = set()
    for text in inputs.reachable.texts:
        words.add(text.value)
        if contains_lookup(text.value):
            words.update(DAG_ID.findall(text.value))
    return sorted(word for word in words if word in dag_ids)
