"""Searches of a string are cached across tasks and projects, but their results belong to one task."""

from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.model import UNKNOWN_SUBSTRING
from migrate.scan.task_analysis.file_index import FileIndex
from tests.interpreter.helpers import ROOT, MemoryFiles
from tests.scan.helpers import analyze_task, scan_with_analyzer

FILES = MemoryFiles(dict.fromkeys(["a/load.sql", "b/load.sql", "b/a/load.sql", "b/lint.sql"], ""))
COMPONENTS = st.sampled_from(["a", "b", "load.sql", f"l{UNKNOWN_SUBSTRING}.sql", UNKNOWN_SUBSTRING])
QUERIES = st.tuples(st.lists(COMPONENTS, min_size=1, max_size=3).map("/".join), st.integers(1, 2))


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(queries=st.lists(QUERIES, min_size=2, max_size=10))
def test_file_matches_do_not_depend_on_earlier_queries(queries):
    shared_index = FileIndex(FILES, ROOT)
    for path, min_component_count in [*queries, *((path, 3 - count) for path, count in queries), *queries]:
        matches = shared_index.find_best_matches(path, min_component_count)
        assert matches == FileIndex(FILES, ROOT).find_best_matches(path, min_component_count)
        matches.append("added by the caller")


def test_equal_commands_are_reported_at_their_own_locations(directory):
    source = "with DAG('{}', schedule='@daily'):\n    BashOperator(task_id='t', bash_command='run $(date +%H)')"
    project, analyzer = scan_with_analyzer(directory, {f"{name}.py": source.format(name) for name in "ab"})
    assert len(project.dags) == 2
    for dag in project.dags:
        (read,) = analyzer.get_date_reads(dag.tasks["t"])
        assert (read.kind, read.location.file) == ("clock", dag.entry_file)


def test_equal_commands_start_the_script_of_the_current_scan(directory):
    code = "BashOperator(task_id='t', bash_command='bash jobs/load.sh now')"
    with_clock = analyze_task(directory, code, {"jobs/load.sh": "run $(date +%H)"})
    assert [read.kind for read in with_clock.date_reads] == ["clock"]
    assert analyze_task(directory, code, {"jobs/load.sh": "run"}).date_reads == ()


def test_each_task_with_an_unknown_script_is_incomplete(directory):
    code = "import os\nBashOperator(task_id='t', bash_command=f\"python {os.environ['JOB']}.py --all\")"
    limits = [analyze_task(directory, code).date_limit.cause for _ in range(2)]
    assert limits == ["the name of a script is known only at run time"] * 2
