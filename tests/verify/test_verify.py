"""`migrate verify` against real Airflow installations."""

import sys

import pytest

from migrate.verify import loading
from migrate.verify.copying import copy_project
from tests.projects import DEFAULT_PRODUCER, VERSIONS, read_contents, write_project
from tests.runtime.test_copies import CONVERTED_DAGS, RELEASES

pytestmark = pytest.mark.airflow
CONSUMER = 'with $CONSUMER:\n    $WAIT >> $BUILD >> BashOperator(task_id="b", bash_command="{{ ds }}")\n'


@pytest.fixture
def run_verify(run_migrate, airflow_venv):
    def run_verify(major, *arguments):
        python = airflow_venv(major) / "bin/python"
        return run_migrate("verify", "--python", python, "--airflow-version", VERSIONS[major], *arguments)

    return run_verify


@pytest.mark.parametrize("major", VERSIONS)
def test_a_correct_rewrite_passes_and_no_file_changes(directory, run_verify, monkeypatch, assert_snapshot, major):
    files = {"mart.py": CONSUMER, "side_effect.py": "# an airflow dag\nopen(__file__ + '.out', 'w')\n"}
    write_project(directory / "dags", files, major)
    before = read_contents(directory)
    monkeypatch.setenv("AIRFLOW_HOME", str(directory))
    monkeypatch.setenv("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN", f"sqlite:///{directory}/dags/live.db")
    outcome = run_verify(major)
    assert outcome.status == 0
    assert read_contents(directory) == before
    assert "runs your DAG files" in outcome.err
    assert_snapshot(outcome.out, f"verify/correct-{major}.txt")


@pytest.mark.parametrize("major", VERSIONS)
def test_a_renewed_module_passes_with_a_new_conversion(directory, run_verify, major):
    mail = """
        with DAG("mail", schedule="0 6 * * *", start_date=START):
            wait = ExternalTaskSensor(task_id="wait", external_dag_id="mart")
            wait >> BashOperator(task_id="send", bash_command="{{ ds }}")
    """
    dags = CONVERTED_DAGS.replace("from airflow import Dataset\n", "")
    write_project(directory, {"raw.py": dags, "mail.py": mail}, major)
    (directory / "dataset_dates.py").write_bytes(RELEASES[major].read_bytes())
    outcome = run_verify(major)
    assert outcome.out.endswith("loaded 3 DAGs, before and after changes to 3 files: 0 differences from the plan.\n")


def test_an_incorrect_rewrite_and_an_incomplete_scan_fail(directory, run_verify, monkeypatch, assert_snapshot):
    unscannable = "with DAG('odd', start_date=START):\n    eval('''$WAIT''')\nunseen = eval('DAG(\"unseen\")')\n"
    write_project(directory, {"mart.py": CONSUMER, "odd.py": unscannable})

    def corrupt_change(change):
        source = change.after.replace(b" >> Bash", b"; Bash")
        return change._replace(after=source.replace(b'outlets=[Dataset("raw/copy")]', b"retries=1"))

    def copy_corrupted_project(source, destination, changes):
        copy_project(source, destination, map(corrupt_change, changes))

    # The pipeline's self-check would reject these changes, so they are corrupted after it.
    monkeypatch.setattr(loading, "copy_project", copy_corrupted_project)
    outcome = run_verify(2)
    assert outcome.status == 1
    assert_snapshot("".join(sorted(outcome.out.splitlines(keepends=True))), "verify/incorrect.txt")


def test_a_changed_dag_that_does_not_load_exits_with_status_2(directory, run_verify):
    write_project(directory, {"mart.py": "import not_installed\n" + CONSUMER})
    outcome = run_verify(2)
    assert outcome.status == 2
    assert "No module named 'not_installed'" in outcome.out


def test_the_timeout_stops_the_import(directory, run_verify):
    write_project(directory, {"mart.py": CONSUMER})
    assert "more than 0.01 seconds" in run_verify(2, "--timeout", "0.01").err


@pytest.mark.parametrize(
    ("python", "expected"),
    [
        pytest.param(sys.executable, "status 1: ModuleNotFoundError: No module named 'airflow'", id="no-airflow"),
        pytest.param("false", "--python false exited with status 1 and no output.", id="no-output"),
        pytest.param("nowhere", "--python nowhere is not an executable file", id="missing"),
    ],
)
def test_an_unusable_interpreter_is_reported(directory, run_migrate, python, expected):
    write_project(directory, {"mart.py": CONSUMER})
    outcome = run_migrate("verify", "--python", python)
    assert outcome.status == 2
    assert expected in outcome.err


@pytest.mark.parametrize("major", VERSIONS)
def test_a_checkout_that_is_deployed_as_a_package_passes(directory, run_verify, major):
    files = {"__init__.py": "", "common.py": "OWNER = 'a'", "mart.py": f"from shop.common import OWNER\n{CONSUMER}"}
    write_project(directory, files, major)
    assert run_verify(major).out.endswith("2 DAGs, before and after changes to 3 files: 0 differences from the plan.\n")


def test_an_import_that_the_deployment_lacks_fails(directory, run_verify, monkeypatch):
    files = {"common.py": "OWNER = 'a'", "mart.py": f"from dags.common import OWNER\n{CONSUMER}"}
    write_project(directory / "dags", files)

    def copy_corrupted_project(source, destination, changes):
        changes = [change._replace(after=change.after.replace(b"from dags.data", b"from data")) for change in changes]
        copy_project(source, destination, changes)

    monkeypatch.setattr(loading, "copy_project", copy_corrupted_project)
    outcome = run_verify(2)
    assert outcome.status == 1
    assert "No module named 'dataset_dates'" in outcome.out


def test_config_and_plugins_are_importable_and_a_subdirectory_is_not(directory, run_verify):
    files = {
        "raw.py": None,
        "config/owners.py": "OWNER = 'a'",
        "plugins/queues.py": "QUEUE = 'a'",
        "dags/raw.py": f"import owners, queues\n{DEFAULT_PRODUCER}",
        "dags/mart.py": CONSUMER,
        "dags/team/sibling.py": "",
        "dags/team/mail.py": "import sibling\nDAG('mail')",
    }
    write_project(directory, files)
    document = run_verify(2, "--format", "json").json
    assert document["not_loaded"] == {"dags/team/mail.py": "ModuleNotFoundError: No module named 'sibling'"}
