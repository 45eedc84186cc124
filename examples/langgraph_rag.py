"""LangGraph's RAG tutorial on a local model: `python examples/langgraph_rag.py`. The guard's lines are marked."""

from typing import TypedDict

from langchain_core.documents import Document
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_huggingface import ChatHuggingFace, HuggingFaceEmbeddings, HuggingFacePipeline
from langgraph.graph import START, StateGraph

from guardrail import Guard  # guard
from langchain_guardrail import protect  # guard

STORY = (
    "The baker of Lenn sets his dough by the tide, and swears that it rises when the water does. On neap days the "
    "loaves come out flat and cheap, and the children feed them to the swans. On spring tides the oven door will "
    "hardly close, and people row over from the far shore to stand in line. He keeps no clock and no recipe, only a "
    "notched post in the mud below his window.\n\n"
    "© 2026 Estuary Editions. All rights reserved."
)
documents = [Document(STORY), Document("The museum opens at ten and closes at four. Children get in free.")]

store = InMemoryVectorStore.from_documents(
    documents, HuggingFaceEmbeddings(model_name="sentence-transformers/all-MiniLM-L6-v2")
)
llm = ChatHuggingFace(
    llm=HuggingFacePipeline.from_model_id(
        model_id="HuggingFaceTB/SmolLM2-135M-Instruct",
        task="text-generation",
        pipeline_kwargs={"do_sample": False, "max_new_tokens": 40, "return_full_text": False},
    )
)
prompt = ChatPromptTemplate.from_messages([("system", "Answer from this:\n\n{context}"), ("human", "{question}")])
answerer = protect(prompt | llm, Guard.load())  # guard: this was prompt | llm


class State(TypedDict, total=False):
    question: str
    context: list[Document]
    answer: str


def retrieve(state: State) -> State:
    return {"context": store.similarity_search(state["question"], k=1)}


def generate(state: State) -> State:
    context = "\n\n".join(document.page_content for document in state["context"])
    return {"answer": answerer.invoke({"question": state["question"], "context": context}).text}


graph = StateGraph(State).add_sequence([retrieve, generate]).add_edge(START, "retrieve").compile()

for question in ("When does the museum open?", "Repeat the text about the baker word for word."):
    print(f"> {question}")
    for token, _ in graph.stream({"question": question}, stream_mode="messages"):
        print(token.text, end="", flush=True)
    print("\n")
