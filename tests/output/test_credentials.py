"""No output shows a credential of the scanned project, except a patch that must apply."""

import json

import pytest

from tests.projects import write_project

URIS = {
    "user-information": "s3://Zq1KEY:Zq2a/Zq3b@lake/orders/all.csv",
    "signature": "https://lake.example/orders/all.csv?sv=1&sig=Zq4" + "Zq5" * 20,
}
COMMANDS = [
    ["--dry-run", "--format", "json"],
    ["explain", "mart"],
    ["explain", "report"],
    ["explain", "audit"],
    ["graph", "--dag", "raw", "--tasks"],
    *(["check", "--format", name] for name in ("text", "json", "github", "sarif")),
    *(["graph", "--after", "--format", name] for name in ("tree", "mermaid", "dot", "svg", "json")),
]


@pytest.fixture(autouse=True, params=URIS.values(), ids=URIS)
def uri(request, directory):
    """Writes a project with the URI in data paths, in datasets, and in the source lines around an edit."""
    uri = request.param
    files = {
        "raw.py": f"""
            with $PRODUCER:
                BashOperator(task_id="copy", bash_command="aws s3 cp a '{uri}'", outlets=[Dataset("{uri}")])
        """,
        "mart.py": f"""
            with $CONSUMER:
                $WAIT >> BashOperator(task_id="build", bash_command="load --password Zq6", inlets=[Dataset("{uri}2")])
        """,
        "report.py": f"""
            with DAG("report", schedule="0 6 * * *", start_date=START, description="Reads {uri}"):
                BashOperator(task_id="read", bash_command="make", inlets=[Dataset("{uri}")])
        """,
        "audit.py": f"""
            with DAG("audit", schedule=[Dataset("{uri}3")], start_date=START):
                $BUILD
        """,
    }
    write_project(directory, files)
    return uri


def assert_redacted(output):
    assert "lake" in output
    assert "zq" not in output.lower()


@pytest.mark.parametrize("arguments", COMMANDS, ids=" ".join)
def test_stdout_and_stderr_are_redacted(run_migrate, arguments):
    outcome = run_migrate(*arguments)
    assert_redacted(outcome.out + outcome.err)


def test_the_summary_and_the_reports_are_redacted_and_the_patch_is_not(directory, run_migrate, uri):
    outcome = run_migrate("--dry-run", "--report", "review.md", "--report", "review.html")
    assert uri in outcome.out
    assert_redacted(outcome.err)
    assert_redacted((directory / "review.md").read_text())
    page = (directory / "review.html").read_text()
    assert_redacted(page)
    assert "load --password ***" in page


def test_a_baseline_is_redacted_and_still_matches(directory, run_migrate):
    run_migrate("check", "--write-baseline", "baseline.json")
    assert_redacted((directory / "baseline.json").read_text())
    assert run_migrate("check", "--baseline", "baseline.json", "--format", "json").json["findings"] == []


def test_an_unredacted_baseline_still_matches(directory, run_migrate, uri):
    entry = {"code": "no-emitter", "dag": "audit", "task": "", "subject": f"{uri}3"}
    (directory / "baseline.json").write_text(json.dumps({"format": 1, "findings": [entry]}))
    arguments = ["check", "--select", "no-emitter", "--format", "json"]
    assert len(run_migrate(*arguments).json["findings"]) == 1
    assert run_migrate(*arguments, "--baseline", "baseline.json").json["findings"] == []


@pytest.mark.parametrize(
    "task",
    [
        """SQLExecuteQueryOperator(task_id="build", conn_id="db", sql="SELECT * FROM csv.`URI`")""",
        """SQLExecuteQueryOperator(task_id="build", conn_id="db", sql="SELECT * FROM read_csv('URI')")""",
        """PythonOperator(task_id="build", python_callable=lambda: pandas.read_csv("URI"))""",
        """BashOperator(task_id="build", bash_command="load --input 'URI'")""",
    ],
    ids=["table", "path-in-query", "pandas", "option"],
)
def test_the_reason_for_a_time_gate_is_redacted(directory, run_migrate, uri, task):
    source = f"import pandas\nwith $CONSUMER:\n    $WAIT >> {task.replace('URI', uri.replace('orders', 'rates'))}"
    write_project(directory, {"mart.py": source, "report.py": "", "audit.py": ""})
    assert_redacted(run_migrate("--dry-run", "--format", "json").out)


def test_an_error_is_redacted(directory, run_migrate, uri):
    (directory / "pyproject.toml").write_text(f'[tool.migrate]\nairflow-version = "{uri}"')
    outcome = run_migrate("--dry-run")
    assert outcome.status == 2
    assert_redacted(outcome.err)
