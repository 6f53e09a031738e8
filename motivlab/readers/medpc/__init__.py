"""Med-PC text files: their sessions, headers and arrays."""
