"""A file that could not be read protects the DAGs that it could concern, and no others."""

import pytest

from tests.projects import write_project

CONSUMER = "with $CONSUMER:\n    $WAIT >> $BUILD\n"
HEADER = b"from airflow import DAG\n"
PADDING = b"#" * 5_000_001
PLAIN = ("convert",)
GATED = ("convert", "gated")
KEPT = ("keep", "unread-file")
FILES = {
    "syntax-error": ("dags/mail.py", HEADER + b"with DAG(name)\n", GATED),
    "syntax-error-with-the-id": ("dags/mail.py", HEADER + b"with DAG(name)\n    wait_for('mart')", KEPT),
    "too-large": ("dags/mail.py", HEADER + PADDING, GATED),
    "too-large-with-the-id": ("dags/mail.py", HEADER + PADDING + b"\nwait_for('mart')", KEPT),
    "too-large-without-dags": ("dags/constants.py", PADDING + b"\nNAME = 'mart'", PLAIN),
    "undecodable-comment-with-the-id": ("dags/mail.py", HEADER + b"\n\nwait_for('mart')  # caf\xe9", KEPT),
    "utf-16": ("dags/mail.py", (HEADER + b"wait_for('mart')").decode().encode("utf-16"), GATED),
    "skipped-by-safe-mode": ("dags/script.py", b"print 'mart'", PLAIN),
    "outside-the-dag-directory": ("tools/script.py", HEADER + b"print 'mart'", PLAIN),
}


@pytest.fixture
def get_verdict(directory, run_migrate):
    def get_verdict(version, files=None):
        write_project(directory / "dags", {"mart.py": CONSUMER, **(files or {})}, int(version[0]))
        return run_migrate("--dry-run", "--format", "json", "--airflow-version", version).verdicts["mart"]

    return get_verdict


@pytest.mark.parametrize("name", FILES)
def test_an_unread_file_selects_the_verdict(directory, get_verdict, name):
    path, content, expected = FILES[name]
    (directory / path).parent.mkdir()
    (directory / path).write_bytes(content)
    assert get_verdict("2.11") == expected


def test_an_unread_module_that_a_dag_file_imports_sets_the_gate(get_verdict):
    files = {"mail.py": "import factory  # airflow dag", "../plugins/factory.py": "def create(:"}
    assert get_verdict("2.11", files) == GATED


def test_a_link_out_of_the_project_sets_the_gate(directory, get_verdict):
    (directory / "dags").mkdir()
    (directory / "dags/shared").symlink_to(directory.parent)
    assert get_verdict("2.11") == GATED


def test_a_version_that_changes_run_ids_still_converts(get_verdict):
    assert get_verdict("3.1", {"mail.py": "with DAG('mail')"}) == GATED
