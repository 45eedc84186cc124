"""The LlamaIndex adapter."""

from itertools import accumulate

from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.llms import ChatMessage, CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode

from llama_index_guardrail import protect
from speed.adapters import SCRIPT, compare


class Model(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata(context_window=1_000_000)  # one call for any context

    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text=SCRIPT.answer)

    def stream_complete(self, prompt, formatted=False, **kwargs):
        words = SCRIPT.words()
        return (CompletionResponse(text=text, delta=word) for word, text in zip(words, accumulate(words), strict=True))


class Retriever(BaseRetriever):
    def _retrieve(self, query_bundle):
        return [NodeWithScore(node=TextNode(text=text)) for text in SCRIPT.context]


class NoMemory(ChatMemoryBuffer):
    """Every call is a first turn."""

    def get(self, *args, **kwargs):
        return []

    get_all = get


def messages(question):
    return [ChatMessage(**message) for message in SCRIPT.messages(question)]


async def text_of(call):
    response = await call
    return response.message.content if hasattr(response, "message") else str(response)


def shapes(guard):
    llm = Model()
    engine, streaming = (RetrieverQueryEngine.from_args(Retriever(), llm=llm, streaming=each) for each in (False, True))
    chat = ContextChatEngine.from_defaults(Retriever(), llm=llm, memory=NoMemory.from_defaults())
    for name, plain, call in (
        ("Query engine: query", engine, lambda it, question: str(it.query(question))),
        ("Query engine: aquery", engine, lambda it, question: text_of(it.aquery(question))),
        ("Query engine: streaming", streaming, lambda it, question: "".join(it.query(question).response_gen)),
        ("Chat engine: chat", chat, lambda it, question: str(it.chat(question))),
        ("Chat engine: achat", chat, lambda it, question: text_of(it.achat(question))),
        ("Chat engine: stream_chat", chat, lambda it, question: "".join(it.stream_chat(question).response_gen)),
        ("LLM: chat", llm, lambda it, question: it.chat(messages(question)).message.content),
        ("LLM: achat", llm, lambda it, question: text_of(it.achat(messages(question)))),
        ("LLM: stream_chat", llm, lambda it, question: "".join(c.delta for c in it.stream_chat(messages(question)))),
    ):
        yield name, plain, protect(plain, guard), call


async def run(bench):
    await compare(bench, shapes)
