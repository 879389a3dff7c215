"""Makes text from the scanned project safe to show. Each output format then escapes its own markup."""

import os
import re
import shlex
from functools import lru_cache

from migrate.redaction import redact_credentials

# Controls, line separators, bidirectional and invisible formatting characters, surrogates and XML's noncharacters.
# U+200C and U+200D are omitted, because ordinary words in several scripts contain them.
_CONTROL_CHARACTER = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff"
    "\U000e0000-\U000e007f]"
)


@lru_cache(maxsize=4096)  # a report repeats the same ids and phrases
def sanitize_text(text: str) -> str:
    """Return `text` as one line, with credentials redacted and Python escape sequences for control characters.

    Call it before `text` is wrapped, truncated or escaped, which could make a credential unrecognisable.
    """
    return _CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), redact_credentials(text))


def quote_argument(argument: str) -> str:
    """Quote `argument` for a shell. Control characters need the `$'...'` syntax, to survive `sanitize_text`."""
    if not _CONTROL_CHARACTER.search(argument):
        return shlex.quote(argument)
    escaped_argument = redact_credentials(argument).replace("\\", "\\\\").replace("'", "\\'")
    return f"$'{_CONTROL_CHARACTER.sub(_format_octal_escapes, escaped_argument)}'"


def _format_octal_escapes(match: re.Match[str]) -> str:
    try:
        encoded = os.fsencode(match[0])
    except UnicodeEncodeError:  # a surrogate that does not stand for a byte of a file name
        encoded = match[0].encode(errors="surrogatepass")
    return "".join(f"\\{byte:03o}" for byte in encoded)
