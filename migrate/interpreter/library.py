"""The default library: Python's syntax, its builtins and the pure parts of the standard library."""

from functools import lru_cache

from migrate.interpreter.builtin_functions import BUILTIN_FUNCTIONS
from migrate.interpreter.core import BaseLibrary, Interpreter
from migrate.interpreter.frames import Invocation
from migrate.interpreter.handlers import NODE_HANDLERS
from migrate.interpreter.objects import ExternalName
from migrate.interpreter.stdlib import STDLIB_FUNCTIONS, find_constant
from migrate.interpreter.values import MISSING, Value

_FUNCTIONS = BUILTIN_FUNCTIONS | STDLIB_FUNCTIONS


class Library(BaseLibrary):
    """Treats every other external name as unknown. A subclass defines more names and overrides the hooks."""

    node_handlers = NODE_HANDLERS

    def resolve(self, name: str) -> Value:
        return _resolve_name(name)

    def call(self, interpreter: Interpreter, callee: ExternalName, call: Invocation) -> Value:
        handler = _FUNCTIONS.get(callee.name)
        if handler is None:
            return self.call_unknown(interpreter, callee, call)
        return handler(interpreter, call)


@lru_cache(maxsize=4096)  # the results are immutable and depend only on `name`
def _resolve_name(name: str) -> Value:
    constant = find_constant(name)
    return ExternalName(name) if constant is MISSING else constant
