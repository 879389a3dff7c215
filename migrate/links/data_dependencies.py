"""Finds the DAGs that write what other DAGs read, through an index of table names and paths."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

from migrate.links import data_names
from migrate.model import OTHER_DAY, UNKNOWN_SUBSTRING, Access, Dag, Project
from migrate.scan import Analyzer, get_access_use

_MAX_WRITER_COUNT = 200  # a name that more tasks write is a log, not an input
_LINK_KINDS = ("sensor", "marker", "trigger")


class IndexKey(NamedTuple):
    kind: Literal["table", "path", "ancestor"]  # "ancestor": `name` is a directory above the accessed path
    name: str


class TaskAccess(NamedTuple):
    dag: Dag
    task_id: str
    access: Access


class DataDependency(NamedTuple):
    """A write and a read, in different DAGs, whose names may denote the same table or path."""

    writer: Dag
    writer_task_id: str
    write: Access
    reader: Dag
    reader_task_id: str
    read: Access

    @property
    def is_confirmed(self) -> bool:
        """Whether neither access is a false match of a pattern. This may parse SQL, so evaluate it last."""
        return get_access_use(self.write) != "none" and get_access_use(self.read) != "none"

    @property
    def suggests_link(self) -> bool:
        """Whether both accesses were observed, as opposed to not ruled out."""
        return self.is_confirmed and "possible" not in (get_access_use(self.write), get_access_use(self.read))

    @property
    def is_possible(self) -> bool:
        """Whether it is confirmed and the two connections are not known to differ."""
        connections = (self.write.connection, self.read.connection)
        return (None in connections or self.write.connection == self.read.connection) and self.is_confirmed

    @property
    def is_certain(self) -> bool:
        """Whether the read is known to return the data of the write."""
        if self.write.kind == "table":
            is_same = data_names.is_same_table(self.write, self.read)
        else:
            is_same = self.is_possible and data_names.is_same_path(self.write.name, self.read.name)
        return is_same and get_access_use(self.write) == get_access_use(self.read) == "data"

    @property
    def is_same_data(self) -> bool:
        """Like `is_certain`, for a read that is declared to follow the write, so that equal names suffice."""
        write = self.write
        if write.guard == "failure" or not data_names.is_specific(write):
            return False
        has_equal_name = write.name == self.read.name and OTHER_DAY not in write.name
        if write.kind == "table" or self.writer is not self.reader:  # one DAG computes a file's name in one way
            has_equal_name = has_equal_name and UNKNOWN_SUBSTRING not in write.name
        return self.is_certain or (has_equal_name and self.is_possible and get_access_use(write) == "data")


class DataDependencyIndex:
    """The first query that has an access to match analyses every task of `project`."""

    def __init__(self, project: Project, analyzer: Analyzer) -> None:
        self._project = project
        self._analyzer = analyzer

    def find_inputs(self, reader: Dag, reads: Iterable[TaskAccess] | None = None) -> Iterator[DataDependency]:
        """Yield the dependencies through which `reads`, by default those of `reader`, may consume another DAG's output.

        Names that `reader` also writes are excluded: two DAGs that append to one table do not depend on each other.
        """
        own_writes: dict[str, list[Access]] = defaultdict(list)
        for write in find_accesses(self._analyzer, reader, writes=True):
            own_writes[write.access.name].append(write.access)
        if reads is None:
            reads = find_accesses(self._analyzer, reader, writes=False)
        for read in reads:
            for dependency in self._find_writes(read):
                if all(get_access_use(write) == "none" for write in own_writes.get(read.access.name, ())):
                    yield dependency

    def _find_writes(self, read: TaskAccess) -> Iterator[DataDependency]:
        if not data_names.is_specific(read.access):
            return
        for key in get_lookup_keys(read.access):
            writes = self._writes_by_key.get(key, ())
            if len(writes) > _MAX_WRITER_COUNT:
                continue
            for write in writes:
                if write.dag is not read.dag and data_names.may_be_same(write.access, read.access):
                    yield DataDependency(*write, *read)

    @cached_property
    def _writes_by_key(self) -> dict[IndexKey, list[TaskAccess]]:
        index: dict[IndexKey, list[TaskAccess]] = defaultdict(list)
        for dag in self._project.dags:
            for write in find_accesses(self._analyzer, dag, writes=True):
                if data_names.is_specific(write.access):
                    for key in get_index_keys(write.access):
                        index[key].append(write)
        return index


def find_accesses(analyzer: Analyzer, dag: Dag, *, writes: bool) -> Iterator[TaskAccess]:
    """Yield the writes, or else the reads, that patterns find in the tasks of `dag`. This parses no SQL."""
    for task in dag.tasks.values():
        if task.kind not in _LINK_KINDS:
            for access in analyzer.get_accesses(task):
                if access.writes == writes:
                    yield TaskAccess(dag, task.id, access)


def find_all_accesses(analyzer: Analyzer, dag: Dag, *, writes: bool) -> Iterator[TaskAccess]:
    """Yield those of `find_accesses` that the SQL parser confirms, then the indirect ones."""
    direct_accesses = find_accesses(analyzer, dag, writes=writes)
    indirect_accesses = (
        TaskAccess(dag, task.id, access)
        for task in dag.tasks.values()
        if task.kind not in _LINK_KINDS
        for access in analyzer.get_indirect_accesses(task)
        if access.writes == writes
    )
    return (item for item in chain(direct_accesses, indirect_accesses) if get_access_use(item.access) != "none")


def find_external_reads(analyzer: Analyzer, dag: Dag) -> Iterator[TaskAccess]:
    """Yield the reads of `dag` that depend on data which it does not create itself."""
    writes_by_key: dict[IndexKey, list[TaskAccess]] = defaultdict(list)
    for write in find_all_accesses(analyzer, dag, writes=True):
        if get_access_use(write.access) == "data" and data_names.is_specific(write.access):
            for key in get_index_keys(write.access):
                writes_by_key[key].append(write)
    for read in find_all_accesses(analyzer, dag, writes=False):
        writes = (write for key in get_lookup_keys(read.access) for write in writes_by_key.get(key, ()))
        if not any(_supplies_read(analyzer, write, read) for write in writes):
            yield read


def _supplies_read(analyzer: Analyzer, write: TaskAccess, read: TaskAccess) -> bool:
    """Return whether `write`, in the DAG of `read`, creates the data that `read` returns."""
    if not data_names.may_be_same(write.access, read.access):
        return False
    dependency = DataDependency(*write, *read)
    if get_access_use(read.access) == "clears":
        return dependency.is_possible  # it empties or updates a table that it fills
    if not dependency.is_same_data:
        return False
    if write.task_id != read.task_id:
        return write.task_id in read.dag.get_ancestors([read.task_id])
    if write.access.kind == "path":
        return True
    # A query that reads the table that it writes depends on rows from elsewhere.
    accesses = analyzer.get_accesses(read.dag.tasks[read.task_id])
    is_other_query = write.access.use_or_query != read.access.use_or_query
    return is_other_query and read.access in accesses and write.access in accesses[: accesses.index(read.access)]


def get_index_keys(access: Access) -> list[IndexKey]:
    """Return the keys under which `access` is stored."""
    if access.kind == "table":
        unqualified_name = access.name.rpartition(".")[2]
        return [IndexKey("table", data_names.strip_shard_suffix(unqualified_name))]
    prefix, *ancestors = data_names.get_static_prefixes(access.name)
    return [IndexKey("path", prefix), *(IndexKey("ancestor", directory) for directory in ancestors)]


def get_lookup_keys(access: Access) -> list[IndexKey]:
    """Return the keys of the accesses that may overlap `access`: the same name, a path below it, or one above it."""
    if access.kind == "table":
        return get_index_keys(access)
    prefix, *ancestors = data_names.get_static_prefixes(access.name)
    ancestor_keys = [IndexKey("path", directory) for directory in ancestors]
    return [IndexKey("path", prefix), IndexKey("ancestor", prefix), *ancestor_keys]
