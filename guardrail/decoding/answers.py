"""Keeps track of what each row of a `generate` call has said. A processor is only ever shown whole rows of tokens."""

from collections.abc import Sequence

import torch

from guardrail.decoding.tokens import Spelling
from guardrail.errors import InputError
from guardrail.guard import Decision, Guard
from guardrail.output.allowance import Drafts
from guardrail.output.lookahead import Lookahead


class Answer:
    def __init__(self, lookahead: Lookahead, spelling: Spelling) -> None:
        self._lookahead, self._spelling = lookahead, spelling
        self._held: tuple[int, ...] = ()

    def extend(self, tokens: list[int]) -> None:
        text, self._held = self._spelling.read([*self._held, *tokens])
        self._lookahead.feed(text)

    def over(self, tokens: list[int]) -> list[int]:
        """The places of the tokens that would take it over a limit."""
        text_of, held = self._spelling.of, self._held
        return self._lookahead.over([text_of(*held, token) for token in tokens] if held else list(map(text_of, tokens)))


class Call:
    """A row that has ended is followed like any other: which tokens end one is known only to `generate`."""

    def __init__(
        self, guard: Guard, decisions: Sequence[Decision | None], spelling: Spelling, prompts: torch.Tensor
    ) -> None:
        self._each, odd = divmod(len(prompts), len(decisions))  # a prompt's beams or samples stand together
        if odd:
            raise InputError(f"There are {len(decisions)} decisions for {len(prompts)} rows. Give one for each prompt.")
        self._filters, self._spelling = [guard.output_filter(decision) for decision in decisions], spelling
        self._drafts: Drafts = {}
        self._start, self._seen = prompts.shape[1], prompts.clone()
        self.answers = [self._answer(row) for row in range(len(prompts))]

    def follow(self, rows: torch.Tensor) -> bool:
        """Reads the rows' new tokens. False if they belong to another call."""
        seen, known = self._seen, rows.shape[1] - 1
        if len(rows) != len(seen) or rows.device != seen.device or not self._start <= known <= seen.shape[1]:
            return False
        if torch.equal(rows[:, :-1], seen):
            for answer, tokens in zip(self.answers, rows[:, -1:].tolist(), strict=True):
                answer.extend(tokens)
        else:  # beams change places, and assisted decoding takes tokens back
            shape = (len(self._filters), self._each, known)
            same = (rows[:, :-1].reshape(shape)[:, :, None] == seen[:, :known].reshape(shape)[:, None]).all(-1)
            if not same.any(-1).all():
                return False
            for row, tokens in enumerate(rows[:, self._start :].tolist()):
                self.answers[row] = self._answer(row)
                self.answers[row].extend(tokens)
        self._seen = rows.clone()
        return True

    def _answer(self, row: int) -> Answer:
        return Answer(self._filters[row // self._each].lookahead(self._drafts), self._spelling)
