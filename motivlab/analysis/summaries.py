"""Statistics over subjects."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from motivcore import checks
from motivlab.analysis import intervals
from motivlab.analysis.measures import described, is_share

_SAME = 1e-10  # values that differ by less than this share of their usual size differ only by rounding


def _measures(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    allowed = list(map(str, rows.select_dtypes(["number", "bool"])))
    return rows[[checks.one_of("measure", name, allowed) for name in dict.fromkeys(names)]].astype(float)


def summarise(rows: pd.DataFrame, by: Sequence[str], measures: Sequence[str]) -> pd.DataFrame:
    """Average over subjects: Wilson's interval for yes-or-no measures, and Student's for the rest.

    A subject with several rows in a group counts once, by their mean. An interval stops at what the measure
    can be. A measure that some subjects lack gets a `_subjects` column, which counts those that have it.
    """
    by, measures = checks.listed(by), checks.listed(measures)
    if "subject" not in rows:
        raise checks.InputError(
            "Intervals are over subjects, and this table has no column 'subject'. Rename yours or, if each "
            f"row is another subject, use rows.assign(subject=range(len(rows))). It has {list(rows.columns)}"
        )
    keys = [rows[checks.one_of("column", name, map(str, rows))] for name in by] or [np.zeros(len(rows))]
    is_scored = "score" in measures and {"random_rate", "optimal_rate"} <= set(rows)
    needed = [*measures, *(["reward_rate", "random_rate", "optimal_rate"] if is_scored else [])]
    values = _measures(rows, needed)
    by_subject = values.groupby([*keys, rows["subject"]], sort=False, dropna=False, observed=True)
    if is_repeated := by_subject.ngroups < len(rows):
        values = by_subject.mean()
        keys = [values.index.get_level_values(level) for level in range(len(keys))]

    # Grouping is the slow part, so it is done once for all the measures.
    groups, shares = values.groupby(keys, sort=False, dropna=False, observed=True), []
    sizes, means, sds, counts = groups.size(), groups.mean(), groups.std(), groups.count()
    columns = {"subjects": sizes.to_numpy()}
    for name in measures:
        mean, sd, count = (each[name].to_numpy() for each in (means, sds, counts))
        if name == "score" and is_scored:
            sd = _score_sd(values, groups.ngroup().to_numpy(), mean)
        if rows[name].dtype == bool and not is_repeated:
            low, high = intervals.wilson(mean, count)
            shares.append(name)
        else:
            low, high = intervals.student(mean, sd, count)
        measure = described(rows, name)
        columns[name] = mean
        columns[f"{name}_low"] = low if measure.low is None else np.maximum(low, measure.low)
        columns[f"{name}_high"] = high if measure.high is None else np.minimum(high, measure.high)
        if ((count > 0) & (count < columns["subjects"])).any():
            columns[f"{name}_subjects"] = count
    summary = pd.DataFrame(columns, sizes.index).reset_index(drop=not by)
    summary.attrs = rows.attrs | {"shares": "\n".join(shares)}
    return summary


def _score_sd(values: pd.DataFrame, group: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The floor and the ceiling are sampled too. This is the delta method for the ratio of means."""
    span = values["optimal_rate"] - values["random_rate"]
    error = values["reward_rate"] - values["random_rate"] - scores[group] * span
    return np.asarray(error.groupby(group).std() / span.groupby(group).mean())


def with_interval(summary: pd.DataFrame, measure: str) -> list[pd.Series]:
    """Return a measure's mean and the two ends of its interval."""
    return [summary[measure], summary[f"{measure}_low"], summary[f"{measure}_high"]]


def readable(summary: pd.DataFrame) -> pd.DataFrame:
    """Fold each measure and its interval into one column of text."""
    table = {name: column.array for name, column in summary.items()}
    for name in [name for name in summary if f"{name}_low" in summary]:
        rows = list(zip(table[name], table.pop(f"{name}_low"), table.pop(f"{name}_high")))
        if not is_share(summary, name):
            # A mean that is zero but for rounding is judged beside the rest of its column.
            noise = _SAME * summary[name].abs().max()
            table[name] = [_as_text(*row, _form(*row, noise)) for row in rows]
        elif described(summary, name).counted:
            table[name] = [f"{count:.0f}" for count in table[name] * table["subjects"]]
        else:
            table[name] = [_as_text(*row, ".1%") for row in rows]
    return pd.DataFrame(table, summary.index)


def _form(mean: float, low: float, high: float, noise: float) -> str:
    """Return a format that shows at least two digits, in any unit."""
    size = max(abs(mean), high - low) if np.isfinite(low) else abs(mean)
    if not noise < size < math.inf:
        return "z.3f"
    if size < 1e-4:
        return ".2e"
    return f"z.{0 if size >= 100 else 1 if size >= 10 else max(3, 1 - math.floor(math.log10(size)))}f"


def _as_text(mean: float, low: float, high: float, form: str) -> str:
    if np.isnan(mean):
        return ""
    return f"{mean:{form}}" + (f" ({low:{form}} to {high:{form}})" if high - low > _SAME * abs(mean) else "")


def wins(subjects: pd.DataFrame, by: Sequence[str], measure: str) -> pd.DataFrame:
    """The probability of improvement, over all pairs of subjects. A tie counts half."""
    if not by:
        raise checks.InputError("This result has one condition, and so nothing to beat")
    scores = _measures(subjects, [measure])[measure]
    # Rounded, so that the order in which equal rewards were added can't break a tie.
    usual = scores[scores != 0].abs().median()
    scores = (scores / (usual * _SAME)).round() if usual > 0 else scores
    groups = scores.groupby([subjects[name] for name in by], sort=False, dropna=False)
    values = {", ".join(map(str, key)): np.sort(each.dropna()) for key, each in groups}

    def beats(ours: np.ndarray, theirs: np.ndarray) -> float:
        beaten = np.searchsorted(theirs, ours, "left") + np.searchsorted(theirs, ours, "right")
        return float(beaten.mean() / 2 / len(theirs)) if len(ours) and len(theirs) else np.nan

    table = [[beats(ours, theirs) for theirs in values.values()] for ours in values.values()]
    return pd.DataFrame(table, index=pd.Index(values, name=", ".join(by)), columns=list(values))
