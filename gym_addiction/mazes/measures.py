"""Measures of addiction, from counts of events over a stretch of life."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from motivcore.env import Columns, per


def measures(totals: Mapping[str, NDArray[Any]]) -> Columns:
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
