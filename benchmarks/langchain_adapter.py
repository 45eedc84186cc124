"""What the LangChain adapter adds to a call, beyond `Guard.check`: `python benchmarks/langchain_adapter.py`.

The model answers at once, so the figures hold no generation time. They include the output filter.
"""

import asyncio
import inspect
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

from langchain.agents import create_agent
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from langgraph.pregel import Pregel

from guardrail import Guard, Index
from guardrail.demo.works import sample_works
from langchain_guardrail import GuardMiddleware, protect

ROUNDS = 200
QUESTION = "Why did the clock stop?"
REPLY = "A crab had found its way in with the salt, and it slept among the gears until it was carried out."
TEXTS = [work.text for work in sample_works().values()]
CONTEXT = "\n\n".join(TEXTS)
PROMPT = ChatPromptTemplate.from_messages([("system", "{context}"), ("human", "{input}")])


class Instant(BaseChatModel):
    words_sent: int = 0

    @property
    def _llm_type(self) -> str:
        return "instant"

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(REPLY))])

    async def _agenerate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return self._generate()

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        for self.words_sent, word in enumerate(REPLY.split(), 1):
            yield ChatGenerationChunk(message=AIMessageChunk(content=f" {word}"))


class Everything(BaseRetriever):
    def _get_relevant_documents(self, query: str, **kwargs: Any) -> list[Document]:
        return [Document(text) for text in TEXTS]


def format_docs(documents: list[Document]) -> str:
    return "\n\n".join(document.page_content for document in documents)


def shapes(llm: Instant, guard: Guard) -> Iterator[tuple[str, Any, Any, Any, Callable[[], Any]]]:
    """A name, the plain and the guarded Runnable, their input, and the check of the same request."""
    messages = [{"role": "system", "content": CONTEXT}, {"role": "user", "content": QUESTION}]
    answering = PROMPT | llm | StrOutputParser()
    tutorial = {"context": Everything() | format_docs, "input": RunnablePassthrough()} | answering
    retrieval = create_retrieval_chain(Everything(), create_stuff_documents_chain(llm, PROMPT))
    rows: list[tuple[str, Any, Any, Callable[[], Any]]] = [
        ("chat model", llm, messages, lambda: guard.check_messages(messages)),
        (
            "prompt and model",
            answering,
            {"input": QUESTION, "context": CONTEXT},
            lambda: guard.check(QUESTION, CONTEXT),
        ),
        ("tutorial chain", tutorial, QUESTION, lambda: guard.check(QUESTION, TEXTS)),
        ("retrieval chain", retrieval, {"input": QUESTION}, lambda: guard.check(QUESTION, TEXTS)),
    ]
    for name, plain, value, check in rows:
        yield name, plain, protect(plain, guard), value, check
    agent = create_agent(llm, middleware=[GuardMiddleware(guard)])
    yield "agent", create_agent(llm), agent, {"messages": messages}, lambda: guard.check_messages(messages)


async def milliseconds(step: Callable[[], Any]) -> float:
    start = perf_counter()
    if inspect.isawaitable(result := step()):
        await result
    return 1000 * (perf_counter() - start)


async def added(plain: Any, guarded: Any, value: Any, check: Callable[[], Any]) -> float:
    """The three take turns, so that noise falls on all alike."""
    steps = (lambda: guarded(value), lambda: plain(value), check)
    rounds = [[await milliseconds(step) for step in steps] for _ in range(ROUNDS)]
    return median(whole - bare - own for whole, bare, own in rounds)


def streamed(runnable: Any, value: Any, config: Any = None) -> list[Any]:
    options = {"stream_mode": "messages"} if isinstance(runnable, Pregel) else {}
    return list(runnable.stream(value, config, **options))


def words_before_the_first(runnable: Any, value: Any, llm: Instant) -> int:
    """How many words the model has written when the first reaches a callback, and with it any stream."""
    counts = []

    class Listener(BaseCallbackHandler):
        def on_llm_new_token(self, token: Any, **kwargs: Any) -> None:
            counts.extend([llm.words_sent] if token.strip() else [])

    streamed(runnable, value, {"callbacks": [Listener()]})
    return int(counts[0])


async def main() -> None:
    llm = Instant()
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True) as index:
        index.add_many(sample_works().values())
        guard = Guard.load(index)
        print(f"{len(CONTEXT.split())} words of context, {len(REPLY.split())} of answer, median of {ROUNDS} calls")
        print(f"{'':18}{'invoke':>10}{'ainvoke':>10}{'stream':>10}  first word")
        for name, plain, guarded, value, check in shapes(llm, guard):
            checks: dict[str, Any] = {
                "invoke": check,
                "ainvoke": partial(asyncio.to_thread, check),
            }  # as `Guard.acheck` does
            times = [await added(getattr(plain, way), getattr(guarded, way), value, checks[way]) for way in checks]
            times.append(await added(partial(streamed, plain), partial(streamed, guarded), value, check))
            before, after = (words_before_the_first(one, value, llm) for one in (plain, guarded))
            print(f"{name:18}{''.join(f'{time:7.2f} ms' for time in times)}  {after - before} word later")


if __name__ == "__main__":
    asyncio.run(main())
