"""`migrate check [PATH]`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from migrate.cli import options
from migrate.errors import MigrateError
lazy from migrate import rules
lazy from migrate.cli.stages import scan_project
lazy from migrate.links import build_sensor_index
lazy from migrate.model import Project
lazy from migrate.model.edits import Change
lazy from migrate.output.findings import format_findings, format_github_annotation, format_level_counts, format_sarif
lazy from migrate.output.formatting import format_count
lazy from migrate.output.json_document import format_json_document
lazy from migrate.output.patch import print_patch
lazy from migrate.output.summary import format_airflow_version, format_unread_files
lazy from migrate.output.terminal import print_json, print_stderr, print_stdout
lazy from migrate.pipeline import fix_findings
lazy from migrate.rules import Finding
lazy from migrate.settings import Settings, load_settings, require_no_assumptions
lazy from migrate.writer import read_output_file, write_changes

EPILOG = """\b
Examples:
  migrate check                               Exit with 1 if a sensor can never fire
  migrate check --ignore hint                 Omit a level or a code
  migrate check --fix --dry-run               Show the repairs as a patch
  migrate check --write-baseline base.json    Accept the current findings
  migrate check --baseline base.json          Report only new findings
"""


class FindingsFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


def run_command(
    path: options.PathArgument = Path(),
    fix: Annotated[bool, typer.Option("--fix", help="Repair deltas that are certain, and harden sensors.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="With --fix, print the patch and write nothing.")] = False,
    select: Annotated[
        list[str] | None, typer.Option(metavar="CODE_OR_LEVEL", help="Report only these findings. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="CODE_OR_LEVEL", help="Omit these findings. Repeatable.")
    ] = None,
    baseline: Annotated[Path | None, typer.Option(metavar="FILE", help="Omit the findings listed in FILE.")] = None,
    write_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the current findings to FILE.")
    ] = None,
    output_format: Annotated[
        FindingsFormat, typer.Option("--format", help="The output format of the findings.")
    ] = FindingsFormat.TEXT,
    airflow_version: options.AirflowVersionOption = None,
    exclude: options.ExcludeOption = None,
) -> None:
    """Find the sensors that never fire, and other defects in how DAGs are linked. Exits with 1 on an error."""
    if fix and write_baseline:
        raise MigrateError(
            f"--fix cannot be combined with --write-baseline {write_baseline}. "
            "Run --fix first, then --write-baseline for the remaining findings."
        )
    settings = load_settings(path, options.build_flags(airflow_version, exclude=exclude))
    project, analyzer = scan_project(settings)
    codes = _resolve_codes(settings, select=select or [], ignore=ignore or [])
    project_index = build_sensor_index(project, analyzer, settings)
    findings = rules.select_findings(
        rules.collect_findings(project_index, options.get_current_time()), project, settings, codes
    )
    if write_baseline:
        _save_baseline(write_baseline, findings, dry_run=dry_run)
        return

    notes = []
    new_findings = _exclude_baseline(findings, baseline or settings.baseline)
    if len(new_findings) < len(findings):
        notes.append(f"{len(findings) - len(new_findings):,} more are in the baseline.")

    changes: list[Change] = []
    if fix:
        fixed_findings, changes = fix_findings(project_index, new_findings)
        fixed_set = set(fixed_findings)
        unfixed_findings = [finding for finding in new_findings if finding not in fixed_set]
        notes += _format_fix_notes(len(fixed_findings), len(changes), unfixed_findings, dry_run=dry_run)
        if not dry_run:
            if changes:
                require_no_assumptions(settings.airflow)
            write_changes(changes)
            new_findings = unfixed_findings

    match output_format:
        case FindingsFormat.TEXT if fix and dry_run:
            print_patch(changes)
            print_stderr(*format_findings(new_findings))  # stdout must remain a valid patch
        case FindingsFormat.TEXT:
            print_stdout(*format_findings(new_findings))
        case FindingsFormat.JSON:
            print_json(format_json_document(project, changes, findings=new_findings))
        case FindingsFormat.GITHUB:
            print_stdout(*map(format_github_annotation, new_findings))
        case FindingsFormat.SARIF:
            print_json(format_sarif(new_findings))
    if output_format is not FindingsFormat.JSON:
        _print_summary(project, new_findings, notes)
    if any(finding.level == "error" for finding in new_findings):
        raise typer.Exit(1)


def _resolve_codes(settings: Settings, *, select: Sequence[str], ignore: Sequence[str]) -> set[str]:
    """Return the codes to report. `select` overrides both `settings.check_select` and `settings.check_ignore`."""
    if select:
        return rules.select_codes(select, ignore)
    return rules.select_codes(settings.check_select, [*settings.check_ignore, *ignore])


def _save_baseline(file: Path, findings: list[Finding], *, dry_run: bool) -> None:
    old_content = read_output_file(file, "--write-baseline", rules.is_baseline)
    if dry_run:
        print_stderr(f"Would save {format_level_counts(findings)} in {file}.")
        return
    write_changes([Change(str(file), old_content, rules.format_baseline(findings).encode())])
    print_stderr(f"Saved {format_level_counts(findings)} in {file}.")


def _exclude_baseline(findings: list[Finding], baseline_file: Path | None) -> list[Finding]:
    if baseline_file is None:
        return findings
    baseline_keys = rules.read_baseline(baseline_file)
    return [finding for finding in findings if rules.get_finding_key(finding) not in baseline_keys]


def _format_fix_notes(
    fixed_count: int, file_count: int, unfixed_findings: list[Finding], *, dry_run: bool
) -> list[str]:
    verb = "Would fix" if dry_run else "Fixed"
    notes = [f"{verb} {fixed_count:,} in {format_count(file_count, 'file')}."]
    if delta_count := sum(finding.suggested_delta is not None for finding in unfixed_findings):
        deltas = format_count(delta_count, "delta")
        notes.append(f"{deltas} left for you: another run may be meant, or other sensors share the code.")
    return notes


def _print_summary(project: Project, findings: list[Finding], notes: list[str]) -> None:
    dags = format_count(len(project.dags), "DAG")
    sensors = format_count(sum(len(dag.sensors) for dag in project.dags), "sensor")
    totals = f"{dags}, {sensors}: {format_level_counts(findings)}."
    print_stderr(*format_unread_files(project), *format_airflow_version(project), " ".join([totals, *notes]))
