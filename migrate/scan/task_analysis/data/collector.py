"""Collects the accesses of one task, under names that can be compared between DAGs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import PurePath

from migrate.interpreter import CallResult, DerivedValue, ExternalName, UnknownAttribute, Value
from migrate.model import (
    UNKNOWN_QUERY,
    UNKNOWN_SUBSTRING,
    Access,
    AccessAnalysis,
    AccessUse,
    ExecutedQuery,
    Guard,
    SourceRange,
    SqlQuery,
    Unknown,
)
from migrate.scan.task_analysis.data import paths, sql
from migrate.scan.task_analysis.data.dialects import BIGQUERY, Database
from migrate.scan.task_analysis.data.rendering import MAX_ANALYZED_LENGTH, expand_statements, render_known_variables
from migrate.scan.task_analysis.data.values import iterate_names, iterate_strings
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.scan.task_analysis.file_index import TextFile
from migrate.scan.task_analysis.limits import LimitRecorder
from migrate.scan.task_analysis.referenced_files import QUERY_SUFFIXES, find_template_file

MAX_PATH_LENGTH = 500

_MAX_FINGERPRINT_DEPTH = 4
_QUALIFIED_TABLE = re.compile(r"(?:[\w-]+[.:])?\w+\.(?!(?:csv|json|txt|parquet)$)\w+")


class AccessCollector:
    """Each `add_` method that takes a `Value` adds an access for every string that the value may be or contain."""

    def __init__(self, definition: TaskDefinition) -> None:
        self.definition = definition
        self.limits = LimitRecorder()
        self.temporary_tables: set[str] = set()  # these exist only during the task's session
        self.unnamed_values: list[Unknown] = []  # fingerprinted, but missing from the file's `UnknownValueNames`
        self._analyzed_length = 0
        self._accesses: dict[tuple[object, ...], Access] = {}
        self._queries: dict[tuple[SqlQuery, str | None], ExecutedQuery] = {}
        self._guard: Guard | None = None

    @contextmanager
    def apply_guard(self, guard: Guard | None) -> Iterator[None]:
        """Give `guard` to the writes that are added in the context. An enclosing "failure" takes precedence."""
        outer_guard = self._guard
        if guard and outer_guard != "failure":
            self._guard = guard
        try:
            yield
        finally:
            self._guard = outer_guard

    @property
    def access_count(self) -> int:
        return len(self._accesses)

    def record_limit(self, cause: str) -> None:
        self.limits.record(cause, self.definition.location)

    def reserve_length(self, text: str) -> bool:
        """Return whether `text` may be analysed. Record a limit if the task has exceeded `MAX_ANALYZED_LENGTH`."""
        self._analyzed_length += len(text)
        if self._analyzed_length <= MAX_ANALYZED_LENGTH:
            return True
        self.record_length_limit()
        return False

    def record_length_limit(self) -> None:
        self.record_limit(f"the task's queries and commands have more than {MAX_ANALYZED_LENGTH:,} characters")

    def build_analysis(self) -> AccessAnalysis:
        accesses = [
            access
            for access in self._accesses.values()
            if access.kind == "path" or access.name not in self.temporary_tables
        ]
        queries = tuple(self._queries.values())
        return AccessAnalysis(tuple(accesses), self.limits.incomplete, queries, frozenset(self.temporary_tables))

    def add_tables(
        self, tables: Value, connection: str | None, location: SourceRange, *, writes: bool, use: AccessUse = "data"
    ) -> None:
        for text in iterate_names(tables):
            rendered_text = render_known_variables(text, self.definition)
            if name := sql.normalize_table_name(sql.mask_templates(rendered_text)):
                self._add_access(Access(writes, "table", name, normalize_connection(connection, name), location, use))

    def add_paths(
        self,
        value: Value,
        location: SourceRange,
        *,
        writes: bool,
        connection: str | None = None,
        use: AccessUse = "data",
    ) -> None:
        for text in iterate_names(value):
            if name := self._normalize_path(render_known_variables(text, self.definition)):
                self._add_access(Access(writes, "path", name, connection, location, use))

    def add_option_value(self, value: str, location: SourceRange, *, writes: bool) -> None:
        """Add the value of a command-line option such as `--output`, whose name is the only evidence of an access."""
        value = render_known_variables(value, self.definition)
        if "/" in value and (name := self._normalize_path(value)):
            self._add_access(Access(writes, "path", name, None, location, "unsure"))
        elif _QUALIFIED_TABLE.fullmatch(value):
            self.add_tables(value, None, location, writes=writes)

    def add_queries(self, queries: Value, database: Database, location: SourceRange) -> None:
        """Each string in `queries` is SQL or the name of a template file."""
        for query in iterate_names(queries):
            if self._analyzed_length > MAX_ANALYZED_LENGTH:
                break
            if query == UNKNOWN_SUBSTRING:
                self.add_unknown_query(database, location)
            elif "\n" in query or not query.endswith(QUERY_SUFFIXES):
                self._add_statements(query, database, location, is_file=False)
            elif file := find_template_file(self.definition, query):
                self.add_query_file(file, database)
            else:
                self.limits.record("a query file is missing, ambiguous or unreadable", location)

    def add_unknown_query(self, database: Database, location: SourceRange) -> None:
        for writes in (False, True):
            self._add_access(Access(writes, "table", UNKNOWN_QUERY, database.connection, location, "possible"))

    def add_query_file(self, file: TextFile, database: Database) -> None:
        self._add_statements(file.text, database, SourceRange(file.path, 1), is_file=True)

    def get_first_string(self, value: Value, default: str = UNKNOWN_SUBSTRING) -> str:
        """Return the first string that `value` may be, and record a limit if there are others."""
        strings = list(dict.fromkeys(iterate_strings(value)))
        if len(strings) > 1:
            self.record_limit("only the first possible value of a schema, bucket or file mode is analysed")
        return next(iter(strings), default)

    def qualify_tables(self, qualifiers: list[Value], tables: Value) -> list[str]:
        """Prefix each of `tables` with those `qualifiers` that are not None, such as a project and a schema."""
        prefix = "".join(f"{self.get_first_string(qualifier)}." for qualifier in qualifiers if qualifier is not None)
        return [prefix + table for table in iterate_names(tables)]

    def qualify_keys(self, scheme: str, bucket: Value, keys: Value) -> list[str]:
        """Return the URI of each of `keys` in `bucket`. A key that is a URI already is unchanged."""
        prefix = f"{scheme}://{self.get_first_string(bucket)}/"
        return [key if "://" in key else prefix + key for key in iterate_names(keys)]

    def get_fingerprint(self, value: Value, remaining_depth: int = _MAX_FINGERPRINT_DEPTH) -> str | None:
        """Return a string that is equal for values computed in the same way, such as `Variable.get("warehouse")`.

        None stands for an unknown connection, which may equal any other, so it omits no dependency.
        """
        if value is None or isinstance(value, (str, int, PurePath)):
            return str(value)
        match value:
            case ExternalName():
                return value.name.rpartition(".")[2]
            case UnknownAttribute():
                operands = [value.owner, value.name]
            case CallResult():
                operands = [value.callee, *value.args, *chain.from_iterable(value.kwargs.items())]
            case DerivedValue():
                operands = [value.text, *value.parts]
            case Unknown():
                return self._name_unknown_value(value)
            case _:
                return None
        if not remaining_depth:
            return None
        fingerprints = [self.get_fingerprint(operand, remaining_depth - 1) for operand in operands]
        if None in fingerprints:
            return None
        return f"({' '.join(filter(None, fingerprints))})"

    def _name_unknown_value(self, value: Unknown) -> str:
        if shared_name := self.definition.file_cache.unknown_values.find_name(value):
            return shared_name
        for index, unnamed_value in enumerate(self.unnamed_values):
            if unnamed_value is value:
                return f"{self.definition.key}#{index}"
        self.unnamed_values.append(value)
        return f"{self.definition.key}#{len(self.unnamed_values) - 1}"

    def _add_statements(self, text: str, database: Database, location: SourceRange, *, is_file: bool) -> None:
        text = render_known_variables(expand_statements(text, self.definition, self.limits), self.definition)
        if not self.reserve_length(text):
            return
        for path in sql.find_paths(text):
            self.add_paths(path.name, location, writes=path.writes)
        query = SqlQuery(sql.mask_templates(text), database.dialect)
        summary = sql.summarize_query(query.text)
        self.temporary_tables |= summary.temporary_tables
        connection = database.connection
        if connection:
            connection = "/".join([connection, *summary.selected_databases])
        self._queries.setdefault((query, connection), ExecutedQuery(query, connection, location))
        conditional_tables = sql.find_conditional_writes(text)
        for writes, name, line in summary.tables:
            if is_file:
                location = SourceRange(location.file, line)
            with self.apply_guard("condition" if name in conditional_tables else None):
                self._add_access(Access(writes, "table", name, normalize_connection(connection, name), location, query))

    def _normalize_path(self, text: str) -> str | None:
        name = paths.normalize_path(text)
        if name and len(name) > MAX_PATH_LENGTH:
            self.record_limit(f"a path is longer than {MAX_PATH_LENGTH} characters")
            return None
        return name

    def _add_access(self, access: Access) -> None:
        """Keep the first of several accesses that differ only in their location."""
        if access.writes and self._guard:
            access = access._replace(guard=self._guard)
        key = (access.writes, access.kind, access.name, access.connection, access.use_or_query, access.guard)
        self._accesses.setdefault(key, access)


def normalize_connection(connection: str | None, table: str) -> str | None:
    """A table name that includes its project denotes the same table on every BigQuery connection."""
    if connection and connection.startswith(BIGQUERY) and table.count(".") == 2:
        return BIGQUERY
    return connection
