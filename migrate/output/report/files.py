"""Recognises the reports of this and every earlier release, which are the only files that `--report` replaces."""

import re

# The patterns allow the changes in whitespace and case that a formatter makes.
_REPORT_OPENING = re.compile(
    rb"# Schedule [\d,]+ DAGs? on datasets\s+This replaces\s"
    rb"|# Nothing converts\s+No link can be converted as it stands\."
    rb"|\s*<!doctype html>\s*<html lang=\"en\">\s*<head>(?:\s*<meta\s[^>]*>)+"
    rb"\s*<title>Dataset migration review</title>",
    re.IGNORECASE,
)


def is_report(content: bytes) -> bool:
    return _REPORT_OPENING.match(content) is not None
