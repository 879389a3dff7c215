"""Handlers for `def`, `lambda`, `class` and `type`. Annotations, bounds and alias values are lazy, as in Python."""

import ast

from migrate.interpreter.classes import Class
from migrate.interpreter.core import Interpreter
from migrate.interpreter.expressions import add_keyword_arguments, evaluate_elements
from migrate.interpreter.frames import Definition, Frame, Invocation, Scope
from migrate.interpreter.functions import Descriptor, Function, get_signature
from migrate.interpreter.names import assign_target
from migrate.interpreter.unsupported import escape_values
from migrate.interpreter.values import MISSING, Value
from migrate.model import Unknown


def execute_function_definition(interpreter: Interpreter, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = create_function(interpreter, node)
    function.scope = _bind_type_parameters(interpreter, node.type_params, function.scope)
    interpreter.assign_variable(node.name, _apply_decorators(interpreter, node.decorator_list, function))


def create_function(interpreter: Interpreter, node: Definition) -> Function:
    defaults = _evaluate_defaults(interpreter, node)
    scope = interpreter.frame.scope
    if scope.is_class and scope.outer:  # the names of a class body are not visible in its methods
        return Function(node, scope.outer, defaults, interpreter.frame.owner)
    return Function(node, scope, defaults)


def _evaluate_defaults(interpreter: Interpreter, node: Definition) -> dict[str, Value]:
    defaults = {}
    if node.args.defaults:
        names = get_signature(node).positional[-len(node.args.defaults) :]
        for name, default in zip(names, node.args.defaults, strict=True):
            defaults[name] = interpreter.evaluate(default)
    for parameter, keyword_default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
        if keyword_default:
            defaults[parameter.arg] = interpreter.evaluate(keyword_default)
    return defaults


def execute_class_definition(interpreter: Interpreter, node: ast.ClassDef) -> None:
    frame = interpreter.frame
    outer_scope = frame.scope
    header_scope = _bind_type_parameters(interpreter, node.type_params, outer_scope)
    subclass_call = Invocation(interpreter.make_placeholder_node(), frame, [], {})
    frame.scope = header_scope
    try:
        cls = Class(node.name, node, frame.file, evaluate_elements(interpreter, node.bases))
        add_keyword_arguments(interpreter, subclass_call, node.keywords)
        body_scope = Scope(frame.file, header_scope, cls.namespace, is_class=True)
        interpreter.frame = Frame(frame.file, body_scope, frame.invocation, owner=cls)
        interpreter.run(node.body)
    finally:
        interpreter.frame = frame
        frame.scope = outer_scope
    cls.apply_external_metaclass()
    _initialize_subclass(interpreter, cls, subclass_call)
    interpreter.assign_variable(node.name, _apply_decorators(interpreter, node.decorator_list, cls))


def _initialize_subclass(interpreter: Interpreter, cls: Class, call: Invocation) -> None:
    """Pass the class keywords in `call` to the inherited `__init_subclass__`. If that is external, they escape."""
    call.kwargs.pop("metaclass", None)
    hook = cls.find_attribute("__init_subclass__", after=cls)
    if isinstance(hook, Descriptor):
        hook = hook.function
    if hook is not MISSING:
        interpreter.call(hook, call.prepend_arguments(cls))
    elif call.kwargs:
        cause = interpreter.make_unknown("a class keyword")
        escape_values(interpreter, cause, list(call.kwargs.values()), call.node)


def execute_type_alias(interpreter: Interpreter, node: ast.TypeAlias) -> None:
    assign_target(interpreter, node.name, Unknown("a type alias", interpreter.get_location()))


def _bind_type_parameters(interpreter: Interpreter, parameters: list[ast.type_param], outer_scope: Scope) -> Scope:
    """Return a scope inside `outer_scope` that defines `parameters`, or `outer_scope` if there are none."""
    if not parameters:
        return outer_scope
    scope = Scope(outer_scope.file, outer_scope)
    for parameter in parameters:
        if isinstance(parameter, (ast.TypeVar, ast.TypeVarTuple, ast.ParamSpec)):
            scope.variables[parameter.name] = Unknown("a type parameter", interpreter.get_location())
    return scope


def _apply_decorators(interpreter: Interpreter, decorators: list[ast.expr], value: Value) -> Value:
    for decorator in reversed(decorators):
        result = interpreter.call_implicitly(interpreter.evaluate(decorator), value, node=decorator)
        # An unknown decorator is assumed to preserve a class, so that its methods can still be evaluated.
        if not (isinstance(value, Class) and isinstance(result, Unknown)):
            value = result
    return value
