"""The database that a query runs on."""

from typing import NamedTuple

BIGQUERY = "bigquery"
"""The dialect of BigQuery, and the name of its default connection."""

_DIALECT_NAMES = (
    *("bigquery", "postgres", "mysql", "snowflake", "redshift", "trino", "presto", "hive"),
    *("oracle", "sqlite", "clickhouse", "duckdb", "databricks", "spark", "athena"),
)
_DIALECTS_BY_KEYWORD = {**{name: name for name in _DIALECT_NAMES}, "mssql": "tsql", "psycopg": "postgres"}


class Database(NamedTuple):
    """Each field is None if it is unknown."""

    connection: str | None
    dialect: str | None  # as sqlglot names it


UNKNOWN_DATABASE = Database(connection=None, dialect=None)
BIGQUERY_DATABASE = Database(connection=BIGQUERY, dialect=BIGQUERY)


def infer_dialect(name: str) -> str | None:
    """Return the SQL dialect that the `name` of an operator, hook or driver implies."""
    lowercase_name = name.lower()
    for keyword, dialect in _DIALECTS_BY_KEYWORD.items():
        if keyword in lowercase_name:
            return dialect
    return None
