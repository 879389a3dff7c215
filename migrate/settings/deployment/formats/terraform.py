"""Reads the Terraform of Cloud Composer and Amazon MWAA environments."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.settings.deployment.evidence import (
    ALL_VERSIONS,
    SECTION_BY_OPTION,
    DefaultOptionEvidence,
    Evidence,
    OptionEvidence,
    OptionRank,
    VersionEvidence,
    VersionRank,
    build_deployed_evidence,
)
from migrate.settings.deployment.formats.documents import get_list, get_string
from migrate.settings.deployment.formats.images import parse_tag
from migrate.settings.deployment.formats.terraform_modules import TerraformModules, iterate_blocks, parse_hcl
from migrate.settings.files import SettingsFiles

_VERSION_ARGUMENTS = ("airflow_version", "image_version")
_OVERRIDES_ARGUMENTS = ("airflow_configuration_options", "airflow_config_overrides")


def read_terraform(file: Path, text: str, files: SettingsFiles, all_files: Sequence[Path]) -> Iterator[Evidence]:
    """Read the environments in `file`. `all_files` has the modules that may pass values to its variables."""
    modules = TerraformModules(files, all_files)
    for arguments in _find_environments(parse_hcl(text)):
        overrides: object = {}
        for name, expression in arguments.items():
            if name in _VERSION_ARGUMENTS:
                for value in modules.evaluate(expression, file.parent):
                    yield _read_version(get_string(value), file)
            elif name in _OVERRIDES_ARGUMENTS:
                overrides = expression
        for value in modules.evaluate(overrides, file.parent):
            yield from _read_overrides(value, modules, file)


def _find_environments(document: dict[str, object]) -> Iterator[dict[str, object]]:
    """Yield the block of each environment that has its version and its overrides."""
    for resource in get_list(document, "resource"):
        for _name, environment in iterate_blocks(resource, "aws_mwaa_environment"):
            yield environment
        for _name, environment in iterate_blocks(resource, "google_composer_environment"):
            for config in get_list(environment, "config"):
                yield from (block for block in get_list(config, "software_config") if isinstance(block, dict))
    for _name, call in iterate_blocks(document, "module"):
        source = get_string(call, "source")
        is_remote_module = not source.startswith(".") and ("mwaa" in source or "composer" in source)
        if is_remote_module and any(name in call for name in _VERSION_ARGUMENTS):
            yield call


def _read_version(text: str, file: Path) -> VersionEvidence:
    """Read `2.10.3`, `composer-2.9.7-airflow-2.9.3`, or an alias such as `composer-3-airflow-2`."""
    number = text.rpartition("airflow-")[2]
    if version := parse_tag(number):
        return build_deployed_evidence(version, number, file)
    versions = ALL_VERSIONS
    if number in ("2", "3"):
        versions = frozenset(version for version in ALL_VERSIONS if version[0] == int(number))
    return VersionEvidence(versions, VersionRank.RANGE, file)


def _read_overrides(overrides: object, modules: TerraformModules, file: Path) -> Iterator[Evidence]:
    """Read keys such as Composer's `core-default_timezone` and MWAA's `core.default_timezone`."""
    if not isinstance(overrides, dict):
        return
    expressions = {tuple(re.split(r"[-.]", key.lower(), maxsplit=1)): value for key, value in overrides.items()}
    for option, section in SECTION_BY_OPTION.items():
        if (section, option) not in expressions:
            yield DefaultOptionEvidence(option, file)
            continue
        for value in modules.evaluate(expressions[section, option], file.parent):
            yield OptionEvidence(option, None if value is None else str(value), OptionRank.CONTAINER, file)
