"""The dates that a cluster policy gives to tasks, and whether its other changes may depend on the form of a DAG."""

import ast
from collections.abc import Iterator

from migrate.interpreter import MAX_STEPS, MISSING, Function, Module, Modules, StepLimitExceededError, Value
from migrate.model import TASK_START, ClusterPolicy, DateAnalysis, DateRead, Unknown
from migrate.model.analysis import DEADLINE, POLICY_SLA
from migrate.scan.task_analysis.dates.code_index import CodeIndex
from migrate.scan.task_analysis.dates.collector import DateCollector
from migrate.scan.task_analysis.definition import TaskDefinition
from migrate.trees import get_called_name, get_location

_POLICY = "a cluster policy"
_READ_NAMES = {"sla": POLICY_SLA, "deadline": DEADLINE}
# Setting one of these on a task, a task instance or a DAG adds no date and no alert.
_RESOURCE_ATTRIBUTES = {
    *("owner", "tags", "queue", "pool", "pool_slots", "priority_weight", "weight_rule", "retries", "retry_delay"),
    *(
        "max_retry_delay",
        "retry_exponential_backoff",
        "execution_timeout",
        "executor",
        "executor_config",
        "run_as_user",
    ),
    *("max_active_tasks", "max_active_tis_per_dag", "access_control", "doc_md", "description", "mode", "poke_interval"),
}
_MUTATING_METHODS = ("append", "extend", "insert", "update", "setdefault", "add")


def load_policy(policy: ClusterPolicy, modules: Modules) -> Value:
    """Return the function of `policy`, or an `Unknown`."""
    unknown = Unknown("a cluster policy that cannot be evaluated", policy.location)
    interpreter = modules.import_interpreter
    if policy.hook is None or interpreter is None:
        return unknown
    interpreter.remaining_steps = MAX_STEPS
    module = Module(modules, policy.location.file, "airflow_local_settings")
    try:
        scope = module.load(interpreter)
        if node := _find_plugin_function(policy, modules):
            return Function(node, scope, {})
        function = module.get_attribute(interpreter, policy.hook)
    except StepLimitExceededError, RecursionError:
        return unknown
    return unknown if function is MISSING else function


def _find_plugin_function(policy: ClusterPolicy, modules: Modules) -> ast.FunctionDef | None:
    """Return the definition of `policy` if its only decorator is `@hookimpl`, whose result is unknown."""
    file = policy.location.file
    for node in ast.walk(modules.files.get_tree(file) or ast.Module()):
        match node:
            case ast.FunctionDef(decorator_list=[decorator]) if get_location(node, file) == policy.location:
                if "hookimpl" in ast.unparse(decorator):
                    return node
    return None


def analyze_policy(definition: TaskDefinition, hook: str | None, function: Value) -> DateAnalysis:
    """A policy may not apply to a given DAG, so its reads of a run id or a schedule only require the dated form."""
    context_receivers = [function] if hook == "get_airflow_context_vars" else []
    collector = DateCollector(definition, [function], context_receivers)
    reads = []
    for read in collector.reads:
        if read.kind == "identity" or (read.kind == "lost" and "." in read.name):
            reads.append(DateRead("possible", _POLICY, read.location))
        elif read.kind == "unsure":
            reads.append(read._replace(name=f"{read.name}, in {_POLICY}"))
        elif read.name != TASK_START:
            reads.append(read)
    if hook in ("task_policy", "dag_policy"):
        for summary in collector.reachable.functions:
            for node in _find_changes(summary.code):
                name = _READ_NAMES.get(getattr(node, "attr", ""), _POLICY)
                reads.append(DateRead("possible", name, get_location(node, summary.file)))
    return DateAnalysis(tuple(reads), collector.limits.incomplete)


def _find_changes(code: CodeIndex) -> Iterator[ast.expr]:
    """Yield each expression that may give a task or a DAG a callback, an email address, an SLA or a command."""
    for attribute in code.get_nodes(ast.Attribute):
        if attribute.attr in _RESOURCE_ATTRIBUTES:
            continue
        parent = code.get_parent(attribute)
        has_item_assigned = isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Store)
        is_mutated = isinstance(parent, ast.Attribute) and parent.attr in _MUTATING_METHODS
        if isinstance(attribute.ctx, ast.Store) or has_item_assigned or is_mutated:
            yield attribute
    for call in code.get_nodes(ast.Call):
        if get_called_name(call) == "setattr":
            yield call
