"""The command line. Each command module defines `run_command` and `EPILOG`.

Command modules import the stages with `lazy`, so that `--help` loads none of them. The annotations of `run_command`,
of a dataclass or of a NamedTuple are evaluated on every run, and so must not use a lazily imported name.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
lazy import traceback

import typer

from migrate.cli.options import SUBCOMMANDS
from migrate.errors import MigrateError
lazy from migrate.output.terminal import print_stderr

_DEFAULT_COMMAND = "rewrite"


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and exit. An exception gives exit status 2."""
    if arguments is None:
        arguments = sys.argv[1:]
    command_name = _DEFAULT_COMMAND
    program_name = "migrate"
    if arguments and arguments[0] in SUBCOMMANDS:
        command_name, *arguments = arguments
        program_name = f"migrate {command_name}"
    app = _build_app(command_name)
    try:
        app(list(arguments), prog_name=program_name)
    except Exception as error:
        print_stderr(f"Error: {_format_error(error)}")
        sys.exit(2)


def _build_app(command_name: str) -> typer.Typer:
    module = import_module(f"migrate.cli.{command_name}")
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.command(epilog=module.EPILOG)(module.run_command)
    return app


def _format_error(error: Exception) -> str:
    if isinstance(error, (MigrateError, OSError)):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    file = frame.filename.rpartition("site-packages/")[2]
    return f"Internal error in migrate at {file}:{frame.lineno}: {error!r}. Please report it."
