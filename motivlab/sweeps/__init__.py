"""Grids of conditions, experiment files, result folders that resume, and clusters."""
