"""Probabilistic reversal learning."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_addiction.human import base, files
from gym_addiction.human.base import TrialEnv, finish_step, start_session
from motivcore import checks
from motivcore.jit import kernel, rule
from motivcore.options import with_options
from motivcore.streams import uniform
from motivcore.tasks import SHARE, TRIAL_ENDED, Columns, Totals, per
from motivcore.trials import Column, Plot, Rows, TrialDesign
from motivcore.vector import DiscreteVectorEnv

_REPEATS = ("after_win", "win_stay", "after_loss", "lose_shift")


def repeats(follows: Any, had_won: Any, stays: Any) -> tuple[Any, ...]:
    """The flags in `_REPEATS`, for one simulated trial or a column of real ones."""
    return follows & had_won, follows & had_won & stays, follows & ~had_won, follows & ~had_won & ~stays


_repeats = rule(repeats)


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        start_session(env, each)
        env.is_reversed, env.since_reversal = 0, 0


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    options = shared[0]
    for env, each in zip(subjects, steps):
        arm = each.action ^ env.is_reversed
        wins = uniform(env) < options.probabilities[arm]
        env.info_flags[1] = options.probabilities[arm] >= options.probabilities[1 - arm]
        for place, flag in enumerate(
            _repeats(env.trials_done > 0, env.had_won, each.action == env.last_choice)
        ):
            env.info_flags[2 + place] = flag
        env.last_choice, env.had_won = each.action, wins
        env.since_reversal += 1
        if env.since_reversal >= options.reversal_every:
            env.is_reversed, env.since_reversal = 1 - env.is_reversed, 0
        finish_step(env, options, each, 0, options.win if wins else options.loss)


def _to_steps(rows: Rows) -> list[Columns]:
    nowhere = np.zeros_like(rows["choice"])
    steps = {
        "state": nowhere,
        "action": rows["choice"],
        "reward": files.checked_outcomes(rows),
        "next_state": nowhere,
    }
    return [steps | ({"correct": rows["correct"]} if "correct" in rows else {})]


def _flags(trial: Columns, last: Columns, follows: NDArray[Any]) -> Columns:
    """Outcomes don't tell which arm was the better, so `correct` is NaN unless the table has it."""
    found = repeats(follows, files.is_win(last["reward"]), trial["action"] == last["action"])
    return {"correct": trial.get("correct", np.full(len(follows), np.nan)), **dict(zip(_REPEATS, found))}


@with_options()
class ReversalBanditEnv(TrialEnv):
    """Two arms, whose probabilities of a win swap without warning. docs/human-tasks.md has the details.

    Args:
        trials: The length of the session.
        probabilities: Each arm's probability of a win, until the first reversal.
        reversal_every: Trials between reversals, or None for no reversal.
        win: The reward for a win.
        loss: The reward otherwise.
    """

    info_flags = (TRIAL_ENDED, "correct", *_REPEATS)
    headline = ("correct", "win_stay", "lose_shift")
    measure_descriptions = dict.fromkeys(headline, SHARE)
    trial_design = TrialDesign(
        columns={
            "choice": Column(("choice", "action", "response"), files.TWO_OPTIONS, is_choice=True),
            "reward": Column(("outcome", "reward", "feedback")),
            "correct": Column(("correct",), ((0, 1), ("false", "true"), ("no", "yes")), is_needed=False),
        },
        to_steps=_to_steps,
        flags=_flags,
        plot=Plot("share of trials", "", {"": headline}, ("correct", "win-stay", "lose-shift"), chance=0.5),
        options=files.usual_win_and_loss,
    )

    def __init__(
        self,
        *,
        trials: int = 120,
        probabilities: tuple[float, float] = (0.8, 0.2),
        reversal_every: int | None = 30,
        win: float = 1.0,
        loss: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        options = {"probabilities": probabilities, "reversal_every": reversal_every, "win": win, "loss": loss}
        fields = [("since_reversal", "i8"), ("is_reversed", "i4"), ("had_won", "?")]
        super().__init__(trials, options, ("arm 1", "arm 2"), (reset, step), fields, render_mode)

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        every = options["reversal_every"]
        return {
            "probabilities": base.numbers("probabilities", options["probabilities"], 2, 0, 1),
            "reversal_every": self.trials + 1
            if every is None
            else checks.integer("reversal_every", every, 1),
            **base.win_and_loss(options),
        }

    def _outcomes(self, state: int, action: int) -> list[tuple[float, int, float]]:
        arm = action ^ self._kernels.records["is_reversed"].item()
        winning = self._kernels.shared["probabilities"].item(arm)
        return [(winning, 0, self.options["win"]), (1 - winning, 0, self.options["loss"])]

    def measures(self, totals: Totals) -> Columns:
        return {
            "correct": per(totals["correct"], totals[TRIAL_ENDED]),
            "win_stay": per(totals["win_stay"], totals["after_win"]),
            "lose_shift": per(totals["lose_shift"], totals["after_loss"]),
        }


class ReversalBanditVectorEnv(DiscreteVectorEnv):
    single_class = ReversalBanditEnv
