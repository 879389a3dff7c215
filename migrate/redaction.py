"""Replaces the credentials in a text before it is shown. Every output uses this module, except a patch that must apply.

Each pattern runs in linear time, because the text can be a whole query.
"""

import json
import re

MASK = "***"

# Every text in which a pattern below matches has a match of this in lowercase. Few texts do.
_PREFILTER = re.compile(
    r"[@?&]|pass|pw|secret|token|sig|credential|auth|sas|key|identified|bearer|curl|mysql|mariadb|redis|hook|/bot"
    r"|a[ks]ia|aiza|eyj|gh._|github_|glpat|sk[-_]|xox|\b[a-z0-9+/]{60}"
)
# The end of the name of a parameter, variable, option or key whose value is a credential.
_SECRET_NAME = (
    r"(?:passw(?:or)?d|passphrase|pwd|secret|token|signature|credentials?|authorization|(?<![a-z])(?:pass|pw|sas|sig)"
    r"|(?:api|access|account|auth|encryption|fernet|master|private|secret|subscription|symmetric)[-_]?key(?:[-_]?id)?)"
)
_QUOTED_VALUE = r"""[rbfu]{0,2}(?P<quote>\\?["'])(?P<secret>(?:(?!(?P=quote))(?:\\.|.)){1,8192}+)"""
# Punctuation at the end of a word belongs to the surrounding sentence or call.
_BARE_VALUE = r"""(?![rbfu]{0,2}\\?["']|=)(?P<secret>\{[^{}]*\}(?![^\s;"'])|(?:[^\s&;"',.)]|[,.)]++(?=[^\s&;"']))++)"""
_SHELL_VALUE = rf"(?!-){_BARE_VALUE}"
_COMMAND_OPTIONS = r"[^\n;|&]{0,200}?\s"

# The group `secret` of each match is replaced.
_CREDENTIAL_PATTERNS = (
    # password="x", "password": "x", environ["PASSWORD"] = "x", PASSWORD: str = "x"
    rf"""{_SECRET_NAME}(?:\\?["']\]?\s*[:=]|(?:: ?str)?\s*=>?)\s*{_QUOTED_VALUE}""",
    # os.getenv("PASSWORD", "x"), ["--password", "x"]
    rf"""(?:(?:get|getenv|setdefault)\(\s*["']|["']--)[\w-]{{0,80}}?{_SECRET_NAME}["'],\s*(?:\w+=)?{_QUOTED_VALUE}""",
    # PASSWORD 'x' and IDENTIFIED BY 'x' in SQL
    rf"(?:{_SECRET_NAME}|identified\s+by)\s+(?=\\?'){_QUOTED_VALUE}",
    # Password=x; in a connection string, PGPASSWORD=x in a command, ?token=x in a URI
    rf"(?:{_SECRET_NAME}|[?&](?:code|jwt|app_?id|(?:auth|secret)(?!or)[\w-]{{0,20}}|[\w-]{{0,40}}key))(?:=|%3D){_BARE_VALUE}",
    *(
        rf"(?:(?<![\w-])--[\w-]{{0,80}}?{_SECRET_NAME}\s+|\b(?:sshpass\s+-p\s*|redis-cli{_COMMAND_OPTIONS}-a\s+)"
        rf"|\b(?:mysql\w{{0,6}}|mariadb){_COMMAND_OPTIONS}(?-i:-p)|\bcurl{_COMMAND_OPTIONS}(?:-u|--user)\s+){value}"
        for value in (_QUOTED_VALUE, _SHELL_VALUE)
    ),
    # HTTP headers. Other names before a colon are not redacted, because messages have a DAG id in that position.
    rf"(?:\bauthorization:\s*(?:(?:basic|bearer|token)\s+)?|\b(?:x|private)-[a-z-]{{0,40}}?{_SECRET_NAME}:\s*"
    rf"""|["']bearer\s+){_BARE_VALUE}""",
    # https://TOKEN@host. In other schemes a user name alone is no credential: abfss://container@account.
    r"https?://(?P<secret>[^\s/:@]+)@",
    # A URI in the position of a table, as Spark and DuckDB allow, is normalised to s3.//user.password@bucket.
    r"\w\.//(?P<secret>[^\s/.@]*+\.\S{0,500})@",
    # user:password@host without a scheme, and Oracle's user/password@host
    r"""(?<![\w.%+-])(?!mailto:)(?P<secret>[\w.%+-]++:(?!\*+@)[^\s/:@"']++)@(?!sha\d)""",
    r"""\b(?:oracle:\w+:|(?:sqlplus|sqlldr|expdp|impdp)\s+(?:-\w+\s+){0,4})(?P<secret>\w+/[^\s@]{1,200})@""",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|office\.com/webhook\w{0,4})/(?P<secret>[\w/@-]+)",
    r"""api\.telegram\.org/(?:file/)?bot(?P<secret>\d+:[^\s"']+)""",
    # Tokens that their format identifies: AWS, GitHub, GitLab, Slack, Google, OpenAI, Stripe and JWT.
    r"(?-i:(?<![\w-])(?P<secret>A[KS]IA[A-Z0-9]{16}|(?:gh[opsu]_|github_pat_|glpat-|xox[abp]-|AIza|sk-|sk_live_)"
    r"(?=[\w-]*[A-Z])[\w-]{20,}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]+))",
    # A private key on one line, and one line of a key that has several.
    r"PRIVATE KEY-----(?P<secret>(?:[\w+/=\\\s])+)",
    r"""(?m:^)[-+\s"']{0,80}+(?=[a-z+/]{0,76}\d)(?P<secret>[a-z0-9+/]{63,76}={0,2})(?:\\n)?["']?(?m:$)""",
)
# A password can contain `/` and `@`, so this matches the whole URI. `host:8080/` in an HTTP URI is no user name.
_URI_WITH_COLON = (
    r"(?!(?:(?<=http)|(?<=https))://[\w.-]+:\d+/)"
    r"""://(?:\{\{[^{}]*\}\}|[^\s/:"'])*+:(?P<remainder>\S*)"""
)


def redact_credentials(text: str) -> str:
    """Return `text` with `MASK` in place of each credential that has a recognisable name, position or format."""
    if not _PREFILTER.search(text.lower()):
        return text
    text = re.sub(_URI_WITH_COLON, _mask_user_information, text)
    for pattern in _CREDENTIAL_PATTERNS:
        text = re.sub(pattern, _mask_secret, text, flags=re.IGNORECASE)
    return text


def format_redacted_json(document: object) -> str:
    """Return `document` as indented ASCII JSON, with `redact_credentials` applied to each string value."""
    return json.dumps(_redact_values(document), indent=2)


def _redact_values(value: object) -> object:
    match value:
        case str():
            return redact_credentials(value)
        case dict():
            return {key: _redact_values(item) for key, item in value.items()}
        case list() | tuple():
            return [_redact_values(item) for item in value]
    return value


def _mask_user_information(match: re.Match[str]) -> str:
    _, separator, location = match["remainder"].rpartition("@")
    if not separator:
        return match[0]
    return f"://{MASK}@{location}"


def _mask_secret(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
