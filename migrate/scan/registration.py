"""Whether Airflow registers a DAG that the import of a file creates."""

from migrate.interpreter import get_options
from migrate.libraries.airflow.graph import DagNode
from migrate.scan.evaluation import FileEvaluation


def is_registered(evaluation: FileEvaluation, dag: DagNode) -> bool:
    """Airflow registers the DAGs in a module's globals, and those of `with` blocks and `@dag` functions."""
    if dag.get_argument("auto_register", True) is True and any(task.in_context for task in dag.tasks.values()):
        return True
    module_values = evaluation.modules.scopes[evaluation.file].variables.values()
    return any(dag.is_represented_by(option) for value in module_values for option in get_options(value))
