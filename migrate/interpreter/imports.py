"""Handlers for imports. A project module is evaluated on first use, so `lazy` makes no difference."""

import ast

from migrate.interpreter.attributes import get_attribute
from migrate.interpreter.core import Interpreter
from migrate.interpreter.modules import Module
from migrate.interpreter.objects import ExternalName
from migrate.interpreter.values import DeferredImport, Value


def execute_import(interpreter: Interpreter, node: ast.Import) -> None:
    for alias in node.names:
        module = interpreter.modules.resolve_import(interpreter, alias.name)
        package_name = alias.name.partition(".")[0]
        if not alias.asname and package_name != alias.name:
            module = interpreter.modules.resolve_import(interpreter, package_name)
        interpreter.assign_variable(alias.asname or package_name, module)


def execute_import_from(interpreter: Interpreter, node: ast.ImportFrom) -> None:
    names = [alias.name for alias in node.names]
    module = interpreter.modules.resolve_import(interpreter, node.module or "", node.level, names)
    if isinstance(module, Module):
        interpreter.modules.imported_names[module.file].update(names)
    for alias in node.names:
        if alias.name == "*":
            _import_all_names(interpreter, module)
        elif isinstance(module, Module):
            interpreter.assign_variable(alias.asname or alias.name, DeferredImport(module, alias.name))
        else:
            interpreter.assign_variable(alias.asname or alias.name, get_attribute(interpreter, module, alias.name))


def _import_all_names(interpreter: Interpreter, module: Value) -> None:
    scope = interpreter.frame.scope
    if not isinstance(module, Module):
        scope.wildcard_module = module.name if isinstance(module, ExternalName) else "unseen"
        return
    module_scope = module.load(interpreter)
    scope.variables.update({name: value for name, value in module_scope.variables.items() if name[0] != "_"})
    scope.wildcard_module = scope.wildcard_module or module_scope.wildcard_module
