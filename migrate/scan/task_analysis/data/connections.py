"""Finds the connection that a call in Python code uses."""

from migrate.interpreter import CallResult, Invocation, Value
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.dialects import (
    BIGQUERY,
    BIGQUERY_DATABASE,
    UNKNOWN_DATABASE,
    Database,
    infer_dialect,
)
from migrate.scan.task_analysis.data.lineage import find_origin
from migrate.scan.task_analysis.data.values import get_callee_name, get_name, iterate_strings

_SPARK_SESSION_FACTORY = "getOrCreate"
_SPARK_DATABASE = Database(connection="spark", dialect="spark")
# Suffixes of the names of functions and classes.
_HOOK_FACTORIES = ("Hook", "get_connection", "get_hook")
_CLIENT_FACTORIES = (*_HOOK_FACTORIES, "connect", "create_engine", "Client", "get_client", _SPARK_SESSION_FACTORY)


def find_database(collector: AccessCollector, callee: Value, call: Invocation) -> Database:
    """Return the database of `call`. A connection among its arguments takes precedence over that of its receiver."""
    if get_name(callee).endswith("_gbq"):
        return BIGQUERY_DATABASE
    arguments = [call.kwargs.get("con"), call.kwargs.get("connection"), *call.args[:2]]
    client = find_origin(collector, arguments, _CLIENT_FACTORIES) or find_origin(collector, [callee], _CLIENT_FACTORIES)
    if client is None:
        return UNKNOWN_DATABASE
    factory_name = get_callee_name(client)
    dialect = infer_dialect(factory_name)
    if dialect == BIGQUERY:
        return BIGQUERY_DATABASE
    if dialect == _SPARK_DATABASE.dialect or factory_name == _SPARK_SESSION_FACTORY:
        return _SPARK_DATABASE
    return Database(_get_client_connection(collector, client, dialect), dialect)


def get_s3_connection(collector: AccessCollector, hook: CallResult) -> str | None:
    positional_id = next(iter(hook.args), "aws_default")
    return collector.get_fingerprint(hook.kwargs.get("aws_conn_id", positional_id))


def _get_client_connection(collector: AccessCollector, client: CallResult, dialect: str | None) -> str | None:
    if hook := find_origin(collector, [client], _HOOK_FACTORIES, include_arguments=True):
        return _get_hook_connection(collector, hook, dialect)
    is_in_memory = not (client.args or client.kwargs) or ":memory:" in iterate_strings(client.args)
    if is_in_memory:
        return None
    return collector.get_fingerprint(client)


def _get_hook_connection(collector: AccessCollector, hook: CallResult, dialect: str | None) -> str | None:
    keyword_ids = [value for keyword, value in hook.kwargs.items() if str(keyword).endswith("conn_id")]
    connection_ids = [*keyword_ids, *hook.args, f"{dialect}_default"]  # in order of precedence
    connection = collector.get_fingerprint(connection_ids[0])
    database = hook.kwargs.get("database", hook.kwargs.get("schema"))
    if database is None:
        return connection
    return f"{connection}/{collector.get_fingerprint(database)}"
