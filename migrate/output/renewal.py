"""Describes what changes when a run replaces an unedited copy of the runtime module."""

from pathlib import Path
from typing import NamedTuple

from migrate.model import DISPATCHER_SUFFIX, Dag
from migrate.output.formatting import format_list, format_path
from migrate.runtime import has_dispatcher
from migrate.runtime.limits import supports_backfill, supports_early_start
lazy from migrate.pipeline import Migration


class Renewal(NamedTuple):
    path: str  # relative to the working directory
    effects: list[str]  # sentences


def describe_renewals(migration: Migration) -> list[Renewal]:
    renewals = []
    for change in migration.module_changes:
        if change.before is None:
            continue
        if has_dispatcher(change.before):
            effects = ["No keep_dates call needs an edit. The changelog lists what this release changes."]
        else:
            effects = _describe_switch_to_dispatcher(migration, change.file)
        renewals.append(Renewal(format_path(change.file), effects))
    return renewals


def _describe_switch_to_dispatcher(migration: Migration, module_file: str) -> list[str]:
    """Return the effects of replacing a module from a release up to 0.2.0, which added a task to each consumer."""
    airflow = migration.project.airflow
    names = format_list(dag.name for dag in _find_module_users(migration, module_file)) or "every DAG that uses it"
    effects = [
        f"In {names}, a new DAG, <dag id>{DISPATCHER_SUFFIX}, replaces the keep_dates task.",
        "Each consumer gets one ordinary run for each date. A date that has run is not repeated.",
        "A late input now fails the dispatcher, by default after 7 days. Give keep_dates the old sensor's timeout, "
        "on_failure_callback and email to restore its alert.",
    ]
    if supports_backfill(airflow.version):
        effects.append("The consumers can be backfilled.")
    if not supports_early_start(airflow.version):
        effects.append("Runs now store their logical date, and no longer start before the time in keep_dates.")
    return effects


def _find_module_users(migration: Migration, module_file: str) -> list[Dag]:
    """Return the DAGs that call `keep_dates`. If there are several modules, only those below `module_file`."""
    dags = [dag for dag in migration.project.dags if dag.kept_dates]
    if len(migration.module_changes) == 1:
        return dags
    return [dag for dag in dags if Path(dag.entry_file).is_relative_to(Path(module_file).parent)]
