"""Steers a generator away from the tokens that the output filter would cut (after Ippolito et al., 2022)."""

import threading
from collections.abc import Sequence

import torch
from transformers import LogitsProcessor, PreTrainedTokenizerBase

from guardrail.decoding.answers import Answer, Call
from guardrail.decoding.tokens import check_tokenizer, spelling_of
from guardrail.errors import GuardrailError, InputError, failing_closed
from guardrail.guard import Decision, Guard

CANDIDATES = 64  # transformers samples from the best 50, and from any that tie with the last of them


class MemFree(LogitsProcessor):
    """Pass it to `generate` in `logits_processor`. It serves any number of calls and threads.

    `decisions` is one for all prompts, or one for each. Without it, only indexed works are known.
    The model chooses among its likeliest `candidates` tokens, as only those are checked.
    """

    supports_continuous_batching = False

    def __init__(
        self,
        guard: Guard,
        tokenizer: PreTrainedTokenizerBase,
        decisions: Decision | Sequence[Decision | None] | None = None,
        *,
        candidates: int = CANDIDATES,
    ) -> None:
        if not isinstance(guard, Guard):
            raise InputError(f"The guard must come from Guard.load, not be a {type(guard).__name__}.")
        if type(candidates) is not int or candidates < 1:
            raise InputError(f"The candidates must be a whole number from 1 up, not {candidates!r}.")
        self._decisions = list(decisions) if isinstance(decisions, Sequence) else [decisions]
        if not self._decisions or not all(isinstance(one, Decision | None) for one in self._decisions):
            raise InputError("The decisions must be what check returned: one, or a list with one for each prompt.")
        self._guard, self._candidates = guard, candidates
        self._spelling, self._end = spelling_of(check_tokenizer(tokenizer)), tokenizer.eos_token_id
        self._thread = threading.local()
        self._width = 0

    def __call__(self, input_ids: torch.LongTensor, scores: torch.Tensor) -> torch.Tensor:
        if self._guard.policy.shadow:
            return scores
        self._width = self._width or scores.shape[-1]
        if scores.shape[-1] != self._width:  # its tokens would be misread
            raise InputError("One MemFree serves one vocabulary, so an assistant model must share the tokenizer.")
        with failing_closed:
            return self._steer(self._follow(input_ids), scores)

    def _follow(self, input_ids: torch.Tensor) -> list[Answer]:
        call: Call | None = getattr(self._thread, "call", None)
        self._thread.call = None  # an error must not leave it half updated
        if call is None or not call.follow(input_ids):
            call = Call(self._guard, self._decisions, self._spelling, input_ids)
        self._thread.call = call
        return call.answers

    def _steer(self, answers: list[Answer], scores: torch.Tensor) -> torch.Tensor:
        best, tokens = scores.topk(min(self._candidates, scores.shape[-1]), sorted=False)
        barred = [(row, at) for row, own in enumerate(tokens.tolist()) for at in answers[row].over(own)]
        if barred:
            best[tuple(zip(*barred, strict=True))] = -torch.inf
        steered = torch.full_like(scores, -torch.inf).scatter_(1, tokens, best)
        for row in best.isneginf().all(1).nonzero().flatten().tolist() if barred else ():
            self._widen(answers[row], scores[row], steered[row])
        return steered

    def _widen(self, answer: Answer, scores: torch.Tensor, steered: torch.Tensor) -> None:
        """Every likely token is barred, so the next likeliest get their turn. With none left, the answer ends."""
        left = scores.clone()
        while not left.isneginf().all():
            best, tokens = left.topk(min(2 * CANDIDATES, len(left)))
            best[answer.over(tokens.tolist())] = -torch.inf
            steered[tokens], left[tokens] = best, -torch.inf
            if not best.isneginf().all():
                return
        if self._end is None:
            raise GuardrailError("Every token is barred, and the tokenizer has none that ends a text.")
        steered[self._end] = 0
