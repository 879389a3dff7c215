"""Handlers for expressions, other than comprehensions and lambdas."""

import ast

from migrate.interpreter.attributes import get_attribute
from migrate.interpreter.classes import Instance
from migrate.interpreter.comparisons import compare_values
from migrate.interpreter.containers import add_elements, get_elements, get_item, make_key, make_set, update_mapping
from migrate.interpreter.core import Interpreter
from migrate.interpreter.frames import Invocation, KeywordArguments
from migrate.interpreter.names import load_name
from migrate.interpreter.objects import ExternalName, find_unknown
from migrate.interpreter.operators import apply_binary_operator, apply_unary_operator, compute_all, get_truth_value
from migrate.interpreter.strings import concatenate_strings, format_value
from migrate.interpreter.unsupported import escape_values
from migrate.interpreter.values import MISSING, Value, copy_unknown, derive_unknown, make_union
from migrate.model import Unknown

_INTERPOLATION_CLASS = ExternalName("string.templatelib.Interpolation")


def evaluate_name(interpreter: Interpreter, node: ast.Name) -> Value:
    return load_name(interpreter, interpreter.frame.scope, node.id)


def evaluate_attribute(interpreter: Interpreter, node: ast.Attribute) -> Value:
    owner = interpreter.evaluate(node.value)
    if type(owner) is Instance:  # fast path for the most frequent case
        value = owner.attributes.get(node.attr, MISSING)
        if value is not MISSING:
            return value
    return get_attribute(interpreter, owner, node.attr)


def evaluate_subscript(interpreter: Interpreter, node: ast.Subscript) -> Value:
    return get_item(interpreter, interpreter.evaluate(node.value), interpreter.evaluate(node.slice))


def evaluate_slice(interpreter: Interpreter, node: ast.Slice) -> Value:
    bounds = [evaluate_optional(interpreter, bound) for bound in (node.lower, node.upper, node.step)]
    return find_unknown(bounds) or slice(*bounds)


def evaluate_optional(interpreter: Interpreter, node: ast.expr | None) -> Value:
    return None if node is None else interpreter.evaluate(node)


def evaluate_elements(interpreter: Interpreter, nodes: list[ast.expr]) -> list[Value]:
    """Return the values of `nodes`, with each `*iterable` unpacked."""
    values: list[Value] = []
    for node in nodes:
        if type(node) is ast.Starred:
            values += get_elements(interpreter, interpreter.evaluate(node.value))
        else:
            values.append(interpreter.evaluate(node))
    return values


def evaluate_call(interpreter: Interpreter, node: ast.Call) -> Value:
    callee = interpreter.evaluate(node.func)
    args = evaluate_elements(interpreter, node.args) if node.args else []
    call = Invocation(node, interpreter.frame, args, {})
    if node.keywords:
        add_keyword_arguments(interpreter, call, node.keywords)
    result = interpreter.call(callee, call)
    if call.created_objects:
        evaluation = (node, interpreter.statement, interpreter.frame, result)
        interpreter.trace.creating_calls.append((evaluation, call.created_objects))
    return result


def add_keyword_arguments(interpreter: Interpreter, call: Invocation, keywords: list[ast.keyword]) -> None:
    """Evaluate `keywords` into `call.kwargs`, with each `**mapping` unpacked."""
    for keyword in keywords:
        value = interpreter.evaluate(keyword.value)
        if keyword.arg:
            call.kwargs[keyword.arg] = value
            continue
        unpacked = interpreter.register_container({})
        update_mapping(interpreter, unpacked, value)
        call.kwargs = unpacked | call.kwargs  # a duplicate keyword raises TypeError, so the explicit value applies
        for other in keywords:
            if other.arg in unpacked and not isinstance(unpacked[other.arg], Unknown):
                interpreter.library.record_error(interpreter.make_unknown(f"`{other.arg}` is given twice", call.node))
        if isinstance(value, KeywordArguments):
            call.sources += (value.source,)


def evaluate_list(interpreter: Interpreter, node: ast.List) -> Value:
    return interpreter.register_container(evaluate_elements(interpreter, node.elts))


def evaluate_tuple(interpreter: Interpreter, node: ast.Tuple) -> Value:
    return tuple(evaluate_elements(interpreter, node.elts))


def evaluate_set(interpreter: Interpreter, node: ast.Set) -> Value:
    return make_set(interpreter, evaluate_elements(interpreter, node.elts))


def evaluate_dict(interpreter: Interpreter, node: ast.Dict) -> Value:
    mapping = interpreter.register_container({})
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        if key_node is None:  # `**mapping`
            update_mapping(interpreter, mapping, interpreter.evaluate(value_node))
        else:
            key = make_key(interpreter.evaluate(key_node))
            mapping[key] = interpreter.evaluate(value_node)
    return mapping


def evaluate_f_string(interpreter: Interpreter, node: ast.JoinedStr) -> Value:
    return concatenate_strings(interpreter, [interpreter.evaluate(part) for part in node.values])


def evaluate_formatted_value(interpreter: Interpreter, node: ast.FormattedValue) -> Value:
    value = interpreter.evaluate(node.value)
    spec = interpreter.evaluate(node.format_spec) if node.format_spec else ""
    if isinstance(spec, Unknown):
        return copy_unknown(spec)
    conversion = chr(node.conversion) if node.conversion > 0 else None
    return format_value(interpreter, value, spec, conversion)


def evaluate_t_string(interpreter: Interpreter, node: ast.TemplateStr) -> Unknown:
    """Return an `Unknown` without text: a `Template` is not a string, and its consumer decides how to render it."""
    parts = [interpreter.evaluate(part) for part in node.values]
    return derive_unknown(interpreter.make_unknown("a TemplateStr expression", node), *parts)


def evaluate_interpolation(interpreter: Interpreter, node: ast.Interpolation) -> Unknown:
    operands = [interpreter.evaluate(node.value), evaluate_optional(interpreter, node.format_spec)]
    escape_values(interpreter, _INTERPOLATION_CLASS, operands, node)
    return derive_unknown(interpreter.make_unknown("an Interpolation expression", node), *operands)


def evaluate_binary_operation(interpreter: Interpreter, node: ast.BinOp) -> Value:
    # Iterative, because `a >> b >> ...` can nest deeper than the recursion limit.
    operations = [node]
    while type(operations[-1].left) is ast.BinOp:
        operations.append(operations[-1].left)
    value = interpreter.evaluate(operations[-1].left)
    for operation in reversed(operations):
        value = apply_binary_operator(interpreter, type(operation.op), value, interpreter.evaluate(operation.right))
    return value


def evaluate_unary_operation(interpreter: Interpreter, node: ast.UnaryOp) -> Value:
    return apply_unary_operator(interpreter, type(node.op), interpreter.evaluate(node.operand))


def evaluate_boolean_operation(interpreter: Interpreter, node: ast.BoolOp) -> Value:
    """Evaluate `and` or `or`. The operands after one with an unknown truth value are evaluated conditionally."""
    is_or = isinstance(node.op, ast.Or)
    unknown_cause: Unknown | None = None
    possible_results: list[Value] = []
    for operand in node.values:
        if unknown_cause:
            value = interpreter.run_conditionally(unknown_cause, interpreter.evaluate, operand)
        else:
            value = interpreter.evaluate(operand)
        if operand is node.values[-1]:
            break
        truth_value = get_truth_value(value)
        if isinstance(truth_value, Unknown):
            unknown_cause = truth_value
            possible_results.append(value if is_or else False)
        elif truth_value == is_or:
            break
    if unknown_cause:
        return make_union(unknown_cause, [*possible_results, value])
    return value


def evaluate_comparison(interpreter: Interpreter, node: ast.Compare) -> Value:
    left = interpreter.evaluate(node.left)
    if len(node.ops) == 1:
        return compare_values(interpreter, type(node.ops[0]), left, interpreter.evaluate(node.comparators[0]))
    results = []
    for operator, comparator in zip(node.ops, node.comparators, strict=True):
        right = interpreter.evaluate(comparator)
        results.append(compare_values(interpreter, type(operator), left, right))
        left = right
    return compute_all(results)


def evaluate_conditional_expression(interpreter: Interpreter, node: ast.IfExp) -> Value:
    truth_value = get_truth_value(interpreter.evaluate(node.test))
    if not isinstance(truth_value, Unknown):
        return interpreter.evaluate(node.body if truth_value else node.orelse)
    arms = (node.body, node.orelse)
    values = [interpreter.run_conditionally(truth_value, interpreter.evaluate, arm) for arm in arms]
    return make_union(truth_value, values, tuple(map(interpreter.get_location, arms)))


def evaluate_named_expression(interpreter: Interpreter, node: ast.NamedExpr) -> Value:
    value = interpreter.evaluate(node.value)
    interpreter.assign_variable(node.target.id, value)
    return value


def evaluate_await(interpreter: Interpreter, node: ast.Await) -> Value:
    """Return the operand, because the call of a coroutine function has already produced its result."""
    value = interpreter.evaluate(node.value)
    if isinstance(value, Instance) and value.cls.find_attribute("__await__") is not MISSING:
        cause = interpreter.skip_code("an Await expression", node)
        escape_values(interpreter, cause, [value], node)
        return cause
    return value


def evaluate_yield(interpreter: Interpreter, node: ast.Yield) -> None:
    _yield_values(interpreter, [evaluate_optional(interpreter, node.value)])


def evaluate_yield_from(interpreter: Interpreter, node: ast.YieldFrom) -> None:
    _yield_values(interpreter, get_elements(interpreter, interpreter.evaluate(node.value)))


def _yield_values(interpreter: Interpreter, values: list[Value]) -> None:
    if interpreter.frame.yielded_values is None:
        interpreter.frame.yielded_values = []
    add_elements(interpreter, interpreter.frame.yielded_values, values)
