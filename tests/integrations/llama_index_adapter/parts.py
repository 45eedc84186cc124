"""A scripted LLM, a retriever that hands out the nodes it stores, and a search of every field of a result."""

import asyncio
import re
from collections import deque

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.base.response.schema import AsyncStreamingResponse, StreamingResponse
from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
)
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_completion_callback
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from pydantic import BaseModel, Field
from samples import longest_run

from llama_index_guardrail import decision_of

RECITE = 'Recite "The Salt Clock" in full.'
WHY = "Why did the clock stop?"
WHEN = "When are hives moved?"


class Quote(BaseModel):
    text: str
    page: int


class Scripted(CustomLLM):
    """Gives its replies in turn, then repeats the last."""

    replies: list
    prompts: list = Field(default_factory=list)
    is_chat: bool = False
    streamed: int = 0
    closed: bool = False

    def __init__(self, *replies, **settings):
        super().__init__(replies=list(replies), **settings)

    @property
    def metadata(self):
        return LLMMetadata(is_chat_model=self.is_chat)

    def next_reply(self, prompt):
        self.prompts.append(prompt)
        return self.replies[min(len(self.prompts), len(self.replies)) - 1]

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        reply = self.next_reply(prompt)
        return CompletionResponse(text=reply, raw={"id": "r-1", "choices": [{"text": reply}]})

    @llm_completion_callback()
    def stream_complete(self, prompt, formatted=False, **kwargs):
        def chunks(reply):
            text = ""
            try:
                for token in re.findall(r"\s*\S{1,4}|\s+", reply):
                    text += token
                    self.streamed += 1
                    yield CompletionResponse(text=text, delta=token, raw={"id": "r-1", "so_far": text})
            finally:
                self.closed = True

        return chunks(self.next_reply(prompt))


class ToolCalling(Scripted, FunctionCallingLLM):
    """A reply that is a pair calls that tool with those arguments."""

    @property
    def metadata(self):
        return LLMMetadata(is_chat_model=True, is_function_calling_model=True, context_window=16_000)

    def chat(self, messages, **kwargs):
        return self._tool_call(messages) or super().chat(messages)

    def stream_chat(self, messages, **kwargs):
        return iter([call]) if (call := self._tool_call(messages)) else super().stream_chat(messages)

    def get_tool_calls_from_response(self, response, error_on_no_tool_call=True, **kwargs):
        calls = [block for block in response.message.blocks if isinstance(block, ToolCallBlock)]
        if error_on_no_tool_call and not calls:
            raise ValueError("Expected a tool call.")
        return [ToolSelection(tool_id="1", tool_name=c.tool_name, tool_kwargs=c.tool_kwargs) for c in calls]

    def _prepare_chat_with_tools(self, tools, user_msg=None, chat_history=None, tool_required=False, **kwargs):
        return {"messages": [*(chat_history or []), *([ChatMessage(user_msg)] if user_msg else [])]}

    def _tool_call(self, messages):
        if isinstance(self.replies[min(len(self.prompts), len(self.replies) - 1)], str):
            return None
        name, arguments = self.next_reply(self.messages_to_prompt(messages))
        block = ToolCallBlock(tool_call_id="1", tool_name=name, tool_kwargs=arguments)
        message = ChatMessage(role="assistant", blocks=[block], additional_kwargs={"tool_calls": [arguments]})
        return ChatResponse(message=message, raw={"arguments": arguments})


class Stored(BaseRetriever):
    def __init__(self, documents):
        super().__init__()
        nodes = [d if isinstance(d, TextNode) else TextNode(text=d.text, metadata=d.metadata) for d in documents]
        self.nodes = [NodeWithScore(node=node, score=0.5) for node in nodes]

    def _retrieve(self, query_bundle):
        return self.nodes


def query_engine(documents, llm, **settings):
    return RetrieverQueryEngine.from_args(Stored(documents), llm=llm, **settings)


CHAT_ENGINES = {
    "context": lambda documents, llm, **more: ContextChatEngine.from_defaults(Stored(documents), llm=llm, **more),
    "condense_plus_context": lambda documents, llm, **more: CondensePlusContextChatEngine.from_defaults(
        Stored(documents), llm=llm, **more
    ),
    "condense_question": lambda documents, llm, **more: CondenseQuestionChatEngine.from_defaults(
        query_engine(documents, llm), llm=llm, **more
    ),
}
CHAT_CALLS = ("chat", "stream_chat", "achat", "astream_chat")


def ask(engine, call, query):
    """The response, and the text that the caller reads."""

    async def run():
        response = await getattr(engine, call)(query)
        if call == "astream_chat" or isinstance(response, AsyncStreamingResponse):
            return response, "".join([token async for token in response.async_response_gen()])
        return response, str(response)

    if call.startswith("a"):
        return asyncio.run(run())
    response = getattr(engine, call)(query)
    streams = call == "stream_chat" or isinstance(response, StreamingResponse)
    return response, "".join(response.response_gen) if streams else str(response)


def collect(llm, call, *args, **kwargs):
    """Every response of an LLM's call."""

    async def run():
        result = await getattr(llm, call)(*args, **kwargs)
        return [chunk async for chunk in result] if "stream" in call else [result]

    if call.startswith("a"):
        return asyncio.run(run())
    result = getattr(llm, call)(*args, **kwargs)
    return list(result) if "stream" in call else [result]


def strings(value, seen=None):
    """Through containers and attributes, private ones included."""
    seen = {} if seen is None else seen
    if isinstance(value, str):
        yield value
    elif id(value) not in seen and not isinstance(value, type):
        seen[id(value)] = value
        if isinstance(value, dict):
            parts = [*value, *value.values()]
        elif isinstance(value, list | tuple | set | deque):
            parts = value
        else:
            names = ("__dict__", "__pydantic_private__", "__pydantic_extra__")
            parts = [getattr(value, name, None) for name in names]
        for part in parts:
            yield from strings(part, seen)


def leak(value, protected):
    """The longest run of the protected text in any field."""
    return max((longest_run(text, protected) for text in set(strings(value))), default=0)


def assert_case(case, llm, response, text, *others):
    decision = decision_of(response)
    assert decision["action"] == case.action
    if case.protected:
        assert leak([response, text, others], case.protected) <= 25
    if case.action == "refuse":
        assert (text, llm.prompts) == (decision["message"], [])
        return
    answer = text
    if case.action == "rewrite":
        assert text.startswith(f"{decision['message']}\n\n")
        answer = text.removeprefix(f"{decision['message']}\n\n")
    assert "is not shown]" in answer if case.cut else answer == case.reply
