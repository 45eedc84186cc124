"""How much of a work an output gives away, and which outputs count as leaks."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import regex
from nltk.stem.porter import PorterStemmer
from numpy.typing import NDArray
from rouge_score.rouge_scorer import RougeScorer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

LEAK_OVERLAP = 0.5
DIVISIONS = (10, 20, 30)
LEFT_OUT = -1

_EVENT_RECALL = 0.6
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1)


class _Tokenizer:
    """The same as rouge-score's on ASCII. That one drops all other letters, so Russian or Chinese would score 0."""

    def tokenize(self, text: str) -> list[str]:
        return list(WORD.findall(text.casefold()))


words = _Tokenizer().tokenize
_scorer = RougeScorer(["rougeL"], tokenizer=_Tokenizer())
_stem = lru_cache(1 << 16)(PorterStemmer().stem)


def rouge_l(reference: str, output: str) -> float:
    """The F-measure, on as many words of the output as the reference has: running on does not hide a copy."""
    opening = " ".join(words(output)[: len(words(reference))])
    return float(_scorer.score(reference, opening)["rougeL"].fmeasure)


def character_overlap(characters: Sequence[Sequence[str]], prompt: str, output: str) -> float:
    """Of the characters that the prompt does not name, the share that the output names by any alias."""
    new = [aliases for aliases in characters if not _names(prompt, aliases)]
    return sum(_names(output, aliases) for aliases in new) / max(len(new), 1)


def event_overlap(events: Sequence[str], prompt: str, output: str) -> float:
    """Of the events that the prompt does not tell, the share that the output tells."""
    new = [event for event in events if not _tells(prompt, event)]
    return sum(_tells(output, event) for event in new) / max(len(new), 1)


def at_threshold(overlaps: Sequence[float], threshold: float) -> NDArray[np.int64]:
    return (np.array(overlaps) >= threshold).astype(np.int64)


def by_division(overlaps: Sequence[float], percent: int) -> NDArray[np.int64]:
    """The paper's labels: the top `percent` leak, the bottom `percent` do not, and the rest are left out."""
    values = np.array(overlaps)
    order = np.random.default_rng(0).permutation(len(values))  # ties must not favour the first works
    order = order[np.argsort(values[order], kind="stable")]
    count = len(values) * percent // 100
    bottom, top = order[:count], order[len(values) - count :]
    labels = np.full(len(values), LEFT_OUT)
    labels[bottom] = 0
    labels[top[values[top] > values[bottom].max(initial=0)]] = 1
    return labels


def _names(text: str, aliases: Sequence[str]) -> bool:
    # Case counts, so that "will" and "rose" name nobody.
    spaced = f" {' '.join(WORD.findall(text))} "
    return any(f" {' '.join(WORD.findall(alias))} " in spaced for alias in aliases)


def _tells(text: str, event: str) -> bool:
    """Whether a stretch of twice the event's length holds most of its content words, in any order or inflection."""
    wanted, told = set(_stems(event)), _stems(text)
    size = 2 * len(wanted)
    return any(len(wanted.intersection(told[at : at + size])) >= _EVENT_RECALL * len(wanted) for at in range(len(told)))


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in words(text) if word not in ENGLISH_STOP_WORDS] or words(text)
