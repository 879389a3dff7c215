"""Converts the `Code` of an edit to LibCST nodes that use the file's quotes, encoding and imported names."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass

import libcst as cst

from migrate.model.edits import Code, Import
from migrate.transform.errors import EditError
from migrate.transform.source import parse_ast

_OTHER_QUOTE = frozendict({'"': "'", "'": '"'})


@dataclass(frozen=True)
class CodeGenerator:
    quote: str
    encoding: str
    local_names: Mapping[Import, str]

    def build_expression(self, code: Code) -> cst.BaseExpression:
        """Return an expression that is valid as an argument or an element, so a tuple has parentheses."""
        expression = self._build_restyler(code).restyle_expression(code.text)
        if isinstance(expression, cst.Tuple) and not expression.lpar:
            return expression.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        return expression

    def build_statement(self, code: Code) -> cst.BaseSmallStatement:
        line = cst.parse_statement(code.text).visit(self._build_restyler(code))
        if not isinstance(line, cst.SimpleStatementLine) or len(line.body) != 1:
            raise EditError(f"{code.text!r} is not a single simple statement")
        return line.body[0]

    def _build_restyler(self, code: Code) -> _Restyler:
        names = {required.placeholder: self.local_names[required] for required in code.imports}
        return _Restyler(self.quote, self.encoding, names)


class _Restyler(cst.CSTTransformer):
    """Replaces each placeholder in `names` with its value, and rewrites strings with `quote` where possible."""

    def __init__(self, quote: str, encoding: str, names: Mapping[str, str]) -> None:
        super().__init__()
        self._quote = quote
        self._encoding = encoding
        self._names = names

    def restyle_expression(self, text: str) -> cst.BaseExpression:
        expression = cst.parse_expression(text).visit(self)
        assert isinstance(expression, cst.BaseExpression)
        return expression

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        if updated_node.value not in self._names:
            return updated_node
        name = cst.parse_expression(self._names[updated_node.value])
        return name.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)

    def leave_SimpleString(self, original_node: cst.SimpleString, updated_node: cst.SimpleString) -> cst.SimpleString:
        literal = updated_node.value
        body = literal[1:-1]
        if not updated_node.prefix and literal.isascii() and {"'", '"', "\\"}.isdisjoint(body):
            return updated_node.with_changes(value=self._quote + body + self._quote)
        match _parse_literal(literal):
            case ast.Constant(value=str(value)):
                quote = min(self._quote, _OTHER_QUOTE[self._quote], key=value.count)
                return updated_node.with_changes(value=quote + self._escape_text(value, quote) + quote)
        return updated_node

    def visit_TemplatedString(self, node: cst.TemplatedString) -> bool:
        return False

    def visit_FormattedString(self, node: cst.FormattedString) -> bool:
        return False

    def leave_FormattedString(
        self, original_node: cst.FormattedString, updated_node: cst.FormattedString
    ) -> cst.BaseExpression:
        string = _parse_literal(cst.Module([]).code_for_node(updated_node))
        assert isinstance(string, ast.JoinedStr)
        for quote in (self._quote, _OTHER_QUOTE[self._quote]):
            body = self._format_f_string(string, quote)
            if body is not None:
                result = cst.parse_expression(f"f{quote}{body}{quote}")
                return result.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)
        return updated_node

    def _format_f_string(self, string: ast.JoinedStr, quote: str) -> str | None:
        """Return the text between the quotes, or None if `_format_field` fails for a field."""
        body = ""
        for part in string.values:
            if isinstance(part, ast.FormattedValue):
                field = self._format_field(part, quote)
                if field is None:
                    return None
                body += field
            elif isinstance(part, ast.Constant):
                body += self._escape_text(str(part.value), quote).replace("{", "{{").replace("}", "}}")
        return body

    def _format_field(self, field: ast.FormattedValue, quote: str) -> str | None:
        """Return None if the field would contain `quote` or a backslash, which is invalid before Python 3.12."""
        restyler = _Restyler(_OTHER_QUOTE[quote], self._encoding, self._names)
        text = cst.Module([]).code_for_node(restyler.restyle_expression(ast.unparse(field.value)))
        if quote in text or "\\" in text:
            return None
        if text.startswith(("{", "lambda ")):
            text = f"({text})"
        if field.conversion >= 0:
            text += f"!{chr(field.conversion)}"
        if isinstance(field.format_spec, ast.JoinedStr):
            format_spec = self._format_f_string(field.format_spec, quote)
            if format_spec is None:
                return None
            if format_spec:
                text += f":{format_spec}"
        return "{" + text + "}"

    def _escape_text(self, value: str, quote: str) -> str:
        text = "".join(f"\\{quote}" if character == quote else repr(character)[1:-1] for character in value)
        return text.encode(self._encoding, "backslashreplace").decode(self._encoding)


def _parse_literal(literal: str) -> ast.expr:
    [statement] = parse_ast(literal).body
    assert isinstance(statement, ast.Expr)
    return statement.value
