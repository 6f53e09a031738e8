"""How a task says what `motivlab.watch` is to show of it. docs/watch.md has an example.

A view holds numbers and no drawing code, so the page and the still figures show the same. NaN is unknown,
and is never drawn as a value.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

Floats = NDArray[Any]


class Series(NamedTuple):
    """Values over time. In the style "steps" each value holds until the next, and "ticks" are for events."""

    name: str
    times: Any
    values: Any
    style: Literal["line", "steps", "dots", "ticks"] = "line"


class Plot(NamedTuple):
    """A panel with time along its foot."""

    title: str
    series: Sequence[Series]
    rows: Sequence[str] = ()  # what the values 0, 1, 2 and so on stand for
    log: bool = False
    note: str = ""


class Map(NamedTuple):
    """A panel of discrete states, with the subject among them. Its tables have a row for each frame."""

    title: str
    places: Floats  # each state's x and y
    radius: float
    names: Sequence[str]
    links: NDArray[Any]  # pairs of states
    labels: Sequence[str] = ()  # written on or under the states, where there is room
    flows: Floats | None = None  # the probability of moving along each link
    values: Floats | None = None  # of each state
    roles: NDArray[Any] | None = None  # of each state, where there are no values
    colours: Mapping[str, str] = {}  # of the roles
    remarks: NDArray[Any] | None = None  # on each state, shown when it is pointed at
    note: str = ""


Panel = Plot | Map


class AgentTables(NamedTuple):
    """What an agent would do in each state at one moment. What it lacks, or can't tell, is None."""

    q: Floats | None  # [state, action]: its learned values. Beside plans, these are the habit's
    plans: Floats | None  # [plan, state, action]: several, since planning is random
    policy: Floats | None  # [state, action]: probabilities


class Recording(NamedTuple):
    """One subject's run. Times count steps or add up durations, and leave out time away."""

    steps: Any  # a DataFrame, as `motivlab.run` records it
    starts: Floats  # of each step
    ends: Floats
    agent: Mapping[str, Floats]  # each of the agent's numbers, after each step
    frames: Sequence[Any]  # what the view's `frame` returned
    frame_times: Floats


class View(NamedTuple):
    """What an env's hook `watch_view()` returns."""

    panels: Callable[[Recording], Sequence[Panel]]
    internals: Sequence[str] = ()  # the agent's numbers that `panels` shows, if the agent has them
    frame: Callable[[AgentTables], Any] | None = None  # called now and then during the run, for maps
    pair: Mapping[str, str] = {}  # what to call the subjects that stand side by side, and each one's measure


def total_reward(run: Recording) -> Plot:
    total = run.steps["reward"].cumsum()
    return Plot("Total reward", [Series("total reward", [0, *run.ends], [0, *total], "steps")])


def events(run: Recording, flags: Mapping[str, str]) -> Plot:
    """Give each flag a row of ticks, under its name in `flags`."""
    times = [run.starts[run.steps[flag].to_numpy(bool)] for flag in flags]
    rows = list(flags.values())
    series = [Series(rows[row], each, [row] * len(each), "ticks") for row, each in enumerate(times)]
    return Plot("Events", series, rows)


def path(run: Recording, names: Sequence[str] = ()) -> Plot:
    states = [*run.steps["state"], run.steps["next_state"].iloc[-1]]
    return Plot("Path: the state at each step", [Series("state", [0, *run.ends], states, "dots")], names)
