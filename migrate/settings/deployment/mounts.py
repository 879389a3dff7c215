"""The directories of the project that a deployment mounts, copies or synchronizes into Airflow's DAG directory."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.settings.deployment.collection import get_format_name
from migrate.settings.deployment.layout import find_layout
from migrate.settings.files import SettingsFiles
lazy from migrate.settings.deployment.formats.dockerfile import list_copied_paths
lazy from migrate.settings.deployment.formats.documents import get_list, get_mapping, get_string
lazy from migrate.settings.deployment.formats.helm import list_synchronized_paths
lazy from migrate.settings.deployment.formats.variables import expand_variables, parse_dotenv
lazy from migrate.settings.deployment.formats.yaml_documents import parse_yaml

_DEFAULT_DAGS_FOLDER = r"(?:.*/airflow|\$\{?AIRFLOW_HOME\}?)/dags"
# The option in `airflow.cfg`, or its environment variable, with an absolute path.
_DAGS_FOLDER_OPTION = re.compile(
    r"""^[^#\n]{0,80}dags_folder["']?[ =:]+["']?(/[\w./-]+)""", re.IGNORECASE | re.MULTILINE
)
_OPTION_FORMATS = ("airflow_cfg", "compose", "dockerfile", "dotenv")


class DagsMount(NamedTuple):
    directory: str
    subdirectory: str  # of the DAG directory, or "" if `directory` is mounted as the DAG directory itself
    file: Path
    is_from_compose: bool = False


def find_dags_mounts(boundary: Path, scan_root: Path) -> list[DagsMount]:
    files = SettingsFiles(boundary)
    mounts: list[DagsMount] = []
    format_names = {file: get_format_name(file) or "" for file in find_layout(boundary, scan_root).files}
    option_texts = [files.read_text(file) or "" for file, name in format_names.items() if name in _OPTION_FORMATS]
    target_pattern = _build_target_pattern(option_texts)
    for file, format_name in format_names.items():
        if read_mounts := _READERS.get(format_name):
            with suppress(ValueError, RecursionError):  # version detection reports an invalid file
                mounts += read_mounts(file, files.read_text(file) or "", files, target_pattern)
    return mounts


def _build_target_pattern(option_texts: list[str]) -> re.Pattern[str]:
    """Return a pattern for a deployed path in the default DAG directory, or in one that `dags_folder` sets."""
    paths = {path.rstrip("/") for text in option_texts for path in _DAGS_FOLDER_OPTION.findall(text)}
    alternatives = "|".join([_DEFAULT_DAGS_FOLDER, *map(re.escape, sorted(paths, reverse=True))])
    return re.compile(rf"(?:{alternatives})(?:/(?P<subdirectory>.+?))?/?")


def _read_volumes(file: Path, text: str, files: SettingsFiles, target_pattern: re.Pattern[str]) -> Iterator[DagsMount]:
    variables = parse_dotenv(files.read_text(file.with_name(".env")) or "")
    for document in parse_yaml(text):
        for service in get_mapping(document, "services").values():
            for volume in get_list(service, "volumes"):
                entry = get_string(volume) or f"{get_string(volume, 'source')}:{get_string(volume, 'target')}"
                source, _, options = expand_variables(entry, variables).partition(":")
                match = target_pattern.fullmatch(options.partition(":")[0])
                if match and source.startswith("."):
                    directory = os.path.realpath(file.parent / source)
                    yield DagsMount(directory, match["subdirectory"] or "", file, is_from_compose=True)


def _read_copies(file: Path, text: str, _files: SettingsFiles, target_pattern: re.Pattern[str]) -> Iterator[DagsMount]:
    for source, target in list_copied_paths(text):
        if match := target_pattern.fullmatch(target):
            yield DagsMount(os.path.realpath(file.parent / source), match["subdirectory"] or "", file)


def _read_git_sync(
    file: Path, text: str, files: SettingsFiles, _target_pattern: re.Pattern[str]
) -> Iterator[DagsMount]:
    for path in list_synchronized_paths(text):
        yield DagsMount(os.path.realpath(files.boundary / path.strip("/")), "", file)


_READERS = frozendict(compose=_read_volumes, dockerfile=_read_copies, helm=_read_git_sync)
