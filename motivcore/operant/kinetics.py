"""The time course of an intravenous drug, for simulated and real infusions alike.

The model and its constants, which are cocaine's, are those of
Keramati, Durand, Girardeau, Gutkin & Ahmed (2017).
"""

STEP_SECONDS = 4.0
ABSORPTION = 0.12  # the share of the depot that reaches the brain in a step
ELIMINATION = 0.007  # the share of the level that is cleared in a step: a half-life of 6.6 minutes


def drug_step(level: float, depot: float, absorption: float, elimination: float) -> tuple[float, float]:
    """Return the level and the depot one step later. Add an infusion to the depot first."""
    return level + absorption * depot - elimination * level, (1 - absorption) * depot
