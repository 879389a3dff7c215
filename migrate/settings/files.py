"""Reads settings files, none of which may lie outside the project."""

import io
import json
import os
from pathlib import Path

_MAX_FILE_BYTES = 20_000_000


def decode_text(content: bytes) -> str:
    """Decode UTF-8, or the UTF-16 that PowerShell writes, with universal newlines."""
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), "surrogateescape").read()


def is_inside(path: Path, directory: Path) -> bool:
    """Return whether `path` is in `directory` after symbolic links are resolved."""
    return Path(os.path.realpath(path)).is_relative_to(directory)


class SettingsFiles:
    """The files under `boundary`. A failure is recorded without the file's content, which may hold secrets."""

    def __init__(self, boundary: Path) -> None:
        self.boundary = boundary
        self.failures: dict[Path, str] = {}  # why each file was not read
        self.built_dockerfiles: set[Path] = set()  # those that a Compose file builds, with its own arguments

    def read_text(self, file: Path) -> str | None:
        """Return the text of `file`, or None if it does not exist or cannot be read."""
        if not os.path.isfile(file):
            return None
        if not is_inside(file, self.boundary):
            self.failures[file] = "it is a link or path out of the project"
            return None
        try:
            if file.stat().st_size > _MAX_FILE_BYTES:
                self.failures[file] = "it is too large"
                return None
            return decode_text(file.read_bytes())
        except OSError as error:
            self.failures[file] = error.strerror or "it cannot be opened"
        except UnicodeError:
            self.failures[file] = "its encoding is invalid"
        return None

    def find_file(self, reference: str, directory: Path) -> Path | None:
        """Return the project's file for the path `reference`, which is relative to `directory` or is in a container.

        A path in a container, such as `/usr/local/airflow/dags/constraints.txt`, is matched by its longest suffix.
        """
        candidates = [directory / reference]
        if reference.startswith("/"):
            parts = Path(reference).parts
            bases = [base for base in (directory, *directory.parents) if base.is_relative_to(self.boundary)]
            candidates = [base.joinpath(*parts[start:]) for start in range(1, len(parts)) for base in bases]
        for candidate in candidates:
            if os.path.isfile(candidate):
                return Path(os.path.normpath(candidate))
        return None
