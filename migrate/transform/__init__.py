"""Applies edits to the bytes of Python files with LibCST passes. It makes no decisions and writes no files."""

from collections.abc import Collection, Iterable, Mapping

from migrate.model.edits import Change, Edit
from migrate.transform.errors import EditError, EditFailedError
from migrate.workers import map_in_processes
lazy from migrate.transform.editor import edit_file

__all__ = ["EditFailedError", "apply_edits"]

_MIN_FILES_PER_PROCESS = 30


def apply_edits(
    edits: Iterable[Edit],
    sources: Mapping[str, bytes],
    line_length: int,
    keep_imports: Mapping[str, Collection[str]] | None = None,
) -> list[Change]:
    """Return a `Change` for each file that `edits` modify, in the order of the files' first edits.

    `keep_imports` maps a file to the names that other modules import from it. Raises `EditFailedError` for the
    first file whose edits cannot be applied.
    """
    edits_by_file: dict[str, list[Edit]] = {}
    for edit in dict.fromkeys(edits):
        if edit.location.file not in sources:
            raise EditFailedError(edit.location.file, "it was not read")
        edits_by_file.setdefault(edit.location.file, []).append(edit)
    if not edits_by_file:
        return []

    exported_names = keep_imports or {}
    loaded_edit_file = edit_file  # Resolves the lazy import once, before the workers are forked.

    def try_edit_file(file: str) -> bytes | EditError:
        try:
            return loaded_edit_file(file, sources[file], edits_by_file[file], line_length, exported_names.get(file, ()))
        except EditError as error:
            return error

    files = list(edits_by_file)
    changes = []
    for file, result in zip(files, map_in_processes(try_edit_file, files, _MIN_FILES_PER_PROCESS), strict=True):
        if isinstance(result, EditError):
            raise EditFailedError(file, str(result)) from result
        if result != sources[file]:
            changes.append(Change(file, sources[file], result))
    return changes
