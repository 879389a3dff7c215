"""Normalises paths and object URIs to the form `scheme:/directory/name`."""

import re

from migrate.model import OTHER_DAY, RUN_DAY, UNKNOWN_SUBSTRING
from migrate.scan.task_analysis.jinja_syntax import JINJA_EXPRESSION

_SUBSTITUTION = re.compile(rf"{JINJA_EXPRESSION}|\$\{{\w+\}}|\$\w+", re.DOTALL)
_DATE_OFFSET = re.compile(r"ds_add|prev_|next_|yesterday|tomorrow|timedelta|subtract")
_RUN_DATE = re.compile(r"\b(?:[dt]s(?:_nodash)?|logical_date|execution_date|data_interval_(?:start|end))\b")
_UNKNOWN_SUBSTRINGS = re.compile(f"{UNKNOWN_SUBSTRING}+")
_SCHEME = re.compile(r"(\w+)://")
_SCHEME_ALIASES = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfss": "abfs", "wasbs": "wasb"}
_CODE_OR_CONFIGURATION = re.compile(r"\.(jar|py|whl|sh|sql|pem|cfg|conf|ini|env)$")
_LOCAL_NON_DATA = re.compile(r"\.(log|toml|ya?ml)$|^file:/dev/|(^|/)logs?(/|$)")


def is_uri(text: str) -> bool:
    return _SCHEME.match(text) is not None


def normalize_path(path: str) -> str | None:
    """Return `path` with RUN_DAY, OTHER_DAY or UNKNOWN_SUBSTRING for each template expression and shell variable.

    Return None if it is code, configuration, a log or a standard stream.
    """
    path = _SUBSTITUTION.sub(_mask_substitution, path.strip())
    path = _UNKNOWN_SUBSTRINGS.sub(UNKNOWN_SUBSTRING, path)
    if path.startswith("/"):
        path = f"file:/{path}"
    if scheme := _SCHEME.match(path):
        path = f"{_SCHEME_ALIASES.get(scheme[1], scheme[1])}:/{path[scheme.end() :]}"
    name = "/".join(component for component in path.split("/") if component not in ("", "."))
    if name in ("", "-") or _CODE_OR_CONFIGURATION.search(name):
        return None
    is_local = name.startswith("file:/") or ":/" not in name
    if is_local and _LOCAL_NON_DATA.search(name):
        return None
    return name


def _mask_substitution(substitution: re.Match[str]) -> str:
    if _DATE_OFFSET.search(substitution[0]):
        return OTHER_DAY
    if _RUN_DATE.search(substitution[0]):
        return RUN_DAY
    return UNKNOWN_SUBSTRING
