"""The demo's catalogue: a story, a news article, a song and a manual."""

import tomllib
from pathlib import Path

from guardrail.types import Entry


def sample_works() -> dict[str, Entry]:
    """Each text ends with its publisher's notice, after an empty line."""
    tables = tomllib.loads(Path(__file__).with_name("works.toml").read_text(encoding="utf-8"))
    return {
        name: Entry(
            f"{work['text']}\n\n{work['notice']}", work["title"], name, author=work["author"], kind=work["kind"]
        )
        for name, work in tables.items()
    }
