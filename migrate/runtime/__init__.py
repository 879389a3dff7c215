"""Builds the copy of `dataset_dates.py` that `migrate` writes into a DAG directory, and recognizes such copies."""

import ast
import re
from importlib.util import decode_source
from pathlib import Path
from typing import Literal
lazy import hashlib

MODULE_NAME = "dataset_dates"

_HEADER = """\
# migrate-checksum: {checksum}
# Written by migrate, which renews this file only while its code is unedited. Comments and formatting may change.
# flake8: noqa
# fmt: off
"""
# Every release identifies its copies by this line, so the format and both algorithms must never change.
_CHECKSUM_LINE_PATTERN = re.compile(rb"^# migrate-checksum: (\w*)[^\n]*\n", re.MULTILINE)
_SYNTAX_CHECKSUM_PREFIX = "ast_"


def build_module_source() -> bytes:
    """Return the module, which is the same for every Airflow version."""
    code = Path(__file__).with_name(f"{MODULE_NAME}.py").read_text(encoding="utf-8").encode()
    return _HEADER.format(checksum=_compute_syntax_checksum(code)).encode() + code


def classify_module_copy(content: bytes) -> Literal["pristine", "modified", "foreign"]:
    """Classify `content` as an unedited copy of the module from any release, an edited copy, or an unrelated file."""
    content = _normalize_source(content)
    match = _CHECKSUM_LINE_PATTERN.search(content)
    if not match:
        return "foreign"
    stated_checksum = match[1].decode()
    if stated_checksum.startswith(_SYNTAX_CHECKSUM_PREFIX):
        actual_checksum = _compute_syntax_checksum(content)
    else:  # releases 0.1.0 and 0.2.0 hashed the text
        actual_checksum = _compute_digest(content[: match.start()] + content[match.end() :])
    return "pristine" if stated_checksum == actual_checksum else "modified"


def is_current_module(content: bytes) -> bool:
    """Return whether `content` has the code of this release's module, in any formatting."""
    return _compute_syntax_checksum(content) == _compute_syntax_checksum(build_module_source())


def has_dispatcher(content: bytes) -> bool:
    """Return whether `content`, a copy that may be edited, derives from a release that has the dispatcher."""
    match = _CHECKSUM_LINE_PATTERN.search(_normalize_source(content))
    return match is not None and match[1].decode().startswith(_SYNTAX_CHECKSUM_PREFIX)


def _normalize_source(content: bytes) -> bytes:
    """Return `content` as UTF-8 with LF line endings, or nothing if Python cannot decode it."""
    try:
        return decode_source(content).encode()
    except SyntaxError, UnicodeError, LookupError:
        return b""


def _compute_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _compute_syntax_checksum(code: bytes) -> str | None:
    """Return a checksum of `code` that formatters and import sorters do not change, or None for a syntax error."""
    try:
        return _SYNTAX_CHECKSUM_PREFIX + _compute_digest(_serialize_syntax(ast.parse(code)).encode())
    except SyntaxError, ValueError, RecursionError:
        return None


def _serialize_syntax(value: object) -> str:
    """Unlike `ast.dump`, omit empty fields and sort the others, so that the result is the same on every Python."""
    match value:
        case ast.Expr(ast.Constant(str(docstring))):
            return ascii(docstring.split())
        case ast.AST():
            fields = [(name, field) for name, field in ast.iter_fields(value) if field is not None and field != []]
            texts = sorted(f"{name}={_serialize_syntax(field)}" for name, field in fields)
            return f"{type(value).__name__}({','.join(texts)})"
        case list():
            imports = sorted(name for item in value for name in _list_imported_names(item))
            others = [_serialize_syntax(item) for item in value if not isinstance(item, ast.Import | ast.ImportFrom)]
            return f"[{','.join(imports + others)}]"
    return ascii(value)


def _list_imported_names(node: object) -> list[str]:
    match node:
        case ast.Import(aliases):
            return [f"import {alias.name} as {alias.asname}" for alias in aliases]
        case ast.ImportFrom(module, aliases, level):
            return [f"from {level} {module} import {alias.name} as {alias.asname}" for alias in aliases]
    return []
