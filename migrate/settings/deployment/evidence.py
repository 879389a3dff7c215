"""What one file states about the Airflow version or about one of Airflow's options."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

type Version = tuple[int, int]

# The releases before Airflow 3, and more minor versions of Airflow 3 than exist.
ALL_VERSIONS = frozenset([(1, 10), *((2, minor) for minor in range(12)), *((3, minor) for minor in range(30))])
EXECUTION_TIMEOUT_OPTION = "default_task_execution_timeout"  # only its presence matters
PROCESS_ZONE_VARIABLE = "TZ"
# The options that change dates, loading or how a sensor waits. `model.Airflow` has a field for each.
SECTION_BY_OPTION = frozendict(
    default_timezone="core",
    dag_ignore_file_syntax="core",
    dag_discovery_safe_mode="core",
    create_cron_data_intervals="scheduler",
    catchup_by_default="scheduler",
    default_deferrable="operators",
    default_task_execution_timeout="core",
)


class VersionRank(IntEnum):
    """The precedence of evidence for the version. The highest rank wins."""

    RANGE = 0
    DISTANT_PIN = 1  # a pin or lock file in a directory that may belong to another program
    PIN = 2
    DEPLOYED = 3  # an image, a managed environment or a lock file


class OptionRank(IntEnum):
    """The precedence of evidence for an option. The highest rank wins."""

    CONFIG_FILE = 0
    IMAGE = 1  # `ENV` in a Dockerfile
    CONTAINER = 2


class VersionEvidence(NamedTuple):
    versions: frozenset[Version] | None  # those that `file` allows; None if it selects one that is not known
    rank: VersionRank
    file: Path
    is_constraint: bool = False  # it limits what pip installs, and installs nothing
    patch: int | None = None  # the newest patch release that `file` allows, if it selects one minor version


class OptionEvidence(NamedTuple):
    option: str
    value: str | None  # None if it is not known
    rank: OptionRank
    file: Path


class DefaultOptionEvidence(NamedTuple):
    """A managed environment does not override `option`, and ignores the project's other files."""

    option: str
    file: Path


type Evidence = VersionEvidence | OptionEvidence | DefaultOptionEvidence


def build_deployed_evidence(version: Version, text: str, file: Path) -> VersionEvidence:
    """Return the evidence for `version`, which was parsed from `text`."""
    return VersionEvidence(frozenset([version]), VersionRank.DEPLOYED, file, patch=find_patch(version, text))


def find_patch(version: Version, text: str) -> int | None:
    """Return the patch number that follows `version` in `text`, a tag or a version string."""
    match = re.search(rf"(?<![\d.]){version[0]}[._]{version[1]}[._](\d{{1,3}})", text)
    return int(match[1]) if match else None


def read_environment(variables: Mapping[str, object], rank: OptionRank, file: Path) -> Iterator[OptionEvidence]:
    """Yield the options that the environment `variables` set. A value that is not a string is unknown."""
    names = {option: f"AIRFLOW__{section}__{option}".upper() for option, section in SECTION_BY_OPTION.items()}
    names[PROCESS_ZONE_VARIABLE] = PROCESS_ZONE_VARIABLE
    for option, name in names.items():
        if name in variables:
            value = variables[name]
            yield OptionEvidence(option, value if isinstance(value, str) else None, rank, file)


def format_version(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
