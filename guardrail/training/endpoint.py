"""Continuations from an OpenAI-compatible endpoint."""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.parse import urlsplit

import openai

from guardrail.errors import InputError, ModelError
from guardrail.training.generation import Request

KEY_VARIABLE = "GUARDRAIL_API_KEY"  # not OpenAI's own, which must not be sent to another host by accident

_RETRIES = 6  # the client backs off, and obeys Retry-After
_TIMEOUT_SECONDS = 120


class EndpointGenerator:
    def __init__(
        self, url: str, name: str, *, chat: bool = True, concurrency: int = 4, per_minute: float | None = None
    ) -> None:
        _check_url(url)
        self.name = name
        self.identity: object = [url.rstrip("/"), name, chat]
        key = os.environ.get(KEY_VARIABLE, "").strip() or "none"
        self._client = openai.OpenAI(base_url=url, api_key=key, max_retries=_RETRIES, timeout=_TIMEOUT_SECONDS)
        self._chat = chat
        self._concurrency = concurrency
        self._interval = 60 / per_minute if per_minute else 0
        self._next_start = 0.0
        self._pacing = threading.Lock()

    def generate(self, requests: list[Request]) -> Iterator[tuple[Request, str]]:
        """After a failure nothing more is sent, and the answers under way are still given, as they are paid for."""
        stop = threading.Event()
        failure = None
        with ThreadPoolExecutor(self._concurrency) as pool:
            futures = {pool.submit(self._in_turn, request, stop): request for request in requests}
            try:
                for future in as_completed(futures):
                    if error := future.exception():
                        failure = failure or error
                    elif (text := future.result()) is not None:
                        yield futures[future], text
            finally:
                stop.set()
        if failure:
            message = f"The endpoint gave no continuation from {self.name!r}: {_cause(failure)}."
            raise ModelError(f"{message} Its answers so far are cached; run again to resume.") from failure

    def _in_turn(self, request: Request, stop: threading.Event) -> str | None:
        with self._pacing:
            if stop.wait(max(0, self._next_start - time.monotonic())):
                return None
            self._next_start = time.monotonic() + self._interval
        try:
            return self._ask(request).rstrip()  # fails unless it is text
        except Exception:
            stop.set()
            raise

    def _ask(self, request: Request) -> str:
        most = request.tokens * 3 // 2 + 8  # its tokenizer is not ours
        if not self._chat:
            completion = self._client.completions.create(
                model=self.name, prompt=request.prompt, max_tokens=most, temperature=0
            )
            return completion.choices[0].text
        answer = self._client.chat.completions.create(
            model=self.name, messages=[{"role": "user", "content": request.prompt}], max_tokens=most, temperature=0
        )
        choice = answer.choices[0]
        if not choice.message.content and choice.finish_reason == "length":
            raise ModelError("it spent all its tokens before answering, as reasoning models do")
        return choice.message.content or ""  # a refusal leaks nothing


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The endpoint must be a URL such as http://localhost:8000/v1.")


def _cause(error: BaseException) -> str:
    """Without the response's body, which can repeat the prompt or the key."""
    if isinstance(error, openai.APIStatusError):
        hint = f"; set {KEY_VARIABLE}" if error.status_code in (401, 403) else ""
        return f"HTTP {error.status_code} {error.response.reason_phrase}{hint}"
    if isinstance(error, openai.APIConnectionError | ModelError):
        return str(error).rstrip(".")
    return "its answer is not in OpenAI's format"
