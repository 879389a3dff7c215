"""Determines how a query uses a table, by parsing it. Importing this module loads sqlglot."""

import logging
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple, cast

import sqlglot
from sqlglot import exp

from migrate.model import PROCEDURE, UNKNOWN_QUERY, AccessUse, SqlQuery
from migrate.scan.task_analysis.data.sql import find_replaced_tables, is_read_only, normalize_table_name, strip_comments

MAX_QUERY_LENGTH = 200_000

# sqlglot backtracks exponentially on some queries, such as a series of joins without conditions.
_BASE_NODE_LIMIT = 10_000
_DIALECT_MARKERS = {
    "mysql": re.compile("`"),
    "bigquery": re.compile("`"),
    "tsql": re.compile(r"\]\.\[|\btop\b", re.IGNORECASE),
    "snowflake": re.compile(r"\s@\w|\bqualify\b", re.IGNORECASE),
}
# sqlglot represents a statement that it cannot parse as a `Command`. Those with these keywords return no data, and
# change none except as `find_replaced_tables` reports.
_COMMANDS_WITHOUT_DATA = {
    *("alter", "analyze", "comment", "commit", "end", "explain", "grant", "lock", "msck", "optimize", "refresh"),
    *("rename", "reset", "revoke", "rollback", "set", "show", "use", "vacuum", "call", "exec"),
}
_PROCEDURE_COMMANDS = {"call", "exec"}
_ROW_MODIFYING_STATEMENTS = (exp.Update, exp.Delete, exp.Merge, exp.TruncateTable, exp.Drop)
_PROBE_FUNCTIONS = (exp.Count, exp.Max, exp.Min, exp.Exists)
_BUILTIN_FUNCTION = re.compile(r"pg_|set_config|setval|nextval|jsonb?_|regexp_|numbers$", re.IGNORECASE)


class TableKey(NamedTuple):
    name: str
    writes: bool


class _TableRole(NamedTuple):
    use: AccessUse
    writes: bool


class ParsedQuery(NamedTuple):
    uses: Mapping[TableKey, AccessUse]
    is_complete: bool  # every statement that may name a table was parsed
    is_probe: bool  # it only counts rows or looks up an extreme value, as a test of freshness does


def get_table_use(query: SqlQuery, table: str, *, writes: bool) -> AccessUse:
    """Return "unsure" if `table` may be in a part of `query` that cannot be parsed, or if `query` is too long."""
    uses, is_complete, _ = parse_query(query)
    return uses.get(TableKey(table, writes), "none" if is_complete else "unsure")


@cache
def parse_query(query: SqlQuery) -> ParsedQuery:
    statements = _parse_statements(query)
    uses: dict[TableKey, AccessUse] = {}
    temporary_tables: set[str] = set()
    created_tables: set[str] = set()
    for statement in statements or ():
        _add_statement_uses(statement, uses, temporary_tables, created_tables)
    for name in find_replaced_tables(strip_comments(query.text.lower())):
        uses[TableKey(name, writes=True)] = "data"
    for key in uses:
        if key.name in temporary_tables:
            uses[key] = "none"
    if statements is None:
        uses.update(dict.fromkeys(_list_unparsed_keys(query.text), "possible"))
    is_probe = bool(statements) and all(map(_is_probe, statements or ()))
    is_complete = statements is not None and TableKey(UNKNOWN_QUERY, writes=True) not in uses
    return ParsedQuery(uses, is_complete, is_probe)


def _list_unparsed_keys(text: str) -> list[TableKey]:
    keys = [TableKey(UNKNOWN_QUERY, writes=False)]
    if not is_read_only(text):
        keys.append(TableKey(UNKNOWN_QUERY, writes=True))
    return keys


def _add_statement_uses(
    statement: exp.Expression, uses: dict[TableKey, AccessUse], temporary_tables: set[str], created_tables: set[str]
) -> None:
    """`created_tables` are those that earlier statements created, so they hold no rows from another task."""
    uses.update(dict.fromkeys(_find_unnamed_tables(statement), "possible"))
    defines_view = isinstance(statement, exp.Create) and _get_creation_use(statement) == "view"
    new_tables = set()
    for table in statement.find_all(exp.Table):
        if isinstance(table.this, exp.Func) or _is_cte_reference(table):
            continue
        name = normalize_table_name(".".join(part.name for part in table.parts))
        use, writes = _get_role(table)
        key = TableKey(name, writes)
        if not name or (not writes and name in created_tables):
            continue
        if writes and isinstance(statement, exp.Create) and statement.kind == "TABLE":
            if statement.find(exp.TemporaryProperty):
                temporary_tables.add(name)
            if not statement.args.get("exists"):
                new_tables.add(name)
            elif use == "data" and uses.get(key) != "clears":
                use = "unsure"  # `IF NOT EXISTS` fills the table only once, unless it was dropped
        if writes and table.parent and table.parent.args.get("temporary"):
            temporary_tables.add(name)
        if defines_view and not writes:
            use = "possible"  # whoever queries the view reads the table
        # Only `DROP` cancels an earlier statement's use of the rows.
        if isinstance(statement, exp.Drop) or (uses.get(key) != "data" and (use != "none" or key not in uses)):
            uses[key] = use
        if writes and name not in created_tables and table.find_ancestor(*_ROW_MODIFYING_STATEMENTS):
            uses.setdefault(TableKey(name, writes=False), "clears")
    created_tables |= new_tables


def _find_unnamed_tables(statement: exp.Expression) -> Iterator[TableKey]:
    """Yield a placeholder for the tables that `statement` accesses without naming them."""
    keyword = statement.name.lower() if isinstance(statement, exp.Command) else None
    if keyword in _PROCEDURE_COMMANDS or isinstance(statement, exp.Execute) or _calls_user_function(statement):
        yield TableKey(PROCEDURE, writes=False)
        yield TableKey(PROCEDURE, writes=True)
    elif keyword == "refresh":
        yield TableKey(UNKNOWN_QUERY, writes=False)  # the definition of the materialized view
    elif isinstance(statement, (exp.Column, exp.Alias)) or (keyword and keyword not in _COMMANDS_WITHOUT_DATA):
        # A statement that is only a masked template parses as a column.
        yield TableKey(UNKNOWN_QUERY, writes=False)
        yield TableKey(UNKNOWN_QUERY, writes=True)
    elif any(_is_user_function(table.this) for table in statement.find_all(exp.Table)):
        yield TableKey(PROCEDURE, writes=False)


def _calls_user_function(statement: exp.Expression) -> bool:
    """`SELECT refresh_sales()` is how PostgreSQL calls a function for its side effects."""
    if not isinstance(statement, exp.Select) or statement.find(exp.From):
        return False
    return any(map(_is_user_function, statement.find_all(exp.Anonymous)))


def _is_user_function(node: exp.Expression | None) -> bool:
    return isinstance(node, exp.Anonymous) and not _BUILTIN_FUNCTION.match(node.name)


def _is_cte_reference(table: exp.Table) -> bool:
    """A CTE is visible in its statement and in later CTEs. Only a recursive one is visible in its own definition."""
    if table.db:
        return False
    name = table.name.casefold()
    enclosing_ctes = []
    node: exp.Expression = table
    while node.parent:
        node = cast("exp.Expression", node.parent)
        if isinstance(node, exp.CTE):
            enclosing_ctes.append(node)
        elif clause := node.args.get("with_"):
            for cte in clause.expressions:
                if not clause.recursive and any(cte is enclosing_cte for enclosing_cte in enclosing_ctes):
                    break
                if cte.alias.casefold() == name:
                    return True
    return False


def _is_probe(statement: exp.Expression) -> bool:
    if not isinstance(statement, exp.Select) or statement.args.get("group") or statement.args.get("into"):
        return False
    results = [node for column in statement.expressions for node in column.find_all(exp.AggFunc, exp.Exists)]
    if any(node.find_ancestor(exp.Window) for node in results):
        return False
    return bool(results) and all(isinstance(node, _PROBE_FUNCTIONS) for node in results)


def _get_role(table: exp.Table) -> _TableRole:
    node: exp.Expression = table
    if isinstance(table.parent, exp.Schema):  # the table has a column list
        node = table.parent
    clause = node.parent
    if isinstance(clause, (exp.TruncateTable, exp.Drop)):
        return _TableRole("clears", writes=True)
    if node.arg_key == "this":  # the table is the target of `clause`
        match clause:
            case exp.Insert() | exp.Into():
                return _TableRole("data", writes=True)
            case exp.Merge() if clause.find(exp.Insert):
                return _TableRole("data", writes=True)
            case exp.Update() | exp.Merge():
                return _TableRole("updates", writes=True)
            case exp.Create():
                return _TableRole(_get_creation_use(clause), writes=True)
            case exp.Copy():
                is_copy_from = bool(clause.args.get("kind"))
                return _TableRole("data", writes=is_copy_from)
            case exp.Delete() | exp.Alter():
                return _TableRole("clears", writes=True)
    if table.find_ancestor(exp.Select, exp.Insert, exp.Update, exp.Merge, exp.Delete, exp.Clone, exp.Copy):
        return _TableRole("data", writes=False)
    return _TableRole("none", writes=False)


def _get_creation_use(statement: exp.Create) -> AccessUse:
    if not statement.expression and not statement.args.get("clone"):
        return "none"
    if statement.kind == "TABLE" or statement.find(exp.MaterializedProperty):
        return "data"
    return "view"


def _parse_statements(query: SqlQuery) -> list[exp.Expression] | None:
    """Return the statements in the first plausible dialect that parses `query`, or None."""
    if len(query.text) >= MAX_QUERY_LENGTH:
        return None
    logging.getLogger("sqlglot").setLevel(logging.CRITICAL)
    likely_dialects = [dialect for dialect, marker in _DIALECT_MARKERS.items() if marker.search(query.text)]
    for dialect in dict.fromkeys([query.dialect or "postgres", *likely_dialects, None]):
        try:
            statements = sqlglot.parse(query.text, read=dialect, max_nodes=_BASE_NODE_LIMIT + len(query.text))
        except Exception:  # on text that is not SQL, the parsers raise more than sqlglot's own errors
            continue
        return [statement for statement in statements if isinstance(statement, exp.Expression)]
    return None
