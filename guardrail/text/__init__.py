"""The one normaliser: text becomes words that no disguise changes, with offsets into the original."""

from guardrail.text.words import Words, WordStream

__all__ = ["WordStream", "Words"]
