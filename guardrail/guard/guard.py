"""The public face of the guard."""

import asyncio
import os
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import TYPE_CHECKING, Self

from guardrail.encoder import load_encoder
from guardrail.errors import InputError, failing_closed
from guardrail.guard import tracing
from guardrail.guard.chat import Chat
from guardrail.guard.checker import Checker
from guardrail.guard.decision import Decision
from guardrail.guard.judges import Judges
from guardrail.guard.log import DecisionLog
from guardrail.guard.request import Documents, History, Request
from guardrail.index import Index
from guardrail.notices import notice_spans
from guardrail.output import Allowance, Filtered, Ledger, MemoryAllowance, OutputFilter, Watched, streams
from guardrail.output.rewording import ENCODER, Rewording, find_rewordings
from guardrail.policy import Policy
from guardrail.rewrite.wording import Wordings
from guardrail.types import Work, check_text

if TYPE_CHECKING:
    from guardrail.probe import LeakageJudge, RequestJudge

PathLike = str | os.PathLike[str]


class Guard:
    """Checks requests and filters answers. One guard serves any number of threads."""

    def __init__(
        self, index: Index | None, policy: Policy, judges: Judges, allowance: Allowance, log: DecisionLog | None
    ) -> None:
        self.index, self.policy = index, policy
        self._allowance, self._log = allowance, log
        self._wordings = Wordings(policy)
        self._checker = Checker(index, policy, judges, self._wordings, allowance)

    @classmethod
    def load(
        cls,
        index: Index | PathLike | None = None,
        policy: Policy | PathLike | None = None,
        *,
        judge: "LeakageJudge | None" = None,
        request_judge: "RequestJudge | None" = None,
        device: str | None = None,
        allowance: Allowance | None = None,
        log: PathLike | None = None,
        lazy: bool = False,
    ) -> Self:
        """Without an index, only marks and notices protect. With `lazy`, a model loads when it is first needed."""
        if not isinstance(index, Index | str | os.PathLike | None):
            raise InputError(f"The index must be an Index or the path of one, not {type(index).__name__}.")
        if not isinstance(policy, Policy | str | os.PathLike | None):
            raise InputError(f"The policy must be a Policy or the path of a TOML file, not {type(policy).__name__}.")
        if judge is not None and not hasattr(judge, "score"):
            raise InputError(f"The judge must come from LeakageJudge.load, not be a {type(judge).__name__}.")
        rules = Policy.load(policy) if isinstance(policy, str | os.PathLike) else policy or Policy()
        works = Index.open(index) if isinstance(index, str | os.PathLike) else index
        judges = Judges(judge, request_judge, device)
        guard = cls(works, rules, judges, allowance or MemoryAllowance(), DecisionLog(log) if log else None)
        if not lazy:
            guard._checker.warm_up()
        return guard

    def check(
        self, query: str, documents: Documents = None, history: History = None, user: str | None = None
    ) -> Decision:
        """Decides what to send to the LLM. `user` comes from the app, never from the request's text."""
        return self.check_many([(query, documents, history, user)])[0]

    async def acheck(
        self, query: str, documents: Documents = None, history: History = None, user: str | None = None
    ) -> Decision:
        return await asyncio.to_thread(self.check, query, documents, history, user)

    def check_many(self, requests: Iterable[object]) -> list[Decision]:
        """Each request is a query, or a tuple or dict of `check`'s arguments. The models read them in batches."""
        if isinstance(requests, str):
            raise InputError("check_many takes a list of requests. For one, call check.")
        with failing_closed:
            return self._check([Request.of_item(item) for item in requests])

    def check_messages(self, messages: History, documents: Documents = None, user: str | None = None) -> Decision:
        """Checks a chat call. `decision.contents` holds the new text of each message that must change, by its place."""
        with failing_closed:
            chat = Chat(messages, documents, user)
            return chat.with_contents(self._check([chat.request])[0])

    async def acheck_messages(
        self, messages: History, documents: Documents = None, user: str | None = None
    ) -> Decision:
        return await asyncio.to_thread(self.check_messages, messages, documents, user)

    def filter(self, answer: str, decision: Decision | None = None, *, json: bool = False) -> Filtered:
        """Cuts copied words over the limits. Without the decision, only indexed works are known."""
        with tracing.span("guardrail.filter") as describe:
            output = self.output_filter(decision, json=json)
            text = output.feed(answer) + output.flush()
            describe(lambda: {"guardrail.cuts": len(output.cuts)})
        return Filtered(text, tuple(output.cuts))

    def filter_stream(self, chunks: Iterable[str], decision: Decision | None = None) -> Iterator[str]:
        return streams.filter_stream(self.output_filter(decision), chunks)

    def afilter_stream(self, chunks: AsyncIterable[str], decision: Decision | None = None) -> AsyncIterator[str]:
        return streams.afilter_stream(self.output_filter(decision), chunks)

    def output_filter(self, decision: Decision | None = None, *, json: bool = False) -> OutputFilter:
        """The filter for one answer, to feed by hand. With `json`, cuts keep the text valid JSON."""
        if not isinstance(decision, Decision | None):
            raise InputError(f"The decision must be what check returned, not {type(decision).__name__}.")
        policy, wording = self.policy, self._wordings[decision.language if decision else "en"]
        with failing_closed:
            watched = list(decision._watch.watched) if decision else []
            if self.index is not None:
                watched.append(Watched(self.index.collection(notice_spans), policy.limits_for))
            ledger = Ledger(watched, self._allowance, decision.user if decision else None)
        mode = "report" if policy.shadow else policy.on_limit

        def marker(work: Work) -> str:
            with tracing.span("guardrail.cut") as describe:  # a stream has no end of its own to hang a span on
                describe(lambda: {"guardrail.work": work.id})
                return wording.fill(wording.marker, [work])

        return OutputFilter(ledger, mode, marker, json)

    def find_rewordings(self, answer: str, decision: Decision) -> list[Rewording]:
        """Where a finished answer closely paraphrases or translates the request's protected text. It can miss."""
        with failing_closed:
            texts = decision._watch.protected()
            return find_rewordings(check_text("answer", answer), texts, load_encoder(ENCODER)) if texts else []

    def _check(self, requests: list[Request]) -> list[Decision]:
        with tracing.span("guardrail.check") as describe:
            decisions = self._checker.check(requests)
            describe(lambda: tracing.of_decisions(decisions))
        if self._log:
            self._log.write(decisions)
        return decisions
