"""The state machine behind batch, sync and async filtering. It does no I/O of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from guardrail.errors import GuardrailError, InputError, failing_closed
from guardrail.output.allowance import Drafts
from guardrail.output.json_text import JsonText, opens_as_json
from guardrail.output.ledger import Excess, Ledger, LimitName
from guardrail.output.lookahead import Lookahead
from guardrail.text import WordStream
from guardrail.types import MOST_TEXT, Work, check_text


@dataclass(frozen=True)
class Cut:
    """Characters `start:end` of the unfiltered answer were over a limit."""

    work: Work
    start: int
    end: int
    limit: LimitName


@dataclass(frozen=True)
class Filtered:
    text: str
    cuts: tuple[Cut, ...] = ()


class OutputFilter:
    """For one answer. Send on what `feed` returns and, once the answer is whole, what `flush` returns."""

    def __init__(
        self, ledger: Ledger, mode: Literal["cut", "stop", "report"], marker: Callable[[Work], str], json: bool = False
    ) -> None:
        self._ledger, self._words = ledger, ledger.words
        self._stream = WordStream(ledger.words)
        self._mode, self._marker, self._is_json = mode, marker, json
        self._json: JsonText | None = None
        self._held = ""  # fed, but neither sent nor cut
        self._sent: list[str] = []  # until the first cut, when it shows whether the answer is JSON
        self._position = 0  # of `_held`, in the answer
        self._token = 0  # the first that is not yet sent or cut
        self._last_cut = -2  # a token; at first, not next to any
        self._over: dict[int, Excess] = {}  # by token, until it is cut
        self._credit = ""  # the marker of the latest cut
        self._usable = True
        self.cuts: list[Cut] = []
        self.stopped = False  # the answer is over: close the upstream

    def feed(self, chunk: str) -> str:
        if self._position + len(self._held) + len(check_text("answer", chunk)) > MOST_TEXT:
            raise InputError(f"The answer is over the limit of {MOST_TEXT:,} characters.")
        safe = self._advance(chunk, False)
        return chunk if self._mode == "report" else safe

    def flush(self) -> str:
        """Never call this after an error or a cancellation: the last word may be half of one."""
        safe = self._advance("", True)
        return "" if self._mode == "report" else safe

    def beside(self, *, json: bool = False) -> "OutputFilter":
        """A filter for another part of the same answer, such as a tool call. The parts share the answer's limit."""
        return OutputFilter(self._ledger.beside(), self._mode, self._marker, json)

    def lookahead(self, drafts: Drafts) -> Lookahead:
        """For `MemFree`: a new answer under the same limits, whose next words can be tried first."""
        return Lookahead(self._ledger.draft(drafts))

    def _advance(self, chunk: str, last: bool) -> str:
        if self.stopped:
            return ""
        if not self._usable:
            raise GuardrailError("This filter has finished or failed. Each answer needs a new one.")
        self._usable = False
        with failing_closed:
            self._held += chunk
            known = len(self._words)
            self._stream.feed(chunk)
            if last:
                self._stream.flush()
            if len(self._words) > known:
                self._note_excess()
            safe = self._release(len(self._words) if last or self.stopped else self._ledger.undecided(), last)
        self._usable = not last
        return safe

    def _note_excess(self) -> None:
        words = self._words
        for excess in self._ledger.update():
            if not self.cuts and not self._over:
                self._start_cutting(words.starts[excess.first])
            first = excess.after
            if self._json and '"' in self._text(words.stops[first - 1], words.starts[excess.first]):
                first = excess.first  # keys and other fields may lie in between
            for token in range(first, excess.end):
                self._over.setdefault(token, excess)
            if self._mode == "stop" and not self._json:
                self.stopped = True
                return

    def _start_cutting(self, position: int) -> None:
        sent = "".join(self._sent)
        if self._is_json or opens_as_json(sent + self._text(self._position, position)):
            self._json = JsonText()
            self._json.keep(sent)
        self._sent = []

    def _release(self, end: int, last: bool) -> str:
        """Settles the tokens before `end`."""
        words, pieces, position = self._words, [], self._position
        for first, stop, excess in self._cut_runs(end) if self._over else ():
            pieces += self._cut(first, stop, position, excess)
            position = words.stops[stop - 1]
            if self.stopped:
                return "".join(pieces)
        self._token = end
        if last or self._last_cut != end - 1:  # what follows a cut word goes too, if the next word is cut
            stop = words.starts[end] if end < len(words) else words.size
            pieces.append(self._keep(self._text(position, stop)))
            position = stop
        self._held, self._position = self._held[position - self._position :], position
        return "".join(pieces)

    def _cut_runs(self, end: int) -> Iterator[tuple[int, int, Excess]]:
        """The runs of tokens before `end` that are over a limit. JSON is cut word by word, to keep its syntax."""
        token = self._token
        while token < end:
            first, token = token, token + 1
            if excess := self._over.pop(first, None):
                while token < end and token in self._over and not (self._json or self.stopped):
                    del self._over[token]
                    token += 1
                yield first, token, excess

    def _cut(self, first: int, end: int, position: int, excess: Excess) -> list[str]:
        """What is sent in place of tokens `first:end` and the text from `position` up to them."""
        start, stop = self._words.starts[first], self._words.stops[end - 1]
        goes_on, self._last_cut = self._last_cut == first - 1, end - 1
        if goes_on:
            cut = self.cuts[-1]
            self.cuts[-1] = Cut(cut.work, cut.start, stop, cut.limit)
            return [self._cut_json(position, start), self._cut_json(start, stop)] if self._json else []
        self.cuts.append(Cut(excess.work, start, stop, excess.limit))
        self._credit = self._marker(excess.work)
        before = self._keep(self._text(position, start))
        return [before, self._cut_json(start, stop) if self._json else self._credit]

    def _cut_json(self, start: int, stop: int) -> str:
        if self._json is None:
            return ""
        kept = self._json.cut(self._text(start, stop), self._credit)
        if not self._json.valid:
            self._json = None
            return self._credit
        return kept

    def _keep(self, text: str) -> str:
        if self._json:
            self._json.keep(text)
        elif not self.cuts:
            self._sent.append(text)
        return text

    def _text(self, start: int, stop: int) -> str:
        return self._held[max(start - self._position, 0) : max(stop - self._position, 0)]
