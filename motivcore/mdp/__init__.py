"""Discrete worlds whose probabilities are known: their tables, and exact answers about them."""
