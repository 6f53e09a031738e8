"""Tasks of separate trials: the standard measures and figure, for real and simulated people alike."""
