"""Runs the checks of the reasons. The planner calls one function for each of its phases."""

from collections.abc import Collection, Iterator

from migrate.links import ConsumerContext, ProjectIndex
from migrate.model.links import Link, Reason
from migrate.rules import hooks
from migrate.rules.reasons import REGISTRY
from migrate.rules.subjects import DateRequirement, EditedFile, MappedLink, PlannedEmitter
from migrate.rules.watchers import Watcher, WatcherQuery
from migrate.runtime import limits


def find_consumer_reasons(context: ConsumerContext) -> Iterator[Reason]:
    """Yield the reasons that follow from one consumer and its links, independently of any plan."""
    paths = dict.fromkeys([context.dag.location.file, context.dag.entry_file])
    files = [EditedFile(context.project_index, path) for path in paths]
    links = [MappedLink(link, run_mapping) for link, run_mapping in context.run_mappings.items()]
    return REGISTRY.run_checks({hooks.CONSUMER: [context], hooks.FILE: files, hooks.LINK: links})


def find_file_reasons(project_index: ProjectIndex, file: str) -> Iterator[Reason]:
    return REGISTRY.run_checks({hooks.FILE: [EditedFile(project_index, file)]})


def find_emitter_reasons(planned: PlannedEmitter) -> Iterator[Reason]:
    return REGISTRY.run_checks({hooks.EMITTER: [planned]})


def find_date_reasons(context: ConsumerContext, cause: str) -> Iterator[Reason]:
    """Yield the reasons why the consumer cannot keep its logical dates, which it must because of `cause`."""
    return REGISTRY.run_checks({hooks.KEPT_DATES: [DateRequirement(context, cause)]})


def find_watchers(context: ConsumerContext, converting_links: Collection[Link]) -> Iterator[Watcher]:
    """Yield what still refers to the consumer's runs after the sensors of `converting_links` are removed."""
    lookups = context.project_index.lookups_by_dag_id.get(context.dag.name, [])
    return REGISTRY.run_checks({hooks.WATCHERS: [WatcherQuery(context, converting_links)], hooks.LOOKUP: lookups})


def blocks_conversion(context: ConsumerContext, watcher: Watcher) -> bool:
    """Return whether `watcher` would break even if the consumer kept its logical dates."""
    if not context.can_be_dated or watcher.selector == "failure":
        return True
    return watcher.selector != "date" and not limits.keeps_run_id(context.project.airflow.version)
