"""The chamber's measures, from totals of events over a stretch of time: simulated or exact."""

from collections.abc import Mapping
from typing import Any

from motivcore.tasks import SHARE, Columns, EventTable, Measure, per

HEADLINE = ("presses_per_minute", "rewards_per_minute", "breakpoint")
DESCRIPTIONS = {"rewards_per_minute": Measure(plotted=False), "press_share": SHARE}
EVENT_TABLE = EventTable(
    {"press": "press", "press2": "press2", "poke": "poke", "other": "other", "pellet": "reward", "eat": "eat"}
)


def rates(totals: Mapping[str, Any], n_levers: int) -> Columns:
    """Return rates, shares and mean latencies. An action that was never taken has no mean latency: NaN."""
    minutes, presses = totals["duration"] / 60, totals["press"] + totals["press2"]
    columns = {
        "presses_per_minute": per(presses, minutes),
        "rewards_per_minute": per(totals["pellet"], minutes),
        "press_share": per(presses, totals["steps"]),
        "press_latency": per(totals["press_latency"] + totals["press2_latency"], presses),
        "poke_latency": per(totals["poke_latency"], totals["poke"]),
        "other_latency": per(totals["other_latency"], totals["other"]),
    }
    if n_levers == 2:
        columns["lever1_presses_per_minute"] = per(totals["press"], minutes)
        columns["lever2_presses_per_minute"] = per(totals["press2"], minutes)
        columns["lever1_rewards_per_minute"] = per(totals["pellet"] - totals["pellet2"], minutes)
        columns["lever2_rewards_per_minute"] = per(totals["pellet2"], minutes)
    return columns


def counts(totals: Mapping[str, Any]) -> Columns:
    return {
        "presses": totals["press"] + totals["press2"],
        "pellets": totals["pellet"],
        "pokes": totals["poke"],
        "others": totals["other"],
    }
