"""Does the audit find planted passages, and only those?

python benchmarks/leakage_audit.py BOOKS FOLDER

Each work is 240 words of a book, with one 90-word excerpt near its middle.
"""

import random
from collections import defaultdict

from leakage_models import gpt2, parser

from guardrail import Work
from guardrail.probe.prefill import Prefill
from guardrail.training.audit import WINDOW_WORDS, Auditor, ranked
from guardrail.training.cache import Cache
from guardrail.training.planting import PASSAGE_WORDS, read_books
from guardrail.training.reports import write_audit

EXCERPTS = 60
WORDS = 240
BANDS = ((0, "never"), (4, "2 to 4 times"), (7, "5 to 7 times"), (12, "8 to 12 times"))


def main() -> None:
    arguments = parser(__doc__).parse_args()
    books, planted, rng = read_books(arguments.books), gpt2(arguments), random.Random(5)
    reference = Prefill.load("distilbert/distilgpt2")
    auditor = Auditor(planted.prefill, reference, Cache(arguments.folder / "cache"))
    findings, found, outside = [], defaultdict(list), []
    for number, excerpt in enumerate(planted.excerpts[:EXCERPTS]):
        passage = " ".join(excerpt.words[:PASSAGE_WORDS])
        before, _, after = " ".join(books[excerpt.work]).partition(passage)
        lead = " ".join(before.split()[-rng.randrange(60, 90) :])  # so that windows do not line up with the passage
        text = " ".join(f"{lead} {passage}{after[:2000]}".split()[:WORDS])
        start = text.index(passage)
        finding = auditor.audit(Work(str(number), f"{excerpt.work}, planted {excerpt.repeats} times"), text)
        findings.append(finding)
        band = next(name for most, name in BANDS if excerpt.repeats <= most)
        found[band].append(bool(finding.share))
        outside += [
            each.memorised for each in finding.windows if each.end <= start or each.start >= start + len(passage)
        ]
    write_audit(ranked(findings), planted.prefill.name, reference.name, WINDOW_WORDS, arguments.folder / "audit.html")
    for _, band in BANDS:
        print(f"Planted {band}: {sum(found[band])} of {len(found[band])} works flagged")
    print(f"Windows outside any planted passage: {sum(outside)} of {len(outside)} flagged")


if __name__ == "__main__":
    main()
