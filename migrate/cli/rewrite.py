"""`migrate [PATH]`."""

from pathlib import Path
from typing import Annotated

import typer

from migrate import __version__
from migrate.cli import options
from migrate.cli.options import OutputFormat
from migrate.errors import MigrateError
lazy from migrate.cli.interactive import require_terminal, review_decisions
lazy from migrate.cli.stages import build_migration
lazy from migrate.model.edits import Change
lazy from migrate.output.json_document import format_json_document
lazy from migrate.output.patch import print_patch
lazy from migrate.output.report.files import is_report
lazy from migrate.output.report.markdown import render_markdown_report
lazy from migrate.output.report.page import render_html_report
lazy from migrate.output.summary import format_summary
lazy from migrate.output.terminal import print_json, print_stderr
lazy from migrate.pipeline import Migration
lazy from migrate.settings import Flags, require_no_assumptions
lazy from migrate.writer import read_output_file, write_changes

EPILOG = """\b
Other commands, each with its own --help:
  migrate check [PATH]               Find sensors that never fire; --fix repairs them
  migrate explain DAG_OR_CODE        Show one DAG before and after, or document a code
  migrate graph [PATH]               Show the lineage
  migrate verify [PATH] --python EXE Load before and after in your own Airflow

\b
Examples:
  migrate --dry-run                          Show the patch and write nothing
  migrate dags/ --only transform             Convert one consumer
  migrate --accept partial-gating:report     Convert a consumer whose verdict is `ask`
  migrate --accept early-start:report        Let a time-gated consumer start early
  migrate --link ingest/load:transform       Declare that transform depends on ingest
  migrate --dry-run --report review.html     Write a report for reviewers
"""
_REPORT_SUFFIXES = (".html", ".htm", ".md")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"migrate {__version__}")
        raise typer.Exit


def run_command(
    path: options.PathArgument = Path(),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the patch and write nothing.")] = False,
    airflow_version: options.AirflowVersionOption = None,
    accept: options.AcceptOption = None,
    link: options.LinkOption = None,
    only: options.OnlyOption = None,
    exclude: options.ExcludeOption = None,
    no_runtime_module: options.NoRuntimeModuleOption = False,
    output_format: Annotated[
        OutputFormat, typer.Option("--format", help="`json` replaces the patch and summary.")
    ] = OutputFormat.TEXT,
    report: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Write a report to FILE, .html or .md. Repeatable.")
    ] = None,
    interactive: Annotated[bool, typer.Option("--interactive", help="Decide each `ask` in turn.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Rewrite Airflow DAGs that are chained by ExternalTaskSensor or by staggered crons to run on datasets.

    Your code is read, never run. A link that cannot be shown to keep its runs and dates is left alone, with the reason.
    """
    old_reports = {file: _read_old_report(file) for file in report or []}
    if interactive:
        require_terminal()

    flags = options.build_flags(
        airflow_version, accept=accept, link=link, only=only, exclude=exclude, no_runtime_module=no_runtime_module
    )
    migration = build_migration(path, flags)
    if not dry_run and (migration.changes or interactive):
        require_no_assumptions(migration.settings.airflow)
    output_changes: list[Change] = []
    if interactive:
        migration, accepted_choices, output_changes = review_decisions(migration)
        flags = flags._replace(accept=(*flags.accept, *accepted_choices))
    for file, old_content in old_reports.items():
        output_changes.append(Change(str(file), old_content, _render_report(file, migration, path, flags).encode()))
    if dry_run:
        write_changes(output_changes)
    else:
        migration.write(output_changes)

    if output_format is OutputFormat.JSON:
        print_json(format_json_document(migration.project, migration.changes, decisions=migration.plan.decisions))
        return
    if dry_run:
        print_patch(migration.changes)
    arguments = options.format_arguments(path, flags)
    output_files = [change.file for change in output_changes]
    print_stderr(*format_summary(migration, arguments, dry_run=dry_run, output_files=output_files))


def _read_old_report(file: Path) -> bytes | None:
    if file.suffix.lower() not in _REPORT_SUFFIXES:
        raise MigrateError(f"--report {file}: the file name must end in .html or .md.")
    return read_output_file(file, "--report", is_report)


def _render_report(file: Path, migration: Migration, path: Path, flags: Flags) -> str:
    if file.suffix.lower() == ".md":
        arguments = options.format_arguments(path, flags._replace(only=()))
        return render_markdown_report(migration, arguments, options.get_current_time())
    return render_html_report(migration, options.format_arguments(path, flags), options.get_current_time())
