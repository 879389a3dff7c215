import pytest

from tests.libraries.helpers import build_dag, get_edges, scan_dag
from tests.scan.helpers import scan_files


@pytest.mark.parametrize("version", ["2.11", "3.4"])
@pytest.mark.parametrize(
    ("decorator", "dag_id"),
    [("@dag", "build"), ("@dag(schedule=None)", "build"), ("@dag('mart')", "mart"), ("@dag(dag_id='mart')", "mart")],
)
def test_dag_id(tmp_path, version, decorator, dag_id):
    dag = scan_dag(tmp_path, f"{decorator}\ndef build():\n    EmptyOperator(task_id='a')\nbuild()\n", version)
    assert dag.id == dag_id
    assert list(dag.tasks) == ["a"]


def test_a_dag_function_that_is_not_called_creates_no_dag(tmp_path):
    assert scan_files(tmp_path, {"mart.py": "@dag\ndef build():\n    pass\n"}).dags == ()


def test_the_dag_decorator_from_its_defining_module(tmp_path):
    source = "# as written\nfrom airflow.models.dag import dag\n@dag('mart')\ndef build():\n    pass\nbuild()\n"
    assert scan_dag(tmp_path, source).id == "mart"


def test_passing_an_output_adds_an_edge(tmp_path):
    body = """
        @task
        def extract(): ...
        @task(task_id="store")
        def load(rows, options): ...
        @mart.task
        def configure(): ...
        load(extract()["rows"], options={"values": [configure()]})
    """
    assert get_edges(build_dag(tmp_path, body)) == {"extract>store", "configure>store"}


def test_repeated_calls_get_numbered_ids(tmp_path):
    body = """
        @task
        def load(): ...
        for _ in range(7):
            load()
        load.override(task_id="last")()
    """
    assert list(build_dag(tmp_path, body).tasks) == ["load", *(f"load__{index}" for index in range(1, 7)), "last"]


@pytest.mark.parametrize(
    ("decorator", "operator", "kind"),
    [
        ("@task", "task.python", "work"),
        ("@task.bash(retries=1)", "task.bash", "work"),
        ("@task.branch", "task.branch", "branch"),
        ("@task.short_circuit()", "task.short_circuit", "short-circuit"),
    ],
)
def test_task_kind(tmp_path, decorator, operator, kind):
    task = build_dag(tmp_path, f"{decorator}\ndef run(): ...\nrun()").tasks["run"]
    assert task.operator == operator
    assert task.kind == kind


@pytest.mark.parametrize(
    ("decorator", "is_ignored"), [("@teardown", True), ("@teardown(on_failure_fail_dagrun=True)", False)]
)
def test_teardown(tmp_path, decorator, is_ignored):
    body = f"from airflow.decorators import teardown\n{decorator}\n@task\ndef clean(): ...\nclean()"
    task = build_dag(tmp_path, body).tasks["clean"]
    assert task.trigger_rule == "all_done_setup_success"
    assert task.teardown == is_ignored


def test_a_skip_condition_is_a_callback(tmp_path):
    body = "@task.skip_if(lambda context: True)\n@task\ndef run(): ...\nrun()"
    assert build_dag(tmp_path, body).tasks["run"].callbacks == {"pre_execute"}


def test_expand_creates_one_mapped_task(tmp_path):
    body = """
        @task
        def list_tables(): ...
        @task
        def load(table, schema): ...
        load.partial(schema="raw").expand(table=list_tables())
    """
    dag = build_dag(tmp_path, body)
    assert {task.id: task.mapped for task in dag.tasks.values()} == {"list_tables": False, "load": True}
    assert get_edges(dag) == {"list_tables>load"}


def test_each_call_of_a_group_function_creates_a_group(tmp_path):
    body = """
        @task_group
        def load():
            EmptyOperator(task_id="a")
        load() >> load() >> load.override(group_id="last")()
    """
    assert get_edges(build_dag(tmp_path, body)) == {"load.a>load__1.a", "load__1.a>last.a"}


def test_the_result_of_a_group_function_replaces_the_group(tmp_path):
    body = """
        @task_group("g")
        def load():
            EmptyOperator(task_id="a")
            return EmptyOperator(task_id="b")
        load() >> EmptyOperator(task_id="end")
    """
    assert get_edges(build_dag(tmp_path, body)) == {"g.b>end"}


def test_the_tasks_of_an_expanded_group_are_mapped(tmp_path):
    body = """
        @task_group
        def load(table):
            EmptyOperator(task_id="a")
        load.expand(table=["users", "orders"]) >> EmptyOperator(task_id="end")
    """
    assert {task.id: task.mapped for task in build_dag(tmp_path, body).tasks.values()} == {"load.a": True, "end": False}


@pytest.mark.parametrize(
    ("decorator", "callee", "line_text"),
    [
        ("@task(retries=1)", "run", "@task(retries=1)"),
        ("@task(retries=1)", "run.override(retries=2)", "run.override(retries=2)()"),
        ("@task(outlets=[])", "run.override(retries=2)", "@task(outlets=[])"),
        ("@task(outlets=[])", "run.override(outlets=[])", "run.override(outlets=[])()"),
    ],
)
def test_the_call_that_takes_outlets(tmp_path, decorator, callee, line_text):
    task = build_dag(tmp_path, f"{decorator}\ndef run(): ...\n{callee}()").tasks["run"]
    (call,) = task.constructor_call.open_calls
    assert (tmp_path / "mart.py").read_text().splitlines()[call.location.line - 1].strip() == line_text


def test_the_deprecated_task_decorator_of_the_python_operator_module(tmp_path):
    body = """
        from airflow.operators.python import task as python_task
        @python_task(trigger_rule="all_done")
        def notify(): ...
        notify()
    """
    tasks = build_dag(tmp_path, body).tasks.values()
    assert [(task.id, task.trigger_rule, task.is_external) for task in tasks] == [("notify", "all_done", False)]


@pytest.mark.parametrize(
    ("decorator", "call", "expected_rule"),
    [
        ("step", "notify()", "all_success"),
        ("step(trigger_rule='one_failed')", "notify()", "one_failed"),
        ("step", "notify.override(trigger_rule='one_failed')()", "one_failed"),
        ("step(trigger_rule='one_failed')", "notify.override(trigger_rule='all_done')()", "all_done"),
        ("step(trigger_rule='one_failed')", "notify.expand(channel=['a'])", "one_failed"),
    ],
)
def test_a_decorator_outside_the_scan_passes_on_its_trigger_rule(tmp_path, decorator, call, expected_rule):
    body = f"""
        from company import step
        @{decorator}
        def notify(): ...
        $BUILD >> {call}
    """
    tasks = build_dag(tmp_path, body).tasks.values()
    assert [task.trigger_rule for task in tasks if task.is_external] == [expected_rule]
