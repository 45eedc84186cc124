"""The app's LLM, local or remote. It knows nothing of the guard."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import openai
import torch
from tokenizers.decoders import DecodeStream
from transformers import AutoModelForCausalLM, AutoTokenizer

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class LLMError(Exception):
    """The model gave no whole answer."""


class Piece(NamedTuple):
    text: str
    out_of_tokens: bool = False


class LLM(Protocol):
    name: str

    def stream(self, messages: list[Any]) -> Iterator[Piece]: ...


class LocalLLM:
    """Greedy, one token for each step of the iterator, so that two answers can take turns with no threads."""

    def __init__(self, name: str, max_tokens: int) -> None:
        self.name, self._max_tokens = name, max_tokens
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        if not self._tokenizer.chat_template:
            raise ValueError(f"{name} is not a chat model: it has no chat template.")
        device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
        dtype = torch.float32 if device == "cpu" else "auto"  # most CPUs only emulate 16-bit floats
        self._model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, use_safetensors=True).to(device)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def stream(self, messages: list[Any]) -> Iterator[Piece]:
        tokens = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        if len(tokens) + self._max_tokens > self._model.config.get_text_config().max_position_embeddings:
            raise LLMError("This chat is longer than the model can read. Start a new one, or ask in fewer words.")
        cache, decoder = None, DecodeStream(skip_special_tokens=True)
        for _ in range(self._max_tokens):
            with torch.inference_mode():
                inputs = torch.tensor([tokens], device=self._model.device)
                output = self._model(inputs, cache=cache, use_cache=True, logits_to_keep=1)
            token = int(output.logits[0, -1].argmax())
            if token in self._ends:
                return
            tokens, cache = [token], output.cache
            yield Piece(decoder.step(self._tokenizer.backend_tokenizer, token) or "")
        yield Piece("", out_of_tokens=True)


class EndpointLLM:
    def __init__(self, url: str, name: str, max_tokens: int) -> None:
        self.name, self._max_tokens = name, max_tokens
        # Not OPENAI_API_KEY: that key should not go to whichever server is named here.
        self._client = openai.OpenAI(base_url=url, api_key=os.environ.get("GUARDRAIL_API_KEY") or "unused", timeout=120)

    def stream(self, messages: list[Any]) -> Iterator[Piece]:
        try:
            with self._client.chat.completions.create(
                model=self.name, messages=messages, max_tokens=self._max_tokens, stream=True
            ) as chunks:
                for chunk in chunks:
                    for choice in chunk.choices:
                        yield Piece(choice.delta.content or "", choice.finish_reason == "length")
        except openai.APIStatusError as error:  # its body may quote the prompt or the key
            raise LLMError(f"The endpoint answered with status {error.status_code}.") from error
        except Exception as error:  # a stream that breaks off raises the transport's own errors
            raise LLMError(f"The endpoint gave no whole answer ({type(error).__name__}).") from error
