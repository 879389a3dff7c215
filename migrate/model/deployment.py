"""The Airflow installation that runs the project."""

from typing import NamedTuple


class Airflow(NamedTuple):
    """The Airflow version and settings that the code is read and written for.

    A setting is None where the project leaves it to the default of `version`. The properties resolve it.
    """

    version: tuple[int, int]
    origin: str = "the default"  # where `version` was read
    zone: str = "UTC"  # `default_timezone`
    create_cron_data_intervals: bool | None = None
    catchup_by_default: bool | None = None
    dag_ignore_file_syntax: str | None = None
    dag_discovery_safe_mode: bool = True
    default_deferrable: bool = False
    may_have_default_execution_timeout: bool = False  # `default_task_execution_timeout`
    process_zones: tuple[str | None, ...] = ()  # the values of `TZ` in its containers; None for an unknown one
    patch: int | None = None  # the newest patch release of `version` that the project allows, if it states one
    assumptions: tuple[str, ...] = ()  # a message for each value that the project leaves uncertain; they stop a write
    warnings: tuple[str, ...] = ()  # a message for each settings file that was not read

    @property
    def major(self) -> int:
        return self.version[0]

    @property
    def label(self) -> str:
        return f"{self.version[0]}.{self.version[1]}"

    @property
    def has_cron_intervals(self) -> bool:
        """Whether a cron string creates runs with data intervals. The setting exists from Airflow 2.9."""
        if self.create_cron_data_intervals is None or self.version < (2, 9):
            return self.major == 2
        return self.create_cron_data_intervals

    @property
    def has_delta_intervals(self) -> bool:
        """Whether a timedelta creates runs with data intervals.

        Airflow 3 applies `create_cron_data_intervals` here too. No release up to 3.4 reads the documented option
        `create_delta_data_intervals`.
        """
        return self.major == 2 or self.has_cron_intervals

    @property
    def default_catchup(self) -> bool:
        if self.catchup_by_default is None:
            return self.major == 2
        return self.catchup_by_default

    @property
    def has_glob_ignore_files(self) -> bool:
        """Whether the patterns in `.airflowignore` are globs and not regular expressions."""
        if self.dag_ignore_file_syntax is None:
            return self.major > 2
        return self.dag_ignore_file_syntax == "glob"

    @property
    def defers_sensors_by_default(self) -> bool:
        """The default of `ExternalTaskSensor.deferrable`, an argument that exists from Airflow 2.7."""
        return self.default_deferrable and self.version >= (2, 7)
