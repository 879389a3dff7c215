"""Reads, listings and parsing of the project's files by the evaluated code."""

import fnmatch
import io
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath, PurePosixPath
from typing import Literal
lazy import tomllib

from migrate.interpreter.core import CallHandler, Interpreter, Object
from migrate.interpreter.costs import charge_allocation
from migrate.interpreter.frames import Invocation
from migrate.interpreter.objects import NativeFunction, find_unknown
from migrate.interpreter.values import MISSING, Value, derive_unknown
from migrate.interpreter.yaml_documents import load_yaml
from migrate.model import Unknown

_BYTES_PER_STEP = 100
_WILDCARD_CHARACTERS = frozenset("*?[")

type _PathKind = Literal["file", "directory", "any"]


@dataclass(eq=False, repr=False)
class OpenFile(Object):
    content: str | bytes

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        match name:
            case "read":
                return NativeFunction(lambda interpreter, call: self.content)
            case "readlines":
                return NativeFunction(lambda interpreter, call: self.get_elements(interpreter))
            case "close":
                return NativeFunction(lambda interpreter, call: None)
        return MISSING

    def get_elements(self, interpreter: Interpreter) -> list[Value]:
        interpreter.consume_steps(len(self.content) // _BYTES_PER_STEP)
        return list(self.content.splitlines(keepends=True))


def _normalize_path(path: Value) -> str | None:
    """Return None unless `path` is known and absolute, because the scheduler's working directory is unknown."""
    if isinstance(path, (str, PurePath)) and os.path.isabs(path):
        return os.path.normpath(path)
    return None


def _make_unknown_result(interpreter: Interpreter, path: Value) -> Unknown:
    """Return the result of an operation on a `path` that is unknown or not in the project."""
    interpreter.possible_error_count += 1
    cause = find_unknown(path) or interpreter.make_unknown("a file that is not in the project")
    return derive_unknown(cause, path)


def _read_bytes(interpreter: Interpreter, path: Value) -> bytes | Unknown:
    interpreter.library.on_file_read(interpreter, path)
    file = _normalize_path(path)
    if file is None or (content := interpreter.modules.read_file(file)) is None:
        return _make_unknown_result(interpreter, path)
    charge_allocation(interpreter, content)
    return content


def _read_text(interpreter: Interpreter, path: Value, call: Invocation, encoding_index: int) -> str | Unknown:
    """Decode the file with the `encoding` and `errors` of `call`. Airflow's images have a UTF-8 locale."""
    content = _read_bytes(interpreter, path)
    if isinstance(content, Unknown):
        return content
    encoding = call.get_argument(encoding_index, "encoding", None) or "utf-8"
    errors = call.get_argument(encoding_index + 1, "errors", None) or "strict"
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding, errors).read()
    except TypeError, ValueError, LookupError:  # an unknown argument is a TypeError
        interpreter.possible_error_count += 1
        return derive_unknown(interpreter.make_unknown("a file that cannot be decoded", call.node), path)


def _open_file(interpreter: Interpreter, path: Value, call: Invocation, mode_index: int, encoding_index: int) -> Value:
    mode = call.get_argument(mode_index, "mode", "r")
    if mode not in ("r", "rb", "rt"):
        return interpreter.make_unknown("a file that is written")
    content: str | bytes | Unknown
    if mode == "rb" and call.get_argument(encoding_index, "encoding", None) is None:  # `codecs.open` allows both
        content = _read_bytes(interpreter, path)
    else:
        content = _read_text(interpreter, path, call, encoding_index)
    return content if isinstance(content, Unknown) else OpenFile(content)


def _check_exists(interpreter: Interpreter, path: Value, kind: _PathKind) -> bool | Unknown:
    """Return whether `path` is of `kind`. An absent path is unknown, because a deployment may add files."""
    absolute_path = _normalize_path(path)
    if absolute_path is None:
        return _make_unknown_result(interpreter, path)
    files = interpreter.modules.files
    directory, name = os.path.split(absolute_path)
    if name not in (files.list_directory(directory) or ()):
        return _make_unknown_result(interpreter, path)
    actual_kind = "file" if files.list_directory(absolute_path) is None else "directory"
    return kind in ("any", actual_kind)


def _expand_glob(interpreter: Interpreter, pattern: Value) -> list[str] | Unknown:
    interpreter.library.on_file_read(interpreter, pattern)
    absolute_pattern = _normalize_path(pattern)
    if absolute_pattern is None:
        return _make_unknown_result(interpreter, pattern)
    segments = absolute_pattern.split("/")
    literal_count = 0
    while literal_count < len(segments) - 1 and _WILDCARD_CHARACTERS.isdisjoint(segments[literal_count]):
        literal_count += 1
    root = "/".join(segments[:literal_count])
    if interpreter.modules.files.list_directory(root) is None:
        return _make_unknown_result(interpreter, pattern)
    paths = [root]
    for segment in segments[literal_count:]:
        interpreter.consume_steps(len(paths))
        if segment == "**":
            paths = _walk_directories(interpreter, paths)
        else:
            paths = [*_list_matches(interpreter, directory, segment) for directory in paths]
    return sorted(paths)


def _list_matches(interpreter: Interpreter, directory: str, pattern: str) -> list[str]:
    names = interpreter.modules.files.list_directory(directory) or ()
    return [f"{directory}/{name}" for name in fnmatch.filter(names, pattern)]


def _walk_directories(interpreter: Interpreter, roots: list[str]) -> list[str]:
    """Return `roots` and all directories below them."""
    directories = list(roots)
    for directory in directories:  # the list is also the queue
        interpreter.consume_steps()
        for path in _list_matches(interpreter, directory, "*"):
            if interpreter.modules.files.list_directory(path) is not None:
                directories.append(path)
    return directories


def _glob_directory(interpreter: Interpreter, directory: PurePath, pattern: Value) -> Value:
    if not isinstance(pattern, str):
        interpreter.library.on_file_read(interpreter, directory)
        return _make_unknown_result(interpreter, pattern)
    paths = _expand_glob(interpreter, f"{directory}/{pattern}")
    if isinstance(paths, Unknown):
        return paths
    return [PurePosixPath(path) for path in paths]


def _call_open(interpreter: Interpreter, call: Invocation) -> Value:
    return _open_file(interpreter, call.get_argument(0, "file"), call, mode_index=1, encoding_index=3)


def _call_codecs_open(interpreter: Interpreter, call: Invocation) -> Value:
    return _open_file(interpreter, call.get_argument(0, "filename"), call, mode_index=1, encoding_index=2)


def _call_listdir(interpreter: Interpreter, call: Invocation) -> Value:
    path = call.get_argument(0, "path")
    interpreter.library.on_file_read(interpreter, path)
    directory = _normalize_path(path)
    if directory is None or (names := interpreter.modules.files.list_directory(directory)) is None:
        return _make_unknown_result(interpreter, path)
    return sorted(names)


def _call_exists(kind: _PathKind, interpreter: Interpreter, call: Invocation) -> Value:
    return _check_exists(interpreter, call.get_argument(0, "path"), kind)


def _call_resolve(path: PurePath, interpreter: Interpreter, call: Invocation) -> Value:
    absolute_path = _normalize_path(path)
    if absolute_path is None:
        return _make_unknown_result(interpreter, path)
    return PurePosixPath(absolute_path)


def _call_parser(parse: Callable[[str | bytes], Value], interpreter: Interpreter, call: Invocation) -> Value:
    source = call.get_argument(0, "stream")
    content = source.content if isinstance(source, OpenFile) else source
    if not isinstance(content, (str, bytes)):
        return _make_unknown_result(interpreter, source)
    interpreter.consume_steps(len(content) // _BYTES_PER_STEP)
    try:
        return parse(content)
    except Exception:  # each parser has its own exception types
        return interpreter.make_unknown("a data file that cannot be parsed", call.node)


def _parse_toml(content: str | bytes) -> Value:
    if isinstance(content, bytes):
        content = content.decode()
    return tomllib.loads(content)  # a reference in `FILE_FUNCTIONS` would trigger the lazy import


FILE_FUNCTIONS: dict[str, CallHandler] = {
    **dict.fromkeys(("builtins.open", "io.open"), _call_open),
    "codecs.open": _call_codecs_open,
    "glob.glob": lambda interpreter, call: _expand_glob(interpreter, call.get_argument(0, "pathname")),
    "os.listdir": _call_listdir,
    "os.path.exists": partial(_call_exists, "any"),
    "os.path.isdir": partial(_call_exists, "directory"),
    "os.path.isfile": partial(_call_exists, "file"),
    **dict.fromkeys(("json.load", "json.loads"), partial(_call_parser, json.loads)),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), partial(_call_parser, load_yaml)),
    **dict.fromkeys(("tomllib.load", "tomllib.loads", "toml.load", "tomli.load"), partial(_call_parser, _parse_toml)),
}
PATH_METHODS: dict[str, Callable[[PurePath, Interpreter, Invocation], Value]] = {
    "absolute": _call_resolve,
    "exists": lambda path, interpreter, call: _check_exists(interpreter, path, "any"),
    "glob": lambda path, interpreter, call: _glob_directory(interpreter, path, call.get_argument(0, "pattern")),
    "is_dir": lambda path, interpreter, call: _check_exists(interpreter, path, "directory"),
    "is_file": lambda path, interpreter, call: _check_exists(interpreter, path, "file"),
    "iterdir": lambda path, interpreter, call: _glob_directory(interpreter, path, "*"),
    "open": lambda path, interpreter, call: _open_file(interpreter, path, call, mode_index=0, encoding_index=2),
    "read_bytes": lambda path, interpreter, call: _read_bytes(interpreter, path),
    "read_text": lambda path, interpreter, call: _read_text(interpreter, path, call, encoding_index=0),
    "resolve": _call_resolve,
    "rglob": lambda path, interpreter, call: _glob_directory(interpreter, path / "**", call.get_argument(0, "pattern")),
}
