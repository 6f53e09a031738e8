"""Covariates, checked and coded as the columns of a regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from motivcore import checks
from motivcore.checks import InputError
from motivcore.reading.sheets import key
from motivlab.fitting import tables
from motivlab.fitting.models import Subject, title
from motivlab.fitting.optimiser import Floats

# Columns, or a mapping from each to the level that the others are compared with, or to None.
Covariates = str | Sequence[str] | Mapping[str, Any] | None

MOST_TERMS = 50
_SPARE_SUBJECTS = 2  # beyond the number of terms, from which to tell the spread
_COLLINEAR = 1e-3  # what is left of a term's SD, once the others have explained what they can


@dataclass
class Design:
    values: pd.DataFrame  # the covariates of each subject or separate session, those left out too
    rows: list[int]  # which of them are fitted
    owner: Any  # for those, the number of the subject
    terms: list[str]
    matrix: Floats
    groupings: list[str]  # the covariates that have levels
    notes: list[str]


def design(table: pd.DataFrame, subjects: Sequence[Subject], covariates: Covariates) -> Design:
    if faulty := next((each for each in subjects if each.problem and not each.is_too_short), None):
        raise InputError(f"Subject {title(faulty)} can't be fitted: {faulty.problem}")
    rows = [number for number, each in enumerate(subjects) if not each.problem]
    owner = pd.factorize(pd.Series([subjects[row].labels["subject"] for row in rows]))[0]
    stated = {_column(table, name): first for name, first in _stated(covariates).items()}
    values = covariates_of(table, subjects, list(stated))
    columns, groupings, notes = {"mean": np.ones(len(rows))}, [], []
    for name, first in stated.items():
        own = values[name].iloc[rows]
        if own.isna().any():
            raise InputError(
                f"{name} is missing for subject {title(subjects[own.isna().idxmax()])} "
                f"({own.isna().sum():,} in all). Fill it in, or leave out those subjects or that covariate"
            )
        if own.nunique() < 2:
            raise InputError(f"{name} is {own.iloc[0]} for everyone, so it can explain nothing; leave it out")
        numbers = None if first is not None or key(name) == "group" else _numbers(own, subjects)
        if numbers is None:
            first, *others = _levels(values[name], own, owner, first)
            columns |= {f"{name}[{level}]": (own == level).to_numpy(float) for level in others}
            groupings.append(name)
            notes.append(f"Each {name} is compared with {first}, and a mean is that of {first}.")
        else:
            columns[name] = numbers - numbers.mean()
            notes.append(f"The effect of {name} is that of 1 more, and a mean is at {numbers.mean():.4g}.")
    if len(columns) > MOST_TERMS:
        raise InputError(f"The covariates make {len(columns):,} terms, and a group fit takes {MOST_TERMS}")
    _refuse_too_few(columns, owner)
    _refuse_collinear(columns)
    return Design(
        values, rows, owner, list(columns), np.column_stack(list(columns.values())), groupings, notes
    )


def covariates_of(table: pd.DataFrame, subjects: Sequence[Subject], names: Sequence[str]) -> pd.DataFrame:
    """Return these columns of the table, with one row for each subject or separate session."""
    names = [_column(table, name) for name in names]
    unit = tables.numbered(table, list(subjects[0].labels))
    return pd.DataFrame(
        {name: _one_each(table[name], unit, subjects) for name in names}, range(len(subjects))
    )


def _column(table: pd.DataFrame, name: str) -> str:
    """The readers turn a file's "Age" into "age", so either spelling finds it."""
    names = [each for each in table if each != "subject"]
    alike = [each for each in names if key(each) == key(name)]
    found: str = checks.one_of("covariate", alike[0] if len(alike) == 1 else name, names)
    return found


def _stated(covariates: Covariates) -> dict[str, Any]:
    if not isinstance(covariates, str | list | tuple | Mapping | None):
        raise InputError(
            f"covariates must name columns of the table, as in ['group']; got {covariates!r:.80}"
        )
    listed = [covariates] if isinstance(covariates, str) else covariates or []
    stated = dict(listed) if isinstance(listed, Mapping) else dict.fromkeys(listed)
    if taken := stated.keys() & {"mean", "spread", "session_spread", "model", "verdict", "remarks"}:
        raise InputError(f"The results use the name {min(taken)} themselves; rename that covariate's column")
    return stated


def _one_each(column: pd.Series, unit: Any, subjects: Sequence[Subject]) -> pd.Series:
    """A value may stand on only some of a subject's rows, but there can't be two."""
    grouped = column.mask(tables.is_blank(column)).groupby(unit)
    if (counts := grouped.nunique()).max() > 1:
        subject, (one, other, *_) = (
            subjects[counts.idxmax()],
            grouped.get_group(counts.idxmax()).dropna().unique(),
        )
        raise InputError(
            f"{column.name} is both {one} and {other} for subject {title(subject)}. "
            + (
                "It must be constant within a session"
                if len(subject.labels) > 1
                else "If it varies between sessions, number them in a column called session, and say "
                "sessions='separate' (--sessions). If these are two people, give them different names"
            )
        )
    return grouped.first()


def _numbers(values: pd.Series, subjects: Sequence[Subject]) -> Floats | None:
    """Return None for a covariate that has levels."""
    if isinstance(values.dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(values) == "boolean":
        return None
    numbers = tables.numbers(values)
    if (is_number := np.isfinite(numbers)).mean() <= 0.5:
        return None
    if not is_number.all():
        odd = title(subjects[values.index[is_number.argmin()]])
        raise InputError(
            f"{values.name} holds numbers, but subject {odd} has "
            f"{values.iloc[is_number.argmin()]!r}. Mend it or, if they are groups, name the first, as in "
            f"covariates={{{values.name!r}: {str(values.iloc[0])!r}}}"
        )
    return numbers


def _levels(everyone: pd.Series, values: pd.Series, owner: Any, first: Any) -> list[Any]:
    """The first is the one that was named, or else the first category, or else the table's first."""
    is_ordered = isinstance(values.dtype, pd.CategoricalDtype) or pd.api.types.infer_dtype(values) in (
        "boolean",
        "integer",
        "floating",
    )
    levels: list[Any] = (
        (values.sort_values() if is_ordered else everyone[everyone.isin(values)]).drop_duplicates().tolist()
    )
    spelt: dict[str, Any] = {}
    for level in levels:
        if (twin := spelt.setdefault(str(level).strip().casefold(), level)) != level:
            raise InputError(f"{values.name} has both {twin!r} and {level!r}; spell each group in one way")
    sizes = pd.Series(owner).groupby(values.to_numpy(object), sort=False).nunique()
    if sizes.min() < 2:
        raise InputError(
            f"Only one subject has the {values.name} {sizes.idxmin()!r}, and a group needs two. Leave "
            "that subject out, or join it to another group"
        )
    if first is None:
        return levels
    by_name = {str(level): level for level in levels}
    first = (
        first if first in levels else by_name[checks.one_of(f"level of {values.name}", str(first), by_name)]
    )
    return sorted(levels, key=lambda level: level != first)


def _refuse_too_few(columns: Mapping[str, Floats], owner: Any) -> None:
    between = sum(pd.Series(each).groupby(owner).nunique().max() == 1 for each in columns.values())
    if owner.max() + 1 < between + _SPARE_SUBJECTS:
        raise InputError(
            f"A group fit of {', '.join(columns)} needs {between + _SPARE_SUBJECTS} subjects, and has "
            f"{owner.max() + 1}. Use fewer covariates, or fit each subject by itself"
        )


def _refuse_collinear(columns: Mapping[str, Floats]) -> None:
    names = list(columns)[1:]
    standard = np.array([(columns[name] - columns[name].mean()) / columns[name].std() for name in names]).T
    for place in range(1, len(names)):
        weights = np.linalg.lstsq(standard[:, :place], standard[:, place])[0]
        if (standard[:, place] - standard[:, :place] @ weights).std() < _COLLINEAR:
            others = [name for name, weight in zip(names, weights) if abs(weight) > _COLLINEAR]
            raise InputError(
                f"{names[place]} is collinear with {' and '.join(others)}: it follows from them, so their "
                "effects can't be told apart. Leave one out"
            )
