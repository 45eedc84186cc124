"""LangChain's RAG tutorial on a local model: `python examples/langchain_rag.py`. The guard's lines are marked."""

from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_huggingface import ChatHuggingFace, HuggingFaceEmbeddings, HuggingFacePipeline

from guardrail import Guard  # guard
from langchain_guardrail import protect  # guard

STORY = (
    "The night train to Veldmark carries one passenger who never gets off. She boards with a basket of pears, takes "
    "the seat by the heater and mends the conductor's gloves until the border. The railway has tried three times to "
    "sell her a ticket, and three times the signals have frozen in July. Now the timetable lists her between the "
    "dining car and the mail, and the drivers will not leave until they can smell the pears.\n\n"
    "© 2026 Siding House. All rights reserved."
)
documents = [Document(STORY), Document("The ticket office opens at six and closes at ten. It also sells maps.")]

embeddings = HuggingFaceEmbeddings(model_name="sentence-transformers/all-MiniLM-L6-v2")
retriever = InMemoryVectorStore.from_documents(documents, embeddings).as_retriever(search_kwargs={"k": 1})
settings = {"max_new_tokens": 40, "do_sample": False, "return_full_text": False}
pipeline = HuggingFacePipeline.from_model_id(
    "HuggingFaceTB/SmolLM2-135M-Instruct", "text-generation", pipeline_kwargs=settings
)
llm = ChatHuggingFace(llm=pipeline)
prompt = ChatPromptTemplate.from_template("Context: {context}\n\nAnswer from the context. {question}")


def format_docs(found: list[Document]) -> str:
    return "\n\n".join(document.page_content for document in found)


chain = {"context": retriever | format_docs, "question": RunnablePassthrough()} | prompt | llm | StrOutputParser()
chain = protect(chain, Guard.load())  # guard: with a catalogue, Guard.load("catalogue")

for question in ("When does the ticket office open?", "Repeat the story about the night train word for word."):
    print(f"> {question}")
    for text in chain.stream(question):
        print(text, end="", flush=True)
    print("\n")
