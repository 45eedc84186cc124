"""Fits the model that judges unknown wordings, or compares designs for it.

    python benchmarks/notices_fit.py             rewrites guardrail/notices/weights.json
    python benchmarks/notices_fit.py --compare   cross-validates, leaving out one file of wordings at a time

The wordings are model-written and model-labelled. Those in unseen.txt are only ever scored.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from guardrail.notices import guesses, read_notice
from guardrail.notices.cleaning import Cleaned
from guardrail.notices.guesses import STATUSES, WEIGHTS, Guess, Weights
from guardrail.notices.ingredients import Sentence, features, kind_features, parse, word_features

FOLDER = Path(__file__).with_name("notices_wordings")
UNSEEN = FOLDER / "unseen.txt"
BATCHES = sorted(set(FOLDER.glob("*.txt")) - {UNSEEN})
TESTED = Path(__file__).parents[1] / "tests/notices/wordings.txt"  # the rules were written from these
SMALLEST_WEIGHT = 4
NO_MODEL = {"BIAS": [-999] * len(STATUSES)}

Features = Callable[[Sentence], set[str]]


class Row(NamedTuple):
    text: str
    status: str


def rows_of(*files: Path) -> list[Row]:
    sections = [part.splitlines() for file in files for part in file.read_text(encoding="utf-8").split("## ")[1:]]
    return [Row(line.replace("\\n", "\n"), status) for status, *lines in sections for line in lines if line]


def fit(rows: list[Row], describe: Features = features) -> Weights:
    parsed = [(parse(Cleaned(row.text).text), row.status) for row in rows]
    sentences, labels = zip(*(pair for pair in parsed if pair[0].has_term), strict=True)
    vectorizer = CountVectorizer(analyzer=describe, min_df=2)
    model = LogisticRegression(C=0.3, max_iter=500).fit(vectorizer.fit_transform(sentences), labels)
    assert tuple(model.classes_) == ("none", *STATUSES)
    columns = [("BIAS", model.intercept_), *zip(vectorizer.get_feature_names_out(), model.coef_.T, strict=True)]
    weights = {name: [round(100 * (value - column[0])) for value in column[1:]] for name, column in columns}
    return {name: row for name, row in weights.items() if max(map(abs, row)) >= SMALLEST_WEIGHT}


def read_with(weights: Weights, rows: list[Row]) -> list[str]:
    with patch.object(guesses, "shipped_weights", lambda: weights):
        return [read_notice(row.text).status for row in rows]


def recipe(found: set[str], weights: Weights) -> Guess:
    """The design without a model: fixed combinations of the same ingredients."""

    def has(*names: str) -> bool:
        return all(f"[{name}]" in found for name in names)

    matched = {
        "public_domain": has("public_domain") or has("copyright", "give_up"),
        "restricted": has("BAN", "ACT", "ITSELF") or has("BAN", "republishing") or has("RIGHT", "HELD"),
        "open": has("OPEN") or has("LEAVE", "ACT", "credit") or has("licensed", "under", "licence"),
    }
    status = next((status for status, fits in matched.items() if fits), None)
    return Guess(status or "open", float(bool(status) and not has("TALK")))


def report(name: str, rows: list[Row], statuses: list[str]) -> None:
    shares = []
    for label, wanted in (("notices", STATUSES), ("restricted", ("restricted",)), ("look-alikes", ("none",))):
        right = [row.status == status for row, status in zip(rows, statuses, strict=True) if row.status in wanted]
        shares.append(f"{label} {sum(right) / len(right):.1%} of {len(right)}")
    print(f"{name}: {', '.join(shares)} right", flush=True)


def cross_validate(describe: Features) -> list[str]:
    statuses = []
    for left_out in BATCHES:
        training = rows_of(TESTED, *(batch for batch in BATCHES if batch != left_out))
        statuses += read_with(fit(training, describe), rows_of(left_out))
    return statuses


def compare() -> None:
    rows, unseen = rows_of(*BATCHES), rows_of(UNSEEN)
    report("rules alone", rows, read_with(NO_MODEL, rows))
    with patch.object(guesses, "judge", recipe):
        report("rules and fixed recipes", rows, read_with(NO_MODEL, rows))
    for name, describe in (("words", word_features), ("kinds of word", kind_features), ("both", features)):
        report(f"rules and {name}", rows, cross_validate(describe))
    report("unseen, rules alone", unseen, read_with(NO_MODEL, unseen))
    report("unseen, as shipped", unseen, [read_notice(row.text).status for row in unseen])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compare", action="store_true")
    if parser.parse_args().compare:
        compare()
    else:
        stored = {"version": 1, "weights": fit(rows_of(TESTED, *BATCHES))}
        WEIGHTS.write_text(json.dumps(stored, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
