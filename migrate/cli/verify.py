"""`migrate verify [PATH] --python EXE`."""

from pathlib import Path
from typing import Annotated

import typer

from migrate.cli import options
from migrate.cli.options import OutputFormat
from migrate.errors import MigrateError
lazy from migrate.cli.stages import build_migration
lazy from migrate.output.formatting import format_count
lazy from migrate.output.terminal import StyledLine, print_json, print_stderr, print_stdout
lazy from migrate.redaction import format_redacted_json
lazy from migrate.verify import comparing
lazy from migrate.verify.descriptions import DagBagDescription
lazy from migrate.verify.loading import load_before_and_after

EPILOG = """\b
Example:
  migrate verify --python .venv/bin/python --accept early-start:report

Exits with 1 on a difference, and with 2 if a DAG that would change does not load before the rewrite.
"""


def run_command(
    python: Annotated[str, typer.Option(metavar="EXE", help="A Python that has your Airflow and providers.")],
    path: options.PathArgument = Path(),
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="The timeout for loading the DAGs.")] = 300,
    airflow_version: options.AirflowVersionOption = None,
    accept: options.AcceptOption = None,
    link: options.LinkOption = None,
    only: options.OnlyOption = None,
    exclude: options.ExcludeOption = None,
    output_format: Annotated[
        OutputFormat, typer.Option("--format", help="The output format of the result.")
    ] = OutputFormat.TEXT,
) -> None:
    """Load the DAGs before and after the rewrite in your own Airflow, and compare them.

    This runs your DAG files, from temporary copies and with an empty Airflow database.
    """
    flags = options.build_flags(airflow_version, accept=accept, link=link, only=only, exclude=exclude)
    migration = build_migration(path, flags)
    print_stderr(f"This runs your DAG files with {python}, from temporary copies and with an empty Airflow database.")
    before, after = load_before_and_after(migration, python, timeout)
    airflow = migration.project.airflow
    if not before["version"].startswith(f"{airflow.major}."):
        raise MigrateError(
            f"--python {python} has Airflow {before['version']}, but the rewrite is for {airflow.label} "
            f"({airflow.origin}). Pass --airflow-version."
        )

    differences = list(comparing.find_differences(migration.project, migration.plan, before, after))
    unchecked_dag_ids = comparing.find_unchecked_dag_ids(migration.plan, before)
    if output_format is OutputFormat.JSON:
        _print_json_result(before, differences, unchecked_dag_ids)
    else:
        _print_text_result(before, differences, len(migration.changes))
    if differences:
        raise typer.Exit(1)
    if unchecked_dag_ids:
        raise MigrateError(
            "These DAGs would change, but could not be checked because Airflow did not load them: "
            f"{', '.join(unchecked_dag_ids)}. "
            "Set AIRFLOW_VAR_* and AIRFLOW_CONN_* to supply variables and connections."
        )


def _print_json_result(before: DagBagDescription, differences: list[str], unchecked_dag_ids: list[str]) -> None:
    document = {
        "airflow": before["version"],
        "dags": len(before["dags"]),
        "differences": differences,
        "unchecked": unchecked_dag_ids,
        "not_loaded": before["errors"],
    }
    print_json(format_redacted_json(document))


def _print_text_result(before: DagBagDescription, differences: list[str], changed_file_count: int) -> None:
    for file, error in before["errors"].items():
        print_stdout(StyledLine(f"does not load today: {file}: {error}", "yellow"))
    for difference in differences:
        print_stdout(StyledLine(f"difference: {difference}", "red"))
    print_stdout(
        f"Airflow {before['version']} loaded {format_count(len(before['dags']), 'DAG')}, before and after changes to "
        f"{format_count(changed_file_count, 'file')}: {format_count(len(differences), 'difference')} from the plan."
    )
