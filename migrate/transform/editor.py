"""Edits one file: decode, parse, run all passes in one walk, print, wrap long lines, encode."""

import os
import tokenize
from collections.abc import Collection, Sequence

import libcst as cst

from migrate.transform.context import EditContext, LocatedEdit
from migrate.transform.errors import EditError
from migrate.transform.layout.rebase import rebase_lines
from migrate.transform.layout.row_map import RowMap
from migrate.transform.layout.wrapping import wrap_long_lines
from migrate.transform.parsing import call_with_sufficient_stack
from migrate.transform.passes import PASSES
from migrate.transform.passes.base import CombinedPass
from migrate.transform.source import NEWLINE, Source, decode_source, parse_ast

# Airflow's safe mode skips a file that lacks either word.
_SAFE_MODE_WORDS = ("airflow", "dag")
_SAFE_MODE_COMMENT = "# Airflow only looks for a DAG in files that mention both words."


def edit_file(
    file: str, data: bytes, edits: Sequence[LocatedEdit], line_length: int, exported_names: Collection[str]
) -> bytes:
    """Return `data` with `edits` applied. Imports of `exported_names` are never removed; `*` matches every name."""
    if os.path.basename(file) == "__init__.py":
        exported_names = ("*",)
    try:
        return _edit_bytes(data, edits, line_length, exported_names)
    except (SyntaxError, tokenize.TokenError, cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise EditError(f"the code would not be valid Python ({str(error).splitlines()[0]})") from error
    except UnicodeError as error:
        raise EditError(f"its encoding cannot hold the code ({error})") from error
    except RecursionError as error:
        raise EditError("the code is nested too deeply") from error


def _edit_bytes(data: bytes, edits: Sequence[LocatedEdit], line_length: int, exported_names: Collection[str]) -> bytes:
    text, encoding = decode_source(data)
    has_final_newline = text.endswith(("\n", "\r"))
    if not has_final_newline:
        first_newline = NEWLINE.search(text)
        text += first_newline[0] if first_newline else "\n"
    source = Source(text)
    result = call_with_sufficient_stack(
        source, lambda: _edit_text(EditContext(source, edits, encoding, exported_names), line_length)
    )
    if not has_final_newline:
        result = result.rstrip("\r\n")
    return result.encode(encoding)


def _edit_text(context: EditContext, line_length: int) -> str:
    source = context.source
    transformer = CombinedPass(context, [pass_type(context) for pass_type in PASSES])
    context.check_edits()

    # The walk is repeated only if it removes an import that safe mode needs.
    while True:
        module = context.module.visit(transformer)
        text = module.code
        lost_word = _find_lost_safe_mode_word(source.text, text)
        if lost_word is None or not context.imports.keep_import_containing(lost_word):
            break

    row_map = RowMap(context.module, module)
    text = rebase_lines(text, context.module.code, source.text, row_map)
    text = wrap_long_lines(text, source, row_map, line_length)
    if lost_word:
        text += _SAFE_MODE_COMMENT + source.get_newline(-1)
    parse_ast(text)
    return text


def _find_lost_safe_mode_word(old_text: str, new_text: str) -> str | None:
    old_text = old_text.lower()
    new_text = new_text.lower()
    if not all(word in old_text for word in _SAFE_MODE_WORDS):
        return None
    return next((word for word in _SAFE_MODE_WORDS if word not in new_text), None)
