"""Records the tables and paths that Python code passes to hooks and libraries."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from migrate.interpreter import CallResult, ExternalName, Interpreter, Invocation, Library, Value
from migrate.model import PROCEDURE, UNKNOWN_SUBSTRING, AccessUse, SourceRange, Unknown
from migrate.scan.task_analysis.data import signatures, sql
from migrate.scan.task_analysis.data.bigquery import add_job_accesses
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.connections import find_database, get_s3_connection
from migrate.scan.task_analysis.data.dialects import BIGQUERY
from migrate.scan.task_analysis.data.guards import find_argument_guard, find_python_guard
from migrate.scan.task_analysis.data.lineage import find_origin, iterate_lineage
from migrate.scan.task_analysis.data.run_dates import find_formatted_date
from migrate.scan.task_analysis.data.signatures import FileSystemSignature, ObjectSignature
from migrate.scan.task_analysis.data.values import get_name, iterate_names, iterate_strings
from migrate.scan.task_analysis.referenced_files import QUERY_SUFFIXES

_WRITE_MODE_CHARACTERS = frozenset("wax+")
_SQL_CLIENTS = ("cursor", "connect", "create_engine", "get_conn", "get_hook", "DbApiHook", "JdbcHook", "OdbcHook")
# These return a buffer, a temporary file, or data whose access is recorded at that call.
_BUFFER_FACTORIES = (
    *("StringIO", "BytesIO", "TemporaryFile", "TemporaryDirectory", "mkstemp", "mkdtemp", "urlopen"),
    *("get_object", "get_key", "read_key", "download", "download_file"),
)
_HTTP_READ_FUNCTIONS = ("requests.get", "httpx.get", "urllib.request.urlopen", "urllib.request.urlretrieve")


class _PathAccess(NamedTuple):
    paths: Value
    writes: bool
    use: AccessUse = "data"


class CallRecorder(Library):
    """A library that adds the access of each call in `signatures.DATA_FUNCTIONS` to `collector`."""

    def __init__(self, collector: AccessCollector) -> None:
        self._collector = collector

    def call(self, interpreter: Interpreter, callee: ExternalName, call: Invocation) -> Value:
        if callee.name == "builtins.open":
            mode = self._collector.get_first_string(call.get_argument(1, "mode"), default="r")
            if not _WRITE_MODE_CHARACTERS.isdisjoint(mode):
                with self._collector.apply_guard(find_python_guard(interpreter)):
                    self._add_paths(_PathAccess(call.get_argument(0, "file"), writes=True), call.location)
        return super().call(interpreter, callee, call)

    def on_file_read(self, interpreter: Interpreter, path: Value) -> None:
        self._add_paths(_PathAccess(path, writes=False), interpreter.get_location())

    def call_unknown(self, interpreter: Interpreter, callee: Value, call: Invocation) -> Value:
        if decorated_function := getattr(callee, "function", None):
            return interpreter.call(decorated_function, call)
        if formatted_date := find_formatted_date(callee):
            return formatted_date
        name = get_name(callee).rpartition(".")[2]
        if _is_http_read(callee):
            self._collector.add_paths(call.get_argument(0, "url"), call.location, writes=False)
        elif isinstance(callee, ExternalName) and callee.name in signatures.FILE_SYSTEM_FUNCTIONS:
            with self._collector.apply_guard(find_python_guard(interpreter)):
                for access in _find_file_system_accesses(signatures.FILE_SYSTEM_FUNCTIONS[callee.name], call):
                    self._add_paths(access, call.location)
        elif name in signatures.DATA_FUNCTIONS and not _is_in_standard_library(callee):
            guard = find_python_guard(interpreter) or find_argument_guard([*call.args, *call.kwargs.values()])
            with self._collector.apply_guard(guard):
                self._record_call(name, callee, call)
        return super().call_unknown(interpreter, callee, call)

    def record_skipped_code(self, interpreter: Interpreter, cause: Unknown) -> None:
        self._collector.record_limit(cause.cause)

    def get_progress(self) -> int:
        return self._collector.access_count

    def _record_call(self, name: str, callee: Value, call: Invocation) -> None:
        if name in signatures.TABLE_FUNCTIONS:
            self._record_table_call(name, callee, call)
        elif name in signatures.QUERY_FUNCTIONS:
            self._record_query_call(name, callee, call)
        elif name in signatures.TEMPORARY_VIEW_METHODS:
            view_names = iterate_strings(call.get_argument(0, "name"))
            self._collector.temporary_tables.update(map(sql.normalize_table_name, view_names))
        elif name in signatures.PROCEDURE_METHODS:
            for writes in (False, True):
                self._collector.add_tables(PROCEDURE, None, call.location, writes=writes, use="possible")
        elif name == "insert_job":
            add_job_accesses(self._collector, call.get_argument(0, "configuration"), BIGQUERY)
        else:
            self._record_path_call(name, callee, call)

    def _record_table_call(self, name: str, callee: Value, call: Invocation) -> None:
        signature = signatures.TABLE_FUNCTIONS[name]
        table = signature.target.get_argument(call)
        if name == "to_gbq" and isinstance(callee, ExternalName):  # the function takes the data frame first
            table = call.get_argument(1, "destination_table")
        tables = self._collector.qualify_tables([call.kwargs.get("schema")], table)
        database = find_database(self._collector, callee, call)
        self._collector.add_tables(tables, database.connection, call.location, writes=signature.writes)

    def _record_query_call(self, name: str, callee: Value, call: Invocation) -> None:
        arguments = [*call.args[:2], call.kwargs.get("sql"), call.kwargs.get("query")]
        texts = list(iterate_names([_unwrap_query(argument) for argument in arguments]))
        if queries := [text for text in texts if sql.looks_like_sql(text)]:
            self._collector.add_queries(queries, find_database(self._collector, callee, call), call.location)
        elif any(UNKNOWN_SUBSTRING in text or text.endswith(QUERY_SUFFIXES) for text in texts[:1]):
            # Other libraries have methods of the same names, so this needs evidence of a database.
            database = find_database(self._collector, callee, call)
            is_sql_call = database.dialect is not None or name in signatures.SQL_ONLY_FUNCTIONS
            if is_sql_call or find_origin(self._collector, [callee], _SQL_CLIENTS):
                self._collector.add_unknown_query(database, call.location)

    def _record_path_call(self, name: str, callee: Value, call: Invocation) -> None:
        connection = None
        s3_hook = find_origin(self._collector, [callee], "S3Hook")
        if s3_hook:
            connection = get_s3_connection(self._collector, s3_hook)
        for access in self._find_path_accesses(name, callee, call, is_s3_hook=s3_hook is not None):
            self._add_paths(access, call.location, connection)

    def _add_paths(self, access: _PathAccess, location: SourceRange, connection: str | None = None) -> None:
        is_local_buffer = find_origin(self._collector, [access.paths], _BUFFER_FACTORIES, include_arguments=True)
        if not is_local_buffer:
            paths, writes, use = access
            self._collector.add_paths(paths, location, writes=writes, connection=connection, use=use)

    def _find_path_accesses(
        self, name: str, callee: Value, call: Invocation, *, is_s3_hook: bool
    ) -> Iterator[_PathAccess]:
        if signature := signatures.FILE_FUNCTIONS.get(name):
            yield _PathAccess(signature.target.get_argument(call), signature.writes)
        elif name == "download_file" and is_s3_hook:  # unlike the method of boto3, it takes the key first
            yield self._build_object_access(signatures.OBJECT_METHODS["read_key"], call)
        elif name == "copy_object" and is_s3_hook:
            yield self._build_object_access(signatures.S3_COPY_SOURCE, call)
            yield self._build_object_access(signatures.S3_COPY_DESTINATION, call)
        elif name in signatures.OBJECT_METHODS:
            if name != "list" or find_origin(self._collector, [callee], "GCSHook"):
                yield self._build_object_access(signatures.OBJECT_METHODS[name], call)
            if name.startswith("download") and not is_s3_hook:
                yield _PathAccess(signatures.DOWNLOAD_DESTINATION.get_argument(call), writes=True)
        elif name in signatures.BLOB_METHODS:
            yield _PathAccess(self._find_blob_uris(callee), writes=name in signatures.BLOB_WRITE_METHODS)
        elif name == "unlink":
            yield from _build_deletion_accesses(getattr(callee, "owner", None))
        elif name in signatures.PATH_METHODS:
            yield _PathAccess(getattr(callee, "owner", None), writes=name in signatures.PATH_WRITE_METHODS)
        elif name in signatures.SPARK_IO_METHODS and (direction := self._find_spark_direction(callee)):
            yield _PathAccess(signatures.SPARK_PATH.get_argument(call), writes=direction == "write")

    def _build_object_access(self, signature: ObjectSignature, call: Invocation) -> _PathAccess:
        bucket = signature.bucket.get_argument(call)
        key = signature.key.get_argument(call)
        return _PathAccess(self._collector.qualify_keys(signature.scheme, bucket, key), signature.writes)

    def _find_blob_uris(self, method: Value) -> list[str]:
        """`method` is an attribute of `client.bucket(...).blob(...)`."""
        blob = find_origin(self._collector, [method], "blob")
        bucket = find_origin(self._collector, [method], "bucket")
        if blob is None or bucket is None:
            return []
        return self._collector.qualify_keys("gs", [*bucket.args[:1], *bucket.kwargs.values()], blob.args[:1])

    def _find_spark_direction(self, method: Value) -> str | None:
        """Return "read" or "write", whichever attribute is nearer in the call chain that ends with `method`."""
        for value in iterate_lineage(self._collector, [method]):
            if (name := get_name(value)) in ("read", "write"):
                return name
        return None


def _find_file_system_accesses(signature: FileSystemSignature, call: Invocation) -> Iterator[_PathAccess]:
    if signature.reads:
        yield _PathAccess(signature.reads.get_argument(call), writes=False)
    if signature.writes:
        yield _PathAccess(signature.writes.get_argument(call), writes=True)
    if signature.deletes:
        yield from _build_deletion_accesses(signature.deletes.get_argument(call))


def _build_deletion_accesses(paths: Value) -> list[_PathAccess]:
    """Like SQL's DELETE, a deletion depends on the existing data, and changes it without being its source."""
    return [_PathAccess(paths, writes=False, use="clears"), _PathAccess(paths, writes=True, use="clears")]


def _is_http_read(callee: Value) -> bool:
    return isinstance(callee, ExternalName) and callee.name in _HTTP_READ_FUNCTIONS


def _is_in_standard_library(callee: Value) -> bool:
    """Functions such as `subprocess.run` and `json.load` share only their names with data functions."""
    return isinstance(callee, ExternalName) and callee.name.partition(".")[0] in sys.stdlib_module_names


def _unwrap_query(argument: Value) -> Value:
    """Return the query inside a wrapper such as SQLAlchemy's `text(...)`."""
    if isinstance(argument, CallResult) and argument.args:
        return argument.args[0]
    return argument
