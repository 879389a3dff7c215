"""Chooses the position of each new import statement, and the blank lines around it."""

import ast
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import libcst as cst

from migrate.transform.errors import EditError
from migrate.transform.imports.binding import NewImport
from migrate.transform.imports.names import AstImport, get_module_name
from migrate.transform.imports.ordering import Section, get_package, get_section
from migrate.transform.syntax.blocks import BLANK_LINE, DEFINITION_TYPES, Block, NewLine
from migrate.trees import find_path_changes


class _TopLevelLine(NamedTuple):
    """A compound statement or a line of simple statements."""

    entry_index: int  # in the `Block`
    statements: list[ast.stmt]
    statement_count: int  # the number of top-level statements up to the end of this line


class _ImportLine(NamedTuple):
    entry_index: int
    module: str
    section: Section
    is_from_import: bool


class _Position(NamedTuple):
    entry_index: int
    has_blank_line_above: bool = False
    blank_count_below: int = 0


class _PlacedImport(NamedTuple):
    line: cst.SimpleStatementLine
    section: Section
    position: _Position
    separates_sections: bool


def insert_import_lines(
    block: Block[cst.Module], new_imports: Sequence[NewImport], module: cst.Module, tree: ast.Module
) -> None:
    """Insert one statement per module of the sorted `new_imports`. `module` and `tree` are the unedited file."""
    lines = _build_top_level_lines(block, module, tree)
    imports_by_index: dict[int, list[_PlacedImport]] = {}
    for module_name, group in groupby(new_imports, lambda new_import: new_import.module):
        members = list(group)
        first_use_index = min(member.first_use_index for member in members)
        preceding_lines = [line for line in lines if line.statement_count <= first_use_index]
        skipped_count = 0
        if get_section(module_name) is Section.OTHER:  # a module of the project may need the changed `sys.path`
            skipped_count = _count_path_setup_lines(preceding_lines)
        header = _ImportHeader(block, preceding_lines[skipped_count:])
        position = header.find_position(module_name)
        if position is None and skipped_count:
            position = _find_position_after(block, preceding_lines[skipped_count - 1])
        position = position or _find_first_position(block, module, tree, header.lines)
        if any(line.entry_index >= position.entry_index and _has_future_import(line) for line in lines):
            raise EditError(f"no line between the __future__ imports and the first use can import {module_name}")
        placed = _PlacedImport(_build_line(members), get_section(module_name), position, header.separates_sections)
        imports_by_index.setdefault(position.entry_index, []).append(placed)
    for index, placed_imports in imports_by_index.items():
        block.insert_lines(index, _add_blank_lines(placed_imports))


class _ImportHeader:
    """Among `lines`, the first run of imports that includes one from Airflow, or else the first run."""

    def __init__(self, block: Block[cst.Module], lines: list[_TopLevelLine]) -> None:
        self.lines = lines
        self._block = block
        runs = _find_import_runs(lines)
        airflow_runs = [run for run in runs if any(get_package(line.module) == "airflow" for line in run)]
        self._imports = next(iter(airflow_runs + runs), [])

    @property
    def separates_sections(self) -> bool:
        """Whether to put a blank line between sections: true unless the file has several with none between them."""
        if len({line.section for line in self._imports} - {Section.OTHER}) < 2:
            return True
        return self._block.has_blank_line(self._imports[0].entry_index, self._imports[-1].entry_index)

    def find_position(self, module: str) -> _Position | None:
        """Return where to import `module`, or None if there are no imports."""
        if not self._imports:
            return None
        block = self._block
        if peers := self._find_peers(module):
            preceding = [line for line in peers if not line.is_from_import or line.module.lower() <= module.lower()]
            if preceding:
                return _Position(preceding[-1].entry_index + 1)
            return _Position(block.find_start(peers[0].entry_index, has_following_code=True))

        section = get_section(module)
        preceding = [line for line in self._imports if line.section < section or section is Section.OTHER]
        if preceding:
            index = preceding[-1].entry_index + 1
            if not self.separates_sections:
                return _Position(index)
            return _Position(index, has_blank_line_above=True, blank_count_below=0 if block.is_blank(index) else 1)
        index = block.find_start(self._imports[0].entry_index, has_following_code=False)
        return _Position(index, blank_count_below=1 if self.separates_sections else 0)

    def _find_peers(self, module: str) -> list[_ImportLine]:
        """Return the imports among which `module` is sorted."""
        section = get_section(module)
        if section is Section.OTHER:
            paragraph = self._get_last_paragraph()
            return paragraph if all(line.section is Section.OTHER for line in paragraph) else []
        same_section = [line for line in self._imports if line.section is section]
        same_package = [line for line in same_section if get_package(line.module) == get_package(module)]
        if section is Section.KNOWN_LIBRARY and same_package:
            return same_package
        return same_section

    def _get_last_paragraph(self) -> list[_ImportLine]:
        paragraph = self._imports[:1]
        for previous, line in pairwise(self._imports):
            if self._block.has_blank_line(previous.entry_index, line.entry_index):
                paragraph = []
            paragraph.append(line)
        return paragraph


def _build_top_level_lines(block: Block[cst.Module], module: cst.Module, tree: ast.Module) -> list[_TopLevelLine]:
    lines = []
    end = 0
    for entry_index, node in zip(block.statement_indexes, module.body, strict=True):
        start = end
        end += len(node.body) if isinstance(node, cst.SimpleStatementLine) else 1
        lines.append(_TopLevelLine(entry_index, tree.body[start:end], end))
    return lines


def _find_import_runs(lines: list[_TopLevelLine]) -> list[list[_ImportLine]]:
    """Return each run of consecutive lines that start with an import."""
    runs: list[list[_ImportLine]] = [[]]
    for line in lines:
        statement = line.statements[0]
        if isinstance(statement, AstImport):
            module = get_module_name(statement)
            is_from_import = isinstance(statement, ast.ImportFrom)
            runs[-1].append(_ImportLine(line.entry_index, module, get_section(module), is_from_import))
        elif runs[-1]:
            runs.append([])
    return [run for run in runs if run]


def _find_first_position(
    block: Block[cst.Module], module: cst.Module, tree: ast.Module, preceding_lines: list[_TopLevelLine]
) -> _Position:
    """Return the position of a file's first import: after its docstring, or else before its first statement."""
    if preceding_lines and ast.get_docstring(tree, clean=False) is not None:
        return _find_position_after(block, preceding_lines[0])
    index = block.find_start(block.statement_indexes[0], has_following_code=False)
    return _Position(index, blank_count_below=2 if isinstance(module.body[0], DEFINITION_TYPES) else 1)


def _find_position_after(block: Block[cst.Module], line: _TopLevelLine) -> _Position:
    index = line.entry_index + 1
    return _Position(index, has_blank_line_above=True, blank_count_below=0 if block.is_blank(index) else 1)


def _count_path_setup_lines(lines: list[_TopLevelLine]) -> int:
    """Return the number of leading `lines` up to and including the last one that changes `sys.path`."""
    change_indexes = find_path_changes([statement for line in lines for statement in line.statements])
    if not change_indexes:
        return 0
    return 1 + sum(line.statement_count <= change_indexes[-1] for line in lines)


def _has_future_import(line: _TopLevelLine) -> bool:
    return any(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in line.statements)


def _build_line(new_imports: list[NewImport]) -> cst.SimpleStatementLine:
    module = cst.parse_expression(new_imports[0].module)
    assert isinstance(module, cst.Name | cst.Attribute)
    return cst.SimpleStatementLine([cst.ImportFrom(module, [new_import.build_alias() for new_import in new_imports])])


def _add_blank_lines(placed_imports: list[_PlacedImport]) -> list[NewLine]:
    """Return the lines for imports that share one position."""
    lines: list[NewLine] = []
    if placed_imports[0].position.has_blank_line_above:
        lines.append(BLANK_LINE)
    lines.append(placed_imports[0].line)
    for previous, placed in pairwise(placed_imports):
        if placed.separates_sections and placed.section is not previous.section:
            lines.append(BLANK_LINE)
        lines.append(placed.line)
    return lines + [BLANK_LINE] * placed_imports[-1].position.blank_count_below
