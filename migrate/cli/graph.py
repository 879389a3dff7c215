"""`migrate graph [PATH]`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from migrate.cli import options
from migrate.errors import MigrateError
lazy from migrate.cli.stages import scan_project
lazy from migrate.links import require_dag
lazy from migrate.output.graph.formats import format_dot, format_json, format_mermaid, format_tree
lazy from migrate.output.graph.lineage import build_lineage_graph, build_task_graph
lazy from migrate.output.graph.model import Graph, Node
lazy from migrate.output.graph.svg import render_svg
lazy from migrate.output.terminal import print_stderr, print_stdout, write_bytes
lazy from migrate.pipeline import migrate
lazy from migrate.settings import Settings, load_settings

EPILOG = """\b
Examples:
  migrate graph                                   Every link, as a tree
  migrate graph --after --format svg > after.svg  The lineage after the rewrite
  migrate graph --dag transform                   All upstream and downstream of one DAG
  migrate graph --dag transform --tasks           That DAG's tasks
"""


class GraphFormat(StrEnum):
    TREE = "tree"
    TEXT = "text"
    MERMAID = "mermaid"
    DOT = "dot"
    SVG = "svg"
    JSON = "json"


def run_command(
    path: options.PathArgument = Path(),
    after: Annotated[bool, typer.Option("--after", help="Show the graph after the rewrite.")] = False,
    dag_id: Annotated[
        str | None, typer.Option("--dag", metavar="DAG", help="Show only what is upstream or downstream of DAG.")
    ] = None,
    tasks: Annotated[bool, typer.Option("--tasks", help="With --dag, show that DAG's tasks.")] = False,
    output_format: Annotated[
        GraphFormat, typer.Option("--format", help="`text` is an alias of `tree`.")
    ] = GraphFormat.TREE,
    airflow_version: options.AirflowVersionOption = None,
    accept: options.AcceptOption = None,
    link: options.LinkOption = None,
    only: options.OnlyOption = None,
    exclude: options.ExcludeOption = None,
) -> None:
    """Show the dependencies between DAGs, from the source alone."""
    if tasks and dag_id is None:
        raise MigrateError("--tasks requires --dag DAG, the DAG whose tasks to show.")
    flags = options.build_flags(airflow_version, accept=accept, link=link, only=only, exclude=exclude)
    graph = _build_graph(load_settings(path, flags), dag_id, after=after, tasks=tasks)
    if not graph.nodes:
        print_stderr("There is nothing to show.")
    _print_graph(graph, output_format)


def _build_graph(settings: Settings, dag_id: str | None, *, after: bool, tasks: bool) -> Graph:
    project, analyzer = scan_project(settings)
    if dag_id is None:
        return build_lineage_graph(migrate(project, analyzer, settings), after=after)
    dag_id = project.resolve_dispatcher_id(dag_id)
    require_dag(project, dag_id, "--dag")
    if not tasks:
        graph = build_lineage_graph(migrate(project, analyzer, settings), after=after)
        return graph.select_lineage(Node("dag", dag_id))
    if after:
        project = migrate(project, analyzer, settings).rescanned_project
    return build_task_graph(project.dags_by_id[dag_id][0])


def _print_graph(graph: Graph, output_format: GraphFormat) -> None:
    match output_format:
        case GraphFormat.TREE | GraphFormat.TEXT:
            supports_unicode = sys.stdout.encoding.lower().startswith("utf")
            print_stdout(*format_tree(graph, ascii_only=not supports_unicode))
            return
        case GraphFormat.MERMAID:
            document = format_mermaid(graph)
        case GraphFormat.DOT:
            document = format_dot(graph)
        case GraphFormat.SVG:
            document = render_svg(graph, standalone=True)
        case GraphFormat.JSON:
            document = format_json(graph)
    # These file formats are UTF-8 in every locale.
    write_bytes(sys.stdout, f"{document}\n".encode(errors="backslashreplace"))
