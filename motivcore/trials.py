"""What a task of separate trials may declare as its `trial_design`, so that real people's data meet it.

Reading files, the standard measures and the standard figure know a task through this alone.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from motivcore.tasks import Columns

Labels = Sequence[str | int]


class Column(NamedTuple):
    """A column of a file with one row a trial. It holds numbers, unless it has `codings`."""

    names: tuple[str, ...]  # what files usually call it
    codings: tuple[Labels, ...] = ()  # the usual labels of its options; the first list that fits is taken
    is_choice: bool = False  # a trial without a value here was missed
    is_needed: bool = True
    may_be_declined: bool = False  # it is needed unless the user states that there is none


class Rows(Protocol):
    """The trials that weren't missed. Labels have become places in their coding, counted from 0."""

    def __contains__(self, name: str) -> bool: ...

    def __getitem__(self, name: str) -> NDArray[Any]: ...

    def is_coded(self, name: str) -> bool:
        """Whether the user said what this column's values stand for."""

    def session_totals(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return, for each row, the sum of the values over its subject's session."""

    def refuse(self, is_wrong: NDArray[Any], name: str, cause: str) -> None:
        """If any row is wrong, raise an error that gives its line, its value in this column and the cause."""

    def warn(self, rows: NDArray[Any], note: str) -> None:
        """If any row is marked, tell the user this about the subjects of those rows."""


class Plot(NamedTuple):
    """The standard figure: each series has one measure for each tick, or one measure by blocks of trials."""

    ylabel: str
    xlabel: str
    series: Mapping[str, Sequence[str]]
    ticks: Sequence[str] = ()
    block: int | None = None  # trials; a measure `x` then has the further columns `x_1`, `x_2`, ...
    chance: float | None = None


class TrialDesign(NamedTuple):
    columns: Mapping[str, Column]
    # For each step of a trial, its `state`, `action`, `reward` and `next_state`, and any further columns.
    to_steps: Callable[[Rows], Sequence[Columns]]
    # The flags that `info` would have had, from which the env's `measures` works. It gets this trial and the
    # one before, each as its first step with the whole trial's reward, and whether no miss lies between them.
    flags: Callable[[Columns, Columns, NDArray[Any]], Columns]
    plot: Plot
    # The env's options that a table of steps settles, such as what a win pays.
    options: Callable[[Columns], dict[str, Any]] = lambda steps: {}
