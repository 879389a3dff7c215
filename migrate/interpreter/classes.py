"""Classes defined in the scanned code and their instances, including enums and dataclasses."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeGuard

from migrate.interpreter.core import Interpreter, Object
from migrate.interpreter.frames import Invocation, Scope
from migrate.interpreter.functions import Descriptor, Function, Method
from migrate.interpreter.objects import ExternalName, NativeFunction
from migrate.interpreter.values import MISSING, CallResult, Value
from migrate.model import Unknown

_IGNORED_BASE_PREFIXES = ("builtins.object", "abc.", "typing.Generic", "typing.Protocol")
_RECORD_BASES = frozenset({"typing.NamedTuple", "pydantic.BaseModel"})
_STRING_ENUM_BASES = frozenset({"builtins.str", "enum.StrEnum"})
_OPERATOR_NAMES = {ast.RShift: "rshift", ast.LShift: "lshift", ast.Add: "add", ast.Sub: "sub", ast.Div: "truediv"}


@dataclass(eq=False, repr=False)
class Class(Object):
    name: str
    node: ast.ClassDef | None  # None for a class from `collections.namedtuple`
    file: str
    bases: list[Value]
    namespace: dict[str, Value] = field(default_factory=dict)
    fields: list[str] | None = None  # set for a dataclass or named tuple
    members: dict[str, Instance] | None = None  # set for an enum
    mro: list[Value] = field(init=False)  # the method resolution order, starting with this class

    def __post_init__(self) -> None:
        ancestors: list[Value] = [self]
        for base in self.bases:
            if isinstance(base, Class):
                ancestors += base.mro
            elif not (isinstance(base, ExternalName) and base.name.startswith(_IGNORED_BASE_PREFIXES)):
                ancestors.append(base)
        # The last occurrence is kept, so that a shared base follows all of its subclasses.
        ancestors_by_id = {id(ancestor): ancestor for ancestor in reversed(ancestors)}
        self.mro = list(reversed(ancestors_by_id.values()))

    @property
    def external_bases(self) -> list[str]:
        return [base.name for base in self.mro if isinstance(base, ExternalName)]

    def find_attribute(self, name: str, after: Value = None) -> Value:
        """Return the unbound attribute `name` of the first ancestor that follows `after` and has it, or MISSING."""
        for base in self.get_ancestors(after):
            if isinstance(base, Class) and name in base.namespace:
                return base.namespace[name]
        return MISSING

    def get_ancestors(self, after: Value) -> list[Value]:
        """Return the part of `mro` that follows `after`, or all of it if `after` is not an ancestor."""
        if after is not None:
            for index, base in enumerate(self.mro):
                if base is after:
                    return self.mro[index + 1 :]
        return self.mro

    def references_attribute(self, attribute: str) -> bool:
        """Return whether the class body contains an expression `x.attribute`."""
        return attribute in self._referenced_attributes

    @cached_property
    def _referenced_attributes(self) -> frozenset[str]:
        if self.node is None:
            return frozenset()
        return frozenset(node.attr for node in ast.walk(self.node) if isinstance(node, ast.Attribute))

    def apply_external_metaclass(self) -> None:
        """Create the enum members or record fields that an external base would, after the body has run."""
        external_bases = self.external_bases
        if any(base.startswith("enum.") for base in external_bases):
            self._create_enum_members()
        elif not _RECORD_BASES.isdisjoint(external_bases):
            self.collect_fields()

    def _create_enum_members(self) -> None:
        is_string_enum = "enum.StrEnum" in self.external_bases
        self.members = {}
        for name, value in self.namespace.items():
            if name.startswith("_") or isinstance(value, (Function, Descriptor)):
                continue
            if _is_result_of(value, "enum.auto"):
                value = name.lower() if is_string_enum else len(self.members) + 1
            self.members[name] = Instance(self, {"name": name, "value": value})
        self.namespace.update(self.members)

    def collect_fields(self) -> None:
        """Set `fields` to the annotated names of this class and its ancestors, those of the bases first."""
        names = []
        for base in reversed(self.mro):
            if not isinstance(base, Class) or base.node is None:
                continue
            for statement in base.node.body:
                if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                    names.append(statement.target.id)
        self.fields = list(dict.fromkeys(names))

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name == "__name__":
            return self.name
        attribute = self.find_attribute(name)
        if attribute is MISSING:
            return interpreter.library.resolve_inherited(self, name)
        return _bind_attribute(interpreter, attribute, self, instance=None)

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        self.namespace[name] = interpreter.merge_write(self.namespace, self.namespace.get(name, MISSING), value)

    def get_item(self, interpreter: Interpreter, key: Value) -> Value:
        if self.members and isinstance(key, str):
            return self.members.get(key, MISSING)
        return self  # a generic alias, such as `Box[int]`

    def get_elements(self, interpreter: Interpreter) -> list[Value] | None:
        if self.members is None:
            return None
        return list(self.members.values())

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        if self.members is None:
            instance = Instance(self, interpreter.register_container({}))
            instance.run_initializer(interpreter, call)
            return instance
        value = call.get_argument(0, "value")
        for member in self.members.values():
            if member is value or member.attributes["value"] == value:
                return member
        return interpreter.make_unknown(f"a member of `{self.name}`", call.node)


@dataclass(eq=False, repr=False)
class Instance(Object):
    cls: Class
    attributes: dict[str, Value]
    library_object: Object | None = None  # the library's object for an external base class, such as an operator's task

    def run_initializer(self, interpreter: Interpreter, call: Invocation, after: Value = None) -> None:
        """Run the first explicit, generated or external `__init__` among the ancestors that follow `after`."""
        for base in self.cls.get_ancestors(after):
            if not isinstance(base, Class):
                interpreter.library.init_external(interpreter, self, base, call)
                return
            if "__init__" in base.namespace:
                initializer = base.namespace["__init__"]
                if isinstance(initializer, Function):
                    interpreter.library.on_before_init(interpreter, self, initializer, call)
                interpreter.call(initializer, call.prepend_arguments(self))
                return
            if base.fields is not None:
                self._assign_fields(interpreter, base.fields, call)
                return

    def _assign_fields(self, interpreter: Interpreter, fields: list[str], call: Invocation) -> None:
        arguments = dict(zip(fields, call.args, strict=False)) | call.kwargs
        unknown_keyword = next((name for name in arguments if isinstance(name, Unknown)), None)
        for name in fields:
            value = arguments.get(name, unknown_keyword or self.cls.find_attribute(name))
            if _is_result_of(value, "dataclasses.field"):
                if factory := value.kwargs.get("default_factory"):
                    value = interpreter.call_implicitly(factory)
                else:
                    value = value.kwargs.get("default", MISSING)
            if value is not MISSING:
                self.attributes[name] = value
        self.call_special_method(interpreter, "__post_init__")

    def call_special_method(self, interpreter: Interpreter, name: str, *args: Value) -> Value:
        """Return the result of the method `name`, or MISSING if no scanned class defines it."""
        method = self.cls.find_attribute(name)
        if method is MISSING:
            return MISSING
        return interpreter.call_implicitly(method, self, *args)

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name in self.attributes:
            return self.attributes[name]
        if name == "__class__":
            return self.cls
        if name == "__dict__":
            return self.attributes
        attribute = self.cls.find_attribute(name)
        if attribute is not MISSING:
            return _bind_attribute(interpreter, attribute, self.cls, self)
        if self.library_object:
            return self.library_object.get_attribute(interpreter, name)
        return self.call_special_method(interpreter, "__getattr__", name)

    def set_attribute(self, interpreter: Interpreter, name: str, value: Value) -> None:
        self.attributes[name] = interpreter.merge_write(self.attributes, self.attributes.get(name, MISSING), value)
        if self.library_object:
            self.library_object.set_attribute(interpreter, name, value)

    def call(self, interpreter: Interpreter, call: Invocation) -> Value:
        method = self.cls.find_attribute("__call__")
        if method is MISSING:
            return super().call(interpreter, call)
        return interpreter.call(method, call.prepend_arguments(self))

    def apply_operator(
        self, interpreter: Interpreter, operator: type[ast.operator], other: Value, reflected: bool
    ) -> Value:
        if operator not in _OPERATOR_NAMES:
            return NotImplemented
        prefix = "r" if reflected else ""
        result = self.call_special_method(interpreter, f"__{prefix}{_OPERATOR_NAMES[operator]}__", other)
        return NotImplemented if result is MISSING else result

    def get_item(self, interpreter: Interpreter, key: Value) -> Value:
        if type(key) is int:
            elements = self.get_elements(interpreter)
            if elements and -len(elements) <= key < len(elements):
                return elements[key]
        return self.call_special_method(interpreter, "__getitem__", key)

    def get_elements(self, interpreter: Interpreter) -> list[Value] | None:
        is_named_tuple = self.cls.node is None or "typing.NamedTuple" in self.cls.external_bases
        return list(self.attributes.values()) if is_named_tuple else None

    def enter_context(self, interpreter: Interpreter) -> Value:
        result = self.call_special_method(interpreter, "__enter__")
        if result is not MISSING:
            return result
        if self.library_object:
            self.library_object.enter_context(interpreter)
        return self

    def exit_context(self, interpreter: Interpreter) -> None:
        result = self.call_special_method(interpreter, "__exit__", None, None, None)
        if result is MISSING and self.library_object:
            self.library_object.exit_context(interpreter)

    def on_bound(self, interpreter: Interpreter, scope: Scope, name: str) -> None:
        if self.library_object:
            self.library_object.on_bound(interpreter, scope, name)


@dataclass(eq=False, repr=False)
class Super(Object):
    """The result of `super(after, instance)`."""

    instance: Instance
    after: Value

    def get_attribute(self, interpreter: Interpreter, name: str) -> Value:
        if name == "__init__":
            return NativeFunction(self._run_initializer)
        attribute = self.instance.cls.find_attribute(name, self.after)
        if attribute is not MISSING:
            return _bind_attribute(interpreter, attribute, self.instance.cls, self.instance)
        host = self.instance.library_object
        if host is None:
            return MISSING
        if name == "__enter__":
            return NativeFunction(lambda interpreter, _: self._enter_host(interpreter, host))
        if name == "__exit__":
            return NativeFunction(lambda interpreter, _: host.exit_context(interpreter))
        return host.get_attribute(interpreter, name)

    def _run_initializer(self, interpreter: Interpreter, call: Invocation) -> None:
        self.instance.run_initializer(interpreter, call, self.after)

    def _enter_host(self, interpreter: Interpreter, host: Object) -> Instance:
        host.enter_context(interpreter)
        return self.instance


def _bind_attribute(interpreter: Interpreter, attribute: Value, cls: Class, instance: Instance | None) -> Value:
    """Apply the descriptor protocol to a class `attribute` that is read from `instance`, or from `cls` if None."""
    if isinstance(attribute, Function) and instance:
        return Method(attribute, instance)
    if not isinstance(attribute, Descriptor):
        return attribute
    if attribute.kind == "classmethod":
        return Method(attribute.function, cls)
    if attribute.kind == "staticmethod":
        return attribute.function
    if instance:
        return interpreter.call_implicitly(attribute.function, instance)
    return attribute


def _is_result_of(value: Value, function_name: str) -> TypeGuard[CallResult]:
    return isinstance(value, CallResult) and value.callee == ExternalName(function_name)


def unwrap_enum(value: Value) -> Value:
    """Return the string value of a member of a string enum, and any other `value` unchanged."""
    if type(value) is Instance and value.cls.members and not _STRING_ENUM_BASES.isdisjoint(value.cls.external_bases):
        return value.attributes["value"]
    return value
