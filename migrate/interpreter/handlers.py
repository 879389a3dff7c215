"""The dispatch tables: the handler for each type of `ast` node."""

import ast

from migrate.interpreter import (
    comprehensions,
    definitions,
    expressions,
    imports,
    loops,
    patterns,
    statements,
    unsupported,
)
from migrate.interpreter.core import ExpressionHandler, NodeHandlers, StatementHandler
from migrate.interpreter.frames import Exit

# `Interpreter.evaluate` handles `Constant`, and the node that contains a `Starred` unpacks it.
EXPRESSIONS_WITHOUT_HANDLER = frozenset({ast.Constant, ast.Starred})

_EXPRESSION_HANDLERS: dict[type[ast.expr], ExpressionHandler] = {
    ast.Attribute: expressions.evaluate_attribute,
    ast.Await: expressions.evaluate_await,
    ast.BinOp: expressions.evaluate_binary_operation,
    ast.BoolOp: expressions.evaluate_boolean_operation,
    ast.Call: expressions.evaluate_call,
    ast.Compare: expressions.evaluate_comparison,
    ast.Dict: expressions.evaluate_dict,
    ast.DictComp: comprehensions.evaluate_dict_comprehension,
    ast.FormattedValue: expressions.evaluate_formatted_value,
    ast.GeneratorExp: comprehensions.evaluate_comprehension,
    ast.IfExp: expressions.evaluate_conditional_expression,
    ast.Interpolation: expressions.evaluate_interpolation,
    ast.JoinedStr: expressions.evaluate_f_string,
    ast.Lambda: definitions.create_function,
    ast.List: expressions.evaluate_list,
    ast.ListComp: comprehensions.evaluate_comprehension,
    ast.Name: expressions.evaluate_name,
    ast.NamedExpr: expressions.evaluate_named_expression,
    ast.Set: expressions.evaluate_set,
    ast.SetComp: comprehensions.evaluate_comprehension,
    ast.Slice: expressions.evaluate_slice,
    ast.Subscript: expressions.evaluate_subscript,
    ast.TemplateStr: expressions.evaluate_t_string,
    ast.Tuple: expressions.evaluate_tuple,
    ast.UnaryOp: expressions.evaluate_unary_operation,
    ast.Yield: expressions.evaluate_yield,
    ast.YieldFrom: expressions.evaluate_yield_from,
}
_STATEMENT_HANDLERS: dict[type[ast.stmt], StatementHandler] = {
    ast.AnnAssign: statements.execute_annotated_assignment,
    ast.Assert: statements.execute_assert,
    ast.Assign: statements.execute_assignment,
    ast.AsyncFor: loops.execute_for,
    ast.AsyncFunctionDef: definitions.execute_function_definition,
    ast.AsyncWith: statements.execute_with,
    ast.AugAssign: statements.execute_augmented_assignment,
    ast.Break: lambda interpreter, node: Exit.BREAK,
    ast.ClassDef: definitions.execute_class_definition,
    ast.Continue: lambda interpreter, node: Exit.CONTINUE,
    ast.Delete: statements.execute_delete,
    ast.Expr: statements.execute_expression,
    ast.For: loops.execute_for,
    ast.FunctionDef: definitions.execute_function_definition,
    ast.Global: statements.execute_declaration,
    ast.If: statements.execute_if,
    ast.Import: imports.execute_import,
    ast.ImportFrom: imports.execute_import_from,
    ast.Match: patterns.execute_match,
    ast.Nonlocal: statements.execute_declaration,
    ast.Pass: lambda interpreter, node: None,
    ast.Raise: lambda interpreter, node: Exit.RAISE,
    ast.Return: statements.execute_return,
    ast.Try: statements.execute_try,
    ast.TryStar: statements.execute_try,
    ast.TypeAlias: definitions.execute_type_alias,
    ast.While: loops.execute_while,
    ast.With: statements.execute_with,
}
NODE_HANDLERS = NodeHandlers(
    expressions=_EXPRESSION_HANDLERS,
    statements=_STATEMENT_HANDLERS,
    default_expression=unsupported.evaluate_unsupported_expression,
    default_statement=unsupported.execute_unsupported_statement,
)
