"""`python -m benchmarks.compare [DIRECTORY...]`: times `migrate` and comparable tools, and prints Markdown tables.

Without a directory, it generates projects and also times each command on them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

from benchmarks.generated_projects import PROJECT_BUILDERS, write_dag_files

_PARSE_SCRIPT = """
import ast, sys
parsed_count = 0
for file in sys.argv[1:]:
    try:
        parsed_count += bool(ast.parse(open(file, "rb").read()))
    except (SyntaxError, ValueError):
        pass
print("parsed", parsed_count)
"""
_LIBRARY_STARTUP_SCRIPT = """
import gc; gc.disable()
import libcst, typer
app = typer.Typer(add_completion=False)
@app.command()
def command(dry_run: bool = False): ...
app(["--dry-run"], standalone_mode=False)
"""
_OUTDATED_SOURCE = "x = set([1])\n"  # pyupgrade's last input; a rewrite proves that it processed all files
_MIN_TRANSFORMED_FRACTION = 0.98  # of the files that `ast` parses
_MAX_REPETITIONS = 3
_TIME_BUDGET_SECONDS = 6  # no further repetition starts after this total
_OUTPUT_TAIL_LENGTH = 2000
_TOOL_COLUMNS = (
    "Directory",
    "Lines",
    "Files changed",
    "ast.parse",
    "With libraries",
    "pyupgrade",
    "No-op codemod",
    "migrate",
    "Against the codemod",
    "Against pyupgrade",
)
_COMMAND_COLUMNS = ("Shape", "MB", "--dry-run", "check", "explain", "graph", "HTML report", "Markdown report")


class Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float
    output: str  # stdout and stderr


def measure_python(
    arguments: Sequence[str | Path], directory: Path, setup: Callable[[], None] | None = None
) -> Measurement:
    """Run Python with `arguments` in `directory` repeatedly, and return the fastest run. `setup` precedes each one."""
    runs: list[Measurement] = []
    while len(runs) < _MAX_REPETITIONS and sum(run.seconds for run in runs) < _TIME_BUDGET_SECONDS:
        if setup:
            setup()
        with tempfile.TemporaryFile() as output:
            start_time = time.perf_counter()
            process = subprocess.Popen([sys.executable, *arguments], cwd=directory, stdout=output, stderr=output)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start_time
            output.seek(0)
            runs.append(Measurement(seconds, usage.ru_maxrss / 1024, output.read().decode(errors="replace")))
    return min(runs)


def measure_migrate(directory: Path, *arguments: str) -> Measurement:
    measurement = measure_python(["-m", "migrate", *arguments], directory)
    if re.search(r"(?m)^(Traceback|Error:)", measurement.output):
        exit_with_output(f"migrate {' '.join(arguments)} failed", measurement)
    return measurement


def exit_with_output(message: str, measurement: Measurement) -> NoReturn:
    sys.exit(f"{message}:\n{measurement.output[-_OUTPUT_TAIL_LENGTH:]}")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(columns: Sequence[str]) -> None:
    print()
    print_row(*columns)
    print_row(*("---" for _ in columns))


def compare_tools(name: str, directory: Path, temporary_directory: Path) -> None:
    """Print the row of `_TOOL_COLUMNS` for the project in `directory`. Tools that modify files run on a copy."""
    files = [path.relative_to(directory) for path in sorted(directory.rglob("*.py")) if path.is_file()]
    copy_directory = temporary_directory / "copy"
    outdated_file = copy_directory / "outdated.py"

    def reset_copy() -> None:
        shutil.rmtree(copy_directory, ignore_errors=True)
        for file in files:
            (copy_directory / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(directory / file, copy_directory / file)
        outdated_file.write_text(_OUTDATED_SOURCE)

    migrate = measure_migrate(directory, "--dry-run")
    parse = measure_python(["-c", _PARSE_SCRIPT, *files], directory)
    parse_with_libraries = measure_python(["-c", _LIBRARY_STARTUP_SCRIPT + _PARSE_SCRIPT, *files], directory)

    pyupgrade_arguments: list[str | Path] = ["-m", "pyupgrade", "--py311-plus", *files, outdated_file.name]
    pyupgrade = measure_python(pyupgrade_arguments, copy_directory, reset_copy)
    if outdated_file.read_text() == _OUTDATED_SOURCE:
        exit_with_output(f"pyupgrade did not rewrite its last input, {outdated_file.name}", pyupgrade)

    codemod_options = ["--no-format", "--include-generated", "--hide-progress", "--jobs", "1"]
    codemod_arguments = ["-m", "libcst.tool", "codemod", "noop.NOOPCommand", *codemod_options, "."]
    codemod = measure_python(codemod_arguments, copy_directory, reset_copy)
    parsed_count = int(parse.output.split()[-1])
    match = re.search(r"Transformed (\d+) files", codemod.output)
    if not match or int(match[1]) < _MIN_TRANSFORMED_FRACTION * parsed_count:
        exit_with_output(f"the codemod transformed under {_MIN_TRANSFORMED_FRACTION:.0%} of the files", codemod)

    line_count = sum((directory / file).read_bytes().count(b"\n") for file in files)
    plan = json.loads(measure_migrate(directory, "--dry-run", "--format", "json").output)
    durations = [f"{tool.seconds:.2f}" for tool in (parse, parse_with_libraries, pyupgrade, codemod, migrate)]
    speedups = [f"{tool.seconds / migrate.seconds:.1f}x" for tool in (codemod, pyupgrade)]
    print_row(name, f"{line_count:,}", len(plan["changed_files"]), *durations, *speedups)


def measure_commands(name: str, directory: Path) -> None:
    """Print the row of `_COMMAND_COLUMNS` for the project in `directory`."""
    dry_run = measure_migrate(directory, "--dry-run")
    last_consumer_id = re.findall(r"(\S+) <- ", dry_run.output)[-1]
    measurements = [
        dry_run,
        measure_migrate(directory, "check"),
        measure_migrate(directory, "explain", last_consumer_id),
        measure_migrate(directory, "graph"),
        measure_migrate(directory, "--dry-run", "--report", "../review.html"),
        measure_migrate(directory, "--dry-run", "--report", "../review.md"),
    ]
    durations = [f"{measurement.seconds:.2f}" for measurement in measurements]
    print_row(name, f"{dry_run.peak_megabytes:.0f}", *durations)


def benchmark_generated_projects(temporary_directory: Path) -> None:
    directory_by_name = {
        name: write_dag_files(temporary_directory / str(index), build_project())
        for index, (name, build_project) in enumerate(PROJECT_BUILDERS.items())
    }
    first_name = next(iter(directory_by_name))
    print_header(_TOOL_COLUMNS)
    compare_tools(first_name, directory_by_name[first_name], temporary_directory)
    print_header(_COMMAND_COLUMNS)
    for name, directory in directory_by_name.items():
        measure_commands(name, directory)


def main(arguments: Sequence[str]) -> None:
    directories = [Path(argument).resolve() for argument in arguments]
    with tempfile.TemporaryDirectory() as temporary_directory:
        if not directories:
            benchmark_generated_projects(Path(temporary_directory))
            return
        print_header(_TOOL_COLUMNS)
        for directory in directories:
            compare_tools(directory.name, directory, Path(temporary_directory))


if __name__ == "__main__":
    main(sys.argv[1:])
