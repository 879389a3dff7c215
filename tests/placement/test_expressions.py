"""An expression is copied only to where its variables have the same bindings."""

import ast

import pytest

from migrate.placement.expressions import copy_expression
from migrate.placement.syntax import SyntaxTrees
from migrate.trees import get_location

# The argument of `use(...)` is copied to after the statement `insert`.
SOURCES = {
    "constant": ("LIMIT = 1\nuse(LIMIT)\ninsert", True),
    "constant in a helper": ("LIMIT = 1\ndef helper():\n    use(LIMIT)\ninsert", True),
    "same iteration": ("for limit in limits:\n    use(limit)\n    insert", True),
    "after the loop": ("for limit in limits:\n    use(limit)\ninsert", False),
    "after the comprehension": ("[use(limit) for limit in limits]\ninsert", False),
    "reassigned": ("limit = 1\nuse(limit)\nlimit = 2\ninsert", False),
    "parameter of a helper": ("limit = 1\ndef helper(limit):\n    use(limit)\ninsert", False),
    "shadowed at the statement": ("limit = 1\nuse(limit)\ndef build(limit):\n    insert", False),
    "decorator of the function": ("limit = 1\n@use(limit)\ndef build(limit):\n    insert", False),
    "assignment expression": ("use(limit := 1)\ninsert", False),
}


@pytest.mark.parametrize(("source", "expected"), SOURCES.values(), ids=SOURCES)
def test_an_expression_is_copied_only_with_the_same_bindings(source, expected):
    nodes = list(ast.walk(ast.parse(source)))
    (argument,) = [node.args[0] for node in nodes if isinstance(node, ast.Call)]
    (statement,) = [node for node in nodes if isinstance(node, ast.Expr) and ast.unparse(node) == "insert"]
    trees = SyntaxTrees({"dag.py": source.encode()})
    snippet = copy_expression(trees, get_location(argument, "dag.py"), get_location(statement, "dag.py"))
    assert snippet == ((ast.unparse(argument),) if expected else None)
