"""The accesses in the arguments of Airflow's operators. To support another operator, add a line to `TRANSFERS`."""

from collections.abc import Collection
from functools import cache
from typing import Literal, NamedTuple

from migrate.interpreter import Value
from migrate.model import UNKNOWN_SUBSTRING
from migrate.scan.task_analysis.data.bigquery import add_job_accesses
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.dialects import BIGQUERY, Database, infer_dialect
from migrate.scan.task_analysis.data.guards import find_argument_guard
from migrate.scan.task_analysis.data.rendering import render_known_variables

# Each value has the form `operands read > operands written`. Every word in an operand, except a scheme, is the name of
# one of the operator's arguments:
#
#   schema.table@connection   a table; a qualifier whose argument is omitted is skipped
#   ?query@connection         SQL, or the name of a file that contains it
#   scheme://bucket/key       an object in a bucket
#   ://path                   a complete path or URI
#
# Without `@connection`, the connection is inferred from the operator's name and its `*conn_id` arguments.
TRANSFERS = {
    "GCSToBigQueryOperator": "gs://bucket/source_objects > destination_project_dataset_table",
    "BigQueryToGCSOperator": "source_project_dataset_table > ://destination_cloud_storage_uris",
    "BigQueryToBigQueryOperator": "source_project_dataset_tables > destination_project_dataset_table",
    "BigQueryExecuteQueryOperator": "?sql > destination_dataset_table",
    "BigQueryGetDataOperator": "dataset_id.table_id >",
    "BigQueryTableExistenceSensor": "project_id.dataset_id.table_id >",
    "BigQueryToPostgresOperator": "dataset_table > target_table_name@postgres_conn_id",
    "BigQueryToMySqlOperator": "dataset_table > target_table_name@mysql_conn_id",
    "PostgresToGCSOperator": "?sql@postgres_conn_id > gs://bucket/filename",
    "MySQLToGCSOperator": "?sql@mysql_conn_id > gs://bucket/filename",
    "MSSQLToGCSOperator": "?sql@mssql_conn_id > gs://bucket/filename",
    "GCSToGCSOperator": "gs://source_bucket/source_object > gs://destination_bucket/destination_object",
    "GCSToLocalFilesystemOperator": "gs://bucket/object_name > ://filename",
    "LocalFilesystemToGCSOperator": "://src > gs://bucket/dst",
    "GCSObjectExistenceSensor": "gs://bucket/object >",
    "GCSObjectsWithPrefixExistenceSensor": "gs://bucket/prefix >",
    "S3ToGCSOperator": "s3://bucket/prefix > ://dest_gcs",
    "S3ToRedshiftOperator": "s3://s3_bucket/s3_key > schema.table@redshift_conn_id",
    "RedshiftToS3Operator": "schema.table@redshift_conn_id ?select_query@redshift_conn_id > s3://s3_bucket/s3_key",
    "S3ToSqlOperator": "s3://s3_bucket/s3_key > schema.table@sql_conn_id",
    "S3ToMySqlOperator": "://s3_source_key > mysql_table@mysql_conn_id",
    "SqlToS3Operator": "?query@sql_conn_id > s3://s3_bucket/s3_key",
    "S3CopyObjectOperator": "s3://source_bucket_name/source_bucket_key > s3://dest_bucket_name/dest_bucket_key",
    "S3CreateObjectOperator": "> s3://s3_bucket/s3_key",
    "S3FileTransformOperator": "://source_s3_key > ://dest_s3_key",
    "S3ListOperator": "s3://bucket/prefix >",
    "GCSListObjectsOperator": "gs://bucket/prefix >",
    "S3KeySensor": "s3://bucket_name/bucket_key >",
    "LocalFilesystemToS3Operator": "://filename > s3://dest_bucket/dest_key",
    "S3ToSnowflakeOperator": "> schema.table@snowflake_conn_id",
    "CopyFromExternalStageToSnowflakeOperator": "> schema.table@snowflake_conn_id",
    "GenericTransfer": "?sql@source_conn_id > destination_table@destination_conn_id",
    "SQLColumnCheckOperator": "table@conn_id >",
    "SQLTableCheckOperator": "table@conn_id >",
    "FileSensor": "://filepath >",
}
_DEFAULT_TRANSFER = "?sql ?hql ?query >"

# These arguments select a part of a server, so they distinguish connections that have the same id.
_CONNECTION_OPTIONS = ("database", "schema", "catalog", "cluster_identifier", "workgroup_name", "project_id")
_DEFAULT_GCP_CONNECTION = "google_cloud_default"

type _Arguments = dict[Value, Value]


class _Operand(NamedTuple):
    """One operand in `TRANSFERS`. The last three fields hold names of arguments."""

    kind: Literal["table", "query", "path"]
    writes: bool
    scheme: str  # empty except for an object in a bucket
    qualifiers: list[str]  # the project and schema, or the bucket
    target: str
    connection: str  # empty if it is inferred


def add_argument_accesses(collector: AccessCollector) -> None:
    definition = collector.definition
    if definition.is_decorated or "python_callable" in definition.arguments:
        return
    arguments = definition.effective_arguments
    for operand in _parse_transfer(TRANSFERS.get(definition.operator_name, _DEFAULT_TRANSFER)):
        if arguments.get(operand.target) is None:
            continue
        with collector.apply_guard(find_argument_guard([arguments[operand.target]])):
            if operand.kind == "path":
                _add_path_operand(collector, arguments, operand)
            else:
                _add_database_operand(collector, arguments, operand)
    if "configuration" in arguments:
        connection = _format_connection(collector, [*_get_bigquery_ids(arguments), *_get_connection_options(arguments)])
        add_job_accesses(collector, arguments["configuration"], connection)


@cache
def _parse_transfer(transfer: str) -> list[_Operand]:
    inputs, outputs = transfer.split(">")
    operands = [_parse_operand(text, writes=False) for text in inputs.split()]
    operands += [_parse_operand(text, writes=True) for text in outputs.split()]
    return operands


def _parse_operand(text: str, *, writes: bool) -> _Operand:
    text, _, connection = text.partition("@")
    if text.startswith("?"):
        return _Operand("query", writes, "", [], text.removeprefix("?"), connection)
    if "://" in text:
        scheme, path = text.split("://")
        *qualifiers, target = path.split("/")
        return _Operand("path", writes, scheme, qualifiers, target, connection)
    *qualifiers, target = text.split(".")
    return _Operand("table", writes, "", qualifiers, target, connection)


def _add_path_operand(collector: AccessCollector, arguments: _Arguments, operand: _Operand) -> None:
    paths = arguments[operand.target]
    if operand.scheme:
        paths = collector.qualify_keys(operand.scheme, arguments.get(operand.qualifiers[0]), paths)
    connection = _format_connection(collector, [arguments.get("aws_conn_id")])
    collector.add_paths(paths, collector.definition.location, writes=operand.writes, connection=connection)


def _add_database_operand(collector: AccessCollector, arguments: _Arguments, operand: _Operand) -> None:
    location = collector.definition.location
    dialect = infer_dialect(collector.definition.operator_name)
    connection_ids = _get_connection_ids(arguments, operand, dialect)
    options = _get_connection_options(arguments, excluded_names=operand.qualifiers)
    connection = _format_connection(collector, [*connection_ids, *options])
    if operand.kind == "query":
        collector.add_queries(arguments[operand.target], Database(connection, dialect), location)
    else:
        qualifiers = [arguments.get(name) for name in operand.qualifiers]
        tables = collector.qualify_tables(qualifiers, arguments[operand.target])
        collector.add_tables(tables, connection, location, writes=operand.writes)


def _get_connection_ids(arguments: _Arguments, operand: _Operand, dialect: str | None) -> list[Value]:
    if operand.connection:
        names = [operand.connection]
    elif dialect == BIGQUERY:
        return _get_bigquery_ids(arguments)
    else:
        names = [f"{dialect}_conn_id", "conn_id"]
        names += [name for name in arguments if isinstance(name, str) and name.endswith("_conn_id")]
    for name in names:
        if name in arguments:
            return [arguments[name]]
    if dialect:
        return [f"{dialect}_default"]
    return [None]


def _get_bigquery_ids(arguments: _Arguments) -> list[Value]:
    connection_id = arguments.get("gcp_conn_id", _DEFAULT_GCP_CONNECTION)
    if connection_id == _DEFAULT_GCP_CONNECTION:
        return [BIGQUERY]
    return [BIGQUERY, connection_id]


def _get_connection_options(arguments: _Arguments, excluded_names: Collection[str] = ()) -> list[Value]:
    """`excluded_names` are the arguments that are already part of the table's name."""
    hook_parameters = arguments.get("hook_params")
    if isinstance(hook_parameters, dict):
        arguments = arguments | hook_parameters
    return [arguments[name] for name in _CONNECTION_OPTIONS if arguments.get(name) and name not in excluded_names]


def _format_connection(collector: AccessCollector, components: list[Value]) -> str | None:
    """Join the fingerprints of `components`. Return None if one of them is missing or unknown."""
    fingerprints = []
    for component in components:
        if not component:
            return None
        if isinstance(component, str):
            component = render_known_variables(component, collector.definition)
        fingerprint = collector.get_fingerprint(component)
        if fingerprint is None or fingerprint == UNKNOWN_SUBSTRING:
            return None
        if fingerprint:
            fingerprints.append(fingerprint)
    return "/".join(fingerprints)
