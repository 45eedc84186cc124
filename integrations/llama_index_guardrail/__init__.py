"""Guards LlamaIndex query engines, chat engines, LLMs, agents and tools."""

from llama_index_guardrail.dispatch import protect
from llama_index_guardrail.ingestion import StampRights, index_documents
from llama_index_guardrail.postprocessor import GuardPostprocessor
from llama_index_guardrail.results import decision_of

__all__ = ["GuardPostprocessor", "StampRights", "decision_of", "index_documents", "protect"]
