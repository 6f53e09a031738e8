"""Fitting agents to choices."""
