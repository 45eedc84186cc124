"""Trains, compares and audits judges, and rebuilds the data that ships with the guard. Needs the `train` extra."""
