"""Defences for apps that run their generator in transformers."""

from guardrail.decoding.memfree import MemFree
from guardrail.decoding.watermark import Detection, Watermark

__all__ = ["Detection", "MemFree", "Watermark"]
