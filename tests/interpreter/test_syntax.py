"""The value of each construct of Python 3.15, and the handling of syntax without a handler."""

import ast
from copy import replace

import pytest

from migrate.interpreter import ConditionalValue, ExternalName, get_options
from migrate.interpreter.handlers import EXPRESSIONS_WITHOUT_HANDLER, NODE_HANDLERS
from migrate.model import UNKNOWN_SUBSTRING, Unknown
from tests.interpreter.helpers import RecordingLibrary, assert_matches_python, interpret
from tests.scan.helpers import scan_files

UNKNOWN_FLAG = "import os\nflag = os.getenv('FLAG')\n"


def get_node_types(base):
    return {node_type for node_type in base.__subclasses__() if node_type.__module__ == "ast"}


def create_library_without_handler(node_type):
    library = RecordingLibrary()
    library.node_handlers = replace(
        NODE_HANDLERS,
        expressions={key: handler for key, handler in NODE_HANDLERS.expressions.items() if key is not node_type},
        statements={key: handler for key, handler in NODE_HANDLERS.statements.items() if key is not node_type},
    )
    return library


def test_every_node_type_has_a_handler_or_an_exemption():
    assert NODE_HANDLERS.expressions.keys() | EXPRESSIONS_WITHOUT_HANDLER == get_node_types(ast.expr)
    assert NODE_HANDLERS.statements.keys() == get_node_types(ast.stmt)


@pytest.mark.parametrize("operator_type", sorted(get_node_types(ast.operator) - {ast.MatMult}, key=str))
def test_every_binary_operator_matches_python(operator_type):
    assert_matches_python(ast.unparse(ast.BinOp(ast.Constant(7), operator_type(), ast.Constant(2))))


@pytest.mark.parametrize("operator_type", sorted(get_node_types(ast.cmpop), key=str))
def test_every_comparison_operator_matches_python(operator_type):
    comparison = ast.Compare(ast.Name("left"), [operator_type()], [ast.Name("right")])
    assert_matches_python(f"left, right = 'a', 'ab'\n{ast.unparse(comparison)}")


def test_operands_of_an_unsupported_expression_escape():
    library = create_library_without_handler(ast.IfExp)
    value = interpret("'a' + 'b' if 1 + 1 else 'c'", library=library).value
    assert value.cause == "a IfExp expression"
    assert library.escaped_values == [2, "ab", "c"]


def test_unsupported_statement_is_reported_and_binds_its_targets():
    library = create_library_without_handler(ast.With)
    value = interpret("with 'a' + 'b' as target:\n    print(undefined)\ntarget", library=library).value
    assert value.cause == "a With statement"
    assert library.escaped_values == ["ab"]
    assert library.skipped_causes == ["a With statement"]
    assert library.error_causes == []


def test_dag_in_an_unsupported_expression_may_have_more_tasks(directory, monkeypatch):
    files = {"a.py": "dag = DAG('a')\nEmptyOperator(task_id='load', dag=dag)\nvalue = dag if True else None"}
    assert scan_files(directory, files).dags[0].is_known_to_lack("other")
    monkeypatch.delitem(NODE_HANDLERS.expressions, ast.IfExp)
    assert not scan_files(directory, files).dags[0].is_known_to_lack("other")


def test_t_string_is_not_a_string_and_its_operands_escape():
    value, library = interpret("name = 'a'\nt'load {name + \"b\"!r:>{2 * 5}}'")
    assert isinstance(value, Unknown)
    assert value.text == UNKNOWN_SUBSTRING
    assert library.escaped_values == ["ab", ">10"]


@pytest.mark.parametrize(
    "statement",
    [
        "note = t'waits in {wait.task_id}'",
        "note = t'waits in {wait}'",
        "assert wait.task_id",
        "assert True, wait.task_id",
        "class Report(sensor=wait): pass",
        "match 1:\n        case 1 if wait.task_id: pass",
    ],
)
def test_referenced_sensor_stays_defined(directory, run_migrate, statement):
    source = "with $CONSUMER:\n    wait = $WAIT\n    wait >> $BUILD\n"
    producer = {"raw.py": "with $PRODUCER:\n    $COPY"}
    scan_files(directory, {**producer, "a.py": source})
    assert "\n-    wait = " in run_migrate("--dry-run").out
    scan_files(directory, {**producer, "a.py": f"{source}    {statement}"})
    assert "\n-    wait = " not in run_migrate("--dry-run").out


@pytest.mark.parametrize(
    "code",
    [
        "[*row for row in [[1, 2], [], (3,)]]",
        "{*row for row in [['a', 'b'], 'bc']}",
        "{**row for row in [{'a': 1, 'b': 2}, {'a': 3}]}",
        "tuple(*row for row in [[1, 2], [3]] if len(row) > 1)",
        "[*range(count) for row in [[1, 2], [3]] for count in row]",
    ],
)
def test_unpacking_in_comprehensions(code):
    assert_matches_python(code)


@pytest.mark.parametrize("expression", ["{*row for row in ['ab', 'bc'] if flag}", "{name for name in 'abc' if flag}"])
def test_set_keeps_every_conditional_element(expression):
    elements = interpret(f"{UNKNOWN_FLAG}list({expression})").value
    assert all(isinstance(element, ConditionalValue) for element in elements)
    assert [element.value for element in elements] == ["a", "b", "c"]


def test_unpacking_an_unknown_iterable_keeps_the_known_elements():
    known, unknown = interpret(f"{UNKNOWN_FLAG}[*row for row in [['a'], flag]]").value
    assert known == "a"
    assert isinstance(unknown, ConditionalValue)


def test_lazy_imports():
    code = (
        "lazy import config\nlazy from config import NAME as name\nlazy import requests\n(config.NAME, name, requests)"
    )
    assert interpret(code, {"config.py": "NAME = 'a'"}).value == ("a", "a", ExternalName("requests"))


@pytest.mark.parametrize(
    ("code", "expected_cause"),
    [
        ("type Rows[T] = list[Undefined]\nRows", "a type alias"),
        ("def get[T]():\n    return T\nget()", "a type parameter"),
        ("def get[*Ts, **P]():\n    return Ts and P\nget()", "a type parameter"),
        ("class Box[T]:\n    def get(self): return T\nBox[int]().get()", "a type parameter"),
        ("class Box:\n    def get[T](self): return T\nBox().get()", "a type parameter"),
    ],
)
def test_type_names_are_bound(code, expected_cause):
    value, library = interpret(code)
    assert value.cause == expected_cause
    assert library.error_causes == []


def test_type_parameters_are_local_to_their_definition():
    assert_matches_python("""
        T = 'outer'
        class Base[T]:
            def get(self): return 'base'
        class Child[T](Base[T]):
            def get[U](self): return super().get() + '_child'
        (T, Child().get())
    """)


def test_async_statements():
    assert_matches_python("""
        import asyncio
        events = []
        class Connection:
            async def __aenter__(self):
                events.append('enter')
                return 'cursor'
            async def __aexit__(self, *exception):
                events.append('exit')
        async def double(number):
            return number * 2
        async def generate_numbers():
            yield 1
            yield await double(2)
        async def main():
            async with Connection() as cursor:
                async for number in generate_numbers():
                    events.append(f'{cursor}{number}')
                else:
                    events.append('else')
            return [await double(number) async for number in generate_numbers()]
        (asyncio.run(main()), events)
    """)


def test_custom_awaitable_is_reported_as_skipped_code():
    value, library = interpret("""
        class Future:
            def __await__(self): yield
        async def main():
            return await Future()
        main()
    """)
    assert isinstance(value, Unknown)
    assert library.skipped_causes == ["an Await expression"]


def test_assert_evaluates_its_test():
    assert_matches_python("names = ['a', 'b']\nassert (last := names.pop()), 'empty'\n(names, last)")


@pytest.mark.parametrize(("test", "expected"), [("True", ("body",)), ("False", ("body", "handler"))])
def test_failing_assert_may_reach_a_handler(test, expected):
    code = f"try:\n    assert {test}\n    name = 'body'\nexcept AssertionError:\n    name = 'handler'\nname"
    assert get_options(interpret(code).value) == expected


def test_class_keywords_reach_init_subclass():
    assert_matches_python("""
        class Base:
            def __init_subclass__(cls, prefix, suffix='z'):
                cls.name = prefix + suffix
        class Child(*[Base], metaclass=type, **{'prefix': 'a'}): pass
        Child.name
    """)


def test_class_keywords_for_an_external_base_escape():
    code = "import abc, external\nclass Child(external.Base, metaclass=abc.ABCMeta, name='a' + 'b'): pass\nChild"
    assert interpret(code).library.escaped_values == ["ab"]


@pytest.mark.parametrize("subject", [0, 1, 2, 20])
def test_match_guards(subject):
    assert_matches_python(f"""
        match {subject}:
            case 1 if False: name = 'never'
            case 1 | 2 as number if number > 1: name = f'small {{number}}'
            case number if number > 10: name = f'large {{number}}'
            case _: name = 'other'
        name
    """)


def test_unknown_guard_keeps_the_later_cases():
    code = "match 1:\n    case 1 if flag: name = 'a'\n    case 1: name = 'b'\n    case _: name = 'c'\nname"
    assert get_options(interpret(UNKNOWN_FLAG + code).value) == ("a", "b")


def test_each_case_has_its_own_captures():
    code = "match {'a': 1}:\n    case {**rest}: name = rest\n    case rest: name = 'other'\nname"
    captured, other = get_options(interpret(code).value)
    assert (captured.cause, other) == ("a pattern", "other")


@pytest.mark.parametrize(
    "code",
    [
        "config = frozendict({'a': 1}, b=2)\n(config['a'], config.get('c', 3), list(config.items()), dict(**config))",
        "config = alias = frozendict(a=1)\nconfig |= {'b': 2}\n(dict(config), dict(alias))",
        "config = frozendict(a=1)\n[isinstance(value, dict) for value in (config, config | {}, {} | config)]",
        "import copy\n[isinstance(value, frozendict) for value in ({}, frozendict().copy(), copy.copy(frozendict()))]",
        "UNSET = sentinel('UNSET')\n[value is UNSET for value in (UNSET, None, 'UNSET', [], sentinel('UNSET'))]",
        "UNSET = sentinel('UNSET')\n(repr(UNSET), UNSET.__name__, bool(UNSET), UNSET == UNSET, UNSET is None)",
        "UNSET = sentinel('UNSET')\ndef get(name=UNSET):\n    return 'a' if name is UNSET else name\n(get(), get('b'))",
    ],
)
def test_frozendict_and_sentinel(code):
    assert_matches_python(code)
