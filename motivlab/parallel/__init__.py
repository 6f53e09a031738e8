"""Sharing work among cores, and showing its progress."""
