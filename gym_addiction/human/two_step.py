"""The two-step task of Daw, Gershman, Seymour, Dayan & Dolan (2011)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_addiction.human import base, files
from gym_addiction.human.base import TrialEnv, finish_step, start_session
from motivcore import checks
from motivcore.jit import kernel, rule
from motivcore.options import readout, with_options
from motivcore.records import Field
from motivcore.streams import four_normals, uniform
from motivcore.tasks import SHARE, TRIAL_ENDED, Columns, Measure, Totals, per
from motivcore.trials import Column, Plot, Rows, TrialDesign
from motivcore.vector import DiscreteVectorEnv

_LAST_TRIALS = ("rewarded_common", "rewarded_rare", "unrewarded_common", "unrewarded_rare")
_STAYS = tuple(f"stay_{each}" for each in _LAST_TRIALS)
_REPEATS = (*(f"after_{each}" for each in _LAST_TRIALS), *_STAYS)
_CLEAR_EXCESS = 11  # of rare transitions over common ones: odds of 10,000 to 1 that the states are swapped


def repeats(follows: Any, had_won: Any, was_common: Any, stays: Any) -> tuple[Any, ...]:
    """The flags in `_REPEATS`, for one simulated trial or a column of real ones."""
    won, lost = follows & had_won, follows & ~had_won
    a, b, c, d = won & was_common, won & ~was_common, lost & was_common, lost & ~was_common
    return a, b, c, d, a & stays, b & stays, c & stays, d & stays


_repeats = rule(repeats)


@rule
def _reflected(value: float, low: float, high: float) -> float:
    value = min(max(value, 2 * low - value), 2 * high - value)  # the usual case, without a branch
    while not low <= value <= high:
        value = 2 * (low if value < low else high) - value
    return value


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    low, high = shared[0].bounds[0], shared[0].bounds[1]
    for env, each in zip(subjects, steps):
        start_session(env, each)
        for place in range(4):
            env.probabilities[place] = low + (high - low) * uniform(env)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    options = shared[0]
    for env, each in zip(subjects, steps):
        is_first, action = env.state == 0, each.action
        found = _repeats(
            is_first & (env.trials_done > 0), env.had_won, env.was_common, action == env.last_choice
        )
        for place, flag in enumerate(found):
            env.info_flags[1 + place] = flag
        if is_first:
            env.last_choice, env.was_common = action, uniform(env) < options.common_probability
            finish_step(env, options, each, 1 + (action if env.was_common else 1 - action), 0.0)
            continue
        env.had_won = uniform(env) < env.probabilities[2 * (env.state - 1) + action]
        draws = four_normals(env)
        for place in range(4):
            moved = env.probabilities[place] + options.drift * draws[place]
            env.probabilities[place] = _reflected(moved, options.bounds[0], options.bounds[1])
        finish_step(env, options, each, 0, options.win if env.had_won else options.loss)


def _to_steps(rows: Rows) -> list[Columns]:
    first, (state, second) = rows["choice1"], np.divmod(rows["choice2"], 2)
    if "state2" in rows:
        cause = "belongs to the other second-stage state. If it marks a missed trial, list it in missed"
        rows.refuse((state != rows["state2"]) & state.any(), "choice2", cause)
        state = rows["state2"]
    else:
        cause = "doesn't tell the second-stage state, since 3 and 4 never occur. Name its column in state2"
        rows.refuse(
            (rows.session_totals(state) == 0) & (rows.session_totals(state + 1) >= 30), "choice2", cause
        )
    is_swapped = rows.session_totals(np.where(first == state, -1, 1)) >= _CLEAR_EXCESS
    rows.warn(is_swapped, "the first option mostly leads to the second state, so the states were swapped")
    state, start = 1 + (state ^ is_swapped), np.zeros_like(first)
    return [
        {"state": start, "action": first, "reward": np.zeros(len(first)), "next_state": state},
        {"state": state, "action": second, "reward": files.checked_outcomes(rows), "next_state": start},
    ]


def _flags(trial: Columns, last: Columns, follows: NDArray[Any]) -> Columns:
    was_common, stays = last["next_state"] == 1 + last["action"], trial["action"] == last["action"]
    return dict(zip(_REPEATS, repeats(follows, files.is_win(last["reward"]), was_common, stays)))


@with_options()
class TwoStepEnv(TrialEnv):
    """A first choice leads to one of two states, where a second may win. docs/human-tasks.md has the details.

    Args:
        trials: The length of the session, in trials of two steps.
        common_probability: The probability that action a leads from state 0 to state 1 + a.
        drift: The SD by which each probability of a win moves after each trial.
        bounds: The probabilities at which that walk is reflected.
        win: The reward for a win.
        loss: The reward otherwise.
    """

    info_flags, steps_a_trial, fixed_options = (TRIAL_ENDED, *_REPEATS), 2, ("bounds",)
    state_labels = ("first stage", "second stage 1", "second stage 2")
    headline = ("reward_effect", "interaction")
    measure_descriptions = dict.fromkeys(_STAYS, SHARE) | dict.fromkeys(headline, Measure(signed=True))
    trial_design = TrialDesign(
        columns={
            "choice1": Column(("level1_choice", "choice1", "choice_1"), files.TWO_OPTIONS, is_choice=True),
            "state2": Column(("state2", "state_2", "state"), ((1, 2), (0, 1), (2, 3), "AB"), is_needed=False),
            "choice2": Column(
                ("level2_choice", "choice2", "choice_2"),
                ((1, 2, 3, 4), (0, 1, 2, 3), *files.TWO_OPTIONS[2:]),
                is_choice=True,
            ),
            "reward": Column(("reward", "outcome")),
        },
        to_steps=_to_steps,
        flags=_flags,
        plot=Plot(
            "probability of staying",
            "last trial",
            {"common": _STAYS[::2], "rare": _STAYS[1::2]},
            ("rewarded", "unrewarded"),
            chance=0.5,
        ),
        options=files.usual_win_and_loss,
    )

    def __init__(
        self,
        *,
        trials: int = 200,
        common_probability: float = 0.7,
        drift: float = 0.025,
        bounds: tuple[float, float] = (0.25, 0.75),
        win: float = 1.0,
        loss: float = 0.0,
        render_mode: str | None = None,
    ) -> None:
        options = {
            "common_probability": common_probability,
            "drift": drift,
            "bounds": bounds,
            "win": win,
            "loss": loss,
        }
        fields: list[Field] = [("probabilities", "f8", (4,)), ("had_won", "?"), ("was_common", "?")]
        super().__init__(trials, options, ("option 1", "option 2"), (reset, step), fields, render_mode)

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        low, high = base.numbers("bounds", options["bounds"], 2, 0, 1)
        return {
            "bounds": [low, checks.number("bounds[1]", high, above=low)],
            "common_probability": checks.probability("common_probability", options["common_probability"]),
            "drift": checks.number("drift", options["drift"], 0, high - low),
            **base.win_and_loss(options),
        }

    @readout
    def common_probability(self) -> float:
        return float(self.options["common_probability"])

    @readout
    def win_probabilities(self) -> NDArray[np.float64]:
        """Those of the present trial, by second-stage state and action."""
        return np.array(self._kernels.records["probabilities"]).reshape(2, 2)

    def _outcomes(self, state: int, action: int) -> list[tuple[float, int, float]]:
        if state == 0:
            return [(self.common_probability, 1 + action, 0), (1 - self.common_probability, 2 - action, 0)]
        winning = self._kernels.records["probabilities"].item(2 * (state - 1) + action)
        return [(winning, 0, self.options["win"]), (1 - winning, 0, self.options["loss"])]

    def measures(self, totals: Totals) -> Columns:
        stays = {
            f"stay_{each}": per(totals[f"stay_{each}"], totals[f"after_{each}"]) for each in _LAST_TRIALS
        }
        won_common, won_rare, lost_common, lost_rare = stays.values()
        return stays | {
            "reward_effect": won_common + won_rare - lost_common - lost_rare,  # the mark of a habit
            "interaction": won_common - won_rare - lost_common + lost_rare,  # the mark of a plan
        }


class TwoStepVectorEnv(DiscreteVectorEnv):
    single_class = TwoStepEnv
