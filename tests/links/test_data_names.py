import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.links.data_dependencies import DataDependency, TaskAccess
from migrate.links.data_names import may_be_same
from migrate.links.data_overlaps import AccessTable
from migrate.model import UNKNOWN_SUBSTRING, Access, SourceRange
from migrate.scan.task_analysis.data.paths import normalize_path
from migrate.scan.task_analysis.data.sql import mask_templates, normalize_table_name


def compare_accesses(write, read):
    """Return whether `read` returns the data of `write`: "yes", "maybe" or "no"."""
    if not may_be_same(write, read):
        return "no"
    if DataDependency(None, "", write, None, "", read).is_certain:
        return "yes"
    return "maybe"


def build_path_access(path, *, writes):
    return Access(writes, "path", normalize_path(path), None, SourceRange("", 0))


def build_table_access(table_and_connection, *, writes):
    """`table_and_connection` has the form `table@connection`. An empty connection is unknown."""
    table, connection = table_and_connection.split("@")
    return Access(writes, "table", normalize_table_name(mask_templates(table)), connection or None, SourceRange("", 0))


@pytest.mark.parametrize(
    ("write_name", "read_name", "expected"),
    [
        ("s3://b/raw/{{ ds }}.csv", "s3a://b/raw/{{ds}}.csv", "yes"),
        ("s3://b/raw/{{ ds }}/x.csv", "s3://b/raw/", "yes"),
        ("s3://b/raw/sales_1.csv", "s3://b/raw/sales_*.csv", "yes"),
        ("s3://b/raw/a.csv", "s3://b/raw/*.parquet", "no"),
        ("s3://b/raw/{{ ds }}/a.csv", "s3://b/raw/{{ ds }}/b.csv", "no"),
        ("/data/in/{{ ds }}.csv", "/data/in/countries.csv", "maybe"),
        ("s3://b/raw/{{ ds }}.csv", "s3://b/raw/{{ macros.ds_add(ds, -7) }}.csv", "maybe"),
        ("s3://{{ var.value.eu }}/raw/x.csv", "s3://{{ var.value.us }}/raw/x.csv", "maybe"),
        ("/tmp/data.csv", "/tmp/data.csv", "maybe"),
    ],
)
def test_paths_are_compared_by_segment(write_name, read_name, expected):
    write = build_path_access(write_name, writes=True)
    read = build_path_access(read_name, writes=False)
    assert compare_accesses(write, read) == expected


@pytest.mark.parametrize(
    ("write_name", "read_name", "expected"),
    [
        ("s.t@a", "db.S.T@a", "yes"),
        ("public.t@a", "db.public.t@a", "yes"),
        ("s.t_{{ ds_nodash }}@a", "s.t_{{ds_nodash}}@a", "yes"),
        ("s.t@a", "t@a", "maybe"),
        ("s.t@a", "s.t@b", "maybe"),
        ("s.t@", "s.t@", "maybe"),
        ("dev.s.t@a", "live.s.t@a", "no"),
    ],
)
def test_tables_are_compared_by_identifier_and_connection(write_name, read_name, expected):
    write = build_table_access(write_name, writes=True)
    read = build_table_access(read_name, writes=False)
    assert compare_accesses(write, read) == expected


def mask_substring(data, name):
    """Return `name` with a drawn substring, possibly empty or all of it, replaced by UNKNOWN_SUBSTRING."""
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(name))] * 2)))
    return name[:start] + UNKNOWN_SUBSTRING + name[end:]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data(), st.lists(st.text("abя_1", min_size=1, max_size=4), min_size=1, max_size=4), st.booleans())
def test_two_partially_known_names_of_one_path_overlap(data, segments, is_read_known):
    path = "/".join(segments)
    read_path = path if is_read_known else mask_substring(data, path)
    write = TaskAccess(None, "write", build_path_access(f"s3://{mask_substring(data, path)}", writes=True))
    read = TaskAccess(None, "read", build_path_access(f"s3://{read_path}", writes=False))
    assert write in AccessTable([write]).find_overlaps(read.access)
    assert read in AccessTable([read]).find_overlaps(write.access)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data(), st.text("abя_1", min_size=1, max_size=6), st.booleans())
def test_two_partially_known_names_of_one_table_overlap(data, table, is_read_known):
    read_table = table if is_read_known else mask_substring(data, table)
    write = TaskAccess(None, "write", build_table_access(f"s.{mask_substring(data, table)}@a", writes=True))
    read = TaskAccess(None, "read", build_table_access(f"s.{read_table}@a", writes=False))
    assert write in AccessTable([write]).find_overlaps(read.access)
    assert read in AccessTable([read]).find_overlaps(write.access)
