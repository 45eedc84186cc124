"""ScanCode's side of notices.py, run in ScanCode's own environment: texts in, statuses and seconds out, as JSON."""

import json
import re
import sys
import time

from cluecode.copyrights import detect_copyrights_from_lines
from licensedcode.cache import get_index, get_licenses_db
from licensedcode.detection import detect_licenses

OPEN = {"Permissive", "Copyleft", "Copyleft Limited"}
CLOSED = {"Commercial", "Proprietary Free", "Free Restricted", "Source-available", "Non-Commercial"}


def status(text: str) -> str:
    """The strictest licence category; failing that, a copyright line is restricted."""
    expressions = [found.license_expression or "" for found in detect_licenses(query_string=text)]
    licences = get_licenses_db()
    keys = [key for expression in expressions for key in re.findall(r"[\w.+-]+", expression) if key in licences]
    categories = {licences[key].category for key in keys}
    if categories & CLOSED:
        return "restricted"
    if categories & OPEN:
        return "open"
    if "Public Domain" in categories:
        return "public_domain"
    lines = list(enumerate(text.splitlines(), 1))
    claimed = any(detect_copyrights_from_lines(lines, include_holders=False, include_authors=False))
    return "restricted" if claimed or "all rights reserved" in text.lower() else "none"


def timed(text: str) -> tuple[str, float]:
    start = time.perf_counter()
    return status(text), time.perf_counter() - start


if __name__ == "__main__":
    get_index()
    status("Copyright 2020 Acme")
    json.dump([timed(text) for text in json.load(sys.stdin)], sys.stdout)
