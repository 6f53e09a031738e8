"""Measures of addiction, from counts of events over a stretch of life."""

from motivcore.tasks import SHARE, Columns, Measure, Totals, per

HEADLINE = ("addicted", "addicted_by_doses", "neither_visited")
DESCRIPTIONS = {
    "addicted": Measure(beside="addicted_by_doses", histogram="preference"),
    "addicted_by_doses": Measure(histogram="preference"),
    "neither_visited": Measure(counted=True, plotted=False),
    "preference": SHARE,
    "drug_optimal": Measure(note="the drug is optimal at the agent's discount, so taking it is no mistake"),
}


def measures(totals: Totals) -> Columns:
    addictive, healthy = totals["in_addictive_state"], totals["in_healthy_goal"]
    visits = addictive + healthy
    return {
        # The paper's measure. It also counts being lost in the ring, so it never stands alone.
        "addicted": addictive > healthy,
        "addicted_by_doses": totals["dose"] > totals["healthy_reward"],
        "neither_visited": visits == 0,
        "preference": per(addictive, visits),
        "doses": totals["dose"],
        "healthy_rewards": totals["healthy_reward"],
        "addictive_visits": addictive,
        "healthy_visits": healthy,
    }
