"""Fitting distributions to the times between presses."""
