"""The maximum line length for generated code, from `[tool.migrate]` or the project's formatter or linter."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from migrate.settings.files import SettingsFiles
from migrate.settings.pyproject import Pyproject
from migrate.settings.values import Settings

_LINTER_CONFIG_FILES = ("ruff.toml", ".ruff.toml", ".flake8", "setup.cfg", "tox.ini")
_LINE_LENGTH_PATTERN = r"(?m)^[ \t]*(?:max[-_])?line[-_]length\s*=\s*(\d+)"


def find_line_length(pyproject: Pyproject, directories: Sequence[Path], files: SettingsFiles) -> int:
    """Return the first line length in `pyproject` or in a linter's file in `directories`, else the default."""
    if line_length := pyproject.settings.get("line-length"):
        return int(line_length)
    for tool_name in ("ruff", "black"):
        match pyproject.tools.get(tool_name):
            case {"line-length": int(line_length)}:
                return line_length
    for directory, name in product(directories, _LINTER_CONFIG_FILES):
        if match := re.search(_LINE_LENGTH_PATTERN, files.read_text(directory / name) or ""):
            return int(match[1])
    return Settings.line_length
