"""Demand: how consumption falls as its price rises (Hursh & Silberberg, 2008)."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gym_vigor.events import By
from motivcore import checks
from motivcore.checks import InputError

FEWEST_PRICES = 3
EQUATIONS = ("exponentiated", "exponential")
SMALLEST_K = math.e / math.log(10)  # below it, spending rises with price for ever
_GRID = 400  # values of alpha x Q0 from which the search starts

Floats = NDArray[np.float64]


def demanded(price: Any, q0: Any, alpha: Any, k: float) -> Any:
    """Hursh & Silberberg's log10 Q = log10 Q0 + k (exp(-alpha Q0 price) - 1), solved for Q."""
    return q0 * 10 ** (k * (np.exp(-alpha * q0 * price) - 1))


def peak_price(q0: float, alpha: float, k: float) -> float:
    """Pmax, the price at which spending peaks: -W(-1 / (k ln 10)) / (alpha Q0), with Lambert's W."""
    from scipy.special import lambertw

    return float(-lambertw(-1 / (k * math.log(10))).real / (alpha * q0)) if k > SMALLEST_K else math.nan


def demand(
    table: pd.DataFrame,
    *,
    price: str = "price",
    consumption: str = "infusions",
    k: float | None = None,
    equation: str = "exponentiated",
    by: By = None,
) -> pd.DataFrame:
    """Fit each subject's demand curve, and return `q0`, `alpha`, `pmax`, `omax` and a `verdict`.

    Args:
        table: One row a subject and price, as `infusions_by_day` gives for events with a column of prices.
        k: The range of consumption in log10 units, which all curves share. By default it is the range of
            the whole table's positive values plus 0.5, and at least 1.5. Alphas compare only at the same k.
        equation: "exponentiated" (Koffarnus et al., 2015) takes least squares of Q, and so keeps zeros.
            "exponential" takes them of log10 Q.
        by: The columns that name conditions. With [], a subject's rows at one price are repeats.
    """
    keys = curve_columns(table, price, consumption, by)
    prices, amounts = (_amounts(table, name) for name in (price, consumption))
    in_logs = checks.one_of("equation", equation, EQUATIONS) == "exponential"
    if in_logs and not amounts.all():
        raise InputError(
            f"{(amounts == 0).sum():,} values of {consumption!r} are 0, which has no logarithm; "
            "equation='exponentiated' keeps them"
        )
    if k is None:
        k = float(np.ptp(np.log10(amounts[amounts > 0]))) + 0.5 if amounts.any() else 0.5
        k = max(k, 1.5)  # a narrower curve would have no Pmax, or barely one
    k = checks.number("k", k, above=0, high=20)
    curves = table.groupby(keys, sort=False, dropna=False, observed=True).ngroup().to_numpy()
    parts = np.split(np.argsort(curves, kind="stable"), np.cumsum(np.bincount(curves))[:-1])
    labels = table[keys].iloc[[rows[0] for rows in parts]].reset_index(drop=True)
    return labels.join(pd.DataFrame([_curve(prices[rows], amounts[rows], k, in_logs) for rows in parts]))


def curve_columns(table: pd.DataFrame, price: str, consumption: str, by: By) -> list[str]:
    """Return the columns that tell curves apart, the subject's last."""
    if not isinstance(table, pd.DataFrame) or table.empty or "event" in table:
        raise InputError(
            "demand takes a DataFrame with one row a subject and price. For an event table, add a column of "
            "prices and pass infusions_by_day(events)"
        )
    columns = list(map(str, table.columns))
    named = [] if by is None else checks.listed(by)
    for name in ("subject", price, consumption, *named):
        checks.one_of("column", name, columns)
    if by is None and (twice := table.duplicated(["subject", price])).any():
        subject, repeated = (table.loc[twice, name].iloc[0] for name in ("subject", price))
        raise InputError(
            f"Subject {subject} has the price {repeated} more than once. If these rows are of different "
            "conditions, name their columns in by=; if they are repeats, state by=[]"
        )
    return list(dict.fromkeys([*(name for name in named if name != "subject"), "subject"]))


def _amounts(table: pd.DataFrame, name: str) -> Floats:
    values: Floats = pd.to_numeric(table[name], errors="coerce").to_numpy(float)
    if (bad := ~(np.isfinite(values) & (values >= 0))).any():
        subject, value = (table[each].tolist()[bad.argmax()] for each in ("subject", name))
        raise InputError(f"{name!r} must hold numbers of at least 0; subject {subject} has {value!r}")
    return values


def _curve(prices: Floats, amounts: Floats, k: float, in_logs: bool) -> dict[str, Any]:
    found = dict.fromkeys(("q0", "alpha", "pmax", "omax", "r_squared"), math.nan)
    found |= {"k": k, "prices": len(np.unique(prices))}
    if found["prices"] < FEWEST_PRICES:
        return found | {"verdict": "too few prices"}
    if not amounts.any():
        return found | {"q0": 0.0, "verdict": "no consumption"}
    observed = np.log10(amounts) if in_logs else amounts / amounts.max()
    steepness, height, error = _least_squares(prices, observed, k, in_logs)
    spread = float(((observed - observed.mean()) ** 2).sum())
    if error >= spread * (1 - 1e-6) or np.ptp(amounts) == 0:  # a level line fits as well
        level = 10 ** observed.mean() if in_logs else amounts.mean()
        return found | {"q0": level, "verdict": "does not fall"}
    q0 = 10**height if in_logs else height * amounts.max()
    alpha = steepness / q0
    pmax = peak_price(q0, alpha, k)
    diagnostics = {
        "k too small for a pmax": math.isnan(pmax),
        "q0 far above the data": q0 > 2 * amounts.max(),
        "pmax outside the prices": not prices[prices > 0].min() <= pmax <= prices.max(),
        "ok": True,
    }
    verdict = next(name for name, holds in diagnostics.items() if holds)
    omax = pmax * demanded(pmax, q0, alpha, k)
    fitted = {"q0": q0, "alpha": alpha, "pmax": pmax, "omax": omax, "r_squared": 1 - error / spread}
    return found | fitted | {"verdict": verdict}


def _least_squares(prices: Floats, observed: Floats, k: float, in_logs: bool) -> tuple[float, float, float]:
    """Return alpha x Q0, the curve's height and the squared error.

    Given the product, the best height has a closed form. So one line is searched, from end to end.
    """
    from scipy.optimize import minimize_scalar

    def best(log_steepness: Any) -> tuple[Any, Any]:
        shape = demanded(prices, 1.0, np.exp(log_steepness)[..., None], k)
        if in_logs:
            height = (observed - np.log10(shape)).mean(axis=-1)
            return height, ((observed - np.log10(shape) - height[..., None]) ** 2).sum(axis=-1)
        height = (shape * observed).sum(axis=-1) / (shape**2).sum(axis=-1)
        return height, ((observed - shape * height[..., None]) ** 2).sum(axis=-1)

    grid = np.linspace(math.log(1e-6 / prices.max()), math.log(30 / prices[prices > 0].min()), _GRID)
    place = int(best(grid)[1].argmin())
    bounds = grid[max(place - 1, 0)], grid[min(place + 1, _GRID - 1)]
    found = minimize_scalar(lambda x: best(x)[1], bounds=bounds, method="bounded", options={"xatol": 1e-10})
    height, error = best(found.x)
    return math.exp(found.x), float(height), float(error)
