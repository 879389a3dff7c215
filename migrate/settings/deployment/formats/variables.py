"""The variable substitution of Compose files, Dockerfiles and `.env` files."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

lazy from dotenv.parser import parse_stream

from migrate.settings.deployment.evidence import Evidence, OptionRank, read_environment
from migrate.settings.files import SettingsFiles

UNKNOWN_VALUE = "${}"  # replaces a variable that only the machine's environment could set
_REFERENCE = re.compile(
    r"\$(?:\$|(?P<bare_name>\w+)|\{(?P<name>\w+)(?:(?P<operator>:?[-+?])(?P<word>(?:[^{}]|\{[^{}]*+\})*+))?\})"
)
_MAX_VALUE_LENGTH = 4096  # a variable that repeats itself would grow exponentially


def expand_variables(text: str, variables: Mapping[str, str]) -> str:
    """Substitute `$NAME`, `${NAME}`, and the forms with a default, an alternative or an error message."""
    return _REFERENCE.sub(lambda reference: _expand_reference(reference, variables), text)


def _expand_reference(reference: re.Match[str], variables: Mapping[str, str]) -> str:
    name = reference["name"] or reference["bare_name"]
    if name is None:
        return "$"
    operator = reference["operator"] or ""
    is_set = bool(variables.get(name)) if operator.startswith(":") else name in variables
    if operator.endswith("+"):
        return expand_variables(reference["word"], variables) if is_set else ""
    if operator.endswith("-") and not is_set:
        return expand_variables(reference["word"], variables)
    if not is_set or len(variables[name]) > _MAX_VALUE_LENGTH:
        return UNKNOWN_VALUE
    return variables[name]


def parse_dotenv(text: str) -> dict[str, str]:
    """Return the variables in `text`. Unlike `dotenv_values`, read no variable of this process and log nothing."""
    variables: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value is not None:
            variables[binding.key] = expand_variables(binding.value, variables)
    return variables


def read_dotenv(file: Path, text: str, _files: SettingsFiles) -> Iterator[Evidence]:
    """Read a `.env` file that no Compose file uses. The Astro CLI and Pipenv pass all of it to Airflow."""
    return read_environment(parse_dotenv(text), OptionRank.CONTAINER, file)
