"""The functions and methods of hooks and libraries that access data, by their unqualified names."""

from typing import NamedTuple

from migrate.interpreter import Invocation, Value


class Parameter:
    """A parameter by its position and by the keywords that different libraries use for it."""

    def __init__(self, position: int, *keywords: str) -> None:
        self._position = position
        self._keywords = keywords

    def get_argument(self, call: Invocation) -> Value:
        """Return None if `call` has no argument for the parameter."""
        for keyword in self._keywords:
            if keyword in call.kwargs:
                return call.kwargs[keyword]
        return call.get_argument(self._position, "")


class Signature(NamedTuple):
    """A function whose parameter `target` is a table or a path."""

    target: Parameter
    writes: bool


class ObjectSignature(NamedTuple):
    """A method that accesses an object in a bucket."""

    scheme: str
    bucket: Parameter
    key: Parameter
    writes: bool


def _expand_names[Entry](table: dict[str, Entry]) -> dict[str, Entry]:
    """Each key of `table` is a space-separated list of names."""
    return {name: entry for names, entry in table.items() for name in names.split()}


_FILE_FORMATS = ("csv", "parquet", "json", "excel", "pickle", "feather", "orc", "delta", "ndjson")
_PANDAS_PATH_KEYWORDS = ("path_or_buf", "filepath_or_buffer")
_PATH = Parameter(0, "path", *_PANDAS_PATH_KEYWORDS)
FILE_FUNCTIONS = {
    **{f"{verb}_{name}": Signature(_PATH, writes=True) for verb in ("to", "write") for name in _FILE_FORMATS},
    **{f"{verb}_{name}": Signature(_PATH, writes=False) for verb in ("read", "scan") for name in _FILE_FORMATS},
    "write_table": Signature(Parameter(1, "where", *_PANDAS_PATH_KEYWORDS), writes=True),
    "read_table": Signature(Parameter(0, "source", *_PANDAS_PATH_KEYWORDS), writes=False),
}

_S3_BUCKET = Parameter(0, "Bucket", "bucket_name")
_S3_KEY = Parameter(1, "Key", "object_name")
_GCS_BUCKET = Parameter(0, "bucket_name")
_GCS_KEY = Parameter(1, "object_name")
OBJECT_METHODS = _expand_names(
    {
        "load_file load_string load_bytes load_file_obj": ObjectSignature(
            "s3", bucket=Parameter(2, "bucket_name"), key=Parameter(1, "key"), writes=True
        ),
        "read_key get_key check_for_key select_key": ObjectSignature(
            "s3", bucket=Parameter(1, "bucket_name"), key=Parameter(0, "key"), writes=False
        ),
        "put_object fput_object": ObjectSignature("s3", _S3_BUCKET, _S3_KEY, writes=True),
        "get_object fget_object": ObjectSignature("s3", _S3_BUCKET, _S3_KEY, writes=False),
        "upload_file upload_fileobj": ObjectSignature("s3", Parameter(1, "Bucket"), Parameter(2, "Key"), writes=True),
        "download_file download_fileobj": ObjectSignature("s3", _S3_BUCKET, Parameter(1, "Key", "key"), writes=False),
        "list_keys list_objects list_objects_v2": ObjectSignature(
            "s3", _S3_BUCKET, key=Parameter(1, "Prefix", "prefix"), writes=False
        ),
        "list": ObjectSignature("gs", _GCS_BUCKET, Parameter(3, "prefix"), writes=False),
        "upload": ObjectSignature("gs", _GCS_BUCKET, _GCS_KEY, writes=True),
        "download download_as_byte_array": ObjectSignature("gs", _GCS_BUCKET, _GCS_KEY, writes=False),
    }
)
DOWNLOAD_DESTINATION = Parameter(2, "Filename", "filename")
S3_COPY_SOURCE = ObjectSignature(
    "s3", bucket=Parameter(2, "source_bucket_name"), key=Parameter(0, "source_bucket_key"), writes=False
)
S3_COPY_DESTINATION = ObjectSignature(
    "s3", bucket=Parameter(3, "dest_bucket_name"), key=Parameter(1, "dest_bucket_key"), writes=True
)

TABLE_FUNCTIONS = _expand_names(
    {
        "insert_rows bulk_load saveAsTable insertInto writeTo": Signature(
            Parameter(0, "table", "name", "tableName"), writes=True
        ),
        "load_table_from_dataframe load_table_from_uri load_table_from_json": Signature(
            Parameter(1, "destination"), writes=True
        ),
        "to_sql": Signature(Parameter(0, "name"), writes=True),
        "to_gbq": Signature(Parameter(0, "destination_table"), writes=True),
        "copy_from": Signature(Parameter(1, "table"), writes=True),
        "write_pandas": Signature(Parameter(2, "table_name"), writes=True),
        "read_sql_table": Signature(Parameter(0, "table_name"), writes=False),
        "table": Signature(Parameter(0, "tableName"), writes=False),
    }
)
QUERY_FUNCTIONS = {
    *("execute", "executemany", "execute_values", "execute_batch", "exec_driver_sql", "run", "run_query", "command"),
    *("get_records", "get_first", "get_pandas_df", "get_df", "copy_expert", "fetch", "query", "query_df", "sql"),
    *("read_sql", "read_sql_query", "read_gbq", "read_database"),
}
SQL_ONLY_FUNCTIONS = {
    *("executemany", "execute_values", "execute_batch", "exec_driver_sql", "get_records", "get_pandas_df"),
    *("copy_expert", "read_sql", "read_sql_query", "read_gbq", "read_database"),
}
PROCEDURE_METHODS = {"callproc"}
TEMPORARY_VIEW_METHODS = {"createOrReplaceTempView", "createTempView"}

SPARK_IO_METHODS = {"save", "load", "text", *_FILE_FORMATS}  # these end a chain that starts with `read` or `write`
SPARK_PATH = Parameter(0, "path")

BLOB_WRITE_METHODS = {"upload_from_string", "upload_from_filename", "upload_from_file"}
BLOB_METHODS = {
    *BLOB_WRITE_METHODS,
    *("download_to_filename", "download_as_text", "download_as_bytes", "download_as_string"),
}
PATH_WRITE_METHODS = {"write_text", "write_bytes"}
PATH_LISTING_METHODS = {"glob", "rglob", "iterdir"}
PATH_METHODS = {*PATH_WRITE_METHODS, *PATH_LISTING_METHODS, "read_bytes", "unlink"}


class FileSystemSignature(NamedTuple):
    """A function of the standard library, by the parameters whose paths it reads, writes and deletes."""

    reads: Parameter | None = None
    writes: Parameter | None = None
    deletes: Parameter | None = None


_SOURCE = Parameter(0, "src")
_DESTINATION = Parameter(1, "dst")
# By qualified name. The interpreter reports `os.listdir` and `glob.glob` through `on_file_read`.
FILE_SYSTEM_FUNCTIONS = _expand_names(
    {
        "os.scandir os.walk glob.iglob": FileSystemSignature(reads=Parameter(0, "path", "top", "pathname")),
        "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree": FileSystemSignature(_SOURCE, _DESTINATION),
        "shutil.move os.rename os.replace": FileSystemSignature(_SOURCE, _DESTINATION, deletes=_SOURCE),
        "os.remove os.unlink shutil.rmtree": FileSystemSignature(deletes=Parameter(0, "path")),
    }
)

DATA_FUNCTIONS = frozenset(
    {
        *FILE_FUNCTIONS,
        *OBJECT_METHODS,
        *TABLE_FUNCTIONS,
        *QUERY_FUNCTIONS,
        *PROCEDURE_METHODS,
        *TEMPORARY_VIEW_METHODS,
        *SPARK_IO_METHODS,
        *BLOB_METHODS,
        *PATH_METHODS,
        "copy_object",
        "insert_job",
    }
)
