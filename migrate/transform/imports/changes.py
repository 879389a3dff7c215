"""Combines the binding and unused-import analyses into the import changes of one file."""

import ast
from collections.abc import Collection, Sequence, Set

from migrate.model.edits import Code
from migrate.transform.imports.binding import CodeUse, NewImport, bind_imports
from migrate.transform.imports.names import AstImport, NameIndex, get_module_name, is_star_import
from migrate.transform.imports.ordering import get_name_sort_key, get_section
from migrate.transform.imports.unused import find_unused_aliases
from migrate.transform.source import Source, parse_ast
from migrate.trees import map_parents


class ImportChanges:
    """The imports to add and to remove when `code_uses` are added to `source` and `deleted_nodes` are deleted."""

    def __init__(
        self, source: Source, code_uses: Sequence[CodeUse], deleted_nodes: Set[ast.AST], exported_names: Collection[str]
    ) -> None:
        self._source = source
        self._deleted_nodes = deleted_nodes
        names = NameIndex(source, deleted_nodes)
        required_names = {name for code in {use.code for use in code_uses} for name in _find_names(code)}
        self.local_names, new_imports = bind_imports(source.tree, code_uses, names, deleted_nodes, required_names)
        required_names.update(local_name.partition(".")[0] for local_name in self.local_names.values())
        unused_aliases = find_unused_aliases(source, names, deleted_nodes, required_names, exported_names)
        self.unused_aliases = dict.fromkeys(unused_aliases)

        self.extensions: dict[AstImport, list[NewImport]] = {}  # names to add to existing statements
        self.new_statements: list[NewImport] = []
        for new_import in sorted(new_imports, key=_get_sort_key):
            if statement := self._find_extensible_statement(new_import):
                self.extensions.setdefault(statement, []).append(new_import)
            else:
                self.new_statements.append(new_import)

    def get_edited_statements(self) -> list[AstImport]:
        """Return the existing statements that gain or lose a name."""
        parents = [self._source.parents[alias] for alias in self.unused_aliases]
        return [*self.extensions, *(parent for parent in parents if isinstance(parent, AstImport))]

    def keep_import_containing(self, word: str) -> bool:
        """Cancel the first removal from a statement that contains `word`, and return whether there was one."""
        for alias in self.unused_aliases:
            if word in ast.unparse(self._source.parents[alias]).lower():
                del self.unused_aliases[alias]
                return True
        return False

    def _find_extensible_statement(self, new_import: NewImport) -> ast.ImportFrom | None:
        """A `lazy from` statement is never extended: it would defer the new import and any `ImportError`."""
        for node in self._source.tree.body[: new_import.first_use_index]:
            if not isinstance(node, ast.ImportFrom) or node in self._deleted_nodes:
                continue
            if get_module_name(node) == new_import.module and not is_star_import(node) and not node.is_lazy:
                return node
        return None


def _get_sort_key(new_import: NewImport) -> tuple[int, str, tuple[int, str]]:
    return get_section(new_import.module), new_import.module, get_name_sort_key(new_import.name)


def _find_names(code: Code) -> set[str]:
    """Return the names in `code`, except the placeholders of its imports."""
    names = {node.id for node in map_parents([parse_ast(code.text)]) if type(node) is ast.Name}
    return names - {required.placeholder for required in code.imports}
