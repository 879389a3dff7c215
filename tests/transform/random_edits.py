"""Generates random edits to any file, and computes the expected tree with `ast` alone."""

import ast

from migrate.model import edits
from migrate.model.edits import Code
from migrate.trees import get_location, is_chain

VALUES = [
    "new",
    "g(1)",
    "[D('ingest/load'), D('another/one')]",
    "p | q",
    "f'{p[\"k\"]}/é日'",
    "{'a': g(1, b=2), 'c': (3,)}",
]
STATEMENTS = ["added()", "[p, q] >> Empty(task_id='done', outlets=[D('ingest')], trigger_rule='none_failed')"]
REPLACEABLE_TYPES = (ast.Name, ast.Call, ast.List, ast.Tuple, ast.BinOp)
REPLACEMENT_EDIT_TYPES = [edits.ReplaceSensor, edits.ReplaceScheduleValue, edits.ReplaceSensorArgument]


def parse_value(code):
    return ast.parse(code.text, mode="eval").body


class RandomEditor(ast.NodeTransformer):
    """Mutates a tree, and collects in `edits` the edits that should make the same changes to its source."""

    def __init__(self, rng, file, rate):
        self.rng = rng
        self.file = file
        self.rate = rate
        self.edits = []

    def should_edit(self):
        return self.rng.random() < self.rate

    def add_edit(self, edit_type, node, *fields):
        self.edits.append(edit_type(get_location(node, self.file), *fields))

    def choose_value(self):
        return Code(self.rng.choice(VALUES))

    def generic_visit(self, node):
        if isinstance(node, ast.JoinedStr | ast.pattern) or isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            return node
        super().generic_visit(node)
        for name in ("body", "orelse", "finalbody"):
            block = getattr(node, name, None)
            if isinstance(block, list) and block:
                is_elif = name == "orelse" and isinstance(block[0], ast.If) and block[0].col_offset == node.col_offset
                if not is_elif:
                    setattr(node, name, self.edit_block(block))
        return node

    def edit_block(self, statements):
        result = []
        for statement in statements:
            if isinstance(statement, ast.Import | ast.ImportFrom) or not self.should_edit():
                result.append(statement)
            else:
                self.add_edit(edits.RemoveSensorStatement, statement)
            if (
                self.should_edit()
                and not isinstance(statement, ast.ImportFrom)
                and statement.lineno > self.last_future_line
            ):
                code = Code(self.rng.choice(STATEMENTS))
                if self.rng.random() < 0.5:
                    self.add_edit(edits.InsertEmitter, statement, (code,))
                else:
                    self.add_edit(edits.InsertKeepDates, statement, code)
                result += ast.parse(code.text).body
        return result

    def visit_Module(self, node):
        future_imports = [statement for statement in node.body if getattr(statement, "module", "") == "__future__"]
        self.last_future_line = max((statement.lineno for statement in future_imports), default=0)
        return self.generic_visit(node)

    def remove_random_items(self, nodes):
        kept = []
        for node in nodes:
            if self.should_edit():
                self.add_edit(edits.RemoveSensorExpression, node)
            else:
                kept.append(self.visit(node))
        return kept

    def visit(self, node):
        is_value = isinstance(node, REPLACEABLE_TYPES) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if is_value and self.rng.random() < self.rate / 4:
            code = self.choose_value()
            self.add_edit(self.rng.choice(REPLACEMENT_EDIT_TYPES), node, code)
            return parse_value(code)
        return super().visit(node)

    def visit_Call(self, node):
        node.func = self.visit(node.func)
        node.args = self.remove_random_items(node.args)
        for keyword in node.keywords:
            keyword.value = self.visit(keyword.value)
        named_keywords = [keyword for keyword in node.keywords if keyword.arg]
        if named_keywords and self.should_edit():
            self.change_schedule(node, self.rng.choice(named_keywords))
        if self.should_edit():
            code = self.choose_value()
            self.add_edit(edits.SetOutlets, node, code)
            node.keywords.append(ast.keyword("outlets", ast.List([parse_value(code)])))
        if self.should_edit():
            code = self.choose_value()
            self.add_edit(edits.SetSensorArgument, node, "extra", code)
            node.keywords.append(ast.keyword("extra", parse_value(code)))
        return node

    def change_schedule(self, call, keyword):
        if self.rng.random() < 0.5:
            self.add_edit(edits.RenameScheduleArgument, call, keyword.arg)
        else:
            code = self.choose_value()
            self.add_edit(edits.SetScheduleArgument, call, code, keyword.arg)
            keyword.value = parse_value(code)
        keyword.arg = "schedule"

    def visit_List(self, node):
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return node
        node.elts = self.remove_random_items(node.elts)
        if self.should_edit():
            code = self.choose_value()
            self.add_edit(edits.AppendOutlet, node, code)
            node.elts.append(parse_value(code))
        if isinstance(node, ast.Set) and not node.elts:
            return ast.Call(ast.Name("set"))
        return node

    visit_Tuple = visit_Set = visit_List

    def visit_Subscript(self, node):
        node.value = self.visit(node.value)
        return node

    def visit_BinOp(self, node):
        if is_chain(node) and self.should_edit():
            removed, kept = self.rng.sample([node.left, node.right], 2)
            self.add_edit(edits.RemoveSensorExpression, removed)
            return self.visit(kept)
        return self.generic_visit(node)


def dump_normalized(tree):
    """Dump `tree` with `**` arguments last, and without `pass` and imports, which depend on the other edits."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            node.keywords.sort(key=lambda keyword: keyword.arg is None)
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                block[:] = [child for child in block if not isinstance(child, ast.Import | ast.ImportFrom | ast.Pass)]
    return ast.dump(tree, indent=1)
