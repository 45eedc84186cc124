"""Rebuilds the heads that ship in guardrail.probe. Needs the `train` extra."""
