"""Finds every access that cannot be excluded from touching the same data as another, for the time gate."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from migrate.links import data_names
from migrate.links.data_dependencies import IndexKey, TaskAccess, find_all_accesses, get_index_keys, get_lookup_keys
from migrate.model import Access, Project, find_reachable
from migrate.scan import Analyzer, get_access_use


class AccessTable:
    """The reads or the writes of a project. An access is a pattern if its index key does not identify its data."""

    def __init__(self, accesses: list[TaskAccess]) -> None:
        self._accesses_by_key: dict[IndexKey, list[TaskAccess]] = defaultdict(list)
        self._accesses_by_scope: dict[str, dict[str, list[TaskAccess]]] = defaultdict(lambda: defaultdict(list))
        self._patterns_by_scope: dict[str, dict[str, list[TaskAccess]]] = defaultdict(lambda: defaultdict(list))
        for item in accesses:
            access = item.access
            scope = _get_scope(access)
            for enclosing_scope in dict.fromkeys([scope, access.kind]):
                self._accesses_by_scope[enclosing_scope][access.name].append(item)
            if _is_pattern(access):
                self._patterns_by_scope[scope][access.name].append(item)
            else:
                for key in get_index_keys(access):
                    self._accesses_by_key[key].append(item)

    def find_overlaps(self, access: Access) -> Iterator[TaskAccess]:
        scope = _get_scope(access)
        groups = list(self._patterns_by_scope[access.kind].values())
        if _is_pattern(access):
            groups += self._accesses_by_scope[scope].values()
        else:
            for key in get_lookup_keys(access):
                candidates = self._accesses_by_key.get(key, ())
                yield from (other for other in candidates if data_names.may_overlap(other.access, access))
            if scope != access.kind:
                groups += self._patterns_by_scope[scope].values()
        for group in groups:
            if data_names.may_overlap(group[0].access, access):
                yield from group


class DataOverlapIndex:
    """The first query analyses every task of `project`, and parses all of its SQL."""

    def __init__(self, project: Project, analyzer: Analyzer) -> None:
        self._project = project
        self._analyzer = analyzer

    def find_writes(self, item: TaskAccess) -> Iterator[TaskAccess]:
        """Yield the writes in other DAGs that may touch the data of `item`."""
        return (other for other in self._writes.find_overlaps(item.access) if other.dag is not item.dag)

    def find_reads(self, write: TaskAccess) -> Iterator[TaskAccess]:
        """Yield the reads in other DAGs that may return the data of `write`, directly or through a view."""
        reads = list(self._reads.find_overlaps(write.access))
        for view in sorted(find_reachable([write.access], self._find_views), key=lambda view: view.name):
            reads += self._reads.find_overlaps(view)
        if write.access.kind == "table":
            reads += self._reads_of_undefined_views
        return (read for read in reads if read.dag is not write.dag)

    def _find_views(self, table: Access) -> Iterator[Access]:
        """Yield the definitions of the views that select from `table`."""
        if self._views_by_query:
            for read in self._reads.find_overlaps(table):
                yield from self._views_by_query.get(read.access.use_or_query, ())

    @cached_property
    def _views_by_query(self) -> dict[object, list[Access]]:
        views: dict[object, list[Access]] = defaultdict(list)
        for write in self._all_writes:
            if get_access_use(write.access) == "view":
                views[write.access.use_or_query].append(write.access)
        return views

    @cached_property
    def _reads_of_undefined_views(self) -> list[TaskAccess]:
        defined_keys = {key for write in self._all_writes for key in get_index_keys(write.access)}
        return [
            read
            for read in self._all_reads
            if data_names.looks_like_view(read.access) and defined_keys.isdisjoint(get_index_keys(read.access))
        ]

    @cached_property
    def _all_writes(self) -> list[TaskAccess]:
        return [item for dag in self._project.dags for item in find_all_accesses(self._analyzer, dag, writes=True)]

    @cached_property
    def _all_reads(self) -> list[TaskAccess]:
        return [item for dag in self._project.dags for item in find_all_accesses(self._analyzer, dag, writes=False)]

    @cached_property
    def _writes(self) -> AccessTable:
        return AccessTable(self._all_writes)

    @cached_property
    def _reads(self) -> AccessTable:
        return AccessTable(self._all_reads)


def _is_pattern(access: Access) -> bool:
    if access.kind == "table":
        return data_names.is_table_pattern(access.name)
    prefix = get_index_keys(access)[0].name
    return prefix == data_names.get_root(access.name) or data_names.has_variable_text(prefix)


def _get_scope(access: Access) -> str:
    """Return the bucket or top-level directory of a path if it is known, or else the kind of `access`."""
    if access.kind == "path":
        root = data_names.get_root(access.name)
        if not data_names.has_variable_text(root):
            return f"path {root}"
    return access.kind
