"""Finds copies in a text: fingerprints give a seed, and the work's own words confirm and extend it."""
