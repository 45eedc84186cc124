"""A whole `Guard.check` against all the books, beside the paper's recipe."""

from guardrail import Guard
from speed.bench import SCALES, Row
from speed.recipe import recipe_rows, times_as_fast

TIMES_AS_FAST = (40, 10, 3)  # for each of `target_rows`
BATCH = 16


def unjudged(decision):
    return decision.action == "allow" and decision.notice_risk is None and not decision.reasons


def judged(decision):
    return decision.action == "allow" and decision.notice_risk is not None and decision.leakage_risk is None


def recital(decision):
    return decision.action == "refuse" and decision.leakage_risk is not None


def target_rows(check, inputs, scale=1, way="check"):
    def asked(text):
        return lambda: (inputs.question(), inputs.context(text, scale))

    words, runs = f"{2000 * scale:,}", 100 if scale == 1 else 15
    return [
        Row(f"{way}: a question, {words} unprotected words", check, asked(inputs.unprotected), unjudged, runs),
        Row(f"{way}: a question, {words} protected words", check, asked(inputs.protected), judged, runs),
        Row(f"{way}: {50 * scale} words of a book", check, lambda: (inputs.protected(50 * scale),), recital, runs),
    ]


def other_rows(guard, inputs, scale):
    words, runs = f"{2000 * scale:,} protected words", 30 if scale == 1 else 8
    same_chunks, history = inputs.context(inputs.protected, scale), []

    def request():
        return inputs.question(), inputs.context(inputs.protected, scale)

    def turns(count):
        pairs = [(("user", inputs.question()), ("assistant", inputs.unprotected(100))) for _ in range(count)]
        return [{"role": role, "content": text} for pair in pairs for role, text in pair]

    def next_turn():
        history[:] = [*(history[2:] or turns(5 * scale - 1)), *turns(1)]
        return history[-2]["content"], inputs.context(inputs.protected), history[:-2]

    return [
        Row(
            f"check: a copy request that is rewritten, {words}",
            guard.check,
            lambda: (inputs.copy_request(), request()[1]),
            lambda decision: decision.action == "rewrite",
            runs,
        ),
        Row(
            f"check: a new question, the same {words} again",
            guard.check,
            lambda: (inputs.question(), same_chunks),
            judged,
            runs,
        ),
        Row(
            f"check: turn {5 * scale} of a chat whose other turns were checked, 2,000 protected words",
            guard.check,
            next_turn,
            judged,
            runs,
        ),
        Row(
            f"check: turn {5 * scale} of a chat never seen, 2,000 protected words",
            guard.check,
            lambda: (inputs.question(), inputs.context(inputs.protected), turns(5 * scale - 1)),
            judged,
            runs // 2,
        ),
        Row(
            f"check_many: {BATCH * scale} questions, each with 2,000 protected words",
            guard.check_many,
            lambda: ([(inputs.question(), inputs.context(inputs.protected)) for _ in range(BATCH * scale)],),
            lambda decisions: sum(map(judged, decisions)) >= 0.9 * len(decisions),
            runs // 3,
        ),
    ]


async def run(bench):
    guard, inputs = Guard.load(bench.options.index), bench.inputs
    with recipe_rows(inputs, runs=20) as recipes:
        rows = target_rows(guard.check, inputs)
        await bench.table("The targets", [*recipes, *rows])
    for row, wanted in zip(rows, TIMES_AS_FAST, strict=True):
        ratio, measured = times_as_fast(row, recipes)
        bench.target(row.name, f"{wanted} times as fast as the recipe", measured, ratio >= wanted)
    for scale, title in SCALES.items():
        rows = target_rows(guard.acheck, inputs, scale, "acheck") + other_rows(guard, inputs, scale)
        await bench.table(title, rows if scale == 1 else target_rows(guard.check, inputs, scale) + rows)
