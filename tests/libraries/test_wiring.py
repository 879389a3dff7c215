import textwrap

import pytest

from migrate.model import UNKNOWN_SUBSTRING
from tests.libraries.helpers import build_dag, get_conditional_edges, get_edges, scan_dag_body
from tests.scan.helpers import scan_files

TASKS = 'a, b, c, d = [EmptyOperator(task_id=name) for name in "abcd"]\n'


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("a >> b >> c", "a>b b>c"),
        ("a << b << c", "b>a c>b"),
        ("a >> [b, c] >> d", "a>b a>c b>d c>d"),
        ("a >> b << c", "a>b c>b"),
        ("a.set_downstream([b, c])", "a>b a>c"),
        ("a.set_upstream(task_or_task_list=b)", "b>a"),
        ("a >> Label('yes') >> [b, c]", "a>b a>c"),
        ("a << Label('yes') << b", "b>a"),
        ("chain(a, [b, c], d)", "a>b a>c b>d c>d"),
        ("chain([a, b], [c, d])", "a>c b>d"),
        ("from airflow.models.baseoperator import chain_linear; chain_linear([a, b], [c, d])", "a>c a>d b>c b>d"),
        ("cross_downstream([a, b], [c, d])", "a>c a>d b>c b>d"),
        ("mart.set_dependency('a', 'b')", "a>b"),
        ("mart.set_dependency(downstream_task_id='b', upstream_task_id='a')", "a>b"),
        ("mart.get_task('a') >> mart.task_dict['b']", "a>b"),
        ("a >> b; mart.leaves[:2] >> d", "a>b b>d c>d"),
        ("a >> b; mart.roots[:2] >> d", "a>b a>d c>d"),
        ("a.output >> b", "a>b"),
        ("BashOperator(task_id='e', env={'key': [a.output]})", "a>e"),
        ("with d.as_teardown(setups=a): EmptyOperator(task_id='e')", "a>d a>e e>d"),
    ],
)
def test_edges(tmp_path, statement, expected):
    dag = build_dag(tmp_path, TASKS + statement)
    assert get_edges(dag) == set(expected.split())
    assert get_conditional_edges(dag) == set()
    assert dag.incomplete is None


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("[a, b] >> [c, d]", "a list is wired to a list"),
        ("a >> None", "None is wired"),
        ("Label('x') >> Label('y')", "a label is wired to a label"),
        ("[a, b].set_downstream(c)", "a list has no `set_downstream`"),
        ("chain([a], [b, c])", "`chain` is given lists of different lengths"),
        ("cross_downstream(a, [b])", "`cross_downstream` is given a task in the place of a list"),
        ("mart.get_task('e')", "there is no task 'e'"),
        ("EmptyOperator(task_id='a')", "two tasks have the id 'a'"),
    ],
)
def test_what_airflow_rejects_is_an_error(tmp_path, statement, cause):
    assert [error.cause for error in scan_dag_body(tmp_path, TASKS + statement).errors] == [cause]


@pytest.mark.parametrize(
    ("statements", "certain", "conditional"),
    [
        ("if Variable.get('x'): a >> b", "", "a>b"),
        ("a >> b\nif Variable.get('x'): a >> b", "a>b", ""),
        ("a >> (b if Variable.get('x') else c)", "", "a>b a>c"),
        ("if Variable.get('x'): a >> EmptyOperator(task_id='e')", "a>e", ""),
    ],
    ids=["under a condition", "also unconditional", "one of two tasks", "the same condition as its task"],
)
def test_conditional_edges(tmp_path, statements, certain, conditional):
    dag = build_dag(tmp_path, TASKS + statements)
    assert get_conditional_edges(dag) == set(conditional.split())
    assert get_edges(dag) - get_conditional_edges(dag) == set(certain.split())


def test_a_task_without_a_dag_joins_that_of_its_neighbor(tmp_path):
    source = "mart = $CONSUMER\nEmptyOperator(task_id='a', dag=mart) >> EmptyOperator(task_id='b')\n"
    (dag,) = scan_files(tmp_path, {"mart.py": source}).dags
    assert get_edges(dag) == {"a>b"}


def test_an_edge_between_two_dags_is_not_added(tmp_path):
    source = "EmptyOperator(task_id='a', dag=$PRODUCER) >> EmptyOperator(task_id='b', dag=$CONSUMER)\n"
    raw, mart = scan_files(tmp_path, {"mart.py": source}).dags
    assert raw.incomplete.cause == "tasks of two DAGs are wired together"
    assert get_edges(raw) == get_edges(mart) == set()


def test_an_unknown_operand_is_one_placeholder_task(tmp_path):
    body = """
        import vendor
        external = vendor.build_tasks()
        a >> external
        external >> b
    """
    dag = build_dag(tmp_path, TASKS + textwrap.dedent(body))
    assert get_edges(dag) == {f"a>{UNKNOWN_SUBSTRING}", f"{UNKNOWN_SUBSTRING}>b"}
    assert dag.tasks[UNKNOWN_SUBSTRING].is_external


def test_tasks_with_the_same_partially_known_id_get_distinct_ids(tmp_path):
    body = """
        for prefix in ["a", "b", "a", "a", "b"]:
            EmptyOperator(task_id=prefix + Variable.get("x"))
    """
    ids = [task_id.replace(UNKNOWN_SUBSTRING, "?") for task_id in build_dag(tmp_path, body).tasks]
    assert ids == ["a?", "b?", "a??", "a???", "b??"]


@pytest.mark.parametrize(
    ("statement", "is_complete"),
    [
        ("import vendor; result = vendor.register(a)", False),
        ("import vendor; result = vendor.register([[mart]])", False),
        ("import vendor; vendor.add_tasks()", False),
        ("import vendor; result = vendor.get_settings()", True),
        ("import logging; logging.getLogger('x').log(10, 'built')", True),
        ("import vendor; vendor.logger.info(a)", True),
    ],
)
def test_external_code_may_modify_the_dag(tmp_path, statement, is_complete):
    assert (build_dag(tmp_path, TASKS + statement).incomplete is None) == is_complete
