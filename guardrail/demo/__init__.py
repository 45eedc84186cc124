"""`guardrail demo`: a small RAG app, run with and without the guard."""
