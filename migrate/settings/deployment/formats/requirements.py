"""Reads pip's requirements files and the arguments of `pip install`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from migrate.settings.deployment.evidence import ALL_VERSIONS, VersionEvidence, VersionRank, find_patch
from migrate.settings.files import SettingsFiles

_AIRFLOW_PACKAGES = ("apache-airflow", "apache-airflow-core")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_INCLUDE_OPTION = re.compile(
    r"""(?:^|\s)(?P<option>-r|-c|--requirements?|--constraints?)[=\s]*+["']?(?P<path>[^\s"']+)"""
)
# The tag or branch in the URL of Airflow's constraints. The file name after it has the version of Python.
_CONSTRAINTS_REF = re.compile(r"/constraints-(\d{1,2})[.-](\d{1,2})[^/]*/")


def is_airflow_package(name: str) -> bool:
    return canonicalize_name(name) in _AIRFLOW_PACKAGES


def read_requirements(file: Path, text: str, files: SettingsFiles) -> Iterator[VersionEvidence]:
    """Yield the evidence in `text` and in the files that it includes."""
    pending = [(file, text, False)]
    visited_files = {file}
    while pending:
        file, text, is_constraint = pending.pop()
        for raw_line in text.replace("\\\n", "").splitlines():
            line = _COMMENT.sub("", raw_line).strip()
            requirement = re.split(r"\s--?[a-z]", line, maxsplit=1)[0]  # without options such as `--hash`
            for evidence in read_requirement_strings([requirement], file):
                yield evidence._replace(is_constraint=is_constraint)
            for reference, includes_constraints in find_includes(line):
                yield from read_constraints_url(reference, file)
                included_file = files.find_file(reference, file.parent)
                if included_file and included_file not in visited_files:
                    visited_files.add(included_file)
                    included_text = files.read_text(included_file) or ""
                    pending.append((included_file, included_text, is_constraint or includes_constraints))


def find_includes(arguments: str) -> Iterator[tuple[str, bool]]:
    """Yield the path or URL of each `-r` and `-c` in `arguments`, and whether it holds constraints."""
    for include in _INCLUDE_OPTION.finditer(arguments):
        yield include["path"], include["option"].lstrip("-").startswith("c")


def read_constraints_url(url: str, file: Path) -> Iterator[VersionEvidence]:
    if match := _CONSTRAINTS_REF.search(url):
        version = (int(match[1]), int(match[2]))
        yield VersionEvidence(
            frozenset([version]), VersionRank.PIN, file, is_constraint=True, patch=find_patch(version, url)
        )


def read_requirement_strings(strings: Iterable[object], file: Path) -> Iterator[VersionEvidence]:
    """Yield the evidence of each item of `strings` that is a PEP 508 requirement of Airflow with a version."""
    for string in strings:
        if not isinstance(string, str) or "airflow" not in string.lower():
            continue
        try:
            requirement = Requirement(string)
        except InvalidRequirement:  # an option, a path or a URL
            continue
        if is_airflow_package(requirement.name) and requirement.specifier:
            yield build_specifier_evidence([requirement.specifier], file)


def build_specifier_evidence(alternatives: Iterable[SpecifierSet], file: Path) -> VersionEvidence:
    """Return the minor versions that have a release in any of `alternatives`. A single one is a pin."""
    allowed_releases: list[Version] = []
    for specifiers in alternatives:
        releases = [Version(f"{major}.{minor}.{patch}") for major, minor in ALL_VERSIONS for patch in (0, 99)]
        for specifier in specifiers:
            with suppress(InvalidVersion):  # a wildcard
                releases.append(Version(specifier.version))
        allowed_releases += specifiers.filter(releases, prereleases=True)
    versions = frozenset((release.major, release.minor) for release in allowed_releases)
    if len(versions) == 1:
        return VersionEvidence(versions, VersionRank.PIN, file, patch=max(allowed_releases).micro)
    return VersionEvidence(versions or None, VersionRank.RANGE, file)
