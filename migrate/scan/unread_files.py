"""What can be told about a Python file that could not be evaluated, from a search of its text."""

import os
import re
from importlib.util import decode_source

from migrate.model import UnreadFile
from migrate.scan.files import ProjectFiles

_QUOTED_ID = re.compile(rb"(?<=[\"'])[\w.\x80-\xff-]{1,250}(?=[\"'])")
_IMPORT_LINE = re.compile(rb"(?m)^[ \t]*(?:from|import) .*")
_NAME = re.compile(rb"[\w\x80-\xff]+")


def describe_unread_file(file: str, reason: str, files: ProjectFiles) -> UnreadFile:
    """The search is on bytes, so it also works on a file with an undecodable comment."""
    source = files.read_for_search(file) or b""
    quoted_ids = {match[0] for match in _QUOTED_ID.finditer(source)}
    imported_names = {name for line in _IMPORT_LINE.findall(source) for name in _NAME.findall(line)}
    return UnreadFile(
        file, reason, frozenset(map(os.fsdecode, quoted_ids)), frozenset(map(os.fsdecode, imported_names))
    )


def is_decodable(source: bytes) -> bool:
    try:
        decode_source(source)
    except SyntaxError, UnicodeError, LookupError:
        return False
    return True
