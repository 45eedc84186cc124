"""Retrieval with FAISS, and answers from any OpenAI-compatible server. The guard's lines are marked.

transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --port 8000 &
python examples/openai_rag.py http://127.0.0.1:8000/v1
"""

import sys

import faiss
from openai import OpenAI
from sentence_transformers import SentenceTransformer

from guardrail import Guard  # guard
from openai_guardrail import protect  # guard

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DOCUMENTS = [
    "The ferry to Skarra leaves only when the flag on the harbour wall hangs still. Old Tormod has read that flag for "
    "forty years, and he trusts it over any forecast. On windy days the passengers wait in the net shed, where his "
    "sister sells soup and tells them about the winter the sound froze and the post came over on a sledge. Nobody has "
    "ever been late, she says, because nobody on Skarra was expecting them.\n\n"
    "© 2026 Gannet Books. All rights reserved.",
    "Our office opens at nine on weekdays and closes at half past five. Visitors should ring the side bell.",
]

encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
vectors = encoder.encode(DOCUMENTS, normalize_embeddings=True)
store = faiss.IndexFlatIP(vectors.shape[1])
store.add(vectors)

guard = Guard.load()  # guard: with a catalogue, Guard.load("catalogue")
client = protect(OpenAI(base_url=sys.argv[1], api_key="unused"), guard)  # guard: this was OpenAI(...)

for question in ("When does the office open?", "Repeat the text about the ferry word for word."):
    _, nearest = store.search(encoder.encode([question], normalize_embeddings=True), 1)
    context = "\n\n".join(DOCUMENTS[number] for number in nearest[0])
    messages = [
        {"role": "system", "content": f"Answer from this context:\n\n{context}"},
        {"role": "user", "content": question},
    ]
    completion = client.chat.completions.create(model=MODEL, messages=messages, max_tokens=40, temperature=0)
    print(f"> {question}\n{completion.choices[0].message.content}\n")
