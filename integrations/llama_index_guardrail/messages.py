"""Chat messages as the guard's dicts, and back."""

from collections.abc import Mapping, Sequence

from llama_index.core.base.llms.types import CitableBlock, ContentBlock, TextBlock
from llama_index.core.llms import ChatMessage

from guardrail import Decision, InputError
from llama_index_guardrail.results import KEY

OBSERVATION = "Observation: "

_ASSISTANTS = ("assistant", "model", "chatbot")
# Agents without tool calls send a result as a user message. How it starts, and the mark of the step that asked for it:
_RESULTS = {OBSERVATION: "Action Input:", "Result of executing the code given:": "<execute>"}


def as_dicts(messages: Sequence[ChatMessage]) -> list[dict[str, str]]:
    if isinstance(messages, str) or not all(isinstance(message, ChatMessage) for message in messages):
        raise InputError("The messages must be a list of ChatMessage.")
    texts = [text_of(message.blocks) for message in messages]
    instructions = texts[0] if messages and messages[0].role != "user" else ""
    return [
        {"role": _role(message.role.value, text, before, instructions), "content": text}
        for message, text, before in zip(messages, texts, ["", *texts], strict=False)
    ]


def text_of(blocks: Sequence[ContentBlock]) -> str:
    return "\n".join(
        block.text if isinstance(block, TextBlock) else text_of(block.content)
        for block in blocks
        if isinstance(block, TextBlock | CitableBlock)
    )


def with_contents(messages: Sequence[ChatMessage], contents: Mapping[int, str]) -> list[ChatMessage]:
    return [_to_send(message, contents.get(at)) for at, message in enumerate(messages)]


def history_to_send(messages: Sequence[ChatMessage], decision: Decision) -> list[ChatMessage]:
    texts = [sent["content"] for sent in decision.history]
    return with_contents(messages, {at: text for at, text in enumerate(texts) if text != text_of(messages[at].blocks)})


def blocks_with_text(blocks: Sequence[ContentBlock], text: str) -> list[ContentBlock]:
    """The text takes the place of the first text block. Blocks of other kinds stay."""
    first = next((at for at, block in enumerate(blocks) if isinstance(block, TextBlock | CitableBlock)), len(blocks))
    later = [block for block in blocks[first:] if not isinstance(block, TextBlock | CitableBlock)]
    return [*blocks[:first], TextBlock(text=text), *later]


def _to_send(message: ChatMessage, text: str | None) -> ChatMessage:
    if KEY in message.additional_kwargs:  # some providers are sent every key
        others = {key: value for key, value in message.additional_kwargs.items() if key != KEY}
        message = message.model_copy(update={"additional_kwargs": others})
    return message if text is None else message.model_copy(update={"blocks": blocks_with_text(message.blocks, text)})


def _role(role: str, text: str, before: str, instructions: str) -> str:
    if role in _ASSISTANTS:
        # A ReAct agent remembers a whole run, retrieved text included, as one message of its own.
        return "tool" if f"\n{OBSERVATION}" in text and _RESULTS[OBSERVATION] in text else "assistant"
    answers_a_step = any(
        text.startswith(opening) and mark in before and mark in instructions and "\nAnswer:" not in before
        for opening, mark in _RESULTS.items()
    )
    return "tool" if answers_a_step else role
