"""The result for a task does not depend on the tasks that were analysed before it."""

import pytest

from tests.projects import read_cases
from tests.scan.helpers import scan_with_analyzer

CASES = {case.name: case for case in read_cases() if case.major == 2}
TWO_TASKS = """
import os
import jobs
with $CONSUMER:
    PythonOperator(task_id="first", python_callable=jobs.first, op_args=[os.environ["A"]])
    PythonOperator(task_id="second", python_callable=jobs.second, op_args=[os.environ["B"]])
"""
HOOK_IMPORT = "from airflow.providers.postgres.hooks.postgres import PostgresHook\n"
SHARED_STATE_PROJECTS = {
    "module state": {
        "jobs.py": """
            TABLES = ["a"]
            def first(df): TABLES.append("b"); df.to_sql(TABLES)
            def second(df): TABLES.append("c"); df.to_sql(TABLES)
        """,
    },
    "state of a module that task code imports": {
        "config.py": "TABLES = ['a']",
        "jobs.py": """
            def first(df): import config; config.TABLES.append("b"); df.to_sql(config.TABLES)
            def second(df): import config; df.to_sql(config.TABLES)
        """,
    },
    "unknown connections in arguments": {
        "jobs.py": HOOK_IMPORT + "def first(name): PostgresHook(name).run('SELECT * FROM t')\nsecond = first",
    },
    "unknown connections in task code": {
        "jobs.py": HOOK_IMPORT
        + "def first(_, name): PostgresHook(name).run('SELECT * FROM t')\n"
        + "def second(_, name): PostgresHook(name).run('SELECT * FROM u')",
    },
    "unknown constant that a task reassigns": {
        "config.py": "NAME = undefined_name",
        "jobs.py": HOOK_IMPORT
        + "import config\n"
        + "def first(name): config.NAME = name; PostgresHook(config.NAME).run('SELECT * FROM t')\n"
        + "def second(_): PostgresHook(config.NAME).run('SELECT * FROM u')",
    },
}
INTERPRETER_STATE_PROJECTS = {
    "import that changes another module": {
        "config.py": "TABLE = 'a'",
        "plugin.py": "import config\nconfig.TABLE = 'b'\ndef start(): pass",
        "jobs.py": """
            def first(df): import plugin; plugin.start()
            def second(df): import config; df.to_sql(config.TABLE)
        """,
    },
    "import that reads a task's change": {
        "config.py": "TABLES = ['a']",
        "plugin.py": "import config\nTABLES = list(config.TABLES)",
        "jobs.py": """
            def first(df): import config, plugin; config.TABLES.append("b"); df.to_sql(plugin.TABLES)
            def second(df): import plugin; df.to_sql(plugin.TABLES)
        """,
    },
}


def analyze_project(directory, files, order):
    """Return the results by task key, from a new scan. `order` rearranges the list of tasks."""
    project, analyzer = scan_with_analyzer(directory, files)
    tasks = [task for dag in project.dags for task in dag.tasks.values()]
    return {
        task.key: (analyzer.analyze_accesses(task), analyzer.analyze_dates(task), analyzer.may_skip(task))
        for task in order(tasks)
    }


def assert_order_independent(directory, files):
    results = analyze_project(directory, files, order=list)
    assert analyze_project(directory, files, order=reversed) == results
    return results


@pytest.mark.parametrize("name", SHARED_STATE_PROJECTS)
def test_tasks_that_share_state_have_the_same_results_in_reverse_order(directory, name):
    results = assert_order_independent(directory, {"mart.py": TWO_TASKS, **SHARED_STATE_PROJECTS[name]})
    assert [bool(access_analysis.accesses) for access_analysis, _, _ in results.values()] == [True, True]


def test_a_change_to_sys_path_does_not_reach_another_task(directory):
    files = {
        "mart.py": TWO_TASKS,
        "vendor/lib/plugin.py": "def load(df): df.to_sql('t')",
        "jobs.py": """
            import os, sys
            def first(df): sys.path.insert(0, os.path.dirname(__file__) + "/vendor/lib")
            def second(df): import plugin; plugin.load(df)
        """,
    }
    results = assert_order_independent(directory, files)
    assert [access_analysis.accesses for access_analysis, _, _ in results.values()] == [(), ()]


@pytest.mark.parametrize("name", INTERPRETER_STATE_PROJECTS)
def test_a_task_is_incomplete_after_an_import_by_another_task_has_changed_shared_state(directory, name):
    files = {"mart.py": TWO_TASKS, **INTERPRETER_STATE_PROJECTS[name]}
    _, (after_import, _, _) = analyze_project(directory, files, order=list).values()
    assert after_import.incomplete.cause == "an import by another task changes the state of a module"
    (before_import, _, _), _ = analyze_project(directory, files, order=reversed).values()
    assert ([access.name for access in before_import.accesses], before_import.incomplete) == (["a"], None)


@pytest.mark.parametrize("name", CASES)
def test_each_case_has_the_same_results_in_reverse_order(directory, name):
    assert_order_independent(directory, CASES[name].files)


def test_tasks_share_a_connection_only_if_they_use_the_same_unknown_value(directory):
    source = """
        def build_tasks(prefix):
            connection = undefined_name
            for suffix in "ab":
                SQLExecuteQueryOperator(task_id=prefix + suffix, conn_id=connection, sql="SELECT * FROM t")
        with $CONSUMER:
            build_tasks("x")
            build_tasks("y")
    """
    project, analyzer = scan_with_analyzer(directory, {"mart.py": source})
    (dag,) = project.dags
    connections = {task.id: analyzer.get_accesses(task)[0].connection for task in dag.tasks.values()}
    assert connections["xa"] == connections["xb"] != connections["ya"] == connections["yb"]


def test_forty_tasks_in_an_unrelated_file_do_not_hide_a_write(directory):
    files = {
        "jobs.py": HOOK_IMPORT
        + "def run_step(name):\n"
        + "    if name.endswith('_rates'): PostgresHook('db').run('INSERT INTO ref.rates SELECT 1')",
        "audit.py": """
            from jobs import run_step
            with DAG("audit", schedule="0 1 * * *", start_date=START):
                for index in range(40):
                    PythonOperator(task_id=f"check_{index}", python_callable=run_step, op_args=[f"check_{index}"])
        """,
        "rates.py": """
            from jobs import run_step
            with DAG("rates", schedule="0 5 * * *", start_date=START):
                PythonOperator(task_id="publish", python_callable=run_step, op_args=["publish_rates"])
        """,
    }
    results = assert_order_independent(directory, files)
    accesses_by_task = {key.task_id: analysis.accesses for key, (analysis, _, _) in results.items()}
    (write,) = accesses_by_task.pop("publish")
    assert (write.writes, write.name) == (True, "ref.rates")
    assert list(accesses_by_task.values()) == [()] * 40
