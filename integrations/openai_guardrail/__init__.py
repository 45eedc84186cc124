"""Guards an openai client: `client = protect(OpenAI(), guard)`."""

from openai_guardrail.client import protect
from openai_guardrail.documents import with_documents
from openai_guardrail.errors import UnguardableError, UpstreamError
from openai_guardrail.results import decision_of

__all__ = ["UnguardableError", "UpstreamError", "decision_of", "protect", "with_documents"]
