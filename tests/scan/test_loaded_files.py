"""Which files Airflow loads: ignore files, safe mode, imports and symbolic links."""

import zipfile

import pytest

from migrate.errors import MigrateError
from tests.projects import DEFAULT_PRODUCER, VERSIONS, write_project
from tests.scan.helpers import scan_files

CONSUMER = "with $CONSUMER:\n    $WAIT >> $BUILD\n"
COMPANY = "from datetime import datetime, timedelta\n__all__ = [DAG, BashOperator, ExternalTaskSensor, START]\n"
WITHOUT_THE_WORD_AIRFLOW = "# as written\nfrom company import *\n"


def list_statuses(directory, files, names, version):
    """Scan a DAG file for each of `names`, and return the ids of the loaded DAGs and of the possibly skipped ones."""
    project = scan_files(directory, files | {f"{name}.py": f"DAG('{name}')" for name in names}, version)
    uncertain_ids = [dag.id for dag in project.dags if dag.entry_file in project.skipped_files]
    return [dag.id for dag in project.dags if dag.id not in uncertain_ids], uncertain_ids


@pytest.mark.parametrize(
    ("version", "ignore_file", "pattern", "expected"),
    [
        ("2.11", "dags", "^old", ["dags/team/new", "dags/team/old"]),
        ("2.11", "dags/team", "^old", ["dags/old", "dags/team/new", "dags/team/old"]),
        ("2.11", "dags/team", "^team/old  # a comment\r\n", ["dags/old", "dags/team/new"]),
        ("2.11", "dags", "\ufeffold\nnew", ["dags/old", "dags/team/old"]),
        ("2.11", "dags", " old\nnew ", ["dags/old", "dags/team/new", "dags/team/old"]),
        ("2.11", "dags", "*.py\n^(?!team)", ["dags/old", "dags/team/new", "dags/team/old"]),
        ("2.4", "dags", "*.py\n^(?!team)", ["dags/team/new", "dags/team/old"]),
        ("3.4", "dags", "old.py", ["dags/team/new"]),
        ("3.4", "dags", "/old.py", ["dags/team/new", "dags/team/old"]),
        ("3.4", "dags", "team/\n!team/new.py", ["dags/old"]),
        ("3.4", "dags", "old.py\n!old.py\nold.py", ["dags/team/new"]),
        ("3.0", "dags", "old.py\n!old.py\nold.py", ["dags/old", "dags/team/new", "dags/team/old"]),
    ],
)
def test_an_ignore_file_applies_as_in_airflow(directory, version, ignore_file, pattern, expected):
    names = ["dags/old", "dags/team/new", "dags/team/old"]
    assert list_statuses(directory, {f"{ignore_file}/.airflowignore": pattern}, names, version) == (expected, [])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({".airflowignore": "old"}, (["dags/new"], ["dags/old"])),
        ({".gitignore": "old.py"}, (["dags/new"], ["dags/old"])),
        ({".airflowignore": "old", "pyproject.toml": "[tool.migrate]\ndags-folder = 'dags'"}, (["dags/new", "dags/old"], [])),
    ],
)  # fmt: skip
def test_an_ignore_file_that_airflow_may_not_read_is_uncertain(directory, files, expected):
    assert list_statuses(directory, files, ["dags/new", "dags/old", "tools/old"], "2.11") == expected


def test_a_backtracking_pattern_is_matched_in_linear_time(directory):
    assert list_statuses(directory, {".airflowignore": "(a+)+$"}, ["a" * 80], "2.11") == (["a" * 80], [])


def test_an_undecodable_ignore_file_is_an_error(directory):
    (directory / ".airflowignore").write_text("old", "utf-16")
    with pytest.raises(MigrateError, match=r"\.airflowignore is invalid"):
        scan_files(directory, {})


@pytest.fixture
def get_verdicts(directory, run_migrate):
    def get_verdicts(files, major=2):
        write_project(directory / "dags", files, major)
        return run_migrate("--dry-run", "--format", "json", "--airflow-version", VERSIONS[major]).verdicts

    return get_verdicts


def test_an_untracked_dag_is_left_alone_and_its_sensor_keeps_working(get_verdicts):
    mail = "with DAG('mail', schedule='0 7 * * *', start_date=START):\n    ExternalTaskSensor(task_id='wait', external_dag_id='mart') >> $BUILD"
    verdicts = get_verdicts({"mart.py": CONSUMER, "generated/mail.py": mail, ".gitignore": "generated/"})
    assert verdicts == {"mart": ("convert", "dates"), "mail": ("keep", "ignored")}


def test_an_untracked_copy_is_no_duplicate(get_verdicts):
    assert get_verdicts({"mart.py": CONSUMER, "copy/mart.py": CONSUMER, ".gitignore": "copy/"}) == {
        "mart": ("convert",)
    }


@pytest.mark.parametrize(
    "statement", ["from lib.mart import dag", "import lib.mart", "from lib import mart", "import lib"]
)
def test_a_dag_that_an_ignored_module_exports_is_converted(get_verdicts, statement):
    files = {
        ".airflowignore": "lib",
        "lib/__init__.py": "from . import mart" if statement == "import lib" else "",
        "lib/mart.py": "with $CONSUMER as dag:\n    $WAIT >> $BUILD",
        "lib/unused.py": "with DAG('unused', schedule='0 7 * * *', start_date=START):\n    $WAIT >> $BUILD",
        "entry.py": f"{statement}  # airflow dag",
    }
    assert get_verdicts(files) == {"mart": ("convert",)}


def test_a_test_does_not_load_the_ignored_dag_that_it_imports(get_verdicts):
    files = {".airflowignore": "mart", "mart.py": CONSUMER, "../tests/test_mart.py": "import mart  # airflow dag"}
    assert get_verdicts(files) == {}


@pytest.mark.parametrize("major", VERSIONS)
def test_a_dag_that_safe_mode_skips_is_left_alone(get_verdicts, major):
    files = {"company.py": COMPANY, "mart.py": WITHOUT_THE_WORD_AIRFLOW + CONSUMER}
    assert get_verdicts(files, major) == {"mart": ("keep", "ignored")}


def test_a_producer_that_safe_mode_skips_gets_no_outlet(get_verdicts):
    files = {"company.py": COMPANY, "raw.py": WITHOUT_THE_WORD_AIRFLOW + DEFAULT_PRODUCER, "mart.py": CONSUMER}
    assert get_verdicts(files) == {"mart": ("keep", "ignored")}


def test_the_name_of_a_dag_file_is_only_partially_known(directory):
    files = {"a.py": "DAG(__name__)\nif __name__ == '__main__':\n    DAG('main')", "b.py": "DAG(__name__)"}
    assert [dag.name for dag in scan_files(directory, files).dags] == ["unusual_prefix_*_a", "unusual_prefix_*_b"]


@pytest.mark.parametrize(
    ("definition", "name", "expected"),
    [
        ("dag = DAG(__name__)", "OWNER", ["unusual_prefix_*_a"]),
        ("dag = DAG(__name__)", "dag", ["unusual_prefix_*_a", "a"]),
        ("with DAG(__name__):\n    $BUILD", "OWNER", ["unusual_prefix_*_a", "a"]),
    ],
)
def test_an_import_adds_a_dag_named_for_its_module_only_if_airflow_registers_it(directory, definition, name, expected):
    files = {"a.py": f"OWNER = 'a'\n{definition}", "b.py": f"from a import {name}  # airflow dag\nvalue = {name}"}
    assert [dag.name for dag in scan_files(directory, files).dags] == expected


def test_links_out_of_the_project_and_archives_are_unread(directory):
    (directory / "dags").mkdir()
    (directory / "dags/shared").symlink_to(directory.parent)
    (directory / "dags/.#mart.py").symlink_to("user@host.1234")
    for name, member in [("packaged.zip", "mail.py"), ("data.zip", "rows.csv")]:
        with zipfile.ZipFile(directory / "dags" / name, "w") as archive:
            archive.writestr(member, "")
    assert [(unread.file, unread.reason) for unread in scan_files(directory, {}).unread_files] == [
        (f"{directory}/dags/packaged.zip", "it is a zip archive of Python files"),
        (f"{directory}/dags/shared", "it is a link out of the project"),
    ]


def test_an_outlet_does_not_make_safe_mode_load_a_helper(directory, rewrite_project):
    helper = "def create_copy():\n    return $COPY\n"
    producer = "from helper import create_copy\nwith $PRODUCER:\n    create_copy()\n"
    write_project(directory / "dags", {"helper.py": helper, "raw.py": producer, "mart.py": CONSUMER}, major=3)
    rewrite_project("--airflow-version", "3.4")
    assert "Asset" not in (directory / "dags/helper.py").read_text()
    assert 'outlets=[Asset("raw/copy")]' in (directory / "dags/raw.py").read_text()


@pytest.mark.parametrize(
    ("helper_directory", "expected"), [("dags", ("keep", "shared-code")), ("plugins", ("convert",))]
)
def test_a_schedule_does_not_make_safe_mode_load_a_factory(get_verdicts, helper_directory, expected):
    factory = f"{WITHOUT_THE_WORD_AIRFLOW}def create():\n    with $CONSUMER:\n        $WAIT >> $BUILD\n"
    files = {
        "company.py": COMPANY,
        f"../{helper_directory}/factory.py": factory,
        "mart.py": "import factory  # airflow dag\nfactory.create()",
    }
    assert get_verdicts(files) == {"mart": expected}
