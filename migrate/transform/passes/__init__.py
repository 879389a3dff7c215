"""The LibCST transformers, one per kind of change. `base.EditPass` describes how to write one."""

from migrate.transform.passes.add_outlets import AddOutlets
from migrate.transform.passes.base import EditPass
from migrate.transform.passes.fix_imports import FixImports
from migrate.transform.passes.fix_sensor_arguments import FixSensorArguments
from migrate.transform.passes.keep_dates import KeepDates
from migrate.transform.passes.remove_sensors import RemoveSensors
from migrate.transform.passes.set_schedule import SetSchedule

# At each node the passes run in this order. Additions precede removals, so that a new item can copy the layout of a
# removed one. Emitters precede a `keep_dates` call that is inserted after the same statement. `FixImports` is last.
PASSES: list[type[EditPass]] = [
    AddOutlets,
    SetSchedule,
    FixSensorArguments,
    RemoveSensors,
    KeepDates,
    FixImports,
]
