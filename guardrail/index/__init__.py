"""The catalogue of works."""

from guardrail.index.catalogue import Index

__all__ = ["Index"]
