"""The baseline file of `migrate check`: the findings that are known and no longer reported."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from migrate.errors import MigrateError
from migrate.redaction import redact_credentials
from migrate.rules.finding import Finding

_FORMAT_VERSION = 1
_OPENING = rb'\{\s*"format": 1,\s*"findings": \['


class FindingKey(NamedTuple):
    """Identifies a finding without a line number, so that it is stable across edits. The fields are the JSON keys."""

    code: str
    dag: str
    task: str
    subject: str


def get_finding_key(finding: Finding) -> FindingKey:
    task_id = finding.task.id if finding.task else ""
    return _make_key([finding.code, finding.dag.name, task_id, finding.subject])


def _make_key(fields: Iterable[str]) -> FindingKey:
    """A subject can be a URI with credentials, which the baselines of earlier releases contain unredacted."""
    return FindingKey._make(redact_credentials(str(field)) for field in fields)


def format_baseline(findings: Iterable[Finding]) -> str:
    keys = sorted({get_finding_key(finding) for finding in findings})
    return json.dumps({"format": _FORMAT_VERSION, "findings": [key._asdict() for key in keys]}, indent=2) + "\n"


def is_baseline(content: bytes) -> bool:
    """Return whether `content` is a baseline, which may have been reformatted or contain a merge conflict."""
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        return re.match(_OPENING, content) is not None
    if not isinstance(document, dict) or document.keys() != {"format", "findings"}:
        return False
    return isinstance(document["format"], int) and isinstance(document["findings"], list)


def read_baseline(file: Path) -> set[FindingKey]:
    """Return the keys in `file`. Raise `MigrateError` if it is unreadable, malformed or in another format version."""
    path = os.path.relpath(file)
    try:
        document = json.loads(file.read_bytes())
        if document["format"] != _FORMAT_VERSION:
            raise MigrateError(f"The baseline {path} has format {document['format']!r}. Upgrade migrate to read it.")
        return {_make_key(entry[field] for field in FindingKey._fields) for entry in document["findings"]}
    except OSError as error:
        raise MigrateError(
            f"The baseline {path} cannot be read: {error.strerror}. Create it with --write-baseline."
        ) from error
    except (ValueError, RecursionError) as error:
        raise MigrateError(f"The baseline {path} is not JSON: {error}.") from error
    except (KeyError, TypeError) as error:
        raise MigrateError(f"{path} is not a baseline that --write-baseline wrote.") from error
