"""An index of the syntax nodes of one function or module, and of how values flow between them."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, cast

from migrate.model import UNKNOWN_SUBSTRING
from migrate.scan.task_analysis.dates.operations import Operation
from migrate.trees import cache_on_node, get_called_name, map_parents

MAX_ASSIGNMENT_DEPTH = 3

_INDEXED_TYPES = (ast.Name, ast.Attribute, ast.Call, ast.Constant, ast.JoinedStr, ast.Compare, ast.arg, ast.stmt)
_LOGGING_FUNCTIONS = {"print", "pprint", "debug", "info", "warning", "warn", "error", "exception", "critical"}
_CONVERSION_FUNCTIONS = ("str", "int", "round", "strftime", "date")
_FORMATTING_FUNCTIONS = {*_CONVERSION_FUNCTIONS, "format", "repr", "pformat", "dumps", "join", "dict", "list", "type"}


class StringLiteral(NamedTuple):
    text: str  # with UNKNOWN_SUBSTRING for each field of an f-string
    node: ast.expr


class ValueUse(NamedTuple):
    """One path along which a value flows."""

    operations: list[Operation]
    result: ast.AST  # the expression at which the path ends
    is_truncated: bool  # `result` is assigned to a variable beyond `MAX_ASSIGNMENT_DEPTH`


class CodeIndex:
    """Indexes the body of `root`, without its decorators and default values."""

    def __init__(self, root: ast.AST) -> None:
        body = getattr(root, "body", [])
        if not isinstance(body, list):
            body = [body]
        self._is_module = isinstance(root, ast.Module)
        self._parents = map_parents(body)
        self._nodes_by_type: dict[type, list[ast.AST]] = defaultdict(list)
        for node in (*body, *self._parents):
            if isinstance(node, _INDEXED_TYPES):
                self._nodes_by_type[type(node)].append(node)
        parameters = self.get_nodes(ast.arg).copy()
        if signature := getattr(root, "args", None):
            parameters += [node for node in ast.iter_child_nodes(signature) if isinstance(node, ast.arg)]
        self._parameter_names = {parameter.arg for parameter in parameters}

    def get_nodes[Node: ast.AST](self, node_type: type[Node]) -> list[Node]:
        """`node_type` must be one of `_INDEXED_TYPES`, or a statement type."""
        return cast(list[Node], self._nodes_by_type.get(node_type, []))

    def get_parent(self, node: ast.AST) -> ast.AST | None:
        return self._parents.get(node)

    @cached_property
    def loads_by_name(self) -> dict[str, list[ast.Name]]:
        loads: dict[str, list[ast.Name]] = {}
        for node in self.get_nodes(ast.Name):
            if isinstance(node.ctx, ast.Load):
                loads.setdefault(node.id, []).append(node)
        return loads

    @cached_property
    def local_names(self) -> set[str]:
        """The names that the code binds, other than by an import. Those of nested scopes are included."""
        names = {node.id for node in self.get_nodes(ast.Name) if isinstance(node.ctx, ast.Store)}
        names -= {name for node in self.get_nodes(ast.Global) for name in node.names}
        names.update(self._parameter_names)
        names.update(node.name for node in self.get_nodes(ast.FunctionDef))
        names.update(node.name for node in self.get_nodes(ast.AsyncFunctionDef))
        names.update(node.name for node in self.get_nodes(ast.ClassDef))
        return names

    @cached_property
    def _values_by_variable(self) -> dict[str, list[ast.expr]]:
        values: dict[str, list[ast.expr]] = {}
        for node in self.get_nodes(ast.Name):
            parent = self.get_parent(node)
            if isinstance(parent, (ast.Assign, ast.AnnAssign)) and parent.value and isinstance(node.ctx, ast.Store):
                values.setdefault(node.id, []).append(parent.value)
        return values

    def resolve_variable(self, node: ast.expr) -> ast.expr:
        """Return the assigned expression if `node` is a variable with one assignment. Otherwise return `node`."""
        if isinstance(node, ast.Name) and len(values := self._values_by_variable.get(node.id, [])) == 1:
            return values[0]
        return node

    @cached_property
    def attribute_names(self) -> set[str]:
        """The attributes that the code names, directly or in a call of `getattr`."""
        names = {node.attr for node in self.get_nodes(ast.Attribute)}
        for call in self.get_nodes(ast.Call):
            match call:
                case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=str(name)), *_]):
                    names.add(name)
        return names

    @cached_property
    def string_literals(self) -> list[StringLiteral]:
        """The strings and f-strings, except docstrings."""
        literals = [
            StringLiteral(node.value, node)
            for node in self.get_nodes(ast.Constant)
            if isinstance(node.value, str) and not isinstance(self.get_parent(node), (ast.Expr, ast.JoinedStr))
        ]
        literals += [StringLiteral(_mask_fields(node), node) for node in self.get_nodes(ast.JoinedStr)]
        return literals + list(self._join_module_options(literals))

    def _join_module_options(self, literals: Iterable[StringLiteral]) -> Iterator[StringLiteral]:
        """Yield the command of each list such as `["python", "-m", "jobs.load"]`."""
        for text, node in literals:
            parent = self.get_parent(node)
            if text == "-m" and isinstance(parent, (ast.List, ast.Tuple)):
                words = [str(element.value) for element in parent.elts if isinstance(element, ast.Constant)]
                yield StringLiteral(" ".join(words), parent)

    def is_in_log_message(self, node: ast.AST) -> bool:
        """Return whether `node` is inside a logging call or a `raise` statement, and is only formatted there."""
        child = node
        for ancestor in self._iterate_ancestors(node):
            name = get_called_name(ancestor)
            if name in _LOGGING_FUNCTIONS or isinstance(self.get_parent(ancestor), ast.Raise):
                return True
            if isinstance(ancestor, ast.Call) and child is not ancestor.func and name not in _FORMATTING_FUNCTIONS:
                return False
            child = ancestor
        return False

    def find_uses(self, node: ast.AST, remaining_depth: int = MAX_ASSIGNMENT_DEPTH) -> Iterator[ValueUse]:
        """Yield each path of the value of `node`, through at most `remaining_depth` assignments."""
        operations: list[Operation] = []
        while application := self._find_operation(node):
            operation, node = application
            operations.append(operation)
        parent = self.get_parent(node)
        if not isinstance(parent, ast.Assign) or not isinstance(parent.targets[0], ast.Name):
            yield ValueUse(operations, node, is_truncated=False)
            return
        if self._is_module and parent.targets[0].id not in self.loads_by_name:  # a constant for other code
            yield ValueUse(operations, node, is_truncated=False)
            return
        if not remaining_depth:
            yield ValueUse(operations, node, is_truncated=True)
            return
        for load in self.loads_by_name.get(parent.targets[0].id, ()):
            if parent not in self._iterate_ancestors(load):
                for use in self.find_uses(load, remaining_depth - 1):
                    yield ValueUse(operations + use.operations, use.result, use.is_truncated)

    def _iterate_ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        ancestor = self._parents.get(node)
        while ancestor:
            yield ancestor
            ancestor = self._parents.get(ancestor)

    def _find_operation(self, operand: ast.AST) -> tuple[Operation, ast.AST] | None:
        """Return the operation that is applied directly to `operand`, and the node of its result."""
        parent = self.get_parent(operand)
        match parent:
            case ast.Attribute():
                call = self.get_parent(parent)
                if isinstance(call, ast.Call) and call.func is parent:
                    return Operation(parent.attr, _format_arguments([*call.args, *call.keywords])), call
                return Operation(parent.attr), parent
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                other_operand = parent.right if parent.left is operand else parent.left
                return Operation("+", ast.unparse(other_operand)), parent
            case ast.Subscript() if parent.value is operand:
                return Operation("slice", ast.unparse(parent.slice)), parent
            case ast.FormattedValue() if parent.format_spec:
                return Operation("format", ast.unparse(parent.format_spec).removeprefix("f")), parent
            case ast.Call() if get_called_name(parent) in _CONVERSION_FUNCTIONS and parent.args[:1] == [operand]:
                return Operation(get_called_name(parent), _format_arguments(parent.args[1:])), parent
        return None


@cache_on_node
def get_code_index(root: ast.AST) -> CodeIndex:
    return CodeIndex(root)


def _mask_fields(f_string: ast.JoinedStr) -> str:
    return "".join(str(part.value) if isinstance(part, ast.Constant) else UNKNOWN_SUBSTRING for part in f_string.values)


def _format_arguments(arguments: Iterable[ast.AST]) -> str:
    return ", ".join(map(ast.unparse, arguments))
