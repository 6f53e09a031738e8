"""The plain loop and the compiled one, and the log of steps that both write."""
