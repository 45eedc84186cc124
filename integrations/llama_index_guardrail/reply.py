"""Filters every part of an LLM's reply: text, reasoning, tool calls and the provider's own fields."""

import json
from typing import Any

from llama_index.core.base.llms.types import AudioBlock, ContentBlock, TextBlock, ThinkingBlock, ToolCallBlock
from llama_index.core.llms import ChatMessage, ChatResponse

from guardrail import Decision, Guard, GuardrailError, OutputFilter
from llama_index_guardrail.answer import Lead, as_json
from llama_index_guardrail.messages import blocks_with_text
from llama_index_guardrail.results import KEY
from llama_index_guardrail.values import map_strings

_THINKING_DELTA = "thinking_delta"
_RAW_WITHOUT_TEXT = ("id", "model", "usage", "usage_metadata")


class _Part:
    """A text that grows from chunk to chunk."""

    def __init__(self, output: OutputFilter, message: str | None = None) -> None:
        self.output, self._lead = output, Lead(message)
        self.raw = self.safe = ""

    def advance(self, delta: str | None, so_far: str, last: bool) -> str:
        """Some providers give only the text so far."""
        if not delta:
            delta = so_far[len(self.raw) :] if so_far.startswith(self.raw) else ""
        self.raw += delta
        piece = self.output.feed(delta) if delta else ""
        piece = self._lead.add(piece + self.output.flush() if last else piece)
        self.safe += piece
        return piece


class Reply:
    """Give it each chunk of a stream, then the last one again to `whole`; or only a whole response."""

    def __init__(self, guard: Guard, decision: Decision) -> None:
        self._text = _Part(guard.output_filter(decision), decision.message)
        self._thinking = _Part(self._text.output.beside())
        self._summary = decision.to_dict()
        self._untouched = decision.shadow_action is not None
        self._known: dict[str, str] = {}  # providers repeat a text in several fields, and it must count once
        self._streamed = self._cut = False

    @property
    def stopped(self) -> bool:
        return self._text.output.stopped or self._thinking.output.stopped

    def chunk(self, response: ChatResponse) -> ChatResponse | None:
        """Tool calls wait for the end, as half of one cannot be cut and still be read."""
        self._streamed = True
        if self._untouched:
            return self._as_it_is(response)
        message = response.message
        thought = self._thinking.advance(response.additional_kwargs.get(_THINKING_DELTA), _thinking(message), False)
        delta = self._text.advance(response.delta, message.content or "", False)
        return self.so_far(response, delta, thought) if delta or thought else None

    def so_far(self, response: ChatResponse, delta: str = "", thought: str = "") -> ChatResponse:
        """In place of a chunk, the text that has passed."""
        blocks: list[ContentBlock] = [ThinkingBlock(content=self._thinking.safe)] if self._thinking.safe else []
        numbers = {key: value for key, value in response.additional_kwargs.items() if isinstance(value, int | float)}
        return ChatResponse(
            message=ChatMessage(role=response.message.role, blocks=[*blocks, TextBlock(text=self._text.safe)]),
            delta=delta,
            additional_kwargs=self._described(numbers, thought),
        )

    def whole(self, response: ChatResponse) -> ChatResponse:
        message = response.message
        if self._untouched:
            return self._as_it_is(response).model_copy(update={"delta": "" if self._streamed else None})
        # The text comes first, so that the reasoning does not use up its quotes.
        delta = self._text.advance(None, message.content or "", True)
        thought = self._thinking.advance(None, _thinking(message), True)
        self._known = {part.raw: part.safe for part in (self._thinking, self._text)}
        self._cut = bool(self._text.output.cuts or self._thinking.output.cuts)
        blocks = self._blocks(message)
        extras = {key: value for key, value in response.additional_kwargs.items() if key != _THINKING_DELTA}
        own, extras = map_strings((message.additional_kwargs, extras), self._string)
        if not self._streamed and not self._cut:
            map_strings(response.raw, self._string)  # it may hold more, such as other choices
        # Log probabilities and token ids spell the text out again.
        intact = not (self._streamed or self._cut)
        return ChatResponse(
            message=message.model_copy(update={"blocks": blocks, "additional_kwargs": own}),
            delta=delta if self._streamed else None,
            raw=response.raw if intact else _without_text(response.raw),
            logprobs=response.logprobs if intact else None,
            additional_kwargs=self._described(extras, thought if self._streamed else ""),
        )

    def _as_it_is(self, response: ChatResponse) -> ChatResponse:
        return response.model_copy(update={"additional_kwargs": self._described(response.additional_kwargs, "")})

    def _blocks(self, message: ChatMessage) -> list[ContentBlock]:
        blocks = message.blocks
        if self._text.safe != (message.content or ""):
            blocks = blocks_with_text(blocks, self._text.safe)
        if self._thinking.safe != _thinking(message):
            others = [block for block in blocks if not isinstance(block, ThinkingBlock)]
            blocks = [ThinkingBlock(content=self._thinking.safe), *others]
        return list(map(self._block, blocks))

    def _block(self, block: ContentBlock) -> ContentBlock:
        if isinstance(block, AudioBlock):
            raise GuardrailError("The LLM answered with audio, which cannot be filtered.")
        if isinstance(block, TextBlock):
            return block
        if isinstance(block, ThinkingBlock):
            extra = map_strings(block.additional_information, self._string)
            return block.model_copy(update={"additional_information": extra})
        if isinstance(block, ToolCallBlock) and isinstance(block.tool_kwargs, dict):
            text = as_json(block.tool_kwargs)
            safe = self._string(text)
            return block if safe == text else block.model_copy(update={"tool_kwargs": json.loads(safe)})
        return map_strings(block, self._string)

    def _string(self, text: str) -> str:
        if text not in self._known:
            output = self._text.output.beside(json=text.lstrip().startswith("{"))
            self._known[text] = output.feed(text) + output.flush()
            self._cut = self._cut or bool(output.cuts)
        return self._known[text]

    def _described(self, extras: dict[str, Any], thought: str) -> dict[str, Any]:
        return {**extras, **({_THINKING_DELTA: thought} if thought else {}), KEY: self._summary}


def _thinking(message: ChatMessage) -> str:
    return "".join(block.content or "" for block in message.blocks if isinstance(block, ThinkingBlock))


def _without_text(raw: Any) -> dict[str, Any] | None:
    values = {key: raw.get(key) if isinstance(raw, dict) else getattr(raw, key, None) for key in _RAW_WITHOUT_TEXT}
    return {key: value for key, value in values.items() if value is not None} or None
