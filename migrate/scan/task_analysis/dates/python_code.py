"""The dates that Python code reads from the context and from the database row of its run."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from migrate.model import DateRead
from migrate.scan.task_analysis.dates import names
from migrate.scan.task_analysis.dates.clock import ClockReadFinder
from migrate.scan.task_analysis.dates.code_index import CodeIndex, StringLiteral
from migrate.scan.task_analysis.dates.operations import preserves_time_of_day
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.trees import get_called_name, get_location

_CONTEXT_VARIABLE = re.compile(r"(?:airflow_|task_)?(?:context|ctx|kwargs)")
# An `xcom_pull` argument of this form is equivalent to omitting the argument.
_DEFAULT_XCOM_ARGUMENT = re.compile(r"False|None|.*\.dag_id")


class KeyLookup(NamedTuple):
    """An expression of the form `mapping["key"]`, `mapping.get("key")` or `mapping.pop("key")`."""

    mapping: ast.AST
    expression: ast.expr


def looks_like_context(variable_name: str) -> bool:
    return _CONTEXT_VARIABLE.fullmatch(variable_name) is not None


def find_context_expressions(
    code: CodeIndex, parameters: Collection[str], context_calls: Iterable[ast.Call]
) -> list[ast.expr]:
    """Return the expressions whose value is the whole context, which `parameters` hold and `context_calls` return."""
    variables = set(parameters)
    expressions: list[ast.expr] = []
    for call in context_calls:
        match code.get_parent(call):
            case ast.Assign(targets=[ast.Name(id=variable)]) | ast.AnnAssign(target=ast.Name(id=variable)):
                variables.add(variable)
            case _:
                expressions.append(call)
    for variable in sorted(variables):
        expressions += code.loads_by_name.get(variable, ())
    return expressions


def find_key_lookup(code: CodeIndex, mapping: ast.AST) -> KeyLookup | None:
    """Return the lookup of a constant string key that is applied directly to `mapping`."""
    parent = code.get_parent(mapping)
    if isinstance(parent, ast.Subscript) and parent.value is mapping and _is_string_constant(parent.slice):
        return KeyLookup(mapping, parent)
    if isinstance(parent, ast.Attribute) and parent.attr in ("get", "pop"):
        call = code.get_parent(parent)
        if isinstance(call, ast.Call) and call.args and _is_string_constant(call.args[0]):
            return KeyLookup(mapping, call)
    return None


def find_parameter_reads(code: CodeIndex, parameters: Iterable[ast.arg], file: str) -> Iterator[DateRead]:
    """Yield a read for each of `parameters` that Airflow fills with a date from the context."""
    for parameter in parameters:
        if parameter.arg not in names.CONTEXT_KEYS:
            continue
        loads = code.loads_by_name.get(parameter.arg, ())
        if parameter.arg == "run_id" and all(_is_only_logged(code, load) for load in loads):
            continue
        uses_time_of_day = any(_uses_time_of_day(code, load) for load in loads)
        yield names.build_context_read(parameter.arg, get_location(parameter, file), uses_time_of_day=uses_time_of_day)


def find_code_reads(
    code: CodeIndex, contexts: Collection[ast.expr], file: str, limits: LimitRecorder
) -> Iterator[DateRead]:
    """Yield the reads in the body of `code`. `contexts` are its expressions whose value is the whole context."""
    for literal in code.string_literals:
        if literal.text in names.CONTEXT_KEYS and (read := _find_key_read(code, literal, contexts, file)):
            yield read
    for attribute in code.get_nodes(ast.Attribute):
        if attribute.attr in names.RUN_ATTRIBUTES and (read := _find_attribute_read(code, attribute, file)):
            yield read
    clock_finder = ClockReadFinder(code, file, limits)
    for call in code.get_nodes(ast.Call):
        if read := clock_finder.find_read(call) or _find_xcom_read(call, file):
            yield read


def _is_string_constant(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _find_key_read(
    code: CodeIndex, literal: StringLiteral, contexts: Collection[ast.expr], file: str
) -> DateRead | None:
    """`literal` equals a context key."""
    key = literal.text
    location = get_location(literal.node, file)
    parent = code.get_parent(literal.node)
    if lookup := _find_enclosing_lookup(code, literal.node):
        if key in names.AMBIGUOUS_KEYS and lookup.mapping not in contexts:
            return None
        if key == "run_id" and _is_only_logged(code, lookup.expression):
            return None
        return names.build_context_read(key, location, uses_time_of_day=_uses_time_of_day(code, lookup.expression))
    if isinstance(parent, ast.Call) and get_called_name(parent) == "getattr":
        return names.classify_attribute(ast.unparse(parent.args[0]), key, location, uses_time_of_day=True)
    if key in names.AMBIGUOUS_KEYS or isinstance(parent, (ast.Dict, ast.Subscript)):
        return None
    # The literal may be used as a key elsewhere, for example as an element of a list of keys.
    return names.build_context_read(key, location, uses_time_of_day=False)


def _find_enclosing_lookup(code: CodeIndex, operand: ast.expr) -> KeyLookup | None:
    """Return the parent of `operand` if it is a lookup that reads a value."""
    parent = code.get_parent(operand)
    match parent:
        case ast.Subscript(ctx=ast.Store()):
            return None
        case ast.Subscript(value=mapping) | ast.Call(func=ast.Attribute(value=mapping)):
            return find_key_lookup(code, mapping)
    return None


def _find_attribute_read(code: CodeIndex, attribute: ast.Attribute, file: str) -> DateRead | None:
    if not isinstance(attribute.ctx, ast.Load):
        return None
    location = get_location(attribute, file)
    uses_time_of_day = _uses_time_of_day(code, attribute)
    read = None
    for owner in (attribute.value, code.resolve_variable(attribute.value)):
        read = read or names.classify_attribute(
            ast.unparse(owner), attribute.attr, location, uses_time_of_day=uses_time_of_day
        )
    if read and read.kind == "identity" and _is_only_logged(code, attribute):
        return None
    return read


def _find_xcom_read(call: ast.Call, file: str) -> DateRead | None:
    if get_called_name(call) != "xcom_pull":
        return None
    parameters = {
        keyword.arg
        for keyword in call.keywords
        if keyword.arg and not _DEFAULT_XCOM_ARGUMENT.fullmatch(ast.unparse(keyword.value))
    }
    if len(call.args) > 1:
        parameters.add("dag_id")
    return names.classify_xcom_pull(parameters, get_location(call, file))


def _is_only_logged(code: CodeIndex, node: ast.AST) -> bool:
    """A truncated use counts as not logged, which is conservative, so no limit is recorded."""
    return all(code.is_in_log_message(use.result) for use in code.find_uses(node))


def _uses_time_of_day(code: CodeIndex, node: ast.AST) -> bool:
    """A truncated use counts as using the time of day unless it has already discarded it."""
    return any(
        preserves_time_of_day(use.operations) and not code.is_in_log_message(use.result) for use in code.find_uses(node)
    )
