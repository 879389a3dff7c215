"""The models that a task builds with dbt, and their inputs. Their connection is unknown, so no match is certain."""

import re
from collections.abc import Iterable

from migrate.model import AccessUse
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.values import iterate_strings

_BUILD_COMMAND = re.compile(r"\bdbt\b(?:(?!\bdbt\b)[^;&|\n])*?\s(?:run|build|snapshot)(?![\w-])(?P<options>[^;&|\n]*)")
_SELECT_OPTION = re.compile(r"\s(?:--select|-s|--models?|-m)[ =](?P<selection>(?:(?!\s-)[^<>])*)")
_SELECTOR = re.compile(r"""[^\s,"']+""")
_BUILD_OPERATOR = re.compile(r"Dbt(?:Run|Build|Snapshot)(?!Operation)\w*Operator")


def add_command_accesses(collector: AccessCollector, command: str) -> None:
    if "dbt" not in command:
        return
    for options in _BUILD_COMMAND.findall(command.replace("\\\n", " ")):
        _add_models(collector, _SELECT_OPTION.findall(options))


def add_operator_accesses(collector: AccessCollector) -> None:
    definition = collector.definition
    if _BUILD_OPERATOR.fullmatch(definition.operator_name):
        selections = [definition.arguments.get("select"), definition.arguments.get("models")]
        _add_models(collector, iterate_strings(selections))


def _add_models(collector: AccessCollector, selections: Iterable[str]) -> None:
    """Each of `selections` is a list of dbt selectors. Without any selector, dbt builds every model."""
    projects = collector.definition.project_cache.dbt_projects
    collector.limits.merge(projects.incomplete)
    selectors = [selector for selection in selections for selector in _SELECTOR.findall(selection)]
    matches = [projects.select_models(selector) for selector in selectors] or [set(projects.models)]
    selected_models = set().union(*matches)
    built_models = selected_models
    if not all(matches):  # an unsupported selector, such as a tag, may match any model
        built_models = set(projects.models)
    for name in sorted(built_models):
        model = projects.models[name]
        use: AccessUse = "data" if name in selected_models else "possible"
        upstream_models = [parent for parent in model.referenced_models if parent not in built_models]
        collector.add_tables(name, None, model.location, writes=True, use=use)
        collector.add_tables([*model.source_tables, *upstream_models], None, model.location, writes=False, use=use)
