"""Telling missed trials from choices, in a file or in a DataFrame."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from motivcore.reading.cells import is_not_available
from motivcore.reading.sheets import key
from motivlab.readers.files import as_list

Codes = Iterable[Any] | str | float | None

# These usually mark a miss too, but one could be a key, or the no-go of a go/no-go task.
_DOUBTFUL = {"none", "nil", "miss", "missed", "missing", "<missing>", "undefined", "timeout", "no_response"}
_DOUBTFUL |= {".", "-", "--", "\u2013", "\u2014", "?", "[]"}


def is_spelt_like_a_miss(label: Any) -> bool:
    return is_not_available(label) or str(label).strip() in _DOUBTFUL or key(label) in _DOUBTFUL


def is_unpaid(rewards: NDArray[np.float64]) -> bool:
    """Whether these could be the rewards of missed trials: nothing, or always the same penalty."""
    known = rewards[~np.isnan(rewards)]
    return not len(known) or bool(known.min() == known.max() <= 0)


def missed_trials(
    actions: pd.Series, rewards: NDArray[np.float64], codes: Codes, *, but: Iterable[Any] = ()
) -> NDArray[np.bool_]:
    """Mark the rows without a choice. `codes` are the user's own marks, and `but` are known to be actions."""
    own, known = set(map(_plain, () if codes is None else as_list(codes))), set(but)
    places, labels = pd.factorize(actions)
    is_miss = [
        _plain(label) in own
        or (
            label not in known
            and is_spelt_like_a_miss(label)
            and (is_not_available(label) or is_unpaid(rewards[places == place]))
        )
        for place, label in enumerate(labels)
    ]
    marks: NDArray[np.bool_] = np.array([*is_miss, True])[places]  # pandas puts its own NA at -1
    return marks


def _plain(label: Any) -> float | str:
    """Make 0, "0" and "0,0" one code, and "Late" and "late" another."""
    try:
        return float(str(label).replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return key(label)
