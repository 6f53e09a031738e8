"""Statistics over subjects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from motivcore import checks
from motivlab.analysis import intervals

_HEADLINE = (
    "reward_rate",
    "score",
    "addicted",
    "addicted_by_doses",
    "neither_visited",
    "presses_per_minute",
    "rewards_per_minute",
    "breakpoint",
    "updates",
)
SHARES = ("addicted", "addicted_by_doses", "neither_visited", "drug_optimal")


def headline(rows: pd.DataFrame) -> list[str]:
    return [name for name in _HEADLINE if name in rows and rows[name].notna().any()]


def _measure(rows: pd.DataFrame, name: str) -> pd.Series:
    return rows[checks.one_of("measure", name, rows.select_dtypes(["number", "bool"]))].astype(float)


def summarise(rows: pd.DataFrame, by: Sequence[str], measures: Sequence[str]) -> pd.DataFrame:
    """Average over subjects: Wilson's interval for yes-or-no measures, and Student's for the rest.

    A measure that some subjects lack gets a `_subjects` column, which counts those that have it.
    """
    by, measures = ([each] if isinstance(each, str) else each for each in (by, measures))
    keys = [rows[checks.one_of("column", name, rows)] for name in by] or [np.zeros(len(rows))]

    def grouped(values: pd.Series) -> "pd.api.typing.SeriesGroupBy":
        return values.groupby(keys, sort=False, dropna=False)

    columns = {"subjects": grouped(rows["subject"]).size()}
    for name in measures:
        values = grouped(_measure(rows, name))
        mean, count = values.mean(), values.count()
        if rows[name].dtype == bool:
            low, high = intervals.wilson(mean, count)
        elif name == "score":
            # The floor and the ceiling are sampled too. This is the delta method for the ratio of means.
            span = rows["optimal_rate"] - rows["random_rate"]
            error = rows["reward_rate"] - rows["random_rate"] - values.transform("mean") * span
            low, high = intervals.student(mean, grouped(error).std() / grouped(span).mean(), count)
        else:
            low, high = intervals.student(mean, values.std(), count)
        columns |= {name: mean, f"{name}_low": low, f"{name}_high": high}
        if (count.gt(0) & count.lt(columns["subjects"])).any():
            columns[f"{name}_subjects"] = count
    return pd.DataFrame(columns).reset_index(drop=not by)


def with_interval(summary: pd.DataFrame, measure: str) -> list[pd.Series]:
    """Return a measure's mean and the two ends of its interval."""
    return [summary[measure], summary[f"{measure}_low"], summary[f"{measure}_high"]]


def readable(summary: pd.DataFrame) -> pd.DataFrame:
    """Fold each measure and its interval into one column of text."""
    table = summary.copy()
    for name in [name for name in summary if f"{name}_low" in summary]:
        rows = zip(table[name], table.pop(f"{name}_low"), table.pop(f"{name}_high"), table["subjects"])
        table[name] = [_as_text(name, *row) for row in rows]
    return table


def _as_text(name: str, mean: float, low: float, high: float, count: int) -> str:
    if np.isnan(mean):
        return ""
    if name == "neither_visited":
        return f"{mean * count:.0f}"
    size = max(abs(mean), high - low) if np.isfinite(low) else abs(mean)
    decimals = (
        0 if size >= 100 else 1 if size >= 10 else max(3, 1 - int(np.log10(size)) if size > 1e-9 else 0)
    )
    form = ".1%" if name in SHARES else f"z.{decimals}f"
    return f"{mean:{form}}" + (f" ({low:{form}} to {high:{form}})" if high - low > 1e-12 else "")


def wins(subjects: pd.DataFrame, by: Sequence[str], measure: str) -> pd.DataFrame:
    """The probability of improvement, over all pairs of subjects. A tie counts half."""
    if not by:
        raise checks.InputError("This result has one condition, and so nothing to beat")
    groups = _measure(subjects, measure).groupby([subjects[name] for name in by], sort=False, dropna=False)
    # Rounded, so that the order in which equal rewards were added can't break a tie.
    values = {", ".join(map(str, key)): np.sort(each.dropna().round(10)) for key, each in groups}

    def beats(ours: np.ndarray, theirs: np.ndarray) -> float:
        beaten = np.searchsorted(theirs, ours, "left") + np.searchsorted(theirs, ours, "right")
        return float(beaten.mean() / 2 / len(theirs)) if len(ours) and len(theirs) else np.nan

    table = [[beats(ours, theirs) for theirs in values.values()] for ours in values.values()]
    return pd.DataFrame(table, index=pd.Index(values, name=", ".join(by)), columns=list(values))
