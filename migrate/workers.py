"""Runs independent jobs in forked worker processes, one per CPU."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Sequence
from typing import Any
lazy import multiprocessing
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

from migrate.errors import MigrateError

_CHUNKS_PER_WORKER = 8
_job_runner: Callable[[int], Any]  # set in each worker process


def map_in_processes[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], min_jobs_per_worker: int
) -> list[Result]:
    """Return `[function(job) for job in jobs]`, computed in parallel if there are enough jobs.

    `min_jobs_per_worker` is the minimum number of jobs per worker. Workers are forked, so only the results must be
    picklable, and the caller must have no other running thread.
    """
    worker_count = min(os.cpu_count() or 1, len(jobs) // min_jobs_per_worker)
    if worker_count < 2 or not hasattr(os, "fork"):
        return [function(job) for job in jobs]
    chunk_size = max(len(jobs) // (worker_count * _CHUNKS_PER_WORKER), 1)
    try:
        with ProcessPoolExecutor(
            max_workers=worker_count,
            mp_context=multiprocessing.get_context("fork"),
            initializer=_initialize_worker,
            initargs=(lambda index: function(jobs[index]),),
        ) as executor:
            return list(executor.map(_run_job, range(len(jobs)), chunksize=chunk_size))
    except BrokenExecutor as error:
        raise MigrateError("A worker process was killed, possibly for lack of memory. Nothing was written.") from error


def _initialize_worker(job_runner: Callable[[int], Any]) -> None:
    global _job_runner
    _job_runner = job_runner
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent process handles it
    gc.freeze()  # a collection would write to, and so copy, every page that is shared with the parent
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Exit when the parent process does. An orphaned worker would block forever and keep stdout and stderr open."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_job(index: int) -> Any:
    return _job_runner(index)
