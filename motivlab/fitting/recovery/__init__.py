"""Simulating subjects with known parameters, and fitting them, to see how far a fit can be trusted."""
