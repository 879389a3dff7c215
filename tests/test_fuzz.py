"""Mutates the syntax trees of DAG files at random. No command may crash or report an error on the result."""

import ast
import copy
import os
import random
import shutil
import textwrap

import pytest

from tests.integration.random_projects import build_random_project
from tests.projects import VERSIONS, expand_source, read_cases, write_project

EDGE_CASE_SOURCE = """
    None; 0; -1; 1.5; 1e400; True; ''; b'x'; ...; (); []; {}; {1}; {'a': []}; [[None]]; (1, 'a'); {**x}; [*x]; x.y.z; x(); x[0]
    lambda: 0; lambda *a, **k: a; (y for y in x); x if y else None; x or 'a'; f'{x}'; f'{x!r:>{y}}'; 'a' % x; -x; not x
    range(3); slice(1); object(); type('A', (), {}); dict; print; locals(); globals(); __file__; x @ y; 10 ** 99; '{{'; '{% x %}'
    '{{ ds'; '\\ud800'; '\\x00'; 'a/../../b.sql'; '* * * * *'; '0 0 31 2 *'; '@once'; timedelta(0); timedelta(days=-1)
    timedelta(days=10**8); timedelta(microseconds=1); datetime(1, 1, 1); datetime(9999, 12, 31); datetime.now(); DAG; DAG('d')
    __import__('os').environ['A']; [ExternalTaskSensor(task_id='s', external_dag_id='raw')]; {'depends_on_past': x}; set(); x[::0]
"""
EDGE_CASE_EXPRESSIONS = [statement.value for statement in ast.parse(textwrap.dedent(EDGE_CASE_SOURCE)).body]
WRAPPER_STATEMENTS = ["if x: 0", "for i in (1, 2): 0", "for i in x: 0", "try: 0\nexcept E: 0"]
CASES = list(read_cases())
ROUND_COUNT = int(os.environ.get("MIGRATE_FUZZ_ROUNDS", 40))


def find_mutable_fields(tree):
    """Return `(node, field_name)` for each field that contains an expression or a non-empty list."""
    return [
        (node, field_name)
        for node in ast.walk(tree)
        for field_name, value in ast.iter_fields(node)
        if isinstance(value, ast.expr | list) and value
    ]


def choose_expression(rng, tree):
    """Return a copy of one of `EDGE_CASE_EXPRESSIONS`, or of an expression that `tree` evaluates."""
    tree_expressions = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    ]
    candidates = rng.choice([EDGE_CASE_EXPRESSIONS, tree_expressions or EDGE_CASE_EXPRESSIONS])
    return copy.deepcopy(rng.choice(candidates))


def mutate_tree(rng, tree):
    """Replace an expression, wrap a statement in a compound statement, or move an item within a list."""
    node, field_name = rng.choice(find_mutable_fields(tree))
    replacement = choose_expression(rng, tree)
    value = getattr(node, field_name)
    if not isinstance(value, list):
        setattr(node, field_name, replacement)
        return
    index = rng.randrange(len(value))
    if isinstance(value[index], ast.expr):
        value[index] = replacement
    elif isinstance(value[index], ast.stmt) and rng.random() < 0.6:
        wrapper = ast.parse(rng.choice(WRAPPER_STATEMENTS)).body[0]
        wrapper.body = [value[index]]
        value[index] = wrapper
    elif len(value) > 1:
        new_index = rng.randrange(len(value))
        value.insert(new_index, value.pop(index))


def mutate_source(rng, source):
    """Return `source` after one to four mutations, or unchanged if the mutated tree cannot be unparsed."""
    tree = ast.parse(source)
    for _ in range(rng.randint(1, 4)):
        mutate_tree(rng, tree)
    try:
        return f"# as written\n{ast.unparse(ast.fix_missing_locations(tree))}\n"
    except ValueError, AttributeError:
        return source


@pytest.mark.parametrize("seed", range(4))
def test_no_command_crashes(seed, directory, run_migrate):
    for round_index in range(ROUND_COUNT):
        rng = random.Random(f"{seed} {round_index}")
        case = rng.choice(CASES)
        uses_case_files = case.loads and rng.random() < 0.8
        files = dict(case.files) if uses_case_files else build_random_project(rng)
        file_name = rng.choice([name for name, text in files.items() if name.endswith(".py") and text])
        files[file_name] = mutate_source(rng, expand_source(files[file_name], case.major))
        project_directory = write_project(directory / str(round_index), files, case.major)
        report_file = project_directory / rng.choice(["report.md", "report.html"])
        for arguments in (["check", "--fix", "--dry-run"], ["--accept", "all", "--report", report_file]):
            outcome = run_migrate(*arguments, project_directory, "--airflow-version", VERSIONS[case.major])
            assert outcome.status in (0, 1), (project_directory, outcome.err)
        shutil.rmtree(project_directory)
