"""Code that still refers to a consumer's runs after it converts, and so needs their original logical dates."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from migrate.links import ConsumerContext
from migrate.model import FOREIGN_XCOM, Dag, Unknown
from migrate.model.links import Link, Reason
from migrate.scan import Analyzer

_SAMPLE_DATE = datetime(2024, 1, 15, tzinfo=UTC)

type RunSelector = Literal["date", "run-id", "failure", "other"]
"""How code identifies a run. "other", such as a query for the latest run, can also observe when the run starts.

"failure" looks for the failed run of a date whose input is missing, which no form of a converted consumer has.
"""


class WatcherQuery(NamedTuple):
    context: ConsumerContext
    converting_links: Collection[Link]


class Watcher(NamedTuple):
    reason: Reason  # reported only if the watcher blocks the conversion
    selector: RunSelector


def get_run_selector(analyzer: Analyzer, link: Link) -> RunSelector:
    """Return how the DAG of the sensor `link` identifies the producer's runs."""
    sensor = link.sensor
    if sensor is None or sensor.custom or isinstance(sensor.date_function, Unknown):
        return "other"
    if sensor.date_function and isinstance(analyzer.get_date_resolver(sensor.date_function)(_SAMPLE_DATE), Unknown):
        return "other"
    if link.consumer and _pulls_foreign_xcom(analyzer, link.consumer):
        return "run-id"
    return "date"


def _pulls_foreign_xcom(analyzer: Analyzer, dag: Dag) -> bool:
    return any(read.name == FOREIGN_XCOM for task in dag.tasks.values() for read in analyzer.get_date_reads(task))
