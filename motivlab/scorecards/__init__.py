"""Putting theories of addiction to the same tests. `motivlab.scorecard` is the way in."""
