"""Locates the target of an edit by its text, so that a test consists of the input, the edits and the output."""

import ast
from textwrap import dedent

from migrate.model import edits
from migrate.model.edits import Code, Import
from migrate.transform import apply_edits
from migrate.transform.context import EditContext
from migrate.transform.source import Source
from migrate.trees import get_location

FILE = "/dags/example.py"
IMPORTS = (
    Import("airflow.datasets", "Dataset", ("airflow",)),
    Import("datetime", "timedelta"),
    Import("dataset_dates", "keep_dates"),
)


def build_code(text):
    return Code(text, tuple(required for required in IMPORTS if required.placeholder in text))


def locate_edit(node_type, pattern, edit_type, *fields):
    """Return a function that builds the edit for the first node whose source is `pattern`.

    A `pattern` that ends with `...` matches a prefix.
    """

    def is_match(node):
        text = ast.unparse(node)
        return text.startswith(pattern[:-3]) if pattern.endswith("...") else text == pattern

    def build_edit(tree, file):
        matches = [node for node in ast.walk(tree) if isinstance(node, node_type) and is_match(node)]
        first = min(matches, key=lambda node: (node.lineno, node.col_offset))
        return edit_type(get_location(first, file), *fields)

    return build_edit


def set_outlets(call, dataset):
    return locate_edit(ast.expr, call, edits.SetOutlets, build_code(dataset))


def append_outlet(display, dataset):
    return locate_edit(ast.expr, display, edits.AppendOutlet, build_code(dataset))


def override_outlets(function, dataset):
    return locate_edit(ast.expr, function, edits.OverrideOutlets, build_code(dataset))


def insert_emitter(anchor, *statements):
    return locate_edit(ast.stmt, anchor, edits.InsertEmitter, tuple(map(build_code, statements)))


def set_schedule(call, value, old_keyword=None):
    return locate_edit(ast.expr, call, edits.SetScheduleArgument, build_code(value), old_keyword)


def rename_schedule_argument(call, old_keyword):
    return locate_edit(ast.expr, call, edits.RenameScheduleArgument, old_keyword)


def rename_schedule_key(key):
    return locate_edit(ast.expr, key, edits.RenameScheduleKey)


def replace_schedule(expression, value):
    return locate_edit(ast.expr, expression, edits.ReplaceScheduleValue, build_code(value))


def remove_statement(statement):
    return locate_edit(ast.stmt, statement, edits.RemoveSensorStatement)


def remove_expression(expression):
    return locate_edit(ast.expr, expression, edits.RemoveSensorExpression)


def replace_sensor(expression, value):
    return locate_edit(ast.expr, expression, edits.ReplaceSensor, build_code(value))


def insert_keep_dates(anchor, call):
    return locate_edit(ast.stmt, anchor, edits.InsertKeepDates, build_code(call))


def set_argument(call, keyword, value):
    return locate_edit(ast.expr, call, edits.SetSensorArgument, keyword, build_code(value))


def replace_argument(expression, value):
    return locate_edit(ast.expr, expression, edits.ReplaceSensorArgument, build_code(value))


def edit_bytes(data, *edit_builders, line_length=88, keep_imports=(), file=FILE):
    tree = ast.parse(data)
    changes = apply_edits(
        [build_edit(tree, file) for build_edit in edit_builders], {file: data}, line_length, {file: keep_imports}
    )
    return changes[0].after if changes else data


def normalize_text(text):
    return dedent(text).removeprefix("\n").removesuffix("\n") + "\n"


def build_context(text, *edit_builders):
    source = Source(normalize_text(text))
    return EditContext(source, [build_edit(source.tree, FILE) for build_edit in edit_builders])


def assert_edited(before, edit_builders, expected, **options):
    """Assert on the result of `apply_edits`."""
    result = edit_bytes(normalize_text(before).encode(), *edit_builders, **options)
    assert result.decode() == normalize_text(expected)


def assert_transformed(pass_type, before, edit_builders, expected):
    """Assert that `pass_type` gives `expected` both alone and in `apply_edits`."""
    context = build_context(before, *edit_builders)
    assert context.module.visit(pass_type(context)).code == normalize_text(expected)
    assert_edited(before, edit_builders, expected)
