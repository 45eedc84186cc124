"""The LangChain adapter. No callbacks or tracers are attached."""

from langchain.agents import create_agent
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough

from langchain_guardrail import GuardMiddleware, protect
from speed.adapters import SCRIPT, compare

PROMPT = ChatPromptTemplate.from_messages([("system", "{context}"), ("human", "{input}")])


class Model(BaseChatModel):
    _llm_type = "scripted"

    def _generate(self, *args, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=AIMessage(SCRIPT.answer))])

    async def _agenerate(self, *args, **kwargs):
        return self._generate()

    def _stream(self, *args, **kwargs):
        return (ChatGenerationChunk(message=AIMessageChunk(content=word)) for word in SCRIPT.words())


class Retriever(BaseRetriever):
    def _get_relevant_documents(self, query, **kwargs):
        return [Document(text) for text in SCRIPT.context]


def format_docs(documents):
    return "\n\n".join(document.page_content for document in documents)


def text_of(output):
    match output:
        case str():
            return output
        case {"messages": [*_, message]} | (message, _):
            return message.text
        case dict():
            return output.get("answer", "")
    return output.text


def ways(name, plain, guarded, given, **streaming):
    def invoke(runnable, question):
        return text_of(runnable.invoke(given(question)))

    async def ainvoke(runnable, question):
        return text_of(await runnable.ainvoke(given(question)))

    def stream(runnable, question):
        return "".join(map(text_of, runnable.stream(given(question), **streaming)))

    return [(f"{name}: {way.__name__}", plain, guarded, way) for way in (invoke, ainvoke, stream)]


def shapes(guard):
    llm = Model()
    answering = PROMPT | llm | StrOutputParser()
    lcel = {"context": Retriever() | format_docs, "input": RunnablePassthrough()} | answering
    retrieval = create_retrieval_chain(Retriever(), create_stuff_documents_chain(llm, PROMPT))
    for name, plain, given in (
        ("LCEL retrieval chain", lcel, str),
        ("create_retrieval_chain", retrieval, lambda question: {"input": question}),
        ("Prompt and model", answering, lambda question: {"input": question, "context": "\n\n".join(SCRIPT.context)}),
        ("Chat model", llm, SCRIPT.messages),
    ):
        yield from ways(name, plain, protect(plain, guard), given)
    agents = create_agent(llm), create_agent(llm, middleware=[GuardMiddleware(guard)])
    yield from ways("Agent", *agents, lambda question: {"messages": SCRIPT.messages(question)}, stream_mode="messages")


async def run(bench):
    await compare(bench, shapes)
