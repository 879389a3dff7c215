"""The hooks on which a rule can register a check, with the argument and the result of each."""

from migrate.model import Lookup
from migrate.model.links import Reason
from migrate.rules.finding import Finding
from migrate.rules.registry import Hook
lazy from migrate.links import ConsumerContext, ProjectIndex, SensorLink
lazy from migrate.rules.input_matches import InputMatch
lazy from migrate.rules.sensor_matches import SensorMatch
lazy from migrate.rules.subjects import DateRequirement, EditedFile, MappedLink, PlannedEmitter, ScheduledDataset
lazy from migrate.rules.watchers import Watcher, WatcherQuery

# For reasons

CONSUMER: Hook[ConsumerContext, Reason] = Hook()
"""Each consumer, before planning. Most reasons need only this hook."""

LINK: Hook[MappedLink, Reason] = Hook()
"""Each link into a consumer, before planning."""

FILE: Hook[EditedFile, Reason] = Hook()
"""Each file that defines a consumer, and each file in which a required edit could not be placed."""

EMITTER: Hook[PlannedEmitter, Reason] = Hook()
"""Each task that would emit a dataset for a consumer."""

KEPT_DATES: Hook[DateRequirement, Reason] = Hook()
"""Each consumer that must keep its logical dates."""

WATCHERS: Hook[WatcherQuery, Watcher] = Hook()
"""Each consumer, once the verdicts of the DAGs that wait for it are final."""

LOOKUP: Hook[Lookup, Watcher] = Hook()
"""Each query, XCom pull or sensor in a data file that refers to a consumer's runs."""

# For findings

PROJECT: Hook[ProjectIndex, Finding] = Hook()
"""The whole project, once."""

SENSOR: Hook[SensorLink, Finding] = Hook()
"""Each sensor that belongs to a DAG."""

SENSOR_MATCH: Hook[SensorMatch, Finding] = Hook()
"""Each sensor whose target run is created by the producer's schedule, with the runs that it matches."""

INPUT_MATCH: Hook[InputMatch, Finding] = Hook()
"""Each rule by which a `keep_dates(...)` call pairs a dataset with a scanned producer, with the selected runs."""

DATASET: Hook[ScheduledDataset, Finding] = Hook()
"""Each fully known dataset name in each DAG's schedule."""
