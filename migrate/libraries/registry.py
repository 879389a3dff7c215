"""The table of the external classes and functions that have a model."""

from collections.abc import Mapping

from migrate.libraries.airflow import callables, names
from migrate.libraries.airflow.callables import Handler
from migrate.runtime import MODULE_NAME

# For each top-level package, the handlers by unqualified name, or by qualified name where that would be ambiguous.
# To model another framework, add the table of its module here.
HANDLERS_BY_PACKAGE: Mapping[str, Mapping[str, Handler]] = {
    "airflow": callables.HANDLERS,
}


def find_handler(qualified_name: str) -> Handler | None:
    module, _, name = qualified_name.rpartition(".")
    # The generated module can be imported through any package of the user's.
    if name == "keep_dates" and names.get_unqualified_name(module) == MODULE_NAME:
        return callables.record_kept_dates
    handlers = HANDLERS_BY_PACKAGE.get(names.get_package(qualified_name))
    if handlers is None:
        return None
    return handlers.get(qualified_name) or handlers.get(name)
