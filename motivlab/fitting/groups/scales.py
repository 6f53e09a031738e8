"""The scales on which subjects are taken to vary normally, and what a group fit must know of a model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from motivlab.fitting.models import Outcome
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Pulse
from motivlab.fitting.ranges import Range

_USUAL_LOGITS = 4.0  # 0.018 to 0.982
_USUAL_FACTOR = 1000  # how far below its top a range that starts at 0 is taken to reach, on a log scale


class Scale(NamedTuple):
    """A parameter's fitting scale. Beyond either end of its range, a subject behaves as at that end."""

    name: str
    searched: Range

    @classmethod
    def of(cls, searched: Range) -> "Scale":
        """Without a declaration, the range says which scale it is."""
        is_share = searched.low >= 0 and searched.high == 1 and not searched.is_whole
        return cls(
            searched.scale or ("logit" if is_share else "log" if searched.low >= 0 else "linear"), searched
        )

    @property
    def _ends(self) -> tuple[float, float]:
        """What logits run between."""
        limits = self.searched.limits or (0, 1)
        return limits if np.isfinite(limits).all() else (self.searched.low, self.searched.high)

    def value(self, point: Any) -> Any:
        if self.name == "logit":
            point = self._ends[0] + (self._ends[1] - self._ends[0]) * special.expit(point)
        elif self.name == "log":
            point = np.exp(np.minimum(point, 700))
        value = np.minimum(np.maximum(point, self.searched.low), self.searched.high)
        return np.round(value) if self.searched.is_whole else value

    def point(self, value: float) -> float:
        if self.name == "logit":
            return float(special.logit((value - self._ends[0]) / (self._ends[1] - self._ends[0])))
        return value if self.name == "linear" else math.log(value) if value > 0 else -math.inf

    @property
    def span(self) -> tuple[float, float]:
        """The range on this scale, made finite."""
        low, high = self.point(self.searched.low), self.point(self.searched.high)
        if self.name == "logit":
            return max(low, min(high - 2, -_USUAL_LOGITS)), min(high, max(low + 2, _USUAL_LOGITS))
        return (low if math.isfinite(low) else high - math.log(_USUAL_FACTOR)), high


class Quantity(NamedTuple):
    """What is reported: on its own scale, `offset` plus a weighted sum of the coordinates that are fitted."""

    scale: Scale
    weights: Floats
    offset: float = 0.0


@dataclass
class GroupModel:
    """One model's likelihoods, for each subject or separate session that can be fitted."""

    spans: Sequence[tuple[float, float]]  # of each coordinate
    quantities: dict[str, Quantity]
    log_likelihoods: Sequence[Callable[[Floats, Pulse], Floats]]  # of rows of coordinates
    judge: Callable[[int, Floats], Outcome]  # how well these coordinates describe that subject
    in_threads: bool
    starts: Floats | None = None  # where each likelihood peaks, if that is known
    are_correlated: bool = False  # whether the population's correlations are fitted too
    # Where one set of parameters spans sessions: the likelihoods without each subject's last.
    before_last_session: Sequence[Callable[[Floats, Pulse], Floats]] | None = None
