"""`reads-before-write`: a DAG is scheduled shortly before the DAG that writes its input."""

from collections.abc import Iterator

from migrate.model import Dag, TimeSchedule
from migrate.rules import hooks
from migrate.rules.documentation import RuleDocumentation, build_example
from migrate.rules.finding import Finding
from migrate.rules.registry import Rule
lazy from migrate.links import ProjectIndex, find_dags_with_successor, runs_shortly_after
lazy from migrate.timing import Timetable, get_timetable, pair_with_latest

DOCUMENTATION = RuleDocumentation(
    code="reads-before-write",
    level="warning",
    summary="A DAG reads a table or a path shortly before another DAG writes it.",
    why=(
        "The reader fires at most a quarter of a period before the writer, so it always works on the previous "
        "period's data."
    ),
    next_step=(
        "Schedule the reader after the writer, and run `migrate` to link the two. If the older data is meant, add `# "
        "migrate: ignore[reads-before-write]`."
    ),
    example=build_example(
        {
            "orders.py": """
                with DAG("orders", schedule="0 4 * * *", start_date=START):
                    SQLExecuteQueryOperator(task_id="load", conn_id="dwh", sql="COPY shop.orders FROM '/in/orders'")
            """,
            "report.py": """
                with DAG("report", schedule="0 3 * * *", start_date=START):
                    SQLExecuteQueryOperator(task_id="build", conn_id="dwh", sql="SELECT * FROM shop.orders")
            """,
        }
    ),
)
RULE = Rule(DOCUMENTATION)


@RULE.register(hooks.PROJECT)
def check_project(project_index: ProjectIndex) -> Iterator[Finding]:
    for reader in find_dags_with_successor(project_index.project):
        excluded_writers = {link.producer for link in project_index.links_into.get(reader, ())}
        for dependency in project_index.data_dependencies.find_inputs(reader):
            writer = dependency.writer
            if writer in excluded_writers or not _writes_just_after(writer, reader) or not dependency.is_certain:
                continue
            excluded_writers.add(writer)
            message = (
                f"it reads {dependency.read.label} {_require_timetable(reader).describe_schedule()}, "
                f"and {writer.name} writes it {_require_timetable(writer).describe_schedule()}, "
                "so it sees the previous run's data"
            )
            repair = f"If it needs the new data, move its cron after that of {writer.name} and run `migrate`."
            yield Finding(DOCUMENTATION, reader, None, reader.location, message, repair, subject=writer.name)


def _writes_just_after(writer: Dag, reader: Dag) -> bool:
    """Return whether `writer` runs within a quarter of a period after `reader`.

    With a larger gap, `reader` may be scheduled deliberately long after the previous write.
    """
    if not isinstance(writer.schedule, TimeSchedule) or not runs_shortly_after(writer, reader):
        return False
    writer_timetable = _require_timetable(writer)
    pairing = pair_with_latest(writer_timetable, _require_timetable(reader))
    return pairing.max_advance <= writer_timetable.period / 4


def _require_timetable(dag: Dag) -> Timetable:
    timetable = get_timetable(dag)
    assert isinstance(timetable, Timetable)
    return timetable
