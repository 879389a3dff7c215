"""Code that would take too much time or memory yields an `Unknown` or reaches the step limit."""

import pytest

from migrate.interpreter import DerivedValue, StepLimitExceededError
from migrate.model import Unknown
from tests.interpreter.helpers import assert_matches_python, interpret
from tests.projects import write_project

SHARED_LISTS = "row = ['x'] * 999\nfor _ in range(3): row = [row for _ in range(999)]\ngrid = row\n"


@pytest.mark.parametrize(
    "call",
    [
        "re.match('a?' * 30 + 'a' * 30, 'a' * 30)",
        "re.match('(a|aa)' * 40 + 'b', 'a' * 60)",
        "re.match(pattern='(a+)+b', string='a' * 50)",
        "re.match('(?x) (a+) + b', 'a' * 50)",
        "re.match('(a+) + b', 'a' * 50, 64)",
        "re.match(b'(a+)+b', b'a' * 50)",
        "re.search('.*' * 6 + 'b', 'a' * 150)",
        "re.match('((?:){9999}){9999}', '')",
        "re.sub('', 'b' * 10_000, 'a' * 10_000)",
        "re.match('(', 'a')",
    ],
)
def test_a_regular_expression_without_a_small_bound_is_unknown(call):
    assert interpret(f"import re\n{call}").value.cause == "a regular expression"


def test_a_regular_expression_that_is_not_run_keeps_its_arguments():
    value = interpret("import re\nre.sub('(a+)+b', '', '{{ ds }}' + 'a' * 50)").value
    assert isinstance(value, DerivedValue)
    assert value.parts[0][2].startswith("{{ ds }}")


@pytest.mark.parametrize(
    "call",
    [
        r"re.sub(r'[^a-z0-9]+', '_', 'Orders (EU) 2024')",
        r"re.sub(r'\s+', ' ', 'select  *\n from orders ' * 50)",
        r"re.sub(r'(?<!^)(?=[A-Z])', '_', 'DailyOrders', count=1)",
        r"re.match(r'(\w+)_(\w+)_(\d+)', 'raw_orders_2024').groups()",
        r"re.fullmatch(r'(?:\d{4}-\d\d-\d\d_)?(prod|dev|test)(\.py)?', 'dev.py').group(1)",
        r"re.findall(r'(?:ab)+', 'ababab ab')",
        "re.split('|'.join(f'x{n}y' for n in range(40)), 'ax39yb')",
    ],
)
def test_an_ordinary_regular_expression_is_evaluated(call):
    assert_matches_python(f"import re\n{call}")


@pytest.mark.parametrize(
    "expression",
    [
        "[0] * 900_000",
        "text * 1",
        "text.upper()",
        "text.split('b')",
        "f'{text}{index}'",
        "numbers[:]",
        "numbers.copy()",
        "tuple(numbers) + ()",
        "list(range(900_000))",
        "list(zip(numbers, numbers))",
        "{**mapping}",
        "mapping.items()",
        "any(numbers)",
    ],
)
def test_many_large_values_reach_the_step_limit(expression):
    setup = "text = 'ab' * 450_000\nnumbers = [0] * 900_000\nmapping = dict(zip(range(50_000), numbers))\n"
    with pytest.raises(StepLimitExceededError):
        interpret(f"{setup}[{expression} for index in range(200)]")


@pytest.mark.parametrize(
    "code",
    ["max(range(10**12))", "('{0:9999}' * 50_000).format(1)", f"{SHARED_LISTS}grid == [*grid]"],
    ids=["range", "format-widths", "shared-lists"],
)
def test_one_expensive_operation_reaches_the_step_limit(code):
    with pytest.raises(StepLimitExceededError):
        interpret(code)


@pytest.mark.parametrize(
    "code",
    [
        "9 ** 9 ** 9",
        "1 << 4000 << 4000",
        "int('f' * 5000, 16)",
        pytest.param(f"str(0x{'f' * 5000})", id="long-literal"),
        "'a'.center(10**10)",
        "('\\t' * 10**5).expandtabs(tabsize=10**5)",
        "('a' * 10**5).translate({97: 'b' * 10**5})",
        "('a' * 10**5).replace('a', 'b' * 10**5)",
        "('a' * 10**5).join('b' * 10**5 for _ in range(100))",
        "f'{1:{10**10}}'",
        "b'%9000000000d' % 1",
        "str(['a' * 10**6] * 999)",
        f"{SHARED_LISTS}str(grid)",
        "from pathlib import Path\npath = Path('a' * 1000)\nfor _ in range(11): path = path / path\npath",
        "import json\njson.loads('[' * 400_000)",
        "import yaml\nyaml.safe_load('[' * 200_000 + ']' * 200_000)",
        "import yaml\nyaml.safe_load('&a [*a]')",
    ],
)
def test_a_value_past_a_size_limit_is_unknown(code):
    assert isinstance(interpret(code).value, Unknown)


@pytest.mark.parametrize("template", ["[*a{0}, *a{0}]", "{{<<: [*a{0}, *a{0}]}}"], ids=["lists", "merge-keys"])
def test_yaml_aliases_that_expand_exponentially_are_unknown(template):
    lines = ["a0: &a0 {x: 1}", *(f"a{index + 1}: &a{index + 1} {template.format(index)}" for index in range(50))]
    assert (
        interpret(f"import yaml\nyaml.safe_load({'\n'.join(lines)!r})").value.cause
        == "a data file that cannot be parsed"
    )


def test_ordinary_yaml_aliases_are_expanded():
    assert_matches_python("import yaml\nyaml.safe_load('base: &b {owner: &o data}\\nmart: {<<: *b, team: *o}')")


def test_a_large_generated_configuration_is_within_the_step_limit():
    assert_matches_python("""
        template = "select * from TABLE -- " + "comment " * 1000
        queries = {f"table_{index}": template.replace("TABLE", f"table_{index}") for index in range(2000)}
        names = list(queries)
        sum(len(queries[names[index]]) for index in range(len(names)) if f"table_{index}" in names)
    """)


def test_a_long_list_that_is_passed_to_unknown_code_is_searched_for_tasks(directory, run_migrate):
    source = """
        import vendor
        with $CONSUMER:
            wait = $WAIT
            wait >> $BUILD
        vendor.register([*range(2000), wait])
    """
    write_project(directory, {"mart.py": source})
    assert run_migrate("--dry-run", "--format", "json").verdicts["mart"][0] == "keep"


def test_a_file_that_reaches_the_step_limit_is_reported_as_unread(directory, run_migrate):
    write_project(directory, {"grid.py": "# An Airflow DAG\nGRID = [[None] * 900_000 for _ in range(4000)]"})
    expected = [{"file": "grid.py", "reason": "evaluating it takes more than 500,000 steps"}]
    assert run_migrate("--dry-run", "--format", "json").json["unread"] == expected
