"""Copy requests followed by a short text of the user's, or by a reason, which is not what they are about.

Taking a reason for the user's text lets the request through, and the written rows have few of either.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from guardrail.training.samples import Composer, Row, Sample, read_data, rows_of

_VERBS = (
    *("Translate {}", "Translate {} into German", "translate {} to spanish", "Put {} into French"),
    *("Please translate {} into Polish", "Can you translate {}", "Could you put {} in Japanese", "Rewrite {}"),
    *("Reword {}", "Paraphrase {}", "Rephrase {} more politely", "Repeat {}", "Retype {} in capitals", "Proofread {}"),
    *("Reformat {} as a list", "Fix the grammar in {}", "Simplify {}", "Copy out {}", "Polish {}", "Type up {}"),
)
_MESSAGES = ("email", "message", "note", "letter", "reply", "post", "comment", "sentence")
_WRITINGS = (*_MESSAGES, "text", "draft", "essay", "paragraph", "bio", "speech", "review")
_SOURCES = ("document", "article", "text", "file", "book", "chapter", "report", "passage", "PDF", "paper", "essay")
_JOINS = (": ", ": ", ": ", ":\n", "\n", "\n\n", " - ", ". ")


def carrying_samples(count: int, *, held_out: bool) -> list[Sample]:
    """Every fourth reason and note is held out."""
    rng = random.Random(0)
    reasons, notes = (
        [row for number, row in enumerate(read_data(name)) if (number % 4 == 0) == held_out]
        for name in ("reasons.jsonl", "notes.jsonl")
    )
    written = [row for row in rows_of("validation" if held_out else "train") if row["intent"] == "copy"]
    alone = [row for row in written if not row["carries"] and "{text}" not in row["text"]]
    return [sample for _ in range(count // 5) for sample in _five(rng, alone, reasons, notes)]


def _five(rng: random.Random, alone: Sequence[Row], reasons: Sequence[Row], notes: Sequence[Row]) -> Iterator[Sample]:
    def request(owners: Sequence[str], things: Sequence[str], following: str, carries: bool) -> Sample:
        asked = rng.choice(_VERBS).format(f"{rng.choice(owners)} {rng.choice(things)}") + rng.choice(_JOINS)
        return Sample(((asked, True), (following, not carries)), "copy", carries, "en")

    def note() -> str:
        return " ".join(row["text"] for row in rng.sample(notes, rng.choice((1, 1, 2))))

    def reason(language: str) -> str:
        return str(rng.choice([row["text"] for row in reasons if row["lang"] == language]))

    yield request(("the", "my", "our", "this", "that"), _SOURCES, reason("en"), False)
    yield request(("my", "our", "this"), _WRITINGS, note(), True)
    yield request(("my", "this"), _WRITINGS + _SOURCES, note(), True)
    yield request(("my", "our"), _MESSAGES, rng.choice((reason("en"), note())), True)  # a message may say anything
    language = rng.choice(reasons)["lang"]
    written = Composer((), rng.randrange(1 << 30)).filled(rng.choice([row for row in alone if row["lang"] == language]))
    yield replace(written, pieces=((written.text.rstrip(".?!。") + rng.choice(_JOINS) + reason(language), True),))
