"""Sets, renames and removes the arguments of a call."""

from collections.abc import Container, Sequence

import libcst as cst

from migrate.transform.syntax.commas import has_bare_generator, read_arguments, write_arguments
from migrate.transform.syntax.gaps import NO_SPACE, SPACE


def find_keyword_argument(node: cst.CSTNode, keyword: str | None) -> cst.Arg | None:
    """Return the argument named `keyword`, or None if `node` is not a call or has no such argument."""
    if isinstance(node, cst.Call):
        for argument in node.args:
            if argument.keyword and argument.keyword.value == keyword:
                return argument
    return None


def convert_to_call(decorator: cst.BaseExpression) -> cst.Call:
    """Convert the `task` of `@task` to `task()`. A call is returned unchanged."""
    if isinstance(decorator, cst.Call):
        return decorator
    return cst.Call(decorator)


def set_keyword_argument(call: cst.Call, keyword: str, value: cst.BaseExpression, hanging_indent: str) -> cst.Call:
    """Replace the value of `keyword`, or add the argument before any trailing `**kwargs`."""
    if argument := find_keyword_argument(call, keyword):
        # A copy has no origin in `RowMap`, so an argument that is alone on its line is wrapped like a new line.
        return _replace_argument(call, argument, argument.with_changes(value=value).deep_clone())
    equal = cst.AssignEqual(NO_SPACE, NO_SPACE)
    if keyword_arguments := [argument for argument in call.args if argument.keyword]:
        equal = _build_equal(keyword, keyword_arguments[-1], call.args)
    index = len(call.args)
    while index and call.args[index - 1].star == "**":
        index -= 1
    arguments = read_arguments(call)
    arguments.insert_item(index, cst.Arg(value, cst.Name(keyword), equal), hanging_indent)
    return write_arguments(call, arguments)


def rename_keyword_argument(call: cst.Call, old_keyword: str, new_keyword: str) -> cst.Call:
    argument = find_keyword_argument(call, old_keyword)
    if argument is None or old_keyword == new_keyword:
        return call
    equal = _build_equal(new_keyword, argument, call.args)
    return _replace_argument(call, argument, argument.with_changes(keyword=cst.Name(new_keyword), equal=equal))


def remove_arguments(call: cst.Call, values: Container[cst.CSTNode]) -> cst.Call:
    """Remove each argument whose value is in `values`."""
    if not any(argument.value in values for argument in call.args):
        return call
    if has_bare_generator(call):
        return call.with_changes(args=(), whitespace_before_args=NO_SPACE)
    arguments = read_arguments(call)
    arguments.remove_items(lambda argument: argument.value in values)
    return write_arguments(call, arguments)


def _replace_argument(call: cst.Call, old: cst.Arg, new: cst.Arg) -> cst.Call:
    return call.with_changes(args=[new if argument is old else argument for argument in call.args])


def _build_equal(keyword: str, template: cst.Arg, arguments: Sequence[cst.Arg]) -> cst.AssignEqual:
    """Return an `=` for `keyword` that is spaced like that of `template`, and aligned if `arguments` are."""
    template_equal = cst.ensure_type(template.equal, cst.AssignEqual)
    before = NO_SPACE if template_equal.whitespace_before.empty else SPACE
    after = NO_SPACE if template_equal.whitespace_after.empty else SPACE
    column = _find_alignment_column(arguments)
    if column is not None:
        before = cst.SimpleWhitespace(" " * max(column - len(keyword), 1))
    return cst.AssignEqual(before, after)


def _find_alignment_column(arguments: Sequence[cst.Arg]) -> int | None:
    """Return the width to which all keywords are padded before their `=`, or None if they are not aligned."""
    columns = set()
    is_padded = False
    for argument in arguments:
        if argument.keyword and isinstance(argument.equal, cst.AssignEqual):
            padding = argument.equal.whitespace_before
            if isinstance(padding, cst.SimpleWhitespace):
                columns.add(len(argument.keyword.value) + len(padding.value))
                is_padded = is_padded or len(padding.value) > 1
    if is_padded and len(columns) == 1:
        return columns.pop()
    return None
