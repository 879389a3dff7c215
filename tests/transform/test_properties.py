"""Random edits to random programs that have comments, blank lines and brackets wherever Python allows."""

import ast
import random
import re
import subprocess
from itertools import count

import pytest

from migrate.model.edits import AppendOutlet, Code, InsertEmitter, InsertKeepDates, SetSensorArgument
from migrate.output.patch import build_patch
from migrate.transform import apply_edits
from migrate.trees import get_location
from tests.transform.helpers import FILE
from tests.transform.random_edits import RandomEditor, dump_normalized

FILE_FORMATS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: re.sub("(?<=[),])\n", "\r\n", text).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "tabs": lambda text: re.sub("(?m)^(    )+", lambda match: "\t" * (len(match[0]) // 4), text).encode(),
    "form-feeds": lambda text: text.replace("\n\n", "\n\f\n").encode(),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
}


class ProgramGenerator:
    """Generates a program in which every name and every comment is unique."""

    def __init__(self, rng):
        self.rng = rng
        self.numbers = count()

    def generate_name(self):
        return f"n{next(self.numbers)}"

    def generate_comment(self):
        return f"# c{next(self.numbers)} é, >> ("

    def generate_gap(self, *, is_bracketed=True):
        if not is_bracketed:
            return self.rng.choice([" ", " ", " ", "", " \\\n    "])
        if self.rng.random() >= 0.3:
            return self.rng.choice(["", " "])
        comment = self.generate_comment()
        return self.rng.choice(["\n", "\n", "\n\n", f"  {comment}\n", f"\n    {comment}\n"]) + "    "

    def join_items(self, items, *, needs_trailing_comma=False):
        pieces = []
        for item in items:
            pieces.append(self.generate_gap() + item)
            if self.rng.random() < 0.2:
                pieces[-1] += self.generate_gap()
        text = ",".join(pieces)
        if items and (needs_trailing_comma or self.rng.random() < 0.4):
            text += ","
        return text + self.generate_gap()

    def generate_expression(self, depth, *, is_bracketed=True):
        kind = self.rng.choice(["name", "string", "call", "call", "display", "parentheses", "chain", "generator"])
        if depth == 0 or kind == "name":
            return self.generate_name()
        if kind == "string":
            return self.rng.choice(["'é#)'", '"x"', '"""a\n# b"""'])
        if kind == "parentheses":
            return f"({self.generate_gap()}{self.generate_expression(depth - 1)}{self.generate_gap()})"
        if kind == "generator":
            generator = f"x for x, y in {self.generate_name()}"
            return f"{self.generate_name()}({self.generate_gap()}{generator}{self.generate_gap()})"
        if kind == "chain":
            return self.generate_chain(depth, is_bracketed=is_bracketed)
        items = []
        for _ in range(self.rng.randrange(4)):
            items.append(self.rng.choice(["", "", "", "*"]) + self.generate_expression(depth - 1))
        if kind == "display":
            opening, closing = self.rng.choice(["[]", "()", "{}"])
            return opening + self.join_items(items, needs_trailing_comma=opening == "(") + closing
        for _ in range(self.rng.randrange(3)):
            items.append(f"{self.generate_name()}={self.generate_expression(depth - 1)}")
        if self.rng.random() < 0.5:
            items.append(f"**{self.generate_name()}")
        return f"{self.generate_name()}({self.join_items(items)})"

    def generate_chain(self, depth, *, is_bracketed):
        text = self.generate_expression(depth - 1, is_bracketed=is_bracketed)
        for _ in range(self.rng.randint(1, 3)):
            text += self.generate_gap(is_bracketed=is_bracketed) + self.rng.choice([">>", "<<"])
            text += self.generate_gap(is_bracketed=is_bracketed)
            text += self.generate_expression(depth - 1, is_bracketed=is_bracketed)
        return text

    def generate_simple_line(self):
        statements = []
        for _ in range(self.rng.choice([1, 1, 1, 3])):
            prefix = self.rng.choice(["", "", f"{self.generate_name()} = ", f"{self.generate_name()}, "])
            statements.append(prefix + self.generate_expression(2, is_bracketed=False))
        return "; ".join(statements) + self.rng.choice(["", "", "", ";", f"  {self.generate_comment()}"]) + "\n"

    def generate_suite(self, indent, depth):
        if self.rng.random() < 0.2:
            return " " + self.generate_simple_line()
        return "\n" + self.generate_block(indent + "    ", depth - 1)

    def generate_block(self, indent="", depth=2):
        text = ""
        for _ in range(self.rng.randint(1, 4)):
            comment = self.generate_comment()
            text += self.rng.choice(["", "", "\n", f"{indent}{comment}\n", f"\n{comment}\n\n"])
            if depth == 0 or self.rng.random() < 0.6:
                text += indent + self.generate_simple_line()
                continue
            call = f"{self.generate_name()}({self.join_items([self.generate_expression(1)])})"
            headers = [[f"with {call} as w:"], [f"@{call}\n{indent}def f():"], [f"if {call}:", "elif e:", "else:"]]
            text += "".join(indent + header + self.generate_suite(indent, depth) for header in self.rng.choice(headers))
        return text


def find_newlines(data):
    return set(re.findall(rb"\r\n|\r|\n", data))


def apply_random_edits(seed, file_format, file=FILE):
    rng = random.Random(seed)
    data = FILE_FORMATS[file_format](ProgramGenerator(rng).generate_block())
    editor = RandomEditor(rng, file, rate=rng.choice([0.05, 0.3]))
    expected = editor.visit(ast.parse(data))
    return apply_edits(editor.edits, {file: data}, rng.choice([30, 88])), expected


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_result_has_the_expected_tree_and_keeps_the_file_format(file_format):
    for seed in range(40):
        changes, expected = apply_random_edits(f"{file_format}{seed}", file_format)
        for _, before, after in changes:
            assert dump_normalized(ast.parse(after)) == dump_normalized(expected), seed
            assert file_format == "mixed" or find_newlines(after) <= (find_newlines(before) or {b"\n"}), seed
            assert after.startswith(b"\xef\xbb\xbf") == (file_format == "bom"), seed
            assert after.startswith(b"# coding: latin-1") == (file_format == "latin-1"), seed
            assert file_format != "no-final-newline" or not after.endswith(b"\n"), seed


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_new_keyword_only_adds_bytes_and_only_inside_its_call(file_format):
    for seed in range(30):
        rng = random.Random(f"{file_format}{seed}")
        before = FILE_FORMATS[file_format](ProgramGenerator(rng).generate_block() + "last()\n")
        call = rng.choice([node for node in ast.walk(ast.parse(before)) if isinstance(node, ast.Call)])
        [change] = apply_edits([SetSensorArgument(get_location(call, FILE), "k", Code("1"))], {FILE: before}, 1000)
        lines = before.splitlines(keepends=True)
        assert change.after.startswith(b"".join(lines[: call.lineno - 1])), seed
        assert change.after.endswith(b"".join(lines[call.end_lineno :])), seed
        remaining = iter(change.after)
        assert all(byte in remaining for byte in before), seed


def test_additions_keep_every_comment_and_the_line_length():
    for seed in range(100):
        rng = random.Random(seed)
        before = ProgramGenerator(rng).generate_block().encode()
        editor = RandomEditor(rng, FILE, rate=0.3)
        editor.visit(ast.parse(before))
        additions = [edit for edit in editor.edits if isinstance(edit, AppendOutlet | InsertEmitter | InsertKeepDates)]
        line_length = max(60, *map(len, before.decode().splitlines()))
        for change in apply_edits(additions, {FILE: before}, line_length):
            assert re.findall(rb"# c\d+", change.after) == re.findall(rb"# c\d+", before), seed
            # Statements that share a line are never split.
            assert all(len(line) <= line_length or ";" in line for line in change.after.decode().splitlines()), seed


@pytest.mark.parametrize("tool", [["git", "apply", "--whitespace=nowarn"], ["patch", "-p1", "--binary"]], ids=str)
def test_patch_applies(tool, tmp_path):
    changes = [
        change
        for file_format in FILE_FORMATS
        for seed in range(8)
        for change in apply_random_edits(seed, file_format, str(tmp_path / f"{file_format}{seed}.py"))[0]
        if change.after
    ]
    for change in changes:
        (tmp_path / change.file).write_bytes(change.before)
    subprocess.run(tool, input=build_patch(changes, tmp_path), cwd=tmp_path, check=True, capture_output=True)
    assert [(tmp_path / change.file).read_bytes() for change in changes] == [change.after for change in changes]
