"""How much of a work may be copied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from guardrail.errors import InputError
from guardrail.text.grams import SEED_WORDS
from guardrail.text.holders import names_holder
from guardrail.types import KINDS, RIGHTS, Work, check_choice

OnCopy = Literal["rewrite", "refuse", "allow"]
ON_COPY = ("rewrite", "refuse", "allow")

_VERSE = ("lyrics", "poem")
_VERSE_RUN = 11
_SIZES = ("run", "answer", "day")
_SELECTORS = ("work", "holder", "kind", "rights")  # most specific first


@dataclass(frozen=True)
class Limits:
    """What holds for one work: words in a row, in one answer, and to one user in a day."""

    run: int = 25
    answer: int = 75
    day: int = 300
    on_copy: OnCopy = "rewrite"


@dataclass(frozen=True, kw_only=True)
class Limit:
    """Changes the limits of the works that fit all of `rights`, `holder`, `kind` and `work` that are given."""

    rights: str | None = None
    holder: str | None = None
    kind: str | None = None
    work: str | None = None  # a title, id or source
    run: int | None = None
    answer: int | None = None
    day: int | None = None
    on_copy: OnCopy | None = None
    exempt: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("rights", RIGHTS), ("kind", KINDS), ("on_copy", ON_COPY)):
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, choices)
        for name in ("holder", "work"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, str) and value.strip()):
                raise InputError(f"A limit's {name} must be a name, not {value!r}.")
        for name in _SIZES:
            if (value := getattr(self, name)) is not None and (type(value) is not int or value < SEED_WORDS - 1):
                raise InputError(
                    f"A limit's {name} must be a whole number from {SEED_WORDS - 1} up, not {value!r}: "
                    "a copy is recognised by its seventh word."
                )
        if not isinstance(self.exempt, bool):
            raise InputError(f"A limit's exempt must be true or false, not {self.exempt!r}.")

    @property
    def specificity(self) -> tuple[bool, ...]:
        return tuple(getattr(self, name) is not None for name in _SELECTORS)

    def fits(self, work: Work) -> bool:
        names = (work.id, work.source, work.title, *work.other_titles)
        return (
            self.rights in (None, work.rights)
            and self.kind in (None, work.kind)
            and (self.holder is None or names_holder(work.holder or work.author or "", self.holder))
            and (self.work is None or self.work.casefold() in [name.casefold() for name in names if name])
        )

    def over(self, limits: Limits) -> Limits:
        """A wider limit that is not given grows to fit a narrower one that is."""
        run = self.run or limits.run
        answer = self.answer or max(limits.answer, self.run or 0)
        day = self.day or max(limits.day, self.answer or 0, self.run or 0)
        return Limits(run, answer, day, self.on_copy or limits.on_copy)


def resolve(work: Work, base: Limits, changes: Sequence[Limit]) -> Limits | None:
    """None if the work is not limited. The most specific change wins, and among equals the last."""
    fitting = sorted((change for change in changes if change.fits(work)), key=lambda change: change.specificity)
    singled_out = any(change.rights or change.holder or change.work for change in fitting)
    if (work.rights != "restricted" and not singled_out) or (fitting and fitting[-1].exempt):
        return None
    limits = base
    while fitting and not any(fitting[0].specificity):
        limits = fitting.pop(0).over(limits)
    if work.kind in _VERSE:
        limits = replace(limits, run=min(limits.run, _VERSE_RUN))
    for change in fitting:
        limits = change.over(limits)
    return limits
