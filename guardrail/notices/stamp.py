"""A document's notices, stored in its metadata as two strings."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from guardrail.errors import InputError
from guardrail.types import Notice

STATUS_KEY = "guardrail_notice"
NOTICES_KEY = "guardrail_notices"
MOST_NOTICES = 32  # vector stores limit the size of metadata
STRICTEST_FIRST = ("restricted", "open", "public_domain")
_VERSION = 1
_FIELDS = {"status": str, "licence": str, "holder": str, "year": int, "confidential_only": bool, "needs_credit": bool}


def write_stamp(notices: list[Notice]) -> dict[str, str]:
    """The stamp for notices ordered strictest first."""
    kept, rest = notices[:MOST_NOTICES], notices[MOST_NOTICES:]
    if rest and rest[0].status == "restricted":
        kept.append(Notice("restricted"))  # stands for the rest; it names nobody, so no owner can clear it
    rows = [{name: value for name in _FIELDS if (value := getattr(notice, name))} for notice in kept]
    stored = json.dumps({"version": _VERSION, "notices": rows}, separators=(",", ":"))
    return {STATUS_KEY: notices[0].status if notices else "none", NOTICES_KEY: stored}


def read_stamp(metadata: Mapping[str, Any]) -> tuple[Notice, ...]:
    stored, status = metadata.get(NOTICES_KEY), metadata.get(STATUS_KEY)
    if stored is None:
        return (Notice(status),) if status in STRICTEST_FIRST else ()
    try:
        return _parse(stored)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(
            f"metadata[{NOTICES_KEY!r}] is damaged or from a newer version; remove it and call stamp_rights again"
        ) from error


@lru_cache(maxsize=256)
def _parse(stored: str) -> tuple[Notice, ...]:
    stamp = json.loads(stored)
    if stamp["version"] != _VERSION:
        raise ValueError("unknown version")
    for row in stamp["notices"]:
        well_typed = all(isinstance(value, _FIELDS[name]) for name, value in row.items())
        if row["status"] not in STRICTEST_FIRST or not well_typed:
            raise ValueError("unknown value")
    return tuple(Notice(**row) for row in stamp["notices"])
