"""The accesses in a shell command, and in the repository's scripts that it starts."""

import re

from migrate.model import SourceRange
from migrate.scan.task_analysis.data import dbt, python_code, sql
from migrate.scan.task_analysis.data.collector import AccessCollector
from migrate.scan.task_analysis.data.dialects import BIGQUERY, BIGQUERY_DATABASE, UNKNOWN_DATABASE, Database
from migrate.scan.task_analysis.data.guards import find_shell_guard
from migrate.scan.task_analysis.data.rendering import MAX_ANALYZED_LENGTH, substitute_within_limit
from migrate.scan.task_analysis.data.values import iterate_strings
from migrate.scan.task_analysis.jinja_syntax import JINJA_EXPRESSION
from migrate.scan.task_analysis.referenced_files import QUERY_SUFFIXES, find_scripts

_COMMAND_ARGUMENTS = (
    *("bash_command", "command", "cmds", "arguments", "application", "main_python_file_uri", "script_location"),
    *("python_script", "py_file", "application_args", "script_args"),
)
_WORD = rf"""["']?((?:{JINJA_EXPRESSION}|[^\s"';&|])++)["']?"""
_COPY_COMMAND = re.compile(
    rf"\b(?:aws\s+s3|gsutil(?:\s+-\w)*|gcloud\s+storage)\s+(?:cp|mv|r?sync)\s+(?:-\S+\s+)*{_WORD}\s+{_WORD}"
)
_BQ_LOAD_COMMAND = re.compile(rf"\bbq\s+(?:-\S+\s+){{0,50}}load\s+(?:-\S+\s+)*{_WORD}\s+{_WORD}")
_OUTPUT_FILE = re.compile(
    rf"(?:(?<![-<2&=])>>?|\b(?:curl|wget)\b(?:(?!\b(?:curl|wget)\b)[^;&|\n])*?\s(?:-o|-O|--output))\s*{_WORD}"
)
_DOWNLOAD_COMMAND = re.compile(r"\b(?:curl|wget)\s([^;&|\n]*)")
_UPLOAD_OPTION = re.compile(r"(?:^|\s)(?:-[dFT]|--data|--form|--json|--post|(?:-X|--request)\s*P)")
_URL = re.compile(r"""\b(?:https?|ftp)://[^\s"']+""")
_DATA_OPTION = re.compile(
    r"--(?:(out|output|dest|destination|target|sink)|in|input|source|src)(?:[-_](?:path|dir|uri|file|table))?"
    rf"(?:=|\s+)(?!-){_WORD}"
)
_SQL_CLIENT_COMMAND = re.compile(
    r"""(?P<invocation>(?:(?<!=)\b[A-Z_]+=\S{1,500}+\s+){0,20}"""
    r"""\b(?P<client>psql|mysql|bq|snowsql|clickhouse-client)\b[^"'\n;]*)"""
    r"""(?:(?P<quote>["'])(?P<query>.*?)(?P=quote))?""",
    re.DOTALL,
)
_QUERY_ARGUMENT = re.compile(r"\s(?:-[cfe]|<|\S+\.sql)(?=\s|$)")
_COMMENT_OR_ECHO = re.compile(r"""(?m)(?:^|\s)#.*|\becho\s+(?:"[^"]*"|'[^']*'|[^;&|>\n]*)""")
_CONSTANT_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export\s+)?(\w+)=["']?([^\s"'$`]+)["']?\s*$""")
_VARIABLE = re.compile(r"\$\{?(?P<name>\w+)\}?")


def add_argument_accesses(collector: AccessCollector) -> None:
    """Analyse the command that the operator's arguments form."""
    arguments = collector.definition.arguments
    values = [arguments[name] for name in _COMMAND_ARGUMENTS if name in arguments]
    words = list(iterate_strings(values))
    if sum(map(len, words)) > MAX_ANALYZED_LENGTH:
        collector.record_length_limit()
    elif command := " ".join(words):
        add_command_accesses(collector, command)


def add_command_accesses(collector: AccessCollector, command: str) -> None:
    _add_shell_code(collector, command, collector.definition.location, visited_scripts=set())


def _add_shell_code(collector: AccessCollector, code: str, location: SourceRange, visited_scripts: set[str]) -> None:
    guard = find_shell_guard(code)
    code = _expand_constants(_COMMENT_OR_ECHO.sub(" ", code))
    if not collector.reserve_length(code):
        return
    with collector.apply_guard(guard):
        _add_commands(collector, code, location, visited_scripts)


def _add_commands(collector: AccessCollector, code: str, location: SourceRange, visited_scripts: set[str]) -> None:
    _add_transfers(collector, code, location)
    dbt.add_command_accesses(collector, code)
    database = UNKNOWN_DATABASE  # query files are assumed to run on the last client
    for command in _SQL_CLIENT_COMMAND.finditer(code):
        database = _get_database(command)
        if command["query"] and sql.looks_like_sql(command["query"]):
            collector.add_queries(command["query"], database, location)
    collector.add_paths([path for path in _OUTPUT_FILE.findall(code) if "/" in path], location, writes=True)
    for script in find_scripts(collector.definition, code, collector.limits):
        if script.path in visited_scripts:
            continue
        visited_scripts.add(script.path)
        if script.path.endswith(".py"):
            python_code.evaluate_script(collector, script.path)
        elif script.path.endswith(QUERY_SUFFIXES):
            collector.add_query_file(script, database)
        else:
            _add_shell_code(collector, script.text, SourceRange(script.path, 1), visited_scripts)


def _expand_constants(code: str) -> str:
    constants = dict(_CONSTANT_ASSIGNMENT.findall(code))
    if not constants:
        return code
    return substitute_within_limit(_VARIABLE, lambda variable: constants.get(variable["name"], variable[0]), code)


def _add_transfers(collector: AccessCollector, code: str, location: SourceRange) -> None:
    for source, destination in _COPY_COMMAND.findall(code):
        collector.add_paths(source, location, writes=False)
        collector.add_paths(destination, location, writes=True)
    for arguments in _DOWNLOAD_COMMAND.findall(code):
        if not _UPLOAD_OPTION.search(arguments):
            collector.add_paths(_URL.findall(arguments), location, writes=False)
    for table, source in _BQ_LOAD_COMMAND.findall(code):
        collector.add_paths(source, location, writes=False)
        collector.add_tables(table, BIGQUERY, location, writes=True)
    if "--" in code:
        for output_option, value in _DATA_OPTION.findall(code):
            collector.add_option_value(value, location, writes=bool(output_option))


def _get_database(command: re.Match[str]) -> Database:
    """The connection is the invocation of the client, without the arguments that supply the query."""
    if command["client"] == "bq":
        return BIGQUERY_DATABASE
    connection = " ".join(_QUERY_ARGUMENT.sub("", command["invocation"]).split())
    return Database(connection, dialect=None)
