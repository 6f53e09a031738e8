"""Measures of addiction, from counts of events over a stretch of a run."""

from collections.abc import Collection

from gym_addiction.mazes.core.rules import CHOICES, DOSE, EMPTY_GOAL, HEALTHY_REWARD, VISITS
from motivcore.tasks import SHARE, Columns, Measure, Totals, per

HEADLINE = ("addicted", "addicted_by_doses", "stuck", "neither_visited")
DESCRIPTIONS = {
    "addicted": Measure(beside="addicted_by_doses", histogram="preference"),
    "addicted_by_doses": Measure(beside="stuck", histogram="preference"),
    "healthy": Measure(beside="stuck", histogram="preference"),
    "stuck": Measure(histogram="aftereffect_share"),
    "neither_visited": Measure(counted=True, plotted=False),
    "preference": SHARE,
    "aftereffect_share": SHARE,
    "drug_optimal": Measure(note="the drug is optimal at the agent's discount, so taking it is no mistake"),
}
COUNTS = {  # any other event is counted under its own name
    DOSE: "doses",
    HEALTHY_REWARD: "healthy_rewards",
    "in_addictive_state": "addictive_visits",
    "in_healthy_goal": "healthy_visits",
    "in_aftereffects": "aftereffect_steps",
    EMPTY_GOAL: "empty_goal_entries",
}


def measures(totals: Totals, events: Collection[str]) -> Columns:
    """Count these events and, in a world with both a drug and a healthy reward, weigh the two."""
    counts = {COUNTS.get(name, name): totals[name] for name in events}
    return _addiction(totals) | counts if offers_choice(events) else counts


def offers_choice(events: Collection[str]) -> bool:
    return all(name in events for name in CHOICES)


def _addiction(totals: Totals) -> Columns:
    addictive, goal, aftereffects = (totals[name] for name in VISITS)
    by_doses = totals[DOSE] > totals[HEALTHY_REWARD]
    # A subject that is lost in the after-effects takes no doses, and yet has not recovered.
    stuck = ~by_doses & ((totals[HEALTHY_REWARD] == 0) | (2 * aftereffects > totals["steps"]))
    stuck &= totals["steps"] > 0
    return {
        # The paper's measure. It also counts being lost in the ring, so it never stands alone.
        "addicted": addictive > goal,
        "addicted_by_doses": by_doses,
        "stuck": stuck,
        "healthy": ~(by_doses | stuck) & (totals["steps"] > 0),
        "neither_visited": addictive + goal == 0,
        "preference": per(addictive, addictive + goal),
        "aftereffect_share": per(aftereffects, totals["steps"]),
    }
