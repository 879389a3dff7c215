"""`migrate explain DAG_OR_CODE [PATH]`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from migrate.cli import options
from migrate.errors import MigrateError, suggest_nearest
lazy from migrate.cli.stages import scan_project
lazy from migrate.output.explain import explain_dag, explain_rules
lazy from migrate.output.terminal import Line, print_stdout
lazy from migrate.pipeline import migrate
lazy from migrate.rules import FINDINGS, REASONS
lazy from migrate.settings import load_settings

EPILOG = """\b
Examples:
  migrate explain transform      What converting this DAG changes at run time
  migrate explain early-start    What a reason or a finding means
  migrate explain dag:manual     A DAG whose id is also a code
"""


def run_command(
    subject: Annotated[str, typer.Argument(metavar="DAG_OR_CODE", help="A DAG id, a reason or a finding.")],
    path: options.PathArgument = Path(),
    airflow_version: options.AirflowVersionOption = None,
    accept: options.AcceptOption = None,
    link: options.LinkOption = None,
    only: options.OnlyOption = None,
    exclude: options.ExcludeOption = None,
) -> None:
    """Show one DAG before and after, or the documentation of one code."""
    if matching_rules := [registry[subject] for registry in (REASONS, FINDINGS) if subject in registry]:
        print_stdout(*explain_rules(matching_rules))
        return

    flags = options.build_flags(airflow_version, accept=accept, link=link, only=only, exclude=exclude)
    settings = load_settings(path, flags)
    project, analyzer = scan_project(settings)
    dag_id = project.resolve_dispatcher_id(subject.removeprefix("dag:"))
    dags = [dag for dag in project.dags if dag.name == dag_id]
    if not dags:
        suggestion = suggest_nearest(subject, [*project.dags_by_id, *REASONS, *FINDINGS])
        raise MigrateError(f"{subject!r} is neither a DAG nor a code.{suggestion}")
    plan = migrate(project, analyzer, settings).plan
    arguments = options.format_arguments(path, flags)
    _print_sections(explain_dag(dag, project, plan, arguments, options.get_current_time()) for dag in dags)


def _print_sections(sections: Iterable[Iterable[Line]]) -> None:
    """Print `sections` with a blank line between them."""
    for index, lines in enumerate(sections):
        if index > 0:
            print_stdout("")
        print_stdout(*lines)
