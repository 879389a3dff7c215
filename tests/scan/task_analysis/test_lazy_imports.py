"""Jinja and sqlglot are slow to import, so each loads only for a query that needs it."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT

SCRIPT = """
import sys
from pathlib import Path
from migrate.scan import get_access_use
from tests.scan.helpers import analyze_task

task = analyze_task(Path({directory!r}), 'SQLExecuteQueryOperator(task_id="t", sql="{sql}")')
{query}
print(*(name for name in ("jinja2", "sqlglot") if name in sys.modules))
"""


@pytest.mark.parametrize(
    ("sql", "query", "expected"),
    [
        ("SELECT * FROM t", "task.date_reads, task.accesses", []),
        ("SELECT {{ ds }} FROM t", "task.accesses", []),
        ("SELECT {{ ds }} FROM t", "task.date_reads", ["jinja2"]),
        ("SELECT * FROM t", "get_access_use(task.accesses[0])", ["sqlglot"]),
    ],
)
def test_a_library_is_imported_only_on_demand(directory, sql, query, expected):
    script = SCRIPT.format(directory=str(directory), sql=sql, query=query)
    output = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert output.split() == expected
