"""The accesses in the `configuration` of a BigQuery job."""

from migrate.interpreter import Value
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.dialects import BIGQUERY, Database


def add_job_accesses(collector: AccessCollector, configuration: Value, connection: str | None) -> None:
    """`configuration` maps a job type, such as "query" or "load", to its options."""
    if not isinstance(configuration, dict):
        return
    location = collector.definition.location
    for options in configuration.values():
        if not isinstance(options, dict):
            continue
        collector.add_queries(options.get("query"), Database(connection, BIGQUERY), location)
        collector.add_paths(options.get("sourceUris"), location, writes=False)
        collector.add_paths(options.get("destinationUris"), location, writes=True)
        _add_table(collector, options.get("sourceTable"), connection, writes=False)
        _add_table(collector, options.get("destinationTable"), connection, writes=True)


def _add_table(collector: AccessCollector, reference: Value, connection: str | None, *, writes: bool) -> None:
    if isinstance(reference, dict):
        qualifiers = [reference.get("projectId"), reference.get("datasetId")]
        tables = collector.qualify_tables(qualifiers, reference.get("tableId"))
        collector.add_tables(tables, connection, collector.definition.location, writes=writes)
