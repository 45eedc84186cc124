"""What the LlamaIndex adapter adds to a call, beyond the guard's own work: `python benchmarks/llama_index_adapter.py`.

The LLM answers at once and the retriever returns fixed nodes, so the figures hold no model time.
"""

import asyncio
import inspect
import random
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.llms import ChatMessage, CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from guardrail import Guard, Index, Passage
from guardrail.demo.works import sample_works
from llama_index_guardrail import protect

ROUNDS = 200
QUERY = "Why did the clock stop?"
ANSWER = "It stopped because something small had crept inside the works and gone to sleep there overnight."
NODE_WORDS = 700  # about LlamaIndex's default chunk
VOCABULARY = " ".join(work.text.split("\n\n")[0] for work in sample_works().values()).split()
INDEXED, UNINDEXED = (" ".join(random.Random(seed).choices(VOCABULARY, k=NODE_WORDS)) for seed in (1, 2))
PASSAGES = [
    Passage(INDEXED, {"file_name": "indexed.txt"}),
    Passage(f"{UNINDEXED}\n\n© 2026 Gannet Books. All rights reserved.", {"file_name": "noticed.txt"}),
]
MESSAGES = [ChatMessage(QUERY), *(ChatMessage(passage.text, role="tool") for passage in PASSAGES)]


class InstantLLM(CustomLLM):
    words_sent: int = 0

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        return CompletionResponse(text=ANSWER)

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Iterator[CompletionResponse]:
        words = ANSWER.split()
        for self.words_sent, word in enumerate(words, 1):
            yield CompletionResponse(text=" ".join(words[: self.words_sent]), delta=f" {word}")


class FixedRetriever(BaseRetriever):
    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [NodeWithScore(node=TextNode(text=passage.text, metadata=passage.metadata)) for passage in PASSAGES]


class NoMemory(ChatMemoryBuffer):
    """Every round is a first turn."""

    def get(self, *args: Any, **kwargs: Any) -> list[ChatMessage]:
        return []


async def milliseconds(step: Callable[[], Any]) -> float:
    start = perf_counter()
    if inspect.isawaitable(result := step()):
        await result
    return 1000 * (perf_counter() - start)


async def compare(guard: Guard, thing: Any, method: str, *arguments: Any) -> None:
    """The steps take turns, so that noise falls on all alike."""
    plain, guarded = (partial(getattr(one, method), *arguments) for one in (thing, protect(thing, guard)))
    steps = [plain, partial(guard.check, QUERY, PASSAGES), guarded]
    rounds = [[await milliseconds(step) for step in steps] for _ in range(ROUNDS)]
    bare, check, whole = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{type(thing).__name__ + '.' + method:28} unguarded {bare:.2f} ms, Guard.check {check:.2f} ms, "
        f"guarded {whole:.2f} ms: the adapter, with the filter, adds {whole - bare - check:.2f} ms"
    )


def delay(guard: Guard, llm: InstantLLM, thing: Any, tokens: Callable[[Any], Iterator[str]]) -> None:
    sent = []
    for one in (thing, protect(thing, guard)):
        next(token for token in tokens(one) if token.strip())
        sent.append(llm.words_sent)
    print(f"{type(thing).__name__:28} the first word arrives {sent[1] - sent[0]} word later")


async def main() -> None:
    llm, retriever = InstantLLM(), FixedRetriever()
    query_engine = RetrieverQueryEngine.from_args(retriever, llm=llm)
    chat_engine = ContextChatEngine.from_defaults(retriever, llm=llm, memory=NoMemory.from_defaults())
    with tempfile.TemporaryDirectory() as folder, Index.open(folder, create=True) as index:
        index.add_passages(PASSAGES[:1])
        guard = Guard.load(index)
        words = sum(len(passage.text.split()) for passage in PASSAGES)
        print(f"{len(PASSAGES)} protected nodes, {words} words, median of {ROUNDS} calls")
        for prefix in ("", "a"):
            await compare(guard, query_engine, f"{prefix}query", QUERY)
            await compare(guard, chat_engine, f"{prefix}chat", QUERY)
            await compare(guard, llm, f"{prefix}chat", MESSAGES)
        streaming = RetrieverQueryEngine.from_args(retriever, llm=llm, streaming=True)
        delay(guard, llm, streaming, lambda engine: engine.query(QUERY).response_gen)
        delay(guard, llm, llm, lambda one: (chunk.delta for chunk in one.stream_chat(MESSAGES)))


if __name__ == "__main__":
    asyncio.run(main())
