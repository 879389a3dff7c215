"""The dates that a Jinja template reads from the context. Importing this module loads Jinja."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from jinja2 import Environment, TemplateSyntaxError, nodes

from migrate.model import UNKNOWN_SUBSTRING, DateRead, SourceRange
from migrate.scan.task_analysis.dates import names
from migrate.scan.task_analysis.dates.operations import Operation, preserves_time_of_day

_AIRFLOW_MACROS = {"datetime", "timedelta", "dateutil", "time", "uuid", "random", "json", "yaml", "hive"}
_AIRFLOW_MACRO_PREFIXES = ("ds_", "datetime_")
_AIRFLOW_FILTER_PREFIXES = ("ds", "ts")
_RUN_VARIABLES = ("dag_run", "ti", "task_instance")
# The context keys and Jinja globals that are not dates.
_OTHER_VARIABLES = {
    *("conf", "conn", "dag", "task", "macros", "params", "var", "inlets", "outlets", "test_mode", "exception"),
    *("inlet_events", "outlet_events", "triggering_dataset_events", "triggering_asset_events", "map_index_template"),
    *("expanded_ti_count", "try_number", "reason", "range", "dict", "namespace", "cycler", "joiner", "lipsum"),
    *("loop", "caller", "varargs", "kwargs", "self", "super"),
}
_USER_DATA_PREFIXES = ("params", "var.", "dag_run.conf", "conn.")
_FILE_REFERENCE_TYPES = (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)
_ENVIRONMENT = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])

type _NodePath = tuple[nodes.Node, ...]  # from the root of the template to a node


class TemplateAnalysis(NamedTuple):
    reads: tuple[DateRead, ...]  # each location has only a line of the template, or 0
    used_names: frozenset[str] = frozenset()  # of variables and filters
    included_files: tuple[str, ...] = ()  # UNKNOWN_SUBSTRING for a computed name
    parse_failure: str | None = None
    free_variables: frozenset[str] = frozenset()  # those that neither the template nor Airflow defines


@lru_cache(maxsize=4096)
def analyze_template(text: str) -> TemplateAnalysis:
    try:
        root = _ENVIRONMENT.parse(text.replace(UNKNOWN_SUBSTRING, "_"))
        return _analyze_nodes(list(_iterate_paths((root,))))
    except TemplateSyntaxError:
        return _analyze_words(text, "a template cannot be parsed")
    except RecursionError:
        return _analyze_words(text, "a template exceeds the recursion limit")


def _analyze_words(text: str, parse_failure: str) -> TemplateAnalysis:
    """Treat every word of `text` that equals a context key as a read."""
    location = SourceRange("", 0)
    keys = sorted(names.CONTEXT_KEYS.intersection(re.findall(r"\w+", text)))
    reads = [names.build_context_read(key, location, uses_time_of_day=True) for key in keys]
    reads.append(DateRead("unsure", "a template that cannot be parsed", location))
    return TemplateAnalysis(tuple(reads), parse_failure=parse_failure)


def _analyze_nodes(paths: list[_NodePath]) -> TemplateAnalysis:
    used_names = set()
    assigned_names = set()
    included_files = []
    for path in paths:
        node = path[-1]
        if isinstance(node, (nodes.Name, nodes.Filter)):
            used_names.add(node.name)
        if isinstance(node, nodes.Name) and node.ctx != "load":
            assigned_names.add(node.name)
        if isinstance(node, _FILE_REFERENCE_TYPES):
            included_files.append(_get_file_name(node.template))
    reads = [read for path in paths if (read := _find_read(path, assigned_names))]
    free_variables = _find_free_variables([path[-1] for path in paths]) - assigned_names
    return TemplateAnalysis(tuple(reads), frozenset(used_names), tuple(included_files), None, free_variables)


def _find_free_variables(template_nodes: list[nodes.Node]) -> frozenset[str]:
    variables = set()
    defined_names = {*names.CONTEXT_KEYS, *_RUN_VARIABLES, *_OTHER_VARIABLES}
    for node in template_nodes:
        match node:
            case nodes.Name():
                variables.add(node.name)
            case nodes.Macro():
                defined_names.add(node.name)
            case nodes.Import():
                defined_names.add(node.target)
            case nodes.FromImport():
                defined_names.update(name if isinstance(name, str) else name[1] for name in node.names)
    return frozenset(variables - defined_names)


def _iterate_paths(path: _NodePath) -> Iterator[_NodePath]:
    yield path
    for child in path[-1].iter_child_nodes():
        yield from _iterate_paths((*path, child))


def _get_file_name(expression: nodes.Expr) -> str:
    if isinstance(expression, nodes.Const):
        return str(expression.value)
    return UNKNOWN_SUBSTRING


def _find_read(path: _NodePath, assigned_names: set[str]) -> DateRead | None:
    node = path[-1]
    location = SourceRange("", node.lineno or 0)
    match node:
        case nodes.Name(ctx="load"):
            return _find_variable_read(node.name, path, location, is_assigned=node.name in assigned_names)
        case nodes.Getattr() | nodes.Getitem() if member := _get_member_name(node):
            return _find_member_read(_format_expression(node.node), member, path, location)
        case nodes.Filter() if not _is_known_filter(node.name):
            return DateRead("unsure", f"the filter {node.name}", location)
        case nodes.Call() if _get_member_name(node.node) == "xcom_pull":
            parameters = {keyword.key for keyword in node.kwargs}
            if len(node.args) > 1:
                parameters.add("dag_id")
            return names.classify_xcom_pull(parameters, location)
    return None


def _find_variable_read(name: str, path: _NodePath, location: SourceRange, *, is_assigned: bool) -> DateRead | None:
    if name in _RUN_VARIABLES and _get_member_name(path[-2]) is None:
        return DateRead("unsure", f"what is given {name}", location)
    if name not in names.CONTEXT_KEYS:
        return None
    read = names.build_context_read(name, location, uses_time_of_day=_uses_time_of_day(path))
    # A template that assigns `name` may read Airflow's value first. That matters if the read is of the kind
    # `context`, or if a `set` statement stores the value.
    is_stored = any(isinstance(ancestor, nodes.Assign) for ancestor in path)
    if is_assigned and read.kind != "context" and not is_stored:
        return None
    return read


def _find_member_read(owner: str, member: str, path: _NodePath, location: SourceRange) -> DateRead | None:
    if member in names.CLOCK_FUNCTIONS and owner.startswith("macros"):
        return DateRead("clock", f"{member}()", location, uses_time_of_day=_uses_time_of_day(path))
    if owner == "macros.time":
        return DateRead("clock", f"time.{member}()", location, uses_time_of_day=True)
    if owner == "macros" and member not in _AIRFLOW_MACROS and not member.startswith(_AIRFLOW_MACRO_PREFIXES):
        return DateRead("unsure", f"macros.{member}", location)
    if member in names.RUN_ATTRIBUTES and not owner.startswith(_USER_DATA_PREFIXES):
        return names.classify_attribute(owner, member, location, uses_time_of_day=_uses_time_of_day(path))
    return None


def _is_known_filter(name: str) -> bool:
    return name in _ENVIRONMENT.filters or name.startswith(_AIRFLOW_FILTER_PREFIXES)


def _get_member_name(node: nodes.Node) -> str | None:
    """Return `name` for `x.name` and `x["name"]`."""
    if isinstance(node, nodes.Getattr):
        return node.attr
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        return str(node.arg.value)
    return None


def _uses_time_of_day(path: _NodePath) -> bool:
    return preserves_time_of_day(_iterate_operations(path))


def _iterate_operations(path: _NodePath) -> Iterator[Operation]:
    """Yield the operations that are applied to the last node of `path`, innermost first."""
    for index in range(len(path) - 1, 0, -1):
        operand = path[index]
        parent = path[index - 1]
        if isinstance(parent, (nodes.Add, nodes.Sub)):
            other_operand = parent.right if parent.left is operand else parent.left
            yield Operation(parent.operator, _format_expression(other_operand))
        elif getattr(parent, "node", None) is not operand:
            return
        elif isinstance(parent, nodes.Filter):
            yield Operation(parent.name, _format_arguments(parent))
        elif isinstance(parent, nodes.Getattr):
            grandparent = path[index - 2]
            if isinstance(grandparent, nodes.Call):
                yield Operation(parent.attr, _format_arguments(grandparent))
            else:
                yield Operation(parent.attr)
        elif isinstance(parent, nodes.Getitem) and isinstance(parent.arg, nodes.Slice):
            yield Operation("slice", f"{_format_expression(parent.arg.start)}:{_format_expression(parent.arg.stop)}")
        elif not isinstance(parent, nodes.Call):
            return


def _format_arguments(call: nodes.Call | nodes.Filter) -> str:
    arguments = [_format_expression(argument) for argument in call.args]
    arguments += [f"{keyword.key}={_format_expression(keyword.value)}" for keyword in call.kwargs]
    return ", ".join(arguments)


def _format_expression(node: nodes.Node | None) -> str:
    """Return an approximation of the source of `node`, sufficient for the patterns in `names` and `operations`."""
    match node:
        case None:
            return ""
        case nodes.Name():
            return node.name
        case nodes.Const():
            return repr(node.value)
        case nodes.Call():
            return f"{_format_expression(node.node)}({_format_arguments(node)})"
        case nodes.Getattr() | nodes.Getitem():
            return f"{_format_expression(node.node)}.{_get_member_name(node)}"
    return " ".join(map(_format_expression, node.iter_child_nodes()))
