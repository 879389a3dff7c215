"""Chooses the local name by which new code refers to each `Import`."""

import ast
from bisect import bisect_left
from collections.abc import Collection, Iterable, Set
from typing import NamedTuple

import libcst as cst

from migrate.model.edits import Code, Import
from migrate.transform.imports.names import AstImport, NameIndex, get_bound_name, get_module_name, get_qualified_name


class CodeUse(NamedTuple):
    """New code that is inserted after the statement `node`, or within the expression `node`."""

    node: ast.expr | ast.stmt
    code: Code


class NewImport(NamedTuple):
    module: str
    name: str
    local_name: str
    first_use_index: int  # the number of top-level statements that run before the first use

    def build_alias(self) -> cst.ImportAlias:
        if self.local_name == self.name:
            return cst.ImportAlias(cst.Name(self.name))
        return cst.ImportAlias(cst.Name(self.name), cst.AsName(cst.Name(self.local_name)))


class Bindings(NamedTuple):
    local_names: dict[Import, str]
    new_imports: list[NewImport]


def bind_imports(
    tree: ast.Module,
    code_uses: Iterable[CodeUse],
    names: NameIndex,
    deleted_nodes: Set[ast.AST],
    reserved_names: Collection[str],
) -> Bindings:
    """Reuse an import that precedes the first use, or else add one under a name that is not in `reserved_names`."""
    local_names: dict[Import, str] = {}
    new_imports: dict[tuple[str, str], NewImport] = {}
    for required, index in sorted(_find_first_uses(tree, code_uses).items(), key=lambda item: item[1]):
        earlier = [node for node in tree.body[:index] if isinstance(node, AstImport) and node not in deleted_nodes]
        local_name = _find_existing_name(required, earlier, names)
        if local_name is None:
            local_name = _choose_free_name(required, names, reserved_names)
            names.bindings[local_name].add(f"{required.module}.{required.name}")
            new_import = NewImport(required.module, required.name, local_name, index)
            new_imports.setdefault((required.module, local_name), new_import)
        local_names[required] = local_name
    return Bindings(local_names, list(new_imports.values()))


def _find_first_uses(tree: ast.Module, code_uses: Iterable[CodeUse]) -> dict[Import, int]:
    """Map each import to the number of top-level statements that run before its first use."""
    statement_ends = [(statement.end_lineno, statement.end_col_offset) for statement in tree.body]
    first_uses: dict[Import, int] = {}
    for node, code in code_uses:
        index = bisect_left(statement_ends, (node.end_lineno, node.end_col_offset))
        if node is tree.body[index]:
            index += 1
        for required in code.imports:
            first_uses[required] = min(index, first_uses.get(required, index))
    return first_uses


def _get_accepted_names(required: Import) -> set[str]:
    return {f"{module}.{required.name}" for module in (required.module, *required.also_from)}


def _find_existing_name(required: Import, statements: list[AstImport], names: NameIndex) -> str | None:
    """Return a reference to `required` through `statements`: preferably a name, else an attribute of its module."""
    modules = (required.module, *required.also_from)
    # A star import from another module may rebind any name imported before it.
    last_star_line = max(
        (star.lineno for star in names.star_imports if get_module_name(star) not in modules), default=0
    )
    aliases = [(node, alias) for node in statements if node.lineno > last_star_line for alias in node.names]
    accepted_names = _get_accepted_names(required)
    for statement, alias in aliases:
        bound_name = get_bound_name(alias)
        if get_qualified_name(statement, alias) in accepted_names and names.bindings[bound_name] <= accepted_names:
            return bound_name
    for statement, alias in aliases:
        module = alias.name if isinstance(statement, ast.Import) else get_qualified_name(statement, alias)
        if module == required.module and len(names.bindings[get_bound_name(alias)]) == 1:
            return f"{alias.asname or alias.name}.{required.name}"
    return None


def _choose_free_name(required: Import, names: NameIndex, reserved_names: Collection[str]) -> str:
    """Return the first free name of a series such as `Dataset`, `AirflowDataset`, `AirflowDataset_`."""

    def is_free(name: str) -> bool:
        if bindings := names.bindings[name]:
            return bindings <= _get_accepted_names(required)
        return name not in names.uses and name not in reserved_names

    has_other_star_import = any(get_module_name(star) != required.module for star in names.star_imports)
    if not has_other_star_import and is_free(required.name):
        return required.name
    package = required.module.partition(".")[0]
    if required.name[0].isupper():
        alias = package.title().replace("_", "") + required.name
    else:
        alias = f"{package}_{required.name}"
    while not is_free(alias):
        alias += "_"
    return alias
