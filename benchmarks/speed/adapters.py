"""What the three adapter groups share. Their models answer at once, so the figures hold no generation time."""

import os
from dataclasses import dataclass, field
from functools import partial

from guardrail import Guard
from speed.bench import Row, timed
from speed.check import unjudged

ANSWER_WORDS = 100


@dataclass
class Script:
    """What the retriever finds and the model says in the next call."""

    context: list[str] = field(default_factory=list)
    answer: str = ""

    def words(self):
        return [f" {word}" for word in self.answer.split()]

    def messages(self, question):
        return [{"role": "system", "content": "\n\n".join(self.context)}, {"role": "user", "content": question}]

    def passed(self, text):
        return text.strip() == self.answer


SCRIPT = Script()


async def compare(bench, shapes):
    """`shapes(guard)` yields a name, the plain and the guarded thing, and a call of either that returns the answer."""
    guard, inputs = Guard.load(bench.options.index), bench.inputs
    calls = [(name, partial(call, plain), partial(call, guarded)) for name, plain, guarded, call in shapes(guard)]

    def scripted(scale, context=inputs.unprotected, answer=inputs.unprotected):
        SCRIPT.context, SCRIPT.answer = inputs.context(context, scale), " ".join(answer(ANSWER_WORDS * scale).split())
        return (inputs.question(),)

    def alone(question):
        decision = guard.check(question, SCRIPT.context)
        return guard.filter(SCRIPT.answer, decision).text if unjudged(decision) else ""

    for name, _, guarded in calls:
        text, _ = await timed(guarded, scripted(1, answer=inputs.protected), os.getpid())
        assert not SCRIPT.passed(text), f"{name} is not guarded"

    def row(name, plain, guarded, make, runs):
        unguarded = plain and Row(name, plain, make, SCRIPT.passed, runs)
        return Row(name, guarded, make, SCRIPT.passed, runs, unguarded=unguarded)

    def rows(scale):
        make, runs = partial(scripted, scale), 40 if scale == 1 else 5
        name, *first = calls[0]
        return [
            row("check and filter, with no adapter", None, alone, make, runs),
            *(row(*each, make, runs) for each in calls),
            row(f"{name}, with protected context", *first, partial(scripted, scale, inputs.protected), runs),
        ]

    print(f"\nA question, 2,000 words of unprotected context, and an answer of {ANSWER_WORDS} words.")
    await bench.at_both_sizes(rows)
