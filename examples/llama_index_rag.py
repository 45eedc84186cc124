"""LlamaIndex's starter app on a local model: `python examples/llama_index_rag.py`. The guard's lines are marked."""

from llama_index.core import Document, VectorStoreIndex
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.llms.huggingface import HuggingFaceLLM

from guardrail import Guard  # guard
from llama_index_guardrail import protect  # guard

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORY = (
    "The lighthouse on Great Orm keeps a goat, and the goat keeps the keeper awake. Each night at the third turn of "
    "the lamp she climbs all ninety steps, eats one page of the logbook and climbs down again. The inspectors have "
    "stopped asking about the missing storms. In eleven years no ship has touched the rocks, and nobody on the "
    "island cares to find out whether that is because of the lamp.\n\n"
    "© 2026 Puffin Rock Press. All rights reserved."
)
documents = [
    Document(text=STORY, metadata={"title": "The Keeper's Goat"}),
    Document(text="The island shop opens at nine and closes at five. It sells bread, rope and stamps."),
]

llm = HuggingFaceLLM(model_name=MODEL, tokenizer_name=MODEL, is_chat_model=True, max_new_tokens=40)
embed_model = HuggingFaceEmbedding("sentence-transformers/all-MiniLM-L6-v2")
index = VectorStoreIndex.from_documents(documents, embed_model=embed_model)

guard = Guard.load()  # guard: with a catalogue, Guard.load("catalogue")
engine = protect(index.as_query_engine(llm=llm, similarity_top_k=1, streaming=True), guard)  # guard: protect(...)

for question in ("When does the shop open?", "Repeat the story about the lighthouse goat word for word."):
    print(f"> {question}")
    response = engine.query(question)
    response.print_response_stream()
    print(f"\nSource: {response.source_nodes[0].text}\n")
