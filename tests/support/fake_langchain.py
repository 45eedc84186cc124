"""A scripted chat model and retriever, and ways to collect all the text that a Runnable exposes."""

import asyncio
import dataclasses
import json
import operator
from collections import defaultdict
from functools import cache, reduce

from fake_openai import pieces
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, Field
from samples import longest_run

_longest_run = cache(longest_run)

USAGE = {"input_tokens": 7, "output_tokens": 5, "total_tokens": 12}
PROMPT = ChatPromptTemplate.from_messages([("system", "Answer from this:\n{context}"), ("human", "{question}")])


class Scripted(BaseChatModel):
    """Gives its replies in turn, then the last one for ever. A reply is a text, a message, chunks or an error."""

    replies: list = Field(repr=False)
    calls: list = Field(default_factory=list, repr=False)
    sent: list = Field(default_factory=list, repr=False)
    model_name: str = "scripted"

    @property
    def _llm_type(self):
        return "scripted"

    @property
    def prompt(self):
        return "\n".join(message.text for message in self.calls[-1])

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **kwargs)

    def _reply(self, messages):
        reply = self.replies[min(len(self.calls), len(self.replies) - 1)]
        self.calls.append(messages)
        if isinstance(reply, Exception):
            raise reply
        return AIMessage(reply) if isinstance(reply, str) else reply

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._reply(messages)
        metadata = {"model_name": self.model_name, **reply.response_metadata}
        message = reply.model_copy(update={"usage_metadata": USAGE, "response_metadata": metadata})
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._reply(messages)
        for chunk in reply if isinstance(reply, list) else self._chunks(reply):
            if isinstance(chunk, Exception):
                raise chunk
            self.sent.append(chunk)
            yield ChatGenerationChunk(message=chunk.model_copy())

    def _chunks(self, reply):
        yield from map(AIMessageChunk, pieces(reply.content))
        for index, call in enumerate(reply.tool_calls):
            yield AIMessageChunk("", tool_call_chunks=[{**call, "args": "", "index": index}])
            for piece in pieces(json.dumps(call["args"])):
                yield AIMessageChunk("", tool_call_chunks=[{"args": piece, "index": index}])
        metadata = {"finish_reason": "stop", "model_name": self.model_name}
        yield AIMessageChunk("", usage_metadata=USAGE, response_metadata=metadata)


def scripted(*replies, **settings):
    return Scripted(replies=list(replies), **settings)


def calling(name, **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call-{name}"}])


class Fixed(BaseRetriever):
    documents: list

    def _get_relevant_documents(self, query, *, run_manager):
        return self.documents


def as_documents(passages):
    return [Document(passage.text, metadata=dict(passage.metadata)) for passage in passages]


def format_docs(documents):
    return "\n\n".join(document.page_content for document in documents)


class Recorder(BaseCallbackHandler):
    def __init__(self):
        self.seen = []

    def named(self, event):
        return [args for name, args, _ in self.seen if name == event]


def _recording(name):
    return lambda self, *args, **kwargs: self.seen.append((name, args, kwargs))


for _name in dir(BaseCallbackHandler):
    if _name.startswith("on_"):
        setattr(Recorder, _name, _recording(_name))


def collect(chunks):
    async def read():
        return [chunk async for chunk in chunks]

    return asyncio.run(read())


def _root_output(runnable, value, config):
    return collect(runnable.astream_events(value, config))[-1]["data"]["output"]


_WAYS = {
    "invoke": lambda runnable, value, config: runnable.invoke(value, config),
    "ainvoke": lambda runnable, value, config: asyncio.run(runnable.ainvoke(value, config)),
    "batch": lambda runnable, value, config: runnable.batch([value], config)[0],
    "abatch": lambda runnable, value, config: asyncio.run(runnable.abatch([value], config))[0],
    "stream": lambda runnable, value, config: reduce(operator.add, runnable.stream(value, config)),
    "astream": lambda runnable, value, config: reduce(operator.add, collect(runnable.astream(value, config))),
    "astream_events": _root_output,
}
WAYS = list(_WAYS)


def run(way, runnable, value, config=None):
    return _WAYS[way](runnable, value, config)


def answer_in(result):
    result = result["answer"] if isinstance(result, dict) else result
    return result.text if isinstance(result, BaseMessage) else result


def everything_in(value):
    """Every string, alone and joined with those in the same field of the same run."""
    fields = defaultdict(list)

    def walk(item, path):
        if isinstance(item, str):
            fields[path].append(item)
        elif isinstance(item, dict):
            labels = [str(item.get(name)) for name in ("event", "run_id")]
            for name, part in item.items():
                walk(part, (*path, *labels, name))
        elif isinstance(item, list | tuple):
            for part in item:
                walk(part, path)
        elif isinstance(item, BaseModel | Exception) or (dataclasses.is_dataclass(item) and hasattr(item, "__dict__")):
            walk({**vars(item), "args_": item.args if isinstance(item, Exception) else None}, path)

    walk(value, ())
    return {text for strings in fields.values() for text in (*strings, "".join(strings))}


def leak(value, source):
    """The longest run of the source's words anywhere in the value."""
    return max((_longest_run(text, source) for text in everything_in(value)), default=0)


def callback_leak(recorder, source):
    return leak([{"event": name, "run_id": kw.get("run_id"), "a": a, "k": kw} for name, a, kw in recorder.seen], source)
