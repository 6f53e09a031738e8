"""How people's files code a choice between two options, and a win or a loss."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore.tasks import TRIAL_ENDED, Columns
from motivcore.trials import Rows

TWO_OPTIONS = ((1, 2), (0, 1), ("A", "B"), ("left", "right"), ("L", "R"))


def is_win(rewards: NDArray[Any]) -> NDArray[Any]:
    """A win is a gain or, where all outcomes lie on one side of 0, any but the worst."""
    is_one_sided = rewards.min() < rewards.max() and (rewards.min() > 0 or rewards.max() <= 0)
    wins: NDArray[Any] = rewards > (rewards.min() if is_one_sided else 0)
    return wins


def usual_win_and_loss(steps: Columns) -> dict[str, Any]:
    rewards = steps["reward"][steps[TRIAL_ENDED]]
    wins = is_win(rewards)
    if wins.all() or not wins.any():
        return {}
    return {"win": float(rewards[wins].mean()), "loss": float(rewards[~wins].mean())}


def checked_outcomes(rows: Rows) -> NDArray[Any]:
    rewards: NDArray[Any] = rows["reward"]
    cause = (
        "and 1 are the only outcomes, and either could be the win. Say what each pays, as in "
        "codes={'reward': {1: 1, 2: 0}}"
    )
    if not rows.is_coded("reward"):
        rows.refuse((rewards == 2) & (set(np.unique(rewards)) == {1, 2}), "reward", cause)
    return rewards
