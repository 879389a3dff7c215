"""How operators and packages whose code is outside the scan use dates."""

import sys

from migrate.model import DateRead, SourceRange

# These two tables were checked against the providers' releases for Airflow 2.4, 2.7, 2.11, 3.0 and 3.4. Check the
# methods, base classes and default arguments of an operator in the same way before adding it.
# The dates of a run affect the results of these only through their arguments.
_DATE_INDEPENDENT_NAMES = """
    BaseOperator BaseSensorOperator BaseBranchOperator EmptyOperator DummyOperator BashOperator BashSensor
    PythonOperator PythonSensor BranchPythonOperator ShortCircuitOperator PythonVirtualenvOperator
    ExternalPythonOperator TriggerDagRunOperator LatestOnlyOperator FileSensor DateTimeSensor EmailOperator
    HttpOperator SimpleHttpOperator HttpSensor SSHOperator SFTPOperator SFTPSensor SlackWebhookOperator
    SlackAPIPostOperator DockerOperator KubernetesPodOperator GKEStartPodOperator SparkSubmitOperator SparkSqlOperator
    SQLExecuteQueryOperator SQLCheckOperator SQLValueCheckOperator SQLColumnCheckOperator SQLTableCheckOperator
    BranchSQLOperator SqlSensor PostgresOperator MySqlOperator MsSqlOperator SqliteOperator OracleOperator JdbcOperator
    SnowflakeOperator TrinoOperator VerticaOperator RedshiftSQLOperator RedshiftDataOperator AthenaOperator
    AthenaSensor S3ToRedshiftOperator RedshiftToS3Operator S3CopyObjectOperator SqlToS3Operator S3KeySensor
    BigQueryExecuteQueryOperator BigQueryCheckOperator BigQueryValueCheckOperator GCSToGCSOperator
    GCSObjectExistenceSensor
"""
_DATE_INDEPENDENT_OPERATORS = frozenset(_DATE_INDEPENDENT_NAMES.split())
# In some releases these build a job id from `context["logical_date"]`, which an asset's run lacks on Airflow 3.
_JOB_ID_OPERATORS = {"BigQueryInsertJobOperator", "GCSToBigQueryOperator", "BigQueryToGCSOperator"}
# The `@task.<flavor>` decorators that run only the decorated function.
_FUNCTION_FLAVORS = {
    *("python", "bash", "branch", "short_circuit", "sensor", "virtualenv", "external_python", "branch_virtualenv"),
    *("branch_external_python", "docker", "kubernetes", "pyspark"),
}
_DATE_DEPENDENT_OPERATORS = {
    *("TimeDeltaSensor", "TimeDeltaSensorAsync", "DayOfWeekSensor", "BranchDayOfWeekOperator", "HivePartitionSensor"),
    *("SQLIntervalCheckOperator", "BigQueryIntervalCheckOperator", "SnowflakeIntervalCheckOperator"),
    *("GCSTimeSpanFileTransformOperator", "GCSObjectUpdateSensor"),
}
_DYNAMIC_CODE_FUNCTIONS = {
    *("import_module", "import_string", "eval", "exec", "run_path", "run_module", "globals", "locate"),
    *("spec_from_file_location", "SourceFileLoader", "resolve_name"),
}
_THIRD_PARTY_PACKAGES = """
    pandas numpy polars pyarrow scipy sklearn duckdb pyspark requests httpx urllib3 aiohttp bs4 boto3 botocore
    s3fs minio google azure psycopg psycopg2 pymysql mysql pyodbc pymongo redis sqlalchemy snowflake clickhouse_driver
    clickhouse_connect pendulum dateutil pytz arrow yaml dotenv openpyxl slack_sdk kafka kubernetes docker tenacity
    matplotlib pydantic jinja2
"""
_KNOWN_PACKAGES = {*_THIRD_PARTY_PACKAGES.split(), *sys.stdlib_module_names}
# Any other name below `airflow` is a plugin, or project code that is imported through the Airflow home directory.
_AIRFLOW_MEMBERS = """
    api configuration contrib datasets decorators exceptions hooks io kubernetes lineage macros models notifications
    operators providers sdk secrets sensors settings stats timetables triggers utils
    AirflowException Asset DAG Dataset XComArg
"""
_KNOWN_AIRFLOW_MEMBERS = frozenset(_AIRFLOW_MEMBERS.split())


def get_operator_read(operator: str, location: SourceRange, airflow_major: int) -> DateRead | None:
    """Return the read in the library code of `operator`, a `TaskDefinition.operator`, if it has one."""
    if operator == "unknown":
        return DateRead("unsure", "an operator that is not known", location)
    module, _, class_name = operator.rpartition(".")
    if module == "task":
        return None if class_name in _FUNCTION_FLAVORS else DateRead("unsure", f"@{operator}", location)
    if class_name == "BranchDateTimeOperator":
        return DateRead("context", class_name, location, uses_time_of_day=True, interval_end=True)
    if class_name in _DATE_DEPENDENT_OPERATORS:
        return DateRead("context", f"dates in {class_name}", location)
    if is_airflow_name(operator) and class_name in _DATE_INDEPENDENT_OPERATORS:
        return None
    if is_airflow_name(operator) and class_name in _JOB_ID_OPERATORS:
        return DateRead("possible", class_name, location) if airflow_major > 2 else None
    return DateRead("unsure", class_name, location)


def is_airflow_name(dotted_name: str) -> bool:
    """Return whether `dotted_name` belongs to Airflow or to one of its providers."""
    package, _, path = dotted_name.partition(".")
    return package == "airflow" and path.partition(".")[0] in _KNOWN_AIRFLOW_MEMBERS


def is_known_package(dotted_name: str) -> bool:
    """Return whether `dotted_name` is in a package that is known not to request the context from Airflow."""
    return dotted_name.partition(".")[0] in _KNOWN_PACKAGES or is_airflow_name(dotted_name)


def runs_dynamic_code(dotted_name: str) -> bool:
    """Return whether the function `dotted_name` imports or runs code that its arguments select."""
    return dotted_name.rpartition(".")[2] in _DYNAMIC_CODE_FUNCTIONS or dotted_name in ("pickle.load", "pickle.loads")
