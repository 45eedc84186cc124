"""Which calls are guarded, which pass, and which are refused."""

import re
from typing import Literal

from openai_guardrail.errors import UnguardableError

Api = Literal["chat", "responses"]

_GUARDED: dict[str, Api] = {"/chat/completions": "chat", "/responses": "responses"}
_AZURE_PREFIX = re.compile(r"^(/openai)?(/v1)?(/deployments/[^/]+)?(?=/)")
# Calls that neither generate text nor read stored answers back.
_HARMLESS = re.compile(
    r"""
    DELETE\ .*
    | \w+\ /(assistants|audio|containers|content_provenance_checks|decisions|embeddings|files|images|models
            |moderations|organization|projects|safety|skills|uploads|vaults|vector_stores|videos
            |webhook_endpoints|webhook_event_types|fine_tuning/(jobs|checkpoints)|rerank|tokenize|detokenize)(/.*)?
    | GET\ /batches(/[^/]+)?
    | \w+\ /(evals|conversations)(/[^/]+)?
    | POST\ /(batches/[^/]+/cancel|responses/input_tokens)
    """,
    re.VERBOSE,
)


def api_of(method: str, path: str, base_path: str = "") -> Api | None:
    """None for a call that passes untouched. A call that is not known to be harmless is an error."""
    path = path.rstrip("/")
    for ending, api in _GUARDED.items():
        if method == "POST" and path.endswith(ending):
            return api
    # An Azure client's base URL names a deployment, which only some of its calls go through.
    relative = _AZURE_PREFIX.sub("", path.removeprefix(base_path.partition("/deployments/")[0].rstrip("/")))
    if _HARMLESS.fullmatch(f"{method} {relative}"):
        return None
    raise UnguardableError(
        f"{method} {relative} can return generated text that the guard cannot check, so it was not sent. "
        "Use chat.completions or responses to generate text."
    )
