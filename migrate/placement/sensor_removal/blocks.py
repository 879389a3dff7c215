"""Removes the `for`, `if` and `with` statements whose bodies served only deleted tasks."""

import ast

from migrate.placement.sensor_removal.state import FileRemoval, get_target_variables


def remove_emptied_blocks(state: FileRemoval) -> None:
    """Also mark as unremovable the tasks in the header of each of `state.dependent_blocks` that must stay."""
    removed_statements = state.removed_statements
    queue = list(removed_statements)
    # A block is examined again only after a further removal, which avoids quadratic time in a long block.
    removal_count_at_last_check: dict[ast.AST, int] = {}
    for statement in queue:
        block = state.parents[statement]
        is_removable_kind = isinstance(block, (ast.For, ast.If)) or block in state.dependent_blocks
        if not is_removable_kind or block in removed_statements:
            continue
        if removal_count_at_last_check.get(block) == len(removed_statements):
            continue
        removal_count_at_last_check[block] = len(removed_statements)
        children = [child for child in ast.iter_child_nodes(block) if isinstance(child, ast.stmt)]
        if all(child in removed_statements or _is_local_to_block(state, child, block) for child in children):
            tasks = frozenset(task for child in children for task in removed_statements.get(child, ()))
            state.remove_statement(block, tasks)
            queue.append(block)

    for block, tasks in state.dependent_blocks.items():
        if block not in removed_statements:
            state.mark_unremovable(tasks)


def _is_local_to_block(state: FileRemoval, statement: ast.stmt, block: ast.AST) -> bool:
    """Return whether `statement` is `pass`, a docstring, or an assignment of variables that only `block` reads."""
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Assign(targets, value):
            variables = get_target_variables(statement)
            if len(variables) < len(targets) or state.has_side_effects(value):
                return False
            block_nodes = set(ast.walk(block))
            return all(block_nodes.issuperset(state.loads_by_name.get(variable.id, ())) for variable in variables)
        case _:
            return False
