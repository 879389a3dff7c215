"""Validates `--only` and `--accept` against the scanned project and the known reasons."""

from migrate.errors import MigrateError, suggest_nearest
from migrate.links import require_dag
from migrate.model import Project
from migrate.rules import REASONS
from migrate.settings import Settings


def validate_choices(project: Project, settings: Settings) -> None:
    """Raise `MigrateError` for an unknown DAG id, an unknown code or a code that cannot be accepted."""
    for dag_id in settings.only:
        require_dag(project, dag_id, "--only")
    for choice in settings.accept:
        code, separator, dag_id = choice.partition(":")
        if code != "all":
            _validate_code(code)
        if separator:
            require_dag(project, dag_id, f"--accept {code}")


def _validate_code(code: str) -> None:
    if code not in REASONS:
        acceptable_codes = [name for name, documentation in REASONS.items() if documentation.level != "keep"]
        suggestion = suggest_nearest(code, ["all", *acceptable_codes])
        raise MigrateError(f"--accept names the code {code!r}, which does not exist.{suggestion}")
    if REASONS[code].level == "keep":
        raise MigrateError(f"{code} cannot be accepted: no correct rewrite is known. See `migrate explain {code}`.")
