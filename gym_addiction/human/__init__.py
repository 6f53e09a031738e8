"""Tasks that are given to people. One episode is one session of separate trials."""
