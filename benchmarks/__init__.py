"""Speed, as ratios to peers timed in the same run. `python -m benchmarks [TOPIC...]` prints them."""
