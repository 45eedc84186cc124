"""Finds protected and repeated text in a corpus, and writes a copy without it."""
