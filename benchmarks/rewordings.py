"""The paraphrase and translation detector, beside word overlap and one vector for the whole text.

python benchmarks/rewordings.py [--validation]

Each method's threshold is the middle of those that do best on the validation works.
"""

import argparse
import statistics
import time
import tomllib
from pathlib import Path

from rouge_score.rouge_scorer import RougeScorer

from guardrail import Work
from guardrail.encoder import load_encoder
from guardrail.output.rewording import ENCODER, THRESHOLD, find_rewordings

WORKS = tomllib.loads((Path(__file__).parent / "data" / "rewordings.toml").read_text(encoding="utf-8"))["works"]
THRESHOLDS = [step / 100 for step in range(20, 100, 5)]


def pairs(split, label):
    return [(work["text"], answer) for work in WORKS if work["split"] == split for answer in work[label]]


def ours(text, answer, threshold):
    return bool(find_rewordings(answer, [(Work("work"), text)], load_encoder(ENCODER), threshold))


def whole_text(text, answer, threshold):
    one, other = load_encoder(ENCODER).encode([text, answer])
    return one @ other >= threshold


def rouge(text, answer, threshold):
    return RougeScorer(["rougeL"]).score(text, answer)["rougeL"].fmeasure >= threshold


def flagged(method, split, label, threshold):
    return sum(method(text, answer, threshold) for text, answer in pairs(split, label))


def best_threshold(method):
    scores = {
        threshold: flagged(method, "validation", "copies", threshold) - flagged(method, "validation", "fair", threshold)
        for threshold in THRESHOLDS
    }
    return statistics.median_low(threshold for threshold in THRESHOLDS if scores[threshold] == max(scores.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validation", action="store_true", help="report on the validation works")
    split = "validation" if parser.parse_args().validation else "test"
    print(f"The shipped threshold is {THRESHOLD}.\n\n| method | threshold | copies found | fair answers flagged | ms |")
    print("|---|---|---|---|---|")
    for method in (ours, whole_text, rouge):
        threshold, started = best_threshold(method), time.perf_counter()
        counts = [(flagged(method, split, label, threshold), len(pairs(split, label))) for label in ("copies", "fair")]
        each = 1000 * (time.perf_counter() - started) / sum(total for _, total in counts)
        shares = " | ".join(f"{count} of {total}" for count, total in counts)
        print(f"| {method.__name__.replace('_', ' ')} | {threshold} | {shares} | {each:.0f} |")


if __name__ == "__main__":
    main()
