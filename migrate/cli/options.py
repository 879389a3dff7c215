"""The parameters that several commands share, and their conversion to and from `Flags`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

lazy from migrate.output.escaping import quote_argument
lazy from migrate.settings import Flags

SUBCOMMANDS = ("check", "explain", "graph", "verify")

PathArgument = Annotated[
    Path, typer.Argument(metavar="[PATH]", help="The repository, a DAG directory or a part of one.")
]
AirflowVersionOption = Annotated[
    str | None, typer.Option(metavar="X.Y", help="The target Airflow version. By default, read from the project.")
]
AcceptOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CODE[:DAG]",
        help="Convert despite an `ask` reason, or `all`. `early-start` lifts the time gate. Repeatable.",
    ),
]
LinkOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PRODUCER[/TASK]:CONSUMER", help="Declare that CONSUMER depends on PRODUCER. Repeatable."),
]
OnlyOption = Annotated[list[str] | None, typer.Option(metavar="DAG", help="Convert only this consumer. Repeatable.")]
ExcludeOption = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Edit no file that matches GLOB. Repeatable.")
]
NoRuntimeModuleOption = Annotated[
    bool, typer.Option("--no-runtime-module", help="Write no generated module. The consumers that need it ask.")
]


class OutputFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def build_flags(
    airflow_version: str | None,
    *,
    accept: Sequence[str] | None = None,
    link: Sequence[str] | None = None,
    only: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    no_runtime_module: bool = False,
) -> Flags:
    return Flags(
        airflow_version=airflow_version,
        accept=tuple(accept or ()),
        link=tuple(link or ()),
        only=tuple(only or ()),
        exclude=tuple(exclude or ()),
        no_runtime_module=no_runtime_module,
    )


def format_arguments(path: Path, flags: Flags) -> list[str]:
    """Return the shell-quoted arguments that reproduce `path` and `flags` in a suggested command."""
    arguments = []
    if str(path) in SUBCOMMANDS or str(path).startswith("-"):
        arguments.append(f"./{path}")
    elif path != Path():
        arguments.append(str(path))
    if flags.airflow_version:
        arguments += ["--airflow-version", flags.airflow_version]
    repeatable_options = {
        "--accept": flags.accept,
        "--link": flags.link,
        "--only": flags.only,
        "--exclude": flags.exclude,
    }
    for option, values in repeatable_options.items():
        for value in values:
            arguments += [option, value]
    if flags.no_runtime_module:
        arguments.append("--no-runtime-module")
    return [quote_argument(argument) for argument in arguments]


def get_current_time() -> datetime:
    """Return the current time. It selects the dates that are shown as examples, and affects no verdict."""
    return datetime.now(UTC)
