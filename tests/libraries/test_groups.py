from migrate.model import UNKNOWN_SUBSTRING
from tests.libraries.helpers import build_dag, get_edges, scan_dag


def test_nested_groups_prefix_ids_and_contain_their_descendants(tmp_path):
    body = """
        with TaskGroup("outer"):
            EmptyOperator(task_id="a")
            with TaskGroup(group_id="inner"):
                EmptyOperator(task_id="b")
        EmptyOperator(task_id="c")
    """
    dag = build_dag(tmp_path, body)
    assert list(dag.tasks) == ["outer.a", "outer.inner.b", "c"]
    assert dag.groups == {"outer": {"outer.a", "outer.inner.b"}, "outer.inner": {"outer.inner.b"}}


def test_a_group_without_a_prefix(tmp_path):
    dag = build_dag(tmp_path, 'with TaskGroup("load", prefix_group_id=False): EmptyOperator(task_id="a")')
    assert dag.groups == {"load": {"a"}}


def test_an_unknown_prefix_setting_makes_the_ids_partially_known(tmp_path):
    dag = build_dag(tmp_path, 'with TaskGroup("load", prefix_group_id=Variable.get("x")): EmptyOperator(task_id="a")')
    assert list(dag.tasks) == [f"{UNKNOWN_SUBSTRING}.a"]


def test_a_task_joins_the_dag_of_its_group_argument(tmp_path):
    dag = scan_dag(tmp_path, 'EmptyOperator(task_id="a", task_group=TaskGroup("load", dag=$CONSUMER))\n')
    assert dag.groups == {"load": {"load.a"}}


def test_edges_end_at_the_roots_and_start_at_the_leaves(tmp_path):
    body = """
        with TaskGroup("g") as group:
            EmptyOperator(task_id="a") >> EmptyOperator(task_id="b")
            EmptyOperator(task_id="c")
        EmptyOperator(task_id="start") >> group >> EmptyOperator(task_id="end")
    """
    assert get_edges(build_dag(tmp_path, body)) == {"g.a>g.b", "start>g.a", "start>g.c", "g.b>end", "g.c>end"}


def test_a_teardown_is_not_a_leaf(tmp_path):
    body = """
        with TaskGroup("g") as group:
            EmptyOperator(task_id="a") >> EmptyOperator(task_id="clean").as_teardown()
        group >> EmptyOperator(task_id="end")
    """
    assert get_edges(build_dag(tmp_path, body)) == {"g.a>g.clean", "g.a>end"}


def test_wiring_an_empty_group_makes_the_dag_incomplete(tmp_path):
    dag = build_dag(tmp_path, 'EmptyOperator(task_id="a") >> TaskGroup("g")')
    assert dag.incomplete.cause == "an empty task group is wired"


def test_default_args_are_overridden_by_the_group_and_then_by_the_task(tmp_path):
    source = """
        with DAG("mart", default_args={"trigger_rule": "all_done"}):
            EmptyOperator(task_id="a")
            with TaskGroup("g", default_args={"trigger_rule": "one_success"}):
                with TaskGroup("inner"):
                    EmptyOperator(task_id="b")
                EmptyOperator(task_id="c", default_args={"trigger_rule": "one_failed"})
                EmptyOperator(task_id="d", trigger_rule="always")
    """
    rules = {task.id: task.trigger_rule for task in scan_dag(tmp_path, source).tasks.values()}
    assert rules == {"a": "all_done", "g.inner.b": "one_success", "g.c": "one_failed", "g.d": "always"}


def test_a_subclass_of_task_group(tmp_path):
    body = """
        class Load(TaskGroup):
            def __init__(self, table):
                super().__init__(group_id=f"load_{table}")
                EmptyOperator(task_id="a", task_group=self)
        Load("users") >> EmptyOperator(task_id="end")
    """
    assert get_edges(build_dag(tmp_path, body)) == {"load_users.a>end"}
