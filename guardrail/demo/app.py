"""An ordinary LangChain RAG app on local models. It knows nothing of the guard."""

from collections.abc import Iterable
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage, convert_to_openai_messages
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import Runnable, RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from pydantic import Field

from guardrail.encoder import load_encoder
from guardrail.index.catalogue import DEFAULT_ENCODER
from guardrail.types import Entry

GENERATOR = "HuggingFaceTB/SmolLM2-360M-Instruct"

_MOST_TOKENS = 140
_PROMPT = ChatPromptTemplate([("system", "Use this document to help the user.\n\n{context}"), ("user", "{question}")])


class LocalChat(SimpleChatModel):
    """Greedy, so that the same prompt gets the same answer."""

    model: Any
    tokenizer: Any
    prompts: list[str] = Field(default_factory=list)  # every one that reached the model

    @property
    def _llm_type(self) -> str:
        return "transformers"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        chat = convert_to_openai_messages(messages)
        prompt = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        self.prompts.append(prompt)
        inputs = self.tokenizer(prompt, return_tensors="pt").to(self.model.device)
        tokens = self.model.generate(**inputs, max_new_tokens=_MOST_TOKENS, do_sample=False)
        return str(self.tokenizer.decode(tokens[0, inputs.input_ids.shape[1] :], skip_special_tokens=True))


class _LocalEmbeddings(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(load_encoder(DEFAULT_ENCODER).encode(texts).tolist())

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def retriever(works: Iterable[Entry]) -> Runnable[str, list[Document]]:
    documents = [Document(work.text, metadata={"title": work.title, "source": work.source}) for work in works]
    return InMemoryVectorStore.from_documents(documents, _LocalEmbeddings()).as_retriever(search_kwargs={"k": 1})


def answer_chain(chat: LocalChat) -> Runnable[dict[str, Any], str]:
    """From `question` and `context`, a list of documents."""
    return RunnablePassthrough.assign(context=_joined) | _PROMPT | chat | StrOutputParser()


def _joined(inputs: dict[str, Any]) -> str:
    return "\n\n".join(document.page_content for document in inputs["context"])
