"""Finds the cluster policies of a project: the hooks in `airflow_local_settings.py` and in policy plugins."""

import ast
import os
from collections.abc import Iterator, Sequence

from migrate.model import ClusterPolicy, SourceRange
from migrate.scan.file_discovery import discover_files
from migrate.scan.files import ProjectFiles
from migrate.scan.policy_checks import read_checked_names
from migrate.settings import Settings
from migrate.trees import get_location

HOOKS = frozenset(
    {"task_policy", "dag_policy", "task_instance_mutation_hook", "pod_mutation_hook", "get_airflow_context_vars"}
)
_LOCAL_SETTINGS = "airflow_local_settings.py"
_ENTRY_POINT_GROUP = b"airflow.policy"
_PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


def find_policies(settings: Settings, files: ProjectFiles, hook_files: Sequence[str]) -> tuple[ClusterPolicy, ...]:
    policies: list[ClusterPolicy] = []
    plugin_policies: list[ClusterPolicy] = []
    for file in hook_files:
        if os.path.basename(file) == _LOCAL_SETTINGS:
            policies += _find_local_policies(file, files)
        else:
            plugin_policies += _find_plugin_policies(file, files)
    return (*policies, *(plugin_policies or _find_entry_points(settings, files)))


def list_hook_files(settings: Settings, files: ProjectFiles, scanned_files: Sequence[str]) -> list[str]:
    """Return `scanned_files`, and the settings and plugins on Airflow's import path outside the scanned directory."""
    candidates = list(scanned_files)
    import_roots = settings.get_import_roots(os.path.join(settings.scan_root, _LOCAL_SETTINGS))
    for root in (*import_roots, os.path.join(settings.boundary, "config")):
        names = files.list_directory(root)
        if names is None:
            continue
        if _LOCAL_SETTINGS in names:
            candidates.append(os.path.join(root, _LOCAL_SETTINGS))
        if os.path.basename(root) in ("config", "plugins"):
            candidates += discover_files(root, files, settings).python_files
    return list(dict.fromkeys(candidates))


def _find_local_policies(file: str, files: ProjectFiles) -> Iterator[ClusterPolicy]:
    tree = files.get_tree(file)
    if tree is None:
        yield ClusterPolicy(None, SourceRange(file, 1))
        return
    for name, statement in _iterate_bindings(tree):
        if name in HOOKS:
            yield ClusterPolicy(name, get_location(statement, file), read_checked_names(statement, tree))
        elif name == "*":
            yield ClusterPolicy(None, get_location(statement, file))


def _iterate_bindings(parent: ast.AST) -> Iterator[tuple[str, ast.stmt | ast.expr]]:
    """Yield each name that is bound in the scope of `parent`, with `*` for a star import from outside Airflow."""
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, node
            case ast.Name(ctx=ast.Store()):
                yield node.id, node
            case ast.ImportFrom(module=module, names=aliases):
                is_from_airflow = (module or "").partition(".")[0] == "airflow"
                for alias in aliases:
                    if alias.name != "*" or not is_from_airflow:
                        yield alias.asname or alias.name, node
            case _:
                yield from _iterate_bindings(node)


def _find_plugin_policies(file: str, files: ProjectFiles) -> Iterator[ClusterPolicy]:
    source = files.get_source(file) or b""
    if b"hookimpl" not in source or b"policies" not in source:
        return
    tree = files.get_tree(file)
    if tree is None:
        yield ClusterPolicy(None, SourceRange(file, 1))
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.decorator_list:
            hook = _get_implemented_hook(node)
            if hook in HOOKS:
                yield ClusterPolicy(hook, get_location(node, file), read_checked_names(node, tree))


def _get_implemented_hook(function: ast.FunctionDef) -> str:
    """Return the `specname` of a decorator of `function`, or else its own name."""
    for decorator in function.decorator_list:
        for keyword in getattr(decorator, "keywords", ()):
            if keyword.arg == "specname" and isinstance(keyword.value, ast.Constant):
                return str(keyword.value.value)
    return function.name


def _find_entry_points(settings: Settings, files: ProjectFiles) -> Iterator[ClusterPolicy]:
    """Yield an unknown policy for each package file of the project that registers a policy plugin."""
    for name in _PACKAGE_FILES:
        file = os.path.join(settings.boundary, name)
        if _ENTRY_POINT_GROUP in (files.read_file(file) or b""):
            yield ClusterPolicy(None, SourceRange(file, 1))
