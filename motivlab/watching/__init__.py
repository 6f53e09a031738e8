"""Watching single subjects: a page that plays their runs, and the same views as still figures."""
