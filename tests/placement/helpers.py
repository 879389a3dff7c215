from migrate.placement import Placer
from tests.plan.helpers import build_planner


def place_first_plan(directory, files):
    """Return the placement of the first plan for `files`, before any fallback and with every question accepted."""
    planner = build_planner(directory, files, accept=["all"])
    plan = planner.build_plan()
    assert plan.conversions, [decision.reasons for decision in plan.decisions]
    return Placer(planner.project_index).place_edits(plan)


def get_source_text(location):
    """Return the source at `location`, with each run of whitespace as one space."""
    with open(location.file, "rb") as file:
        lines = file.readlines()[location.line - 1 : location.end_line]
    lines[-1] = lines[-1][: location.end_column]
    lines[0] = lines[0][location.column :]
    return " ".join(b"".join(lines).decode().split())
