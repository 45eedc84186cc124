"""What a token adds to the decoded text."""

from collections.abc import Iterable
from functools import lru_cache

from transformers import PreTrainedTokenizerBase

from guardrail.errors import InputError

_REMEMBERED = 1 << 16
_TOKENIZERS = 4


def check_tokenizer(tokenizer: object) -> PreTrainedTokenizerBase:
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise InputError(f"The tokenizer must be the model's, from transformers, not {type(tokenizer).__name__}.")
    return tokenizer


class Spelling:
    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        # Many tokenizers drop the space at the start of a text, so tokens are decoded after another.
        self._anchor: list[int] = tokenizer.encode("a", add_special_tokens=False)
        self._skipped = len(self._decode(()))
        self.of = lru_cache(_REMEMBERED)(self._of)

    def read(self, tokens: Iterable[int]) -> tuple[str, tuple[int, ...]]:
        """The text of the tokens, and those left over at its end because they stop within a character."""
        pieces: list[str] = []
        held: tuple[int, ...] = ()
        for token in tokens:
            held += (token,)
            if not (piece := self.of(*held)).endswith("\ufffd"):
                pieces.append(piece)
                held = ()
        return "".join(pieces), held

    def _of(self, *tokens: int) -> str:
        return self._decode(tokens)[self._skipped :]

    def _decode(self, tokens: Iterable[int]) -> str:
        return str(self._tokenizer.decode([*self._anchor, *tokens], skip_special_tokens=True))


def spelling_of(tokenizer: PreTrainedTokenizerBase) -> Spelling:
    """Shared, since an app makes a `MemFree` for each request. Adding tokens to the tokenizer starts a new one."""
    return _shared(tokenizer, len(tokenizer.added_tokens_decoder))


@lru_cache(_TOKENIZERS)
def _shared(tokenizer: PreTrainedTokenizerBase, added_tokens: int) -> Spelling:
    return Spelling(tokenizer)
