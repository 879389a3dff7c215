"""`migrate [PATH]`: invalid arguments, source file formats and writing."""

import os
import subprocess
import sys

import pytest

from migrate import writer
from migrate.pipeline import migrate
from migrate.scan import scan
from migrate.settings import Flags, load_settings
from tests.conftest import ROOT
from tests.projects import VERSIONS, read_contents, write_project

MIGRATE_COMMAND = [sys.executable, "-m", "migrate"]
PLAIN_PROJECT = {"mart.py": "# Größe\nwith $CONSUMER:\n    $WAIT >> $BUILD\n"}
DATED_PROJECT = {"mart.py": 'with $CONSUMER:\n    $WAIT >> BashOperator(task_id="b", bash_command="{{ ds }}")\n'}


def test_examples_before_is_rewritten_to_examples_after(example, rewrite_project, assert_snapshot):
    assert_snapshot(rewrite_project().err, "example/summary.txt")
    assert read_contents(example) == read_contents(ROOT / "examples/after")


def test_json_output_matches_the_snapshot(example, run_migrate, assert_snapshot):
    assert_snapshot(run_migrate("--dry-run", "--format", "json", "--only", "transform").out, "example/links.json")


@pytest.mark.parametrize(
    ("arguments", "config", "expected"),
    [
        (["nowhere"], "", "nowhere does not exist"),
        (["--airflow-version", "2.3"], "", "2.4"),
        (["--accept", "early-strat"], "", "Did you mean 'early-start'?"),
        (["--accept", "cycle"], "", "cannot be accepted"),
        (["--only", "mrat"], "", "Did you mean 'mart'?"),
        (["--link", "raw/cpy:mart"], "", "Did you mean 'copy'?"),
        (["--link", "raw"], "", "PRODUCER[/TASK]:CONSUMER"),
        (["--report", "x.pdf"], "", "--report x.pdf: the file name must end in .html or .md"),
        (["--report", "missing/x.md", "--airflow-version", "2.10"], "", "Cannot write missing/x.md"),
        (["check", "--fix", "--write-baseline", "b.json"], "", "cannot be combined with --write-baseline b.json"),
        (["graph", "--tasks"], "", "--tasks requires --dag"),
        (["--interactive"], "", "needs a terminal"),
        ([], "[tool.migrate]\nacept = []", "Did you mean 'accept'?"),
        ([], "[tool.migrate]\nonly = 3", "a list of strings"),
        ([], "[tool.migrate]\ndataset-name = '{dag}'", "{dag} and {task}"),
        ([], "[tool.migrate]\ndefault-timezone = 'Europe/Berln'", "Europe/Berlin"),
        ([], "[tool", "pyproject.toml cannot be read"),
    ],
)
def test_invalid_usage_is_reported_and_writes_nothing(directory, run_migrate, arguments, config, expected):
    before = read_contents(write_project(directory, PLAIN_PROJECT | {"pyproject.toml": config}))
    outcome = run_migrate(*arguments)
    assert outcome.status == 2
    assert outcome.out == ""
    assert read_contents(directory) == before
    assert expected in outcome.err


FORMAT_CONVERTERS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "tabs": lambda data: data.replace(b"    ", b"\t"),
    "no final newline": lambda data: data.rstrip(),
    "latin-1": lambda data: b"# coding: latin-1\n" + data.decode().encode("latin-1"),
}


@pytest.mark.parametrize("file_format", FORMAT_CONVERTERS)
def test_a_file_keeps_its_format(directory, run_migrate, rewrite_project, file_format):
    convert_format = FORMAT_CONVERTERS[file_format]
    reference = write_project(directory.with_name("reference"), PLAIN_PROJECT)
    for name, data in read_contents(reference).items():
        (directory / name).write_bytes(convert_format(data))
    run_migrate(reference, "--airflow-version", "2.10")
    rewrite_project("--airflow-version", "2.10")
    assert read_contents(directory) == {name: convert_format(data) for name, data in read_contents(reference).items()}


def test_unreadable_files_are_reported_and_skipped(directory, run_migrate):
    write_project(directory, PLAIN_PROJECT)
    (directory / "binary.py").write_bytes(bytes(range(256)))
    (directory / "huge.py").write_bytes(b"#" * 6_000_000)
    (directory / "future.py").write_text("match! x")
    os.mkfifo(directory / "pipe.py")
    document = run_migrate("--dry-run", "--format", "json").json
    assert [unread["file"] for unread in document["unread"]] == ["binary.py", "future.py", "huge.py", "pipe.py"]
    assert document["changed_files"] == ["mart.py", "raw.py", "dataset_dates.py"]


def test_an_empty_directory_reports_no_dags(directory, run_migrate):
    assert "No DAGs were found" in run_migrate().err


def test_a_path_narrows_the_edit_and_not_the_analysis(directory, run_migrate):
    write_project(directory / "dags", {"team/mart.py": PLAIN_PROJECT["mart.py"]})
    assert run_migrate("dags/team", "--format", "json").verdicts == {"mart": ("keep", "ignored")}


def test_the_patch_applies_to_non_ascii_paths_in_the_c_locale(directory):
    write_project(directory / "où ça", PLAIN_PROJECT)
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = subprocess.run([*MIGRATE_COMMAND, "--dry-run"], env=environment, capture_output=True)
    subprocess.run(["patch", "-p1"], input=process.stdout, check=True, capture_output=True)
    assert b"Dataset" in (directory / "où ça/mart.py").read_bytes()


def test_a_closed_pipe_causes_no_error(directory):
    write_project(directory / "où ça", PLAIN_PROJECT)
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = subprocess.run([*MIGRATE_COMMAND, "graph"], stdout=write_fd, stderr=subprocess.PIPE)
    os.close(write_fd)
    assert process.returncode == 0
    assert process.stderr == b""


def test_the_users_own_module_is_never_overwritten(directory, run_migrate):
    before = read_contents(write_project(directory, DATED_PROJECT | {"dataset_dates.py": "x = 1\n"}))
    assert run_migrate().status == 2
    assert read_contents(directory) == before


def test_an_edited_module_without_a_required_parameter_stops_the_run(directory, run_migrate):
    consumer = 'with DAG("mart", schedule="0 7 * * *", start_date=datetime.now() - timedelta(days=2)):\n'
    consumer += '    $WAIT >> BashOperator(task_id="build", bash_command="make {{ ds }}")'
    before = read_contents(
        write_project(directory, {"mart.py": consumer, "dataset_dates.py": "# migrate-checksum: 0\n"})
    )
    outcome = run_migrate()
    assert outcome.status == 2
    assert read_contents(directory) == before
    assert "lacks the dispatcher" in outcome.err


@pytest.mark.parametrize("major", VERSIONS)
def test_a_run_killed_at_any_step_is_finished_by_the_next(directory, run_migrate, major):
    second_consumer = 'with DAG("mail", schedule="0 7 * * *", start_date=START):\n'
    second_consumer += '    ExternalTaskSensor(task_id="w", external_dag_id="mart") >> BashOperator(task_id="s", bash_command="{{ ds }}")'
    files = PLAIN_PROJECT | {"mail.py": second_consumer}
    version = VERSIONS[major]
    settings = load_settings(write_project(directory, files, major), Flags(airflow_version=version))
    steps = migrate(*scan(settings), settings).build_write_steps()
    run_migrate("--airflow-version", version)
    expected = read_contents(directory)
    for step_count in range(len(steps)):
        (directory / "dataset_dates.py").unlink()
        write_project(directory, files, major)
        writer.write_changes(steps[:step_count])
        assert run_migrate("check", "--ignore", "hint", "--airflow-version", version).out == ""
        run_migrate("--airflow-version", version)
        assert read_contents(directory) == expected, f"killed after {step_count} steps"
