"""Selects the reader for each file of the deployment by its name, and collects the evidence."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from migrate.settings.deployment.evidence import (
    SECTION_BY_OPTION,
    Evidence,
    OptionEvidence,
    OptionRank,
    VersionEvidence,
    VersionRank,
)
from migrate.settings.files import SettingsFiles
lazy from migrate.settings.deployment.formats.airflow_cfg import read_airflow_cfg
lazy from migrate.settings.deployment.formats.compose import read_compose
lazy from migrate.settings.deployment.formats.dockerfile import read_dockerfile
lazy from migrate.settings.deployment.formats.helm import read_helm_values
lazy from migrate.settings.deployment.formats.lock_files import read_pipfile_lock, read_toml_lock
lazy from migrate.settings.deployment.formats.manifests import read_manifest
lazy from migrate.settings.deployment.formats.python_projects import (
    read_conda_environment,
    read_pipfile,
    read_pyproject_dependencies,
    read_setup_cfg,
    read_setup_py,
)
lazy from migrate.settings.deployment.formats.requirements import read_requirements
lazy from migrate.settings.deployment.formats.terraform import read_terraform
lazy from migrate.settings.deployment.formats.variables import read_dotenv

type _Reader = Callable[[Path, str, SettingsFiles], Iterable[Evidence]]

_COMPOSE_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")


class _Format(NamedTuple):
    path_pattern: str  # for `directory/name`, in lower case
    content_pattern: str  # a file without it is not parsed, so that its parser is not imported
    version_rank: VersionRank | None = None  # of the version that an invalid file may state
    option_rank: OptionRank | None = None  # of the options that it may set


_AIRFLOW_PACKAGE = r"apache[-_.]airflow"
_OPTION_NAME = "|".join(SECTION_BY_OPTION)
_DEPLOYED = VersionRank.DEPLOYED
# The first match is a file's format. Files are read in this order, so Compose claims the Dockerfiles that it builds.
_FORMATS = frozendict(
    compose=_Format(r".*/.*compose(?!r).*\.ya?ml", "airflow|build|image|env_file", _DEPLOYED, OptionRank.CONTAINER),
    dockerfile=_Format(
        r".*/(.*[._-])?(docker|container)file([._-](?!.*(ignore|md|bak|orig|old|j2)$).*)?",
        "airflow|runtime|mwaa|pip",
        _DEPLOYED,
        OptionRank.IMAGE,
    ),
    helm=_Format(r"(.*/.*values.*|(helm|values)/.*)\.ya?ml", "airflow|config", _DEPLOYED, OptionRank.CONTAINER),
    terraform=_Format(
        r".*\.tf",
        r'"(google_composer|aws_mwaa)_environment"|source\s*=\s*"[^"]*(mwaa|composer)',
        _DEPLOYED,
        OptionRank.CONTAINER,
    ),
    airflow_cfg=_Format(r".*/airflow([._-](?!test|example|sample).+)?\.cfg", "", option_rank=OptionRank.CONFIG_FILE),
    dotenv=_Format(r".*/\.env", "airflow__", option_rank=OptionRank.CONTAINER),
    toml_lock=_Format(r".*/((uv|poetry|pdm)\.lock|pylock(\..+)?\.toml)", _AIRFLOW_PACKAGE, _DEPLOYED),
    pipfile_lock=_Format(r".*/pipfile\.lock", _AIRFLOW_PACKAGE, _DEPLOYED),
    requirements=_Format(
        r"(.*/.*(requirements|constraints).*|requirements/.*)\.(txt|in|lock)", "airflow|-[rc]", VersionRank.PIN
    ),
    pyproject=_Format(r".*/pyproject\.toml", _AIRFLOW_PACKAGE, VersionRank.PIN),
    pipfile=_Format(r".*/pipfile", _AIRFLOW_PACKAGE, VersionRank.PIN),
    setup_cfg=_Format(r".*/setup\.cfg", _AIRFLOW_PACKAGE, VersionRank.PIN),
    setup_py=_Format(r".*/setup\.py", _AIRFLOW_PACKAGE, VersionRank.PIN),
    conda=_Format(r".*/environment\.ya?ml", "airflow", VersionRank.PIN),
    manifest=_Format(
        r".*/[^./][^/]*\.ya?ml",
        rf"airflow:(slim-)?\d|astro-runtime:|airflowVersion|defaultAirflowTag|{_OPTION_NAME}",
        option_rank=OptionRank.CONTAINER,
    ),
    script=_Format(r".*\.(sh|hcl)", _OPTION_NAME, option_rank=OptionRank.CONTAINER),
)
_FORMAT_BY_PATH = re.compile("|".join(f"(?P<{name}>{entry.path_pattern})" for name, entry in _FORMATS.items()))


class FileEvidence(NamedTuple):
    file: Path
    evidence: list[Evidence]  # includes that of the files to which `file` refers
    lists_packages: bool  # it has the dependencies of a Python project, and deploys nothing


def collect_evidence(all_files: Sequence[Path], files: SettingsFiles, *, needs_version: bool) -> Iterator[FileEvidence]:
    files_by_format: dict[str, list[Path]] = {name: [] for name in _FORMATS}
    for file in all_files:
        if format_name := get_format_name(file):
            files_by_format[format_name].append(file)

    for format_name, file_format in _FORMATS.items():
        lists_packages = file_format.option_rank is None
        if lists_packages and not needs_version:
            continue
        for file in files_by_format[format_name]:
            if not _is_read_by_compose(file, files_by_format["compose"]):
                yield FileEvidence(file, _read_file(file, format_name, files, all_files), lists_packages)


def get_format_name(file: Path) -> str | None:
    match = _FORMAT_BY_PATH.fullmatch(f"{file.parent.name}/{file.name}".lower())
    return match.lastgroup if match else None


def _is_read_by_compose(file: Path, compose_files: Sequence[Path]) -> bool:
    """Compose merges an override file, and passes `.env` only to the services that ask for it."""
    if file.name != ".env" and not file.stem.endswith("compose.override"):
        return False
    return any(file.with_name(name) in compose_files for name in _COMPOSE_NAMES)


def _read_file(file: Path, format_name: str, files: SettingsFiles, all_files: Sequence[Path]) -> list[Evidence]:
    file_format = _FORMATS[format_name]
    text = files.read_text(file)
    if text is None:
        if file not in files.failures:  # a broken link
            return []
        if file_format.version_rank is not None:
            return [VersionEvidence(None, file_format.version_rank, file)]
        if format_name == "airflow_cfg":
            return [OptionEvidence(option, None, OptionRank.CONFIG_FILE, file) for option in SECTION_BY_OPTION]
        return []
    if not re.search(file_format.content_pattern, text, re.IGNORECASE):
        return []
    uncommented_text = re.sub(r"(?m)(?:^|\s)#.*", "", text).lower()
    try:
        evidence = list(_get_reader(format_name, all_files)(file, text, files))
    except ValueError, RecursionError:
        files.failures[file] = "its syntax, or that of a file that it needs, is invalid"
        return list(_list_hidden_evidence(file, uncommented_text, file_format))
    if file_format.option_rank is not None and file not in files.built_dockerfiles:
        evidence += _find_unread_options(file, uncommented_text, evidence, file_format.option_rank)
    return evidence


def _list_hidden_evidence(file: Path, text: str, file_format: _Format) -> Iterator[Evidence]:
    """Yield an unknown value for the version and for each option that the invalid `text` may state."""
    if file_format.version_rank is not None and "airflow" in text:
        yield VersionEvidence(None, file_format.version_rank, file)
    for option in SECTION_BY_OPTION:
        if file_format.option_rank is not None and option in text:
            yield OptionEvidence(option, None, file_format.option_rank, file)


def _find_unread_options(file: Path, text: str, evidence: list[Evidence], rank: OptionRank) -> list[Evidence]:
    """Return an unknown value for each option that `text` sets where the reader does not look, such as a script."""
    read_options = {item.option for item in evidence if isinstance(item, OptionEvidence)}
    return [
        OptionEvidence(option, None, rank, file)
        for option, section in SECTION_BY_OPTION.items()
        if option not in read_options and re.search(rf"{section}(__|[-.]){option}", text)
    ]


def _get_reader(format_name: str, all_files: Sequence[Path]) -> _Reader:
    """Return the reader of `format_name`. A table of the readers would import every parser."""
    match format_name:
        case "compose":
            return read_compose
        case "dockerfile":
            return read_dockerfile
        case "helm":
            return read_helm_values
        case "terraform":
            return partial(read_terraform, all_files=all_files)
        case "airflow_cfg":
            return read_airflow_cfg
        case "dotenv":
            return read_dotenv
        case "toml_lock":
            return read_toml_lock
        case "pipfile_lock":
            return read_pipfile_lock
        case "requirements":
            return read_requirements
        case "pyproject":
            return read_pyproject_dependencies
        case "pipfile":
            return read_pipfile
        case "setup_cfg":
            return read_setup_cfg
        case "setup_py":
            return read_setup_py
        case "manifest":
            return read_manifest
        case "script":  # `_find_unread_options` finds the options that it sets
            return lambda _file, _text, _files: ()
        case _:
            return read_conda_environment
