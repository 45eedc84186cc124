"""Adding to the index and searching it. index_speed.py sets both beside infini-gram, which takes minutes."""

import operator
import shutil

from guardrail import Index
from speed.bench import Row
from speed.building import EMBEDDED_BYTES


async def run(bench):
    inputs, options = bench.inputs, bench.options
    books, embedded = Index.open(options.index), Index.open(options.vectors)
    growing = Index.open(shutil.copytree(options.index, options.scratch / "growing"))

    def reworded(words):
        """Every fourth word is dropped, which leaves no run for the exact search."""
        return " ".join(word for at, word in enumerate(inputs.protected(words, EMBEDDED_BYTES).split()) if at % 4)

    def rows(scale):
        words, runs = 2000 * scale, 100 // scale
        return [
            Row(
                f"search: {words:,} unprotected words",
                books.search,
                lambda: (inputs.unprotected(words),),
                operator.not_,
                runs,
            ),
            Row(f"search: {words:,} copied words", books.search, lambda: (inputs.protected(words),), bool, runs),
            Row(
                f"search: {75 * scale} reworded words, by vectors",
                embedded.search,
                lambda: (reworded(100 * scale), True),
                bool,
                runs // 2,
            ),
            Row(
                f"add: a work of {5 * words:,} words to the books, without vectors",
                growing.add,
                lambda: (inputs.unprotected(5 * words), "A new work"),
                lambda work: work.words > 4 * words,
                runs // 2,
            ),
        ]

    await bench.at_both_sizes(rows)
