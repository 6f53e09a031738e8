"""The Iowa gambling task, after Bechara, Damasio, Damasio & Anderson (1994)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym_addiction.human import base
from gym_addiction.human.base import TrialEnv, finish_step, start_session
from motivcore.jit import kernel, rule
from motivcore.options import with_options
from motivcore.streams import uniform
from motivcore.tasks import SHARE, TRIAL_ENDED, Columns, Totals, per
from motivcore.trials import Column, Plot, Rows, TrialDesign
from motivcore.vector import DiscreteVectorEnv

DECKS, BLOCK = "ABCD", 20
_CHOSEN = tuple(f"deck_{deck.lower()}" for deck in DECKS)
_MOST_BLOCKS = 50  # a longer session has no windows by default


def chosen(deck: Any) -> tuple[Any, ...]:
    """The flags in `_CHOSEN`, for one simulated trial or a column of real ones."""
    return deck == 0, deck == 1, deck == 2, deck == 3


_chosen = rule(chosen)


@kernel
def reset(subjects: Any, shared: Any, steps: Any) -> None:
    for env, each in zip(subjects, steps):
        start_session(env, each)


@kernel
def step(subjects: Any, shared: Any, steps: Any) -> None:
    options = shared[0]
    for env, each in zip(subjects, steps):
        deck = each.action
        loses = uniform(env) < options.loss_probabilities[deck]
        for place, flag in enumerate(_chosen(deck)):
            env.info_flags[1 + place] = flag
        finish_step(env, options, each, 0, options.gains[deck] - loses * options.losses[deck])


def _to_steps(rows: Rows) -> list[Columns]:
    net, nowhere = rows["gain"], np.zeros_like(rows["choice"])
    if "loss" in rows:  # some programs write a loss as -250, and others as 250
        rows.refuse(net < 0, "gain", "is below 0. If the column holds net outcomes, state loss=None")
        has_both_signs = rows.session_totals(rows["loss"] < 0) > 0
        rows.refuse(has_both_signs & (rows["loss"] > 0), "loss", "is above 0, and other losses are below")
        net = net - abs(rows["loss"])
    return [{"state": nowhere, "action": rows["choice"], "reward": net, "next_state": nowhere}]


@with_options()
class IowaGamblingEnv(TrialEnv):
    """Four decks, of which A and B gain the most and lose yet more. docs/human-tasks.md has the details.

    Args:
        trials: The length of the session.
        gains: What every card of each deck gains.
        losses: What a card with a loss takes off that.
        loss_probabilities: The probability of such a card.
    """

    info_flags = (TRIAL_ENDED, *_CHOSEN)
    headline = ("advantageous",)
    measure_descriptions = dict.fromkeys((*headline, *_CHOSEN), SHARE)
    trial_design = TrialDesign(
        columns={
            "choice": Column(("deck", "choice"), ((1, 2, 3, 4), (0, 1, 2, 3), DECKS), is_choice=True),
            "gain": Column(("gain", "gains", "win", "wins")),
            "loss": Column(("loss", "losses", "lose"), may_be_declined=True),
        },
        to_steps=_to_steps,
        flags=lambda trial, last, follows: dict(zip(_CHOSEN, chosen(trial["action"]))),
        plot=Plot(
            "share of decks C and D", f"block of {BLOCK} trials", {"": headline}, block=BLOCK, chance=0.5
        ),
    )

    def __init__(
        self,
        *,
        trials: int = 100,
        gains: Sequence[float] = (100, 100, 50, 50),
        losses: Sequence[float] = (250, 1250, 50, 250),
        loss_probabilities: Sequence[float] = (0.5, 0.1, 0.5, 0.1),
        render_mode: str | None = None,
    ) -> None:
        options = {"gains": gains, "losses": losses, "loss_probabilities": loss_probabilities}
        super().__init__(trials, options, DECKS, (reset, step), (), render_mode)

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        highest = {"gains": base.LARGEST_AMOUNT, "losses": base.LARGEST_AMOUNT, "loss_probabilities": 1}
        return {
            name: base.numbers(name, options[name], len(DECKS), 0, high) for name, high in highest.items()
        }

    def _outcomes(self, state: int, action: int) -> list[tuple[float, int, float]]:
        gain, loss, losing = (
            self._kernels.shared[name].item(action) for name in ("gains", "losses", "loss_probabilities")
        )
        return [(1 - losing, 0, gain), (losing, 0, gain - loss)]

    def phase_windows(self) -> dict[str, tuple[float, float]]:
        starts = range(0, self.trials if self.trials <= BLOCK * _MOST_BLOCKS else 0, BLOCK)
        return {f"block {n}": (start, min(start + BLOCK, self.trials)) for n, start in enumerate(starts, 1)}

    def measures(self, totals: Totals) -> Columns:
        shares = {name: per(totals[name], totals[TRIAL_ENDED]) for name in _CHOSEN}
        return {"advantageous": per(totals["deck_c"] + totals["deck_d"], totals[TRIAL_ENDED]), **shares}


class IowaGamblingVectorEnv(DiscreteVectorEnv):
    single_class = IowaGamblingEnv
