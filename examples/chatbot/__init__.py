"""A RAG chatbot that answers each question twice: without the guard, and with it."""
