"""The values that the interpreter computes, those that stay unknown, and its limits."""

import pytest

from tests.interpreter.helpers import interpret
from tests.scan.helpers import scan_files


def scan_dag_id(directory, code):
    *statements, expression = code.split("\n")
    (dag,) = scan_files(directory, {"a.py": "\n".join([*statements, f"DAG({expression}, schedule=None)"])}).dags
    return dag.name


@pytest.mark.parametrize(
    "code",
    [
        "'{}_{x:02d}'.format('A'.lower(), x=3) + '%(k)s' % {'k': '_z'}",
        "'_'.join(sorted({'b': 1, 'a': 2})[::-1]) + str(len([x for x in range(9) if x % 2]))",
        "a = 'x'\na += 'y'\nb, *c = a, 'p', 'q'\nb + c[-1]",
        "def f(a, *rest, b='d', **more):\n    return a + rest[0] + b + more['c']\nf(*'xy', **{'c': 'z'})",
        "class A:\n    n = 'a'\n    def m(s): return s.n\nclass B(A):\n    n = 'b'\n    def m(s): return super().m() * 2\nB().m()",
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: str\n    y: str = 'y'\nA('x').x + A('x').y",
        "import functools, operator\n''.join(functools.reduce(operator.iadd, [['a'], ['b']], []))",
        "try:\n    n = {'a': 'x'}['a']\nfinally:\n    n += 'y'\nn",
        "match 'b':\n    case 'a': n = 'one'\n    case 'b' | 'c': n = 'two'\nn",
        "import datetime as d\n(d.date(2024, 2, 28) + d.timedelta(2)).strftime('d%m%d')",
        "n = 'a'\nwhile len(n) < 4:\n    n += n\nn",
    ],
)  # fmt: skip
def test_dag_id_matches_python(directory, code):
    *statements, expression = code.split("\n")
    namespace = {}
    exec("\n".join(statements), namespace)
    assert scan_dag_id(directory, code) == eval(expression, namespace)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import os\nf\"load_{os.getenv('A', 'x')}_daily\"", "load_*_daily"),
        ("import os\nn = 'a_one'\nif os.getenv('A'):\n    n = 'a_two'\nn", "a_*"),
        ("Variable.get('name', default_var='x')", "*"),
        ("'_'.join({'a', 'b'})", "*"),
        ("def f(): return f()\nf()", "*"),
        ("str(10 ** 10 ** 10)", "*"),
        ("'x' * 10 ** 12", "*"),
    ],
)
def test_unknown_parts_of_a_dag_id_are_wildcards(directory, code, expected):
    assert scan_dag_id(directory, code) == expected


@pytest.mark.parametrize(
    "code", ["while True: pass", "for n in range(10**18): x = n", "f = lambda: [f(), f(), f()]\nf()"]
)
def test_evaluation_of_an_infinite_loop_or_recursion_terminates(directory, code):
    project = scan_files(directory, {"a.py": f"{code}\nDAG('a')", "b.py": "DAG('b')"})
    assert "b" in project.dags_by_id
    assert "a" in project.dags_by_id or "steps" in project.unread_files[0].reason


def test_import_cycle_is_resolved(directory):
    files = {"a.py": "from b import B\nA = 'a'\nDAG(A + B)", "b.py": "import a\nB = 'b'"}
    assert list(scan_files(directory, files).dags_by_id) == ["ab"]


def test_chain_of_a_thousand_tasks_converts(directory, run_migrate):
    names = [f"t{number}" for number in range(1000)]
    tasks = "".join(f"    {name} = EmptyOperator(task_id='{name}')\n" for name in names)
    scan_files(
        directory,
        {"raw.py": "with $PRODUCER:\n    $COPY", "a.py": f"with $CONSUMER:\n{tasks}    $WAIT >> {' >> '.join(names)}"},
    )
    assert run_migrate("--format", "json", "--airflow-version", "2.10").verdicts == {"mart": ("convert",)}


def test_tasks_in_both_branches_are_conditional(directory):
    code = "import os\nwith $CONSUMER:\n    $BUILD\n    if os.getenv('A'):\n        $WAIT\n    else:\n        $COPY"
    (dag,) = scan_files(directory, {"a.py": code}).dags
    assert {task.id: bool(task.conditional) for task in dag.tasks.values()} == {
        "build": False,
        "wait": True,
        "copy": True,
    }


def test_module_state_is_not_shared_between_dag_files(directory):
    helper = "class Last:\n    dag = None\ndef make(name):\n    Last.dag = DAG(name if Last.dag is None else 'second')"
    files = {"lib.py": helper, **{f"{name}.py": f"import lib  # dag\nlib.make('{name}')" for name in "ab"}}
    assert list(scan_files(directory, files).dags_by_id) == ["a", "b"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[path.name for path in root.rglob('*.json')]", ["a.json", "b.json"]),
        ("glob.glob(f'{root}/config/*/*.json')", ["/project/config/nested/b.json"]),
        ("os.listdir(root / 'config')", ["a.json", "nested"]),
        ("((root / 'config').is_dir(), os.path.isfile(root / 'config'))", (True, False)),
        ("json.load(open(root / 'config/a.json'))", {"name": "a"}),
        ("tomllib.loads((root / 'c.toml').read_text())", {"name": "c"}),
    ],
)
def test_project_files_are_read(expression, expected):
    files = {"config/a.json": '{"name": "a"}', "config/nested/b.json": "{}", "c.toml": "name = 'c'"}
    code = f"import glob, json, os, pathlib, tomllib\nroot = pathlib.Path(__file__).parent\n{expression}"
    assert interpret(code, files).value == expected


def test_cyclic_yaml_is_unknown():
    assert interpret("import yaml\nyaml.safe_load('&a [*a]')").value.cause == "a data file that cannot be parsed"
