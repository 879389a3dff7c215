"""What a dated consumer keeps of its cron runs on each Airflow version.

Every version keeps the stored logical date, which `dag_run.logical_date` and the sensors of other DAGs read, and the
dates and the data interval in the context of a task. The functions here cover the rest.
"""

type Version = tuple[int, int]


def supports_dispatcher(version: Version, patch: int | None) -> bool:
    """Return whether the dispatcher can run. It sends `GetPreviousDagRun`, which Airflow 3.0.0 to 3.0.4 lack."""
    return version != (3, 0) or patch is None or patch >= 5


def keeps_stored_interval(version: Version, *, intervals: bool) -> bool:
    """Return whether `dag_run.data_interval_*`, `dag_run.run_after` and DAG-level callbacks have the old values.

    `intervals` is whether the old schedule had data intervals of nonzero length. Airflow 3.0 to 3.2 store the time at
    which the run was created, and 3.3 stores an interval of zero length.
    """
    if version == (3, 3):
        return not intervals
    return not (3, 0) <= version < (3, 3)


def keeps_previous_success_dates(version: Version, *, intervals: bool) -> bool:
    """Return whether `prev_data_interval_start_success` and `prev_data_interval_end_success` have the old values."""
    return keeps_stored_interval(version, intervals=intervals)


def keeps_run_id(version: Version) -> bool:
    """Return whether a run has its old `scheduled__<date>` id. On Airflow 3.0 to 3.2 it has `dispatched__<date>`."""
    return not (3, 0) <= version < (3, 3)


def keeps_run_type(version: Version) -> bool:
    """Return whether a run has the type `scheduled`. It is `manual` on 3.0 to 3.2, and then `operator_triggered`."""
    return version < (3, 0)


def keeps_adjacent_dates(version: Version) -> bool:
    """Return whether `prev_ds`, `next_ds` and their variants have the old values. Airflow 3 does not define them."""
    return version < (3, 0)


def keeps_run_order(version: Version, *, catchup: bool) -> bool:
    """Return whether `depends_on_past` and `wait_for_downstream` still wait for the previous logical date.

    With `catchup`, Airflow ignores manual runs when it looks for the previous run.
    """
    return not (catchup and (3, 0) <= version < (3, 3))


def detects_paused_consumer(version: Version) -> bool:
    """Return whether a paused consumer gets no runs and no alerts.

    On Airflow 3.0 and 3.1 the dispatcher still alerts, and queues runs that start when the consumer is unpaused.
    """
    return not (3, 0) <= version < (3, 2)


def supports_backfill(version: Version) -> bool:
    """Return whether the consumer can be backfilled. A backfill of the producer reaches it on every version."""
    return not (3, 0) <= version < (3, 4)


def supports_early_start(version: Version) -> bool:
    """Return whether a run can start before its old time. Otherwise `time_gate=True` is implied."""
    return version < (3, 0)
