"""Reads the images and the environment of the services in a Compose file."""

from collections.abc import Iterator, Mapping
from os.path import normpath
from pathlib import Path
from typing import Any

from migrate.settings.deployment.evidence import Evidence, OptionRank, VersionEvidence, read_environment
from migrate.settings.deployment.formats.documents import get_list, get_mapping, get_string, get_value
from migrate.settings.deployment.formats.images import read_image
from migrate.settings.deployment.formats.variables import expand_variables, parse_dotenv
from migrate.settings.deployment.formats.yaml_documents import parse_yaml
from migrate.settings.files import SettingsFiles
lazy from migrate.settings.deployment.formats.dockerfile import BuildOptions, apply_installation, read_build
lazy from migrate.settings.deployment.formats.requirements import read_requirement_strings

type _Service = dict[str, Any]


def read_compose(file: Path, text: str, files: SettingsFiles) -> Iterator[Evidence]:
    """Read `file` as `docker compose` does: with the variables of `.env`, and merged with its override file."""
    services = _parse_services(text)
    for suffix in (".yaml", ".yml"):
        override_text = files.read_text(file.with_name(f"{file.stem}.override{suffix}")) or ""
        for name, override in _parse_services(override_text).items():
            services[name] = _merge_services(services.get(name, {}), override)
    project = _ComposeProject(file, files)
    for service in services.values():
        yield from project.read_service(_apply_extends(service, services))


def _parse_services(text: str) -> dict[str, _Service]:
    """Return the services by name. In a fragment without services, each top-level mapping counts as one."""
    services = {}
    for document in parse_yaml(text):
        for name, service in (get_mapping(document, "services") or get_mapping(document)).items():
            services[name] = get_mapping(service)
    return services


def _apply_extends(service: _Service, services: Mapping[str, _Service]) -> _Service:
    parent_name = get_string(service, "extends") or get_string(service, "extends", "service")
    if parent_name not in services or get_value(service, "extends", "file"):
        return service
    return _merge_services(services[parent_name], service)


def _merge_services(base: _Service, override: _Service) -> _Service:
    merged = base | override
    merged["environment"] = _get_assignments(base, "environment") | _get_assignments(override, "environment")
    merged["env_file"] = get_list(base, "env_file") + get_list(override, "env_file")
    if "build" in base and "build" in override:
        base_build = _get_build(base)
        override_build = _get_build(override)
        arguments = _get_assignments(base_build, "args") | _get_assignments(override_build, "args")
        merged["build"] = base_build | override_build | {"args": arguments}
    return merged


def _get_build(service: _Service) -> dict[str, Any]:
    return get_mapping(service, "build") or {"context": get_string(service, "build")}


def _get_assignments(parent: object, key: str) -> dict[str, object]:
    """Return a mapping, or a list of `NAME=VALUE`, as a mapping. A name without a value maps to None."""
    assignments = dict(get_mapping(parent, key))
    for item in get_list(parent, key):
        if isinstance(item, str):
            name, has_value, value = item.partition("=")
            assignments[name] = value if has_value else None
    return assignments


class _ComposeProject:
    def __init__(self, file: Path, files: SettingsFiles) -> None:
        self._file = file
        self._files = files
        self._variables = parse_dotenv(files.read_text(file.with_name(".env")) or "")

    def read_service(self, service: _Service) -> Iterator[Evidence]:
        environment: dict[str, str] = {}
        for entry in get_list(service, "env_file"):
            path = self._expand(get_string(entry) or get_string(entry, "path"))
            if env_file := self._files.find_file(path, self._file.parent):
                environment |= parse_dotenv(self._files.read_text(env_file) or "")
        environment |= self._expand_assignments(service, "environment")
        yield from read_environment(environment, OptionRank.CONTAINER, self._file)

        versions = []
        for evidence in self._read_image(service):
            if isinstance(evidence, VersionEvidence):
                versions.append(evidence)
            else:
                yield evidence
        # The entry point of the official image installs these.
        additional_requirements = environment.get("_PIP_ADDITIONAL_REQUIREMENTS", "")
        if "airflow" in additional_requirements:
            requested = list(read_requirement_strings(additional_requirements.split(), self._file))
            versions = apply_installation(versions, requested)
        yield from versions

    def _read_image(self, service: _Service) -> Iterator[Evidence]:
        """Read the Dockerfile of `service` if it has one, in which case `image` only names the result."""
        if service.get("build"):
            build = _get_build(service)
            context = Path(normpath(self._file.parent / self._expand(get_string(build, "context"))))
            dockerfile = Path(normpath(context / (self._expand(get_string(build, "dockerfile")) or "Dockerfile")))
            text = self._expand(get_string(build, "dockerfile_inline"))
            if text:
                dockerfile = self._file
            if text := text or self._files.read_text(dockerfile) or "":
                self._files.built_dockerfiles.add(dockerfile)
                target = self._expand(get_string(build, "target"))
                options = BuildOptions(context, self._expand_assignments(build, "args"), target)
                yield from read_build(dockerfile, text, self._files, options)
                return
        if evidence := read_image(self._expand(get_string(service, "image")), self._file):
            yield evidence

    def _expand(self, text: str) -> str:
        return expand_variables(text, self._variables)

    def _expand_assignments(self, parent: object, key: str) -> dict[str, str]:
        expanded = {}
        for name, value in _get_assignments(parent, key).items():
            if isinstance(value, str):
                expanded[name] = self._expand(value)
            elif name in self._variables:
                expanded[name] = self._variables[name]
        return expanded
