"""Worlds that users build from a table."""
