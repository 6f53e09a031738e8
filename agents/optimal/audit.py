"""Whether an env's steps are what its `P` says. If not, the best policy for `P` is no ceiling."""

import math
from collections import Counter, defaultdict
from typing import Any

from agents.base import Transition

_EVIDENCE = math.log(1e12)  # a true row is rejected with a probability under 1e-12, however long the run


class Audit:
    def __init__(self) -> None:
        self._counts = defaultdict[Any, Counter[Any]](Counter)
        self._evidence = defaultdict[Any, float](float)
        self._duration: float | None = None

    def check(self, step: Transition, before: list[Any], after: list[Any]) -> str:
        """Return how a step contradicts its row of `P`, if it does.

        An env may move to its next phase before it draws the outcome or after, so either row may be the one.
        """
        name = f"P[{step.observation}][{step.action}]"
        self._duration = step.duration if self._duration is None else self._duration
        if step.duration != self._duration:
            return f"steps had lasted {self._duration:g} and {step.duration:g}, but P has no durations"
        if not (matches := _matching(before, step)) and not _matching(after, step):
            outcome = f"state {step.next_observation}, reward {step.reward:g}, terminated={step.terminated}"
            return f"the env gave {outcome}, which {name} doesn't list: {before!r:.200}"
        if before != after or len(before) == 1:
            return ""
        # The likelihood of what the row has given under its own frequencies so far, over that under P.
        counts = self._counts[key := (name, *before)]
        predicted = (counts[matches] + 0.5) / (counts.total() + 0.5 * len(before))
        self._evidence[key] += math.log(predicted / sum(each[0] for each in matches))
        counts[matches] += 1
        if self._evidence[key] > _EVIDENCE:
            return f"{counts.total()} tries had given outcomes in other proportions than {name} states"
        return ""


def _matching(row: list[Any], step: Transition) -> tuple[Any, ...]:
    """Return the outcomes that the step may have been. Rewards may have passed through single precision."""
    return tuple(
        each
        for each in row
        if each[0] > 0
        and each[1] == step.next_observation
        and math.isclose(each[2], step.reward, rel_tol=1e-6)
        and (bool(each[3]) == bool(step.terminated) or step.trial_ended)
    )
