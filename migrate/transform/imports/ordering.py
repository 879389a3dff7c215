"""The order of import statements and of imported names, which follows isort."""

import sys
from enum import IntEnum

# Any other package may be third-party or the project's own, and both kinds sort after these.
_KNOWN_LIBRARIES = frozenset({"airflow", "pendulum"})


class Section(IntEnum):
    FUTURE = 0
    STANDARD_LIBRARY = 1
    KNOWN_LIBRARY = 2
    OTHER = 3


def get_package(module: str) -> str:
    return module.partition(".")[0]


def get_section(module: str) -> Section:
    if module == "__future__":
        return Section.FUTURE
    if get_package(module) in sys.stdlib_module_names:
        return Section.STANDARD_LIBRARY
    if get_package(module) in _KNOWN_LIBRARIES:
        return Section.KNOWN_LIBRARY
    return Section.OTHER


def get_name_sort_key(name: str) -> tuple[int, str]:
    """Sort constants first, then classes, then all other names."""
    if name.isupper() and len(name) > 1:
        return 0, name.lower()
    if name[0].isupper():
        return 1, name.lower()
    return 2, name.lower()
