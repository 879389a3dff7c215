"""An analysis that omits part of its input sets `incomplete`."""

import pytest

from migrate.scan import get_access_use
from migrate.scan.files import MAX_FILE_BYTES
from migrate.scan.task_analysis.data.collector import MAX_PATH_LENGTH
from migrate.scan.task_analysis.data.lineage import MAX_LINEAGE_LENGTH
from migrate.scan.task_analysis.data.rendering import MAX_INCLUDE_COUNT
from migrate.scan.task_analysis.data.sql_parser import MAX_QUERY_LENGTH
from migrate.scan.task_analysis.dates.collector import MAX_COMMAND_LENGTH
from tests.scan.helpers import analyze_task, scan_with_analyzer

OVERSIZED_TEXT = "# as written\n" + "#" * (MAX_FILE_BYTES + 1)
EXPENSIVE_MODULE = "def load(): pass\nfor row in range(900):\n    for column in range(900):\n        pass\n"
INCLUDE = "{% include 'rows.sql' %}"


def build_bash_task(command):
    return f'BashOperator(task_id="t", bash_command={command!r})'


def build_sql_task(query):
    return f'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql={query!r})'


def build_python_task(*statements):
    body = "".join(f"    {statement}\n" for statement in statements)
    return f'def job(client):\n{body}PythonOperator(task_id="t", python_callable=job)'


# Each case has the code of the task, the other files of the project, and a substring of the expected cause.
SHARED_LIMITS = {
    "unparsable script": (build_bash_task("python job.py"), {"job.py": "print 'x'"}, "cannot be parsed"),
    "oversized Python script": (build_bash_task("python job.py"), {"job.py": OVERSIZED_TEXT}, "too large"),
    "oversized shell script": (build_bash_task("sh job.sh "), {"job.sh": OVERSIZED_TEXT}, "too large"),
    "script suffix": (build_bash_task("Rscript job.R"), {"job.R": "Sys.Date()"}, "unsupported language"),
    "script shebang": (build_bash_task("bin/job"), {"bin/job": "#!/usr/bin/perl"}, "unsupported language"),
    "missing query file": (build_sql_task("missing.sql"), {}, "is missing"),
    "oversized query file": (build_sql_task("query.sql"), {"query.sql": OVERSIZED_TEXT}, "unreadable"),
    "missing include": (build_sql_task(INCLUDE), {}, "is missing"),
    "oversized dbt model": (build_bash_task("dbt run"), {"dbt_project.yml": "", "models/a.sql": OVERSIZED_TEXT}, "dbt project"),
}  # fmt: skip
ACCESS_LIMITS = {
    **SHARED_LIMITS,
    "task steps": (build_python_task("for row in list(range(300)):", "  for column in list(range(300)): pass"), {}, "20,000 steps"),
    "script steps": (build_bash_task("python job.py"), {"job.py": "x = 0\n" * 20_001}, "20,000 steps"),
    "import steps": (build_python_task("import expensive", "expensive.load()"), {"expensive.py": EXPENSIVE_MODULE}, "steps"),
    "idle loop": (build_python_task("for page in range(9000): pass"), {}, "loop"),
    "recursive function": (build_python_task("if client.has_more(): job(client)"), {}, "`job`"),
    "dynamic code": (build_python_task("exec(client.code)"), {}, "`exec`"),
    "circular value in a call": (build_python_task("paths = []", "paths += [paths]", "client.to_csv(paths)"), {}, "recursion limit"),
    "circular argument": ('words = []\nwords.append(words)\nBashOperator(task_id="t", bash_command="x", arguments=words)', {}, "recursion limit"),
    "lineage": (build_python_task("client = client.read", *["client = client.option()"] * (MAX_LINEAGE_LENGTH // 2), "client.parquet('/a/b')"), {}, "200 values"),
    "include count": (build_sql_task(INCLUDE * (MAX_INCLUDE_COUNT + 1)), {"rows.sql": "SELECT 1;"}, "100 files"),
    "path length": (build_python_task(f"client.to_csv('/{'a' * MAX_PATH_LENGTH}')"), {}, "500 characters"),
    "alternative schemas": (build_python_task("client.to_sql('t', schema='a' if client.ready else 'b')"), {}, "first possible value"),
    "external callable": ('import third_party\nPythonOperator(task_id="t", python_callable=third_party.load)', {}, "callable"),
}  # fmt: skip
DATE_LIMITS = {
    **SHARED_LIMITS,
    "import steps": (build_python_task("import expensive", "expensive.load()"), {"expensive.py": EXPENSIVE_MODULE}, "step limit"),
    "command length": (build_bash_task("bin/job".ljust(MAX_COMMAND_LENGTH)), {}, "20,000 characters"),
    "template syntax": (build_bash_task("make {{ ds"), {}, "cannot be parsed"),
    "template depth": (build_bash_task("{{ " + "(" * 2000 + "ds" + ")" * 2000 + " }}"), {}, "recursion limit"),
    "assignment depth": (build_python_task("import time", "a = time.time()", "b = a", "c = b", "d = c", "return d - 60"), {}, "3 assignments"),
    "unparsable import of a script": (build_bash_task("python job.py"), {"job.py": "import old", "old.py": "print 'x'"}, "cannot be parsed"),
    "oversized import of a script": (build_bash_task("python job.py"), {"job.py": "import big", "big.py": OVERSIZED_TEXT}, "too large"),
    "task callback": ('BashOperator(task_id="t", bash_command="x", on_failure_callback=["{{ ds"])', {}, "cannot be parsed"),
}  # fmt: skip
WITHIN_LIMITS = {
    "plain command": (build_bash_task("make {{ ds }}"), {}),
    "script outside the repository": (build_bash_task("python /opt/vendor/job.py"), {}),
    "shell shebang": (build_bash_task("bin/job"), {"bin/job": "#!/usr/bin/env bash\nmake"}),
    "oversized data file": (build_bash_task("wc data/rows.csv"), {"data/rows.csv": OVERSIZED_TEXT}),
    "command length": (build_bash_task("bin/job".ljust(MAX_COMMAND_LENGTH - 1)), {}),
    "include count": (build_sql_task(INCLUDE * MAX_INCLUDE_COUNT), {"rows.sql": "SELECT 1;"}),
    "assignment depth": (build_python_task("import time", "a = time.time()", "b = a", "c = b", "return c - 60"), {}),
    "braces in a string that is not rendered": (build_python_task("return '{{ a'"), {}),
}


@pytest.mark.parametrize("name", ACCESS_LIMITS)
def test_the_access_analysis_reports_a_limit(directory, name):
    code, files, expected_cause = ACCESS_LIMITS[name]
    assert expected_cause in analyze_task(directory, code, files).access_limit.cause


@pytest.mark.parametrize("name", DATE_LIMITS)
def test_the_date_analysis_reports_a_limit(directory, name):
    code, files, expected_cause = DATE_LIMITS[name]
    assert expected_cause in analyze_task(directory, code, files).date_limit.cause


@pytest.mark.parametrize("name", WITHIN_LIMITS)
def test_an_analysis_within_the_limits_is_complete(directory, name):
    task = analyze_task(directory, *WITHIN_LIMITS[name])
    assert task.access_limit is None
    assert task.date_limit is None


def test_the_accesses_before_a_limit_are_kept(directory):
    task = analyze_task(directory, build_python_task("client.to_sql('t')", "for row in list(range(30_000)): pass"))
    assert task.access_limit
    assert [access.name for access in task.accesses] == ["t"]


def test_a_table_in_an_oversized_query_is_kept_as_unsure(directory):
    task = analyze_task(directory, build_sql_task(f"SELECT '{'x' * MAX_QUERY_LENGTH}' FROM a.t"))
    assert [(access.name, get_access_use(access)) for access in task.accesses] == [("a.t", "unsure")]


def test_a_limit_in_a_shared_script_is_reported_for_every_task(directory):
    source = "with $CONSUMER:\n    for name in 'ab': BashOperator(task_id=name, bash_command='python job.py')"
    project, analyzer = scan_with_analyzer(directory, {"mart.py": source, "job.py": "print 'x'"})
    (dag,) = project.dags
    causes = [analyzer.analyze_dates(task).incomplete.cause for task in dag.tasks.values()]
    assert causes == ["a script cannot be parsed"] * 2


def test_a_limit_in_a_dag_callback_is_reported(directory):
    source = """
        from expensive import load
        DAG("mart", schedule="@daily", start_date=START, on_failure_callback=lambda context: load())
    """
    project, analyzer = scan_with_analyzer(directory, {"mart.py": source, "expensive.py": EXPENSIVE_MODULE})
    (dag,) = project.dags
    assert "step limit" in analyzer.analyze_callback_dates(dag).incomplete.cause
