"""Writes a set of changed files as a transaction: all of them, or none."""

import hashlib
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
lazy import fcntl  # Unix only
lazy import resource  # Unix only

from migrate.errors import MigrateError
from migrate.model.edits import Change

# Airflow must not load a staging file. It parses only `*.py` files and zip archives.
_STAGING_SUFFIX = ".migrate-staged"
_TERMINATION_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_LOCK_ATTEMPTS = 40
_LOCK_RETRY_SECONDS = 0.05
_WRITE_PERMISSION_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def read_output_file(file: Path, option: str, is_own_output: Callable[[bytes], bool]) -> bytes | None:
    """Return the content of `file`, which `option` names as an output, or None if it does not exist.

    Raise `MigrateError` unless `is_own_output(content)`, or `file` is empty, as one from `mktemp` is.
    """
    if not os.path.lexists(file):
        return None
    if not file.is_file():
        raise MigrateError(f"{option} {file}: it is not a regular file. Nothing was written.")
    try:
        content = file.read_bytes()
    except OSError as error:
        raise MigrateError(f"{option} {file}: it cannot be read: {error.strerror}. Nothing was written.") from error
    is_placeholder = not content and file.suffix != ".py"  # an empty `__init__.py` is source code
    if not is_placeholder and not is_own_output(content):
        raise MigrateError(
            f"{option} {file}: the file exists, and was not written by {option}. "
            "Choose another name, or delete the file. Nothing was written."
        )
    return content


def write_changes(changes: Sequence[Change]) -> None:
    """Stage each of `changes` in its target's directory, then commit them in order.

    An error or a termination signal rolls back every file. After SIGKILL, a prefix of `changes` is applied. A file may
    occur twice in `changes`, so that it passes through an intermediate state.
    """
    if not changes:
        return
    writes = []
    seen_files = set()
    for change in changes:
        writes.append(_FileWrite(change, is_second_write=change.file in seen_files))
        seen_files.add(change.file)
    directories = {write.path.parent for write in writes}
    with _lock_directories(directories), _defer_termination_signals() as pending_signals:
        try:
            _check_distinct_files(writes)
            _remove_stale_staging_files(directories)
            _apply_writes(writes, pending_signals)
        except BaseException as error:
            rollback_message = _roll_back_writes(writes)
            if isinstance(error, MigrateError):
                raise MigrateError(f"{error} {rollback_message}") from error
            raise


def _check_distinct_files(writes: Sequence[_FileWrite]) -> None:
    """Raise `MigrateError` if two paths are links to the same file."""
    write_by_identity: dict[object, _FileWrite] = {}
    for write in writes:
        if write.is_second_write:
            continue
        identity: object = write.path
        with suppress(OSError):
            status = write.path.stat()
            identity = (status.st_dev, status.st_ino)
        first_write = write_by_identity.setdefault(identity, write)
        if first_write is not write:
            raise MigrateError(f"{first_write.change.file} and {write.change.file} are links to the same file.")


def _remove_stale_staging_files(directories: Iterable[Path]) -> None:
    for directory in directories:
        for staging_file in directory.glob(f".*{_STAGING_SUFFIX}"):
            with suppress(OSError):
                staging_file.unlink()


def _apply_writes(writes: Sequence[_FileWrite], pending_signals: Sequence[int]) -> None:
    """Complete each phase for all `writes` before the next. Raise `MigrateError` once `pending_signals` has an item."""
    for run_phase in (_FileWrite.stage, _FileWrite.check_unchanged, _FileWrite.commit):
        for write in writes:
            try:
                run_phase(write)
            except OSError as error:
                raise MigrateError(f"Cannot write {write.change.file}: {error.strerror or error}.") from error
            if pending_signals:
                raise MigrateError("Interrupted.")


def _roll_back_writes(writes: Sequence[_FileWrite]) -> str:
    """Undo `writes`, and return a sentence that describes the resulting state.

    The order is reversed, so that a failed rollback leaves a prefix of the changes applied, as SIGKILL does.
    """
    for write in writes:
        write.remove_staging_file()
    for write in reversed(writes):
        try:
            write.roll_back()
        except OSError:
            write.remove_staging_file()
            modified_files = ", ".join(other.change.file for other in writes if other.has_modified_file)
            return f"Rollback failed, and these files remain modified: {modified_files}. Run again to finish."
    return "Nothing was written."


class _FileWrite:
    """The state of one `Change` during the transaction."""

    def __init__(self, change: Change, *, is_second_write: bool) -> None:
        self.change = change
        self.is_second_write = is_second_write  # an earlier change in the transaction has the same file
        self.path = Path(os.path.realpath(change.file))
        self.has_modified_file = False
        # The target's name may already have the maximum length, so the staging file's name uses a digest of it.
        digest = hashlib.sha256(os.fsencode(self.path.name)).hexdigest()[:16]
        self._staging_path = self.path.with_name(f".{digest}{int(is_second_write)}{_STAGING_SUFFIX}")
        # A hard-linked file is overwritten in place, because a rename would detach it from its other links.
        self._is_hard_linked = False

    def check_unchanged(self) -> None:
        """Raise `MigrateError` if the file on disk differs from `change.before`."""
        if self.is_second_write:
            return
        if self.change.before is None:
            if os.path.lexists(self.change.file):
                raise MigrateError(f"{self.change.file} has been created since its directory was read. Run again.")
        elif not self.path.is_file() or self.path.read_bytes() != self.change.before:
            raise MigrateError(f"{self.change.file} has changed since it was read. Run again.")

    def stage(self) -> None:
        self.check_unchanged()
        if self.change.before is None:
            _create_file(self._staging_path, self.change.after, metadata_source=None)
            return
        status = self.path.stat()
        self._is_hard_linked = status.st_nlink > 1
        # The rename would succeed for a read-only file: it needs only the directory's permission, and root needs none.
        if not os.access(self.path, os.W_OK) or not status.st_mode & _WRITE_PERMISSION_BITS:
            raise MigrateError(f"Cannot write {self.change.file}: the file is read-only.")
        _create_file(self._staging_path, self.change.after, metadata_source=self.path)

    def commit(self) -> None:
        if self._is_hard_linked:
            self.remove_staging_file()  # it only reserved the disk space
            self.has_modified_file = True  # set first, because the overwrite can fail partway
            _overwrite_file(self.path, self.change.after)
        else:
            self._staging_path.replace(self.path)
            self.has_modified_file = True
        _sync_directory(self.path.parent)

    def roll_back(self) -> None:
        if not self.has_modified_file:
            return
        if self.change.before is None:
            self.path.unlink()
        elif self._is_hard_linked:
            _overwrite_file(self.path, self.change.before)
        else:
            _create_file(self._staging_path, self.change.before, metadata_source=self.path)
            self._staging_path.replace(self.path)
        self.has_modified_file = False

    def remove_staging_file(self) -> None:
        with suppress(OSError):
            self._staging_path.unlink()


def _create_file(path: Path, content: bytes, *, metadata_source: Path | None) -> None:
    """Create and sync the new file `path`, with the owner and permissions of `metadata_source` if that is given."""
    initial_mode = 0o600 if metadata_source else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, initial_mode)) as file:
        file.write(content)
        file.flush()
        if metadata_source:
            _copy_metadata(metadata_source, path)
        os.fsync(file.fileno())


def _copy_metadata(source: Path, destination: Path) -> None:
    """Copy the mode, and where permitted the owner, group and extended attributes."""
    status = source.stat()
    if sys.platform != "win32":
        # Changing only the group (uid -1) may be permitted where changing the owner is not.
        for uid in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(destination, uid, status.st_gid)
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source):  # ACLs and security labels
                os.setxattr(destination, name, os.getxattr(source, name))
    destination.chmod(stat.S_IMODE(status.st_mode))


def _overwrite_file(path: Path, content: bytes) -> None:
    with path.open("r+b") as file:
        # Pad with newlines, so that the file is valid Python even before it is truncated.
        file.write(content.ljust(path.stat().st_size, b"\n"))
        file.truncate(len(content))
        file.flush()
        os.fsync(file.fileno())


def _sync_directory(directory: Path) -> None:
    """Sync `directory` if the file system supports that, so that the order of the renames survives a power failure."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _lock_directories(directories: Collection[Path]) -> Iterator[None]:
    """Take an exclusive `flock` on each of `directories`. It needs no lock file, and is released on process exit."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            # Each lock uses a file descriptor.
            soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
            new_limit = soft_limit + len(directories)
            if hard_limit >= 0:  # a negative value means unlimited
                new_limit = min(new_limit, hard_limit)
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (new_limit, hard_limit))
                stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft_limit, hard_limit))

            for directory in sorted(directories):
                try:
                    descriptor = os.open(directory, os.O_RDONLY)
                    stack.callback(os.close, descriptor)
                    _acquire_lock(descriptor, directory)
                except OSError:
                    # Staging reports a directory that cannot be opened, and some file systems do not support locks.
                    continue
        yield


def _acquire_lock(descriptor: int, directory: Path) -> None:
    """Retry for a short time, because parallel runs may write different reports to one `directory`."""
    if sys.platform != "win32":
        for _ in range(_LOCK_ATTEMPTS):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            time.sleep(_LOCK_RETRY_SECONDS)
        raise MigrateError(f"Another run is writing in {directory}. Nothing was written.")


@contextmanager
def _defer_termination_signals() -> Iterator[Sequence[int]]:
    """Append termination signals to the yielded list instead of handling them, and raise the first one on exit."""
    pending_signals: list[int] = []

    def record_signal(signal_number: int, _frame: FrameType | None) -> None:
        pending_signals.append(signal_number)

    previous_handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
        for signal_number in _TERMINATION_SIGNALS:
            if signal.getsignal(signal_number) != signal.SIG_IGN:
                previous_handlers[signal_number] = signal.signal(signal_number, record_signal)
    try:
        yield pending_signals
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)
        if pending_signals:
            signal.raise_signal(pending_signals[0])
