"""The entry point: tunes CPython for one short run, then starts the command line."""

import atexit
import gc

lazy from migrate import cli

_RESERVED_STACK_SLOTS = 140_000  # at 8 bytes each, just over 1 MB


def main() -> None:
    # Nearly every object lives until exit, so garbage collection would take a sixth of the time and free little.
    gc.disable()
    atexit.register(gc.freeze)
    # CPython maps and unmaps memory whenever calls cross the end of a 16 kB chunk of the frame stack, which the
    # recursion in `migrate.interpreter` does constantly. A frame of just over 1 MB gets a chunk of 2 MB, and all
    # deeper frames fit in the remainder.
    _run_cli.__code__ = _run_cli.__code__.replace(co_stacksize=_RESERVED_STACK_SLOTS)
    _run_cli()


def _run_cli() -> None:
    cli.main()


if __name__ == "__main__":
    main()
