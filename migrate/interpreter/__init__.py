"""An abstract interpreter for Python over `ast`. It has no knowledge of Airflow and never runs the scanned code.

A value is plain data, an `Object` or an `Unknown`. A `Library` defines the names of code outside the scan.

The modules form layers, and each imports only from its own layer and earlier ones, without cycles:

1. `values`, `frames` and `core`: the data types, the dispatch loop and its interfaces.
2. `objects`, `functions`, `classes`, `containers`, `strings`, `operators`, `modules` and others: operations on values.
3. `expressions`, `statements` and the other node handlers, which `handlers` lists.
4. `builtin_functions`, `stdlib` and `library`, which supplies the handlers and functions to an `Interpreter`.
"""

from migrate.interpreter.classes import Class, Instance, unwrap_enum
from migrate.interpreter.containers import find_conditional, get_elements, make_unknown_elements
from migrate.interpreter.core import MAX_STEPS, Files, Interpreter, Object, StepLimitExceededError
from migrate.interpreter.frames import Block, Definition, Evaluation, Frame, Invocation, Scope, Trace
from migrate.interpreter.functions import Descriptor, Function, Method, Partial, get_signature
from migrate.interpreter.library import Library
from migrate.interpreter.modules import Module, Modules
from migrate.interpreter.names import load_name
from migrate.interpreter.objects import ExternalName, NativeFunction, find_unknown
from migrate.interpreter.operators import get_truth_value
from migrate.interpreter.relative_datetimes import IMPORT_TIME_CAUSE
from migrate.interpreter.statements import EXCEPT_CLAUSE_CAUSE, EXCEPTION_CAUSE
from migrate.interpreter.values import (
    MISSING,
    SEQUENCES,
    CallResult,
    ConditionalValue,
    DerivedValue,
    RelativeDatetime,
    UnionValue,
    UnknownAttribute,
    Value,
    copy_unknown,
    derive_unknown,
    get_options,
    implies,
    make_union,
)

__all__ = [
    "EXCEPTION_CAUSE",
    "EXCEPT_CLAUSE_CAUSE",
    "IMPORT_TIME_CAUSE",
    "MAX_STEPS",
    "MISSING",
    "SEQUENCES",
    "Block",
    "CallResult",
    "Class",
    "ConditionalValue",
    "Definition",
    "DerivedValue",
    "Descriptor",
    "Evaluation",
    "ExternalName",
    "Files",
    "Frame",
    "Function",
    "Instance",
    "Interpreter",
    "Invocation",
    "Library",
    "Method",
    "Module",
    "Modules",
    "NativeFunction",
    "Object",
    "Partial",
    "RelativeDatetime",
    "Scope",
    "StepLimitExceededError",
    "Trace",
    "UnionValue",
    "UnknownAttribute",
    "Value",
    "copy_unknown",
    "derive_unknown",
    "find_conditional",
    "find_unknown",
    "get_elements",
    "get_options",
    "get_signature",
    "get_truth_value",
    "implies",
    "load_name",
    "make_union",
    "make_unknown_elements",
    "unwrap_enum",
]
