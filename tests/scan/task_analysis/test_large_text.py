"""Long and malformed queries and commands. Each of these inputs takes minutes or more unless its search is linear."""

import pytest

from migrate.scan import get_access_use
from tests.scan.helpers import analyze_task

LENGTH = 180_000


def analyze_query(directory, expression, arguments=""):
    return analyze_task(directory, f'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql={expression}{arguments})')


def get_names(task):
    return [access.name for access in task.accesses]


@pytest.mark.parametrize("fragment", ["'{{1,2}',", "{% ", "{# ", "/* ", "\n", "x", "from [", "rename x"], ids=repr)
def test_tables_are_found_around_a_repeated_fragment(directory, fragment):
    repeated = f"{fragment!r} * {LENGTH // len(fragment)}"
    task = analyze_query(directory, f"'select * from orders where ' + {repeated} + ' ; select * from rates'")
    assert {"orders", "rates"} <= set(get_names(task))
    assert task.access_limit is None


def test_unclosed_braces_make_the_date_analysis_incomplete(directory):
    task = analyze_query(directory, f"""'select ' + "'{{{{1,2}}'," * {LENGTH // 9}""")
    assert task.date_limit.cause == "a template cannot be parsed"


@pytest.mark.parametrize("fragment", ["{{ ", "${ ", "$( ", "A=b ", "curl ", "dbt ", "bq -", "\n"], ids=repr)
def test_a_path_is_found_after_a_repeated_fragment(directory, fragment):
    command = f"{fragment!r} * {LENGTH // len(fragment)} + '; aws s3 cp a s3://lake/orders/all'"
    task = analyze_task(directory, f'BashOperator(task_id="t", bash_command={command})')
    assert "s3:/lake/orders/all" in get_names(task)


def test_a_copy_command_without_a_destination_names_no_path(directory):
    task = analyze_task(directory, """BashOperator(task_id="t", bash_command="gsutil cp " + "{{a}}" * 60)""")
    assert get_names(task) == []


def test_a_query_on_which_the_parser_backtracks_is_no_proof(directory):
    task = analyze_query(directory, "'select * from orders' + ' join items' * 40")
    uses = {access.name: get_access_use(access) for access in task.accesses}
    assert uses["orders"] == "unsure"


def test_a_constant_is_not_rendered_as_a_template(directory):
    statements = "".join(f"{{% set v{index} = '{{{{v{index + 1}}}}}{{{{v{index + 1}}}}}' %}}" for index in range(60))
    task = analyze_query(
        directory, repr(f"{statements}{{% set name = 'orders' %}} select {{{{v0}}}} from {{{{ name }}}}")
    )
    assert get_names(task) == ["orders"]


@pytest.mark.parametrize(
    "code",
    [
        'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql=["x" * 900_000] * 10_000)',
        'SQLExecuteQueryOperator(task_id="t", conn_id="db", sql="{{ params.a }}" * 10_000, params={"a": "x" * 900_000})',
        'BashOperator(task_id="t", bash_command="run", arguments=["x" * 900_000] * 10_000)',
        'BashOperator(task_id="t", bash_command="A=" + "x" * 400_000 + "\\nrun " + "$A " * 10_000)',
    ],
    ids=["queries", "parameters", "arguments", "shell-variables"],
)
def test_the_total_length_of_a_task_is_limited(directory, code):
    expected = "the task's queries and commands have more than 2,000,000 characters"
    assert analyze_task(directory, code).access_limit.cause == expected
