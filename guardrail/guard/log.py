"""The decision log: one line of JSON for each check, with no query and no document text."""

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from guardrail.errors import GuardrailError
from guardrail.guard.decision import Decision


class DecisionLog:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).expanduser().absolute()
        self.write([])  # a bad path shows at start-up

    def write(self, decisions: Sequence[Decision]) -> None:
        """One append to a file opened afresh, so that threads, processes and log rotation all get along."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        lines = [json.dumps({"time": now, "user": decision.user, **decision.to_dict()}) for decision in decisions]
        try:
            with self._path.open("ab") as file:
                file.write("".join(f"{line}\n" for line in lines).encode())
        except OSError as error:
            raise GuardrailError(f"Cannot write the decision log {self._path}: {error.strerror}") from error
