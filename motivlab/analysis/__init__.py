"""Results, their statistics and their figures."""
