"""Files are decoded as the DAG or Airflow decodes them, and one that cannot be makes the analysis incomplete."""

import pytest

from tests.scan.helpers import analyze_task, scan_files

QUERY = "select * from café.sales where day = '{{ ds }}'\r\n"
PREAMBLE = "import codecs, io, json, os, yaml\nfrom pathlib import Path\nFILE = Path(__file__).parent / 'data'\n"


def analyze_query(directory, expression):
    return analyze_task(directory, f"{PREAMBLE}SQLExecuteQueryOperator(task_id='t', conn_id='dw', sql={expression})")


@pytest.mark.parametrize(
    ("encoding", "expression"),
    [
        ("utf-16", "FILE.read_text(encoding='utf-16')"),
        ("utf-16", "FILE.read_text('utf-16')"),
        ("utf-16-le", "FILE.open(encoding='utf-16-le').read()"),
        ("utf-16", "open(FILE, 'r', -1, 'utf-16').read()"),
        ("utf-16", "codecs.open(FILE, 'rb', 'utf-16').read()"),
        ("utf-16", "FILE.read_bytes().decode('utf-16')"),
        ("utf-8", "open(FILE, 'rb').read().decode()"),
        ("cp1252", "io.open(FILE, encoding='cp1252').read()"),
        ("utf-8-sig", "FILE.read_text(encoding='utf-8-sig')"),
        ("utf-8-sig", "FILE.read_text()"),
    ],
)
def test_a_query_is_decoded_with_the_encoding_of_the_call(directory, encoding, expression):
    (directory / "data").write_text(QUERY, encoding)
    task = analyze_query(directory, expression)
    assert [(read.kind, read.name) for read in task.date_reads] == [("context", "ds")]
    assert [access.name for access in task.accesses] == ["café.sales"]


@pytest.mark.parametrize(
    "expression",
    [
        "FILE.read_text()",
        "FILE.read_text(encoding=os.environ['ENCODING'])",
        "FILE.read_text(encoding='no-such-codec')",
        "FILE.read_bytes().decode()",
        "'query.sql'",
    ],
)
def test_an_undecodable_query_may_read_dates(directory, expression):
    for name in ("data", "query.sql"):
        (directory / name).write_text(QUERY, "utf-16")
    assert {read.kind for read in analyze_query(directory, expression).date_reads} == {"unsure"}


@pytest.mark.parametrize(
    ("encoding", "expression"),
    [
        ("utf-16", "json.load(open(FILE, 'rb'))"),
        ("utf-16", "yaml.safe_load(FILE.read_bytes())"),
        ("utf-8-sig", "yaml.safe_load(open(FILE))"),
        ("latin-1", "json.load(open(FILE, encoding='latin-1'))"),
    ],
)
def test_a_configuration_file_is_decoded_as_its_parser_does(directory, encoding, expression):
    (directory / "data").write_text('{"id": "café"}', encoding)
    assert list(scan_files(directory, {"a.py": f"{PREAMBLE}DAG({expression}['id'])"}).dags_by_id) == ["café"]


@pytest.mark.parametrize("name", ["run.sh", "run.py", "run"])
def test_an_undecodable_script_makes_the_analysis_incomplete(directory, name):
    (directory / name).write_text("#!/bin/sh\n\n# café\n", "latin-1")
    task = analyze_task(directory, f"BashOperator(task_id='t', bash_command='./{name} --all')")
    assert task.date_limit.cause == "a script is too large or unreadable"
