"""Restores the text that LibCST does not round-trip, such as a leading form feed or the space in `except E :`."""

lazy from difflib import SequenceMatcher

from migrate.transform.errors import EditError
from migrate.transform.layout.row_map import RowMap
from migrate.transform.source import split_lines


def rebase_lines(edited_text: str, printed_text: str, original_text: str, row_map: RowMap) -> str:
    """Apply the difference between `printed_text` and `edited_text` to `original_text`.

    `printed_text` is what LibCST prints for the unedited file.
    """
    if printed_text == original_text:
        return edited_text
    printed_lines = split_lines(printed_text)
    original_lines = split_lines(original_text)
    if len(printed_lines) != len(original_lines):
        raise EditError("LibCST would add or remove lines that no edit refers to")
    edited_lines = split_lines(edited_text)
    inserted_rows = set(range(len(edited_lines)))
    original_indents = {}
    for old_row, (printed, original) in enumerate(zip(printed_lines, original_lines, strict=True)):
        new_row = row_map.find_new_row(old_row)
        inserted_rows.discard(new_row)
        if printed != original:
            original_indents[_get_indent(printed)] = _get_indent(original)
            if new_row is not None:
                edited_lines[new_row] = _merge_line(edited_lines[new_row], printed, original)
    for row in inserted_rows:  # A new statement must be indented exactly like the others in its block.
        indent = _get_indent(edited_lines[row])
        if "\t" in original_indents.get(indent, "") and edited_lines[row].strip():
            edited_lines[row] = original_indents[indent] + edited_lines[row].removeprefix(indent)
    return "".join(edited_lines)


def _get_indent(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t"))


def _merge_line(edited: str, printed: str, original: str) -> str:
    """Merge the changes from `printed` to `edited` and from `printed` to `original`."""
    if edited == printed:
        return original
    # The original text consists of `insertions[index] + characters[index]` for each index of `printed`.
    insertions = [""] * (len(printed) + 1)
    characters = list(printed)
    for tag, start, end, original_start, original_end in SequenceMatcher(None, printed, original).get_opcodes():
        if tag != "equal":
            insertions[start] = original[original_start:original_end]
            characters[start:end] = [""] * (end - start)

    pieces = []
    for tag, start, end, edited_start, edited_end in SequenceMatcher(None, printed, edited).get_opcodes():
        if tag == "equal":
            pieces += [insertions[index] + characters[index] for index in range(start, end)]
        else:
            pieces += [insertions[start], edited[edited_start:edited_end]]
            insertions[start] = ""
    return "".join(pieces)
