import textwrap

from tests.scan.helpers import scan_files


def scan_dag_body(directory, body, version="2.11"):
    """Return the project of a file in which `body` is the body of `with DAG("mart", ...) as mart:`."""
    source = "with $CONSUMER as mart:\n" + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"
    return scan_files(directory, {"mart.py": source}, version)


def build_dag(directory, body, version="2.11"):
    """Like `scan_dag_body`, but return the DAG, and assert that Airflow would import it without an error."""
    project = scan_dag_body(directory, body, version)
    assert project.errors == ()
    (dag,) = project.dags
    return dag


def scan_dag(directory, source, version="2.11"):
    (dag,) = scan_files(directory, {"mart.py": source}, version).dags
    return dag


def get_edges(dag):
    return {f"{parent}>{task.id}" for task in dag.tasks.values() for parent in task.upstream}


def get_conditional_edges(dag):
    return {f"{parent}>{task.id}" for task in dag.tasks.values() for parent in task.conditional_upstream}
