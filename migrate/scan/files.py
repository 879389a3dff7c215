"""Reads and parses the files of a project, and nothing outside it."""

import ast
import os
import stat
from collections.abc import Collection, Mapping

from migrate import runtime
from migrate.trees import parse

MAX_FILE_BYTES = 5_000_000
_MAX_SEARCHED_BYTES = 50_000_000
RUNTIME_FILE = f"{runtime.MODULE_NAME}.py"


class ProjectFiles:
    """A cache of the files below `boundary`. The contents in `overlay` take precedence over those on disk."""

    def __init__(self, boundary: str, overlay: Mapping[str, bytes] = frozendict()) -> None:
        self._boundary = os.path.join(os.path.realpath(boundary), "")
        self._overlay = overlay
        self._listings: dict[str, Collection[str] | None] = {}
        self._trees: dict[str, ast.Module | None] = {}
        self.sources: dict[str, bytes] = {}  # of the Python files that were read
        self.read_errors: dict[str, str] = {}  # why a Python file could not be read or parsed

    def contains(self, path: str) -> bool:
        """Return whether `path` is below the boundary after resolving symbolic links."""
        directory, name = os.path.split(path)
        is_plain_entry = name not in ("", os.pardir) and directory != path
        # The cached listing of the parent directory avoids a `realpath` call for each file.
        if (
            is_plain_entry
            and directory.startswith(self._boundary[:-1])
            and self.list_directory(directory) is not None
            and not os.path.islink(path)
        ):
            return True
        return os.path.join(os.path.realpath(path), "").startswith(self._boundary)

    def list_directory(self, directory: str) -> Collection[str] | None:
        """Return the names in `directory`, or None if it is not a readable directory of the project."""
        if directory not in self._listings:
            self._listings[directory] = self._read_listing(directory)
        return self._listings[directory]

    def read_file(self, file: str, max_bytes: int = MAX_FILE_BYTES) -> bytes | None:
        try:
            return self._read_bytes(file, max_bytes)
        except OSError, ValueError:
            return None

    def read_for_search(self, file: str) -> bytes | None:
        """Like `read_file`, with a higher size limit for a search that takes linear time."""
        if file in self.sources:
            return self.sources[file]
        return self.read_file(file, _MAX_SEARCHED_BYTES)

    def get_source(self, file: str) -> bytes | None:
        """Return the content of the Python file `file`, or None after adding it to `read_errors`."""
        if file not in self.sources and file not in self.read_errors:
            try:
                self.sources[file] = self._read_bytes(file, MAX_FILE_BYTES)
            except (OSError, ValueError) as error:
                is_namespace_package = file.endswith("__init__.py") and not os.path.lexists(file)
                if not is_namespace_package:
                    self.read_errors[file] = getattr(error, "strerror", None) or str(error)
        return self.sources.get(file)

    def get_tree(self, file: str) -> ast.Module | None:
        if file not in self._trees:
            self._trees[file] = self._parse_file(file)
        return self._trees[file]

    def release_tree(self, file: str) -> None:
        """Drop the cached tree, which is thirty times the size of its source."""
        if self._trees.get(file):
            del self._trees[file]

    def _read_listing(self, directory: str) -> Collection[str] | None:
        try:
            if not self.contains(directory):
                return None
            # `AirflowLibrary` models the generated module, so it must not be imported as user code.
            return dict.fromkeys(name for name in os.listdir(directory) if name != RUNTIME_FILE).keys()
        except OSError, ValueError:
            return None

    def _read_bytes(self, file: str, max_bytes: int) -> bytes:
        if file in self._overlay:
            return self._overlay[file]
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode) or not self.contains(file):
            raise ValueError("it is not a plain file inside the project")
        if status.st_size > max_bytes:
            raise ValueError(f"it is larger than {max_bytes // 1_000_000} MB")
        with open(file, "rb") as stream:
            return stream.read()

    def _parse_file(self, file: str) -> ast.Module | None:
        source = self.get_source(file)
        if source is None:
            return None
        try:
            return parse(source)
        except SyntaxError as error:
            self.read_errors[file] = f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
        except ValueError as error:
            self.read_errors[file] = str(error)
        except RecursionError, MemoryError:
            self.read_errors[file] = "it nests too deeply"
        return None
