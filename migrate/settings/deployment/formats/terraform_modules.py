"""Evaluates Terraform expressions that consist of literals, variables, locals and `merge`."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from os.path import normpath
from pathlib import Path
from typing import Any

import hcl2
from lark.exceptions import LarkError

from migrate.settings.deployment.formats.documents import get_list, get_mapping, get_string, get_value
from migrate.settings.files import SettingsFiles

_SERIALIZATION = hcl2.SerializationOptions(with_comments=False, explicit_blocks=False, strip_string_quotes=True)
_REFERENCE = re.compile(r"\$\{(var|local)\.([\w-]+)((?:\.[\w-]+)*)\}")
_MERGE_CALL = re.compile(r"\$\{merge\((.*)\)\}", re.DOTALL)
_MAX_REFERENCE_COUNT = 100  # for one expression; also ends a cycle
_MAX_VALUE_COUNT = 50


def parse_hcl(text: str) -> dict[str, Any]:
    try:
        return hcl2.loads(f"{text}\n", serialization_options=_SERIALIZATION)
    except (LarkError, RuntimeError) as error:
        raise ValueError("invalid HCL") from error


def iterate_blocks(parent: object, block_type: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the label and the body of each block of `block_type` in `parent`."""
    for block in get_list(parent, block_type):
        for label, body in get_mapping(block).items():
            yield label, get_mapping(body)


class TerraformModules:
    """The modules of a repository, each of which is a directory."""

    def __init__(self, files: SettingsFiles, all_files: Sequence[Path]) -> None:
        self._files = files
        self._terraform_files = [file for file in all_files if file.suffix in (".tf", ".tfvars")]
        self._documents: dict[Path, dict[str, Any]] = {}
        self._reference_count = 0

    def evaluate(self, expression: object, module: Path) -> list[object]:
        """Return the values of `expression` for all callers and variable files of `module`. None is unknown."""
        self._reference_count = 0
        return self._evaluate(expression, module)

    def _evaluate(self, expression: object, module: Path) -> list[object]:
        if not isinstance(expression, str) or "${" not in expression:
            return [expression]
        if call := _MERGE_CALL.fullmatch(expression):
            return self._evaluate_merge(parse_hcl(f"arguments = [{call[1]}]")["arguments"], module)
        reference = _REFERENCE.search(expression)
        self._reference_count += 1
        if reference is None or self._reference_count > _MAX_REFERENCE_COUNT:
            return [None]
        values = self._evaluate_reference(reference, module)
        if reference[0] == expression:
            return values
        results: list[object] = []
        for value in values:
            if isinstance(value, str):
                results += self._evaluate(expression.replace(reference[0], value), module)
            else:
                results.append(None)
        return results

    def _evaluate_merge(self, arguments: list[object], module: Path) -> list[object]:
        results: list[object] = []
        combinations = product(*(self._evaluate(argument, module) for argument in arguments))
        for mappings in islice(combinations, _MAX_VALUE_COUNT):
            if all(isinstance(mapping, dict) for mapping in mappings):
                results.append({key: value for mapping in mappings for key, value in get_mapping(mapping).items()})
            else:
                results.append(None)
        return results

    def _evaluate_reference(self, reference: re.Match[str], module: Path) -> list[object]:
        namespace, name, attribute_path = reference.groups()
        if namespace == "local":
            definitions = [(expression, module) for expression in self._find_locals(name, module)]
        else:
            definitions = self._find_variable_values(name, module)
        values: list[object] = []
        for expression, defining_module in definitions:
            for value in self._evaluate(expression, defining_module):
                values += self._evaluate(get_value(value, *attribute_path.split(".")[1:]), defining_module)
        return values or [None]

    def _find_locals(self, name: str, module: Path) -> Iterator[object]:
        for _file, document in self._parse_files(self._list_files(module, ".tf"), name):
            yield from (block[name] for block in get_list(document, "locals") if name in get_mapping(block))

    def _find_variable_values(self, name: str, module: Path) -> list[tuple[object, Path]]:
        """Return each expression that the variable `name` may have, with the module in which it is written."""
        default = None
        for _file, document in self._parse_files(self._list_files(module, ".tf"), name):
            default = dict(iterate_blocks(document, "variable")).get(name, {}).get("default", default)
        if calls := list(self._find_calls(module)):
            return [(call[name], caller) if name in call else (default, module) for call, caller in calls]

        # Terraform loads some variable files by itself. Each of the others selects an environment.
        variable_files = [file for file in self._terraform_files if file.suffix == ".tfvars"]
        variable_files = [file for file in variable_files if file.is_relative_to(module)]
        variable_files.sort(key=lambda file: file.name != "terraform.tfvars")
        values = []
        for file, document in self._parse_files(variable_files, ""):
            if file.parent == module and (file.name == "terraform.tfvars" or file.name.endswith(".auto.tfvars")):
                default = document.get(name, default)
            else:
                values.append(document.get(name))
        return [(default if value is None else value, module) for value in values or [None]]

    def _find_calls(self, module: Path) -> Iterator[tuple[dict[str, Any], Path]]:
        configuration_files = [file for file in self._terraform_files if file.suffix == ".tf"]
        for file, document in self._parse_files(configuration_files, f"/{module.name}"):
            for _name, call in iterate_blocks(document, "module"):
                source = get_string(call, "source")
                if source.startswith(".") and Path(normpath(file.parent / source)) == module:
                    yield call, file.parent

    def _list_files(self, module: Path, suffix: str) -> list[Path]:
        return [file for file in self._terraform_files if file.parent == module and file.suffix == suffix]

    def _parse_files(self, files: Sequence[Path], required_text: str) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Parse those of `files` that contain `required_text`, since parsing is slow."""
        for file in files:
            text = self._files.read_text(file) or ""
            if required_text in text:
                if file not in self._documents:
                    self._documents[file] = parse_hcl(text)
                yield file, self._documents[file]
