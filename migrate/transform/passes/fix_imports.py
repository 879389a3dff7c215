"""Adds the imports that new code needs, and removes those that the other passes leave unused."""

import ast

import libcst as cst

from migrate.transform.context import EditContext
from migrate.transform.imports.binding import NewImport
from migrate.transform.imports.ordering import get_name_sort_key
from migrate.transform.imports.placement import insert_import_lines
from migrate.transform.passes.base import EditPass
from migrate.transform.syntax.commas import ImportStatement, read_import_names, write_import_names
from migrate.transform.syntax.statements import Statement, StatementResult


class FixImports(EditPass):
    """Applies `context.imports`, which is derived from what the other passes have claimed and discarded."""

    def __init__(self, context: EditContext) -> None:
        super().__init__(context)
        self._edited_statements: dict[cst.CSTNode, ast.Import | ast.ImportFrom] = {}

    def visit_Module(self, node: cst.Module) -> None:
        statements = self.context.imports.get_edited_statements()
        self._edited_statements = {self.context.include_in_walk(statement): statement for statement in statements}

    def leave_statement(self, original_node: Statement, updated_node: Statement) -> StatementResult:
        """Add names to an existing import statement in sorted position, and remove its unused names."""
        statement = self._edited_statements.get(original_node)
        if statement is None or not isinstance(updated_node, ImportStatement):
            return updated_node
        imports = self.context.imports
        additions = imports.extensions.get(statement, [])
        is_unused = [alias in imports.unused_aliases for alias in statement.names]
        if all(is_unused) and not additions:
            return cst.RemoveFromParent()

        names = read_import_names(updated_node)
        unused_items = {item for item, unused in zip(names.items, is_unused, strict=True) if unused}
        for addition in additions:
            index = _find_sorted_index(names.items, addition)
            names.insert_item(index, addition.build_alias(), self.context.get_hanging_indent(original_node))
        names.remove_items(lambda item: item in unused_items)
        return write_import_names(updated_node, names)

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        """Insert the new import statements."""
        new_imports = self.context.imports.new_statements
        if not new_imports:
            return updated_node
        block = self.context.flatten_block(updated_node)
        insert_import_lines(block, new_imports, original_node, self.context.source.tree)
        # The blank lines around a removed import depend on the inserted ones, so both are applied together.
        return block.apply_changes(self.context.statement_changes.pop_changes(original_node.body))


def _find_sorted_index(aliases: list[cst.ImportAlias], addition: NewImport) -> int:
    """Return the index after the last alias that sorts before `addition`. `aliases` need not be sorted."""
    sort_key = get_name_sort_key(addition.name)
    index = len(aliases)
    while index and get_name_sort_key(aliases[index - 1].evaluated_name) > sort_key:
        index -= 1
    return index
