"""Reads the Airflow version and the environment of the image that a Dockerfile builds."""

import io
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dockerfile_parse import DockerfileParser
from dockerfile_parse.util import WordSplitter

from migrate.settings.deployment.evidence import (
    Evidence,
    OptionRank,
    VersionEvidence,
    VersionRank,
    find_patch,
    read_environment,
)
from migrate.settings.deployment.formats.images import parse_tag, read_image
from migrate.settings.deployment.formats.variables import expand_variables
from migrate.settings.files import SettingsFiles
lazy from migrate.settings.deployment.formats.requirements import (
    find_includes,
    read_constraints_url,
    read_requirement_strings,
    read_requirements,
)

_HEREDOC_START = re.compile(r"""(?<!<)<<-?["']?([A-Za-z_]\w*)""")
_PIP_INSTALL = re.compile(r"\bpip[\d.]*\s+(?:-\S+\s+)*(?:install|sync)\s")


@dataclass(frozen=True)
class BuildOptions:
    """The options of `docker build`."""

    context: Path
    arguments: Mapping[str, str] = frozendict()
    target: str = ""


@dataclass
class _Stage:
    versions: list[VersionEvidence] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    copied_files: dict[str, str] = field(default_factory=dict)  # paths in the context, by file name in the image

    @property
    def variables(self) -> dict[str, str]:
        return self.arguments | self.environment


def read_dockerfile(file: Path, text: str, files: SettingsFiles) -> Iterator[Evidence]:
    """Read a Dockerfile with its default arguments, unless a Compose file builds it."""
    if file not in files.built_dockerfiles:
        yield from read_build(file, text, files, BuildOptions(file.parent))


def read_build(file: Path, text: str, files: SettingsFiles, options: BuildOptions) -> Iterator[Evidence]:
    stage = _Build(file, files, options).evaluate_stages(text)
    yield from stage.versions
    yield from read_environment(stage.environment, OptionRank.IMAGE, file)
    # A script of the build may install the version in this conventional variable.
    version_text = stage.variables.get("AIRFLOW_VERSION", "")
    if not stage.versions and (version := parse_tag(version_text)):
        yield VersionEvidence(frozenset([version]), VersionRank.PIN, file, patch=find_patch(version, version_text))


def list_copied_paths(text: str) -> Iterator[tuple[str, str]]:
    """Yield the source in the build context, and the target as written, of each `COPY` and `ADD`."""
    for instruction, value in _parse_instructions(text):
        if instruction in ("COPY", "ADD") and "--from=" not in value:
            paths = [word for word in _split_words(value) if not word.startswith("--")]
            for source in paths[:-1]:
                yield source, paths[-1]


def apply_installation(installed: list[VersionEvidence], requested: list[VersionEvidence]) -> list[VersionEvidence]:
    """Return the version of an image that has `installed`, after pip installs `requested`."""
    if installed and installed[0].rank is VersionRank.DEPLOYED:
        installed_versions = installed[0].versions or frozenset()
        requested = [evidence for evidence in requested if not evidence.is_constraint]
        if all(installed_versions & (evidence.versions or frozenset()) for evidence in requested):
            patches = [evidence.patch for evidence in (*installed, *requested) if evidence.patch is not None]
            return [evidence._replace(patch=min(patches, default=None)) for evidence in installed]
        installed = []
    pins = [evidence for evidence in requested if evidence.rank is VersionRank.PIN]
    pins = [pin for pin in pins if not pin.is_constraint] or pins
    if pins:
        return [pin._replace(rank=VersionRank.DEPLOYED) for pin in pins]
    return installed + requested


class _Build:
    def __init__(self, file: Path, files: SettingsFiles, options: BuildOptions) -> None:
        self._file = file
        self._files = files
        self._options = options
        self._global_scope = _Stage()  # the arguments before the first `FROM`
        self._stages: dict[str, _Stage] = {}  # by index and by name
        self._stage_count = 0

    def evaluate_stages(self, text: str) -> _Stage:
        """Return the target stage, which by default is the last."""
        stage = self._global_scope
        for instruction, value in _parse_instructions(text):
            match instruction:
                case "FROM":
                    stage = self._start_stage(value)
                case "ARG":
                    self._declare_arguments(stage, value)
                case "ENV":
                    stage.environment |= _parse_environment(value, stage.variables)
                case "COPY" | "ADD":
                    self._copy_files(stage, _split_words(expand_variables(value, stage.variables)))
                case "RUN":
                    for arguments in _find_pip_arguments(expand_variables(value, stage.variables)):
                        stage.versions = apply_installation(stage.versions, self._read_installation(stage, arguments))
        return self._stages.get(self._options.target.lower(), stage)

    def _start_stage(self, value: str) -> _Stage:
        words = _split_words(expand_variables(value, self._global_scope.arguments))
        image, *alias = [word.lower() for word in words if not word.startswith("--")] or [""]
        stage = _Stage()
        if parent := self._stages.get(image):
            stage = _Stage(parent.versions, dict(parent.environment), dict(parent.arguments), dict(parent.copied_files))
        elif evidence := read_image(image, self._file):
            stage.versions = [evidence]
        for name in (str(self._stage_count), *alias[1:]):
            self._stages[name] = stage
        self._stage_count += 1
        return stage

    def _declare_arguments(self, stage: _Stage, value: str) -> None:
        for word in _split_words(value):
            name, has_default, default = word.partition("=")
            if name in self._options.arguments:
                stage.arguments[name] = self._options.arguments[name]
            elif has_default:
                stage.arguments[name] = expand_variables(default, stage.variables)
            elif name in self._global_scope.arguments:
                stage.arguments[name] = self._global_scope.arguments[name]

    def _copy_files(self, stage: _Stage, words: list[str]) -> None:
        for word in words:
            if word.startswith("--from=") and (source_stage := self._stages.get(word.removeprefix("--from=").lower())):
                stage.versions = stage.versions or source_stage.versions  # a builder's virtual environment
                return
        paths = [word for word in words if not word.startswith("--")]
        for source in paths[:-1]:
            stage.copied_files[PurePosixPath(source).name] = source
        if len(paths) == 2 and PurePosixPath(paths[1]).suffix:
            stage.copied_files[PurePosixPath(paths[1]).name] = paths[0]

    def _read_installation(self, stage: _Stage, arguments: list[str]) -> list[VersionEvidence]:
        requested = list(read_requirement_strings(arguments, self._file))
        for reference, is_constraint in find_includes(" ".join(arguments)):
            requested += read_constraints_url(reference, self._file)
            source = stage.copied_files.get(PurePosixPath(reference).name, reference)
            file = self._files.find_file(f"/{source.lstrip('/')}", self._options.context)
            if file and (text := self._files.read_text(file)):
                for evidence in read_requirements(file, text, self._files):
                    requested.append(evidence._replace(is_constraint=is_constraint or evidence.is_constraint))
        return requested


def _parse_instructions(text: str) -> Iterator[tuple[str, str]]:
    """Yield each instruction with its value. The value includes a here-document, which the library does not know."""
    lines = text.split("\n")
    next_line_index = 0
    for entry in DockerfileParser(fileobj=io.BytesIO(text.encode(errors="backslashreplace"))).structure:
        if entry["startline"] < next_line_index or entry["instruction"] == "COMMENT":
            continue
        value = entry["value"]
        next_line_index = entry["endline"] + 1
        if heredoc := _HEREDOC_START.search(value):
            for index in range(next_line_index, len(lines)):
                if lines[index].strip() == heredoc[1]:
                    value = "\n".join([value, *lines[next_line_index:index]]).replace("\\\n", "")
                    next_line_index = index + 1
                    break
        yield entry["instruction"], value


def _split_words(value: str) -> list[str]:
    return list(WordSplitter(value).split())


def _parse_environment(value: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Parse `ENV NAME=VALUE ...` or `ENV NAME VALUE`."""
    words = _split_words(value)
    if words and "=" not in words[0]:
        words = [f"{words[0]}={' '.join(words[1:])}"]
    assignments = (word.partition("=") for word in words)
    return {name: expand_variables(text, variables) for name, _, text in assignments}


def _find_pip_arguments(script: str) -> Iterator[list[str]]:
    """Yield the arguments of each `pip install` in the shell `script`."""
    if script.startswith("["):  # the exec form
        script = re.sub(r'"\s*,\s*"', " ", script).strip('[]" ')
    for command in re.split(r"&&|\|\||\n|;\s", script):
        if match := _PIP_INSTALL.search(command):
            arguments = command[match.end() :]
            try:
                yield shlex.split(arguments, comments=True)
            except ValueError:  # the command is itself in quotes
                yield [word.strip("\"';") for word in arguments.split()]
