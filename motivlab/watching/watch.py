"""Choosing subjects, running them, and laying out their views."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from agents.isolation import own_global_randomness
from agents.registry import Maker
from motivcore import checks
from motivcore.tasks import Task
from motivlab.experiments.draws import MAX_SUBJECTS
from motivlab.experiments.engine import envs, memory
from motivlab.experiments.engine.condition import Condition
from motivlab.experiments.engine.jobs import Job, simulate
from motivlab.experiments.protocols import Change
from motivlab.watching import layout, panels, recording
from motivlab.watching.result import Replay, claimed

MOST_SHOWN = 4
SEARCHED = 200  # subjects among which one is sought by a measure
MOST_FRAMES = 10_000
_FRAMES, _STATE_FRAMES = 150, 4_000  # the default, and its product with a large world's states


def watch(
    env: envs.EnvLike,
    agent: str | Maker,
    *,
    agent_kwargs: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    subject: int | str | Sequence[int | str] | None = None,
    pair: bool = False,
    seed: int = 0,
    steps: int | None = None,
    protocol: Sequence[Change | Mapping[str, Any]] = (),
    record: Sequence[str] = (),
    frames: int | None = None,
    out: str | Path | None = None,
) -> Replay:
    """Show what a subject does and why, on a page with play, pause and a time slider.

    Args:
        env: A Gymnasium id, a function that makes an env, or an env to copy.
        agent: A name in the zoo, a class, a factory, or "module:Class" or "file.py:Class".
        agent_kwargs: The agent's parameters, as in `run`.
        env_kwargs: The env's options, as in `run`.
        subject: Its number in `run`, by default 0; or a yes-or-no measure, such as "stuck", for the first
            subject of which that holds. A list of up to four stands side by side.
        pair: Show the two subjects that the task contrasts: in a maze, a healthy one and a hooked one.
        seed: The seed of the whole run, as in `run`.
        steps: A budget that spans episodes. Without it a run is one episode.
        protocol: `Change`s to make in mid-run.
        record: Further internal values of the agent to plot.
        frames: At how many moments a map's values are taken. By default 150, or fewer in a large world.
        out: A file for the page (.html), or for a still figure (.png, .pdf or .svg).
    """
    given: dict[str, Any] = {"agent_kwargs": agent_kwargs, "env_kwargs": env_kwargs, "protocol": protocol}
    condition = Condition(env, agent, seed=seed, steps=steps, record=True, **given)
    if not isinstance(record, str | list | tuple):
        raise checks.InputError(f"record must be a list of the agent's internal values; got {record!r}")
    names = checks.listed(record)
    with own_global_randomness(None), condition.opened(condition.subjects(range(1))[0]) as (world, learner):
        task = Task(world)
        for name in names:
            size = np.size(getattr(learner, checks.one_of("internal value", name, learner.internals())))
            checks.integer(f"To be plotted, the number of values in {name}", size, 1, panels.MOST_ELEMENTS)
        kinds = _pair(task, subject) if pair else {}
        wanted = list(kinds) or _listed(subject)
        who = _name(agent if isinstance(agent, str) else type(learner).__name__, agent_kwargs)
        where = _name(world.spec.id if world.spec else type(world.unwrapped).__name__, env_kwargs)
        usual = min(_FRAMES, max(10, _STATE_FRAMES // int(getattr(world.observation_space, "n", 1))))
    frames = usual if frames is None else checks.integer("frames", frames, 1, MOST_FRAMES)
    memory.require_room([condition], len(wanted), 1, streaming=False)
    if out is not None:
        claimed(out)
    found = {}
    if sought := [each for each in wanted if isinstance(each, str)]:
        found = _first_with(sought, Condition(env, agent, seed=seed, steps=steps, **given))
    columns, rows, remarks = [], [], set[str]()
    for each in wanted:
        number = found[each] if isinstance(each, str) else each
        recorded = recording.record(condition, number, names, frames)
        heading = f"{kinds[each]}: subject {number}" if each in kinds else f"Subject {number}"
        caption = _caption(recorded.measures, condition.description["headline"])
        if isinstance(each, str):
            caption = f"The first that is {each}. {caption}"
        shown = panels.panels_of(recorded, names)
        columns.append(layout.Column(heading, caption, recorded.run, shown, recorded.windows))
        rows.append(recorded.measures)
        remarks |= recorded.remarks
    clock = layout.clock_for(
        max(each.run.ends[-1] for each in columns),
        is_timed="duration" in rows[0],
        is_in_seconds=task.episode_seconds is not None,
    )
    if task.time_away:
        remarks.add("Time away from the task, such as a night, is left out of the time axis.")
    whole = layout.Layout(f"{who} in {where}, seed {seed}", columns, clock, sorted(remarks))
    replay = Replay(whole, pd.concat(rows, ignore_index=True))
    if out is not None:
        replay.save(out)
    return replay


def _pair(task: Task, subject: Any) -> dict[int | str, str]:
    """Return the measures that mark the task's pair, each with what its subject is called."""
    view = recording.view_of(task, set())
    if subject is not None or not (view and view.pair):
        why = "This env contrasts no pair" if subject is None else "Give pair or subject, and not both"
        raise checks.InputError(f"{why}. For any two, give subject=[0, 1], or --subject 0 --subject 1")
    return {measure: name for name, measure in view.pair.items()}


def _listed(subject: Any) -> list[int | str]:
    listed = (
        list(subject) if isinstance(subject, list | tuple | range) else [0 if subject is None else subject]
    )
    checks.integer("The number of subjects side by side", len(listed), 1, MOST_SHOWN)
    return [
        each if isinstance(each, str) else checks.integer("subject", each, 0, MAX_SUBJECTS - 1)
        for each in listed
    ]


def _first_with(measures: Sequence[str], condition: Condition) -> dict[str, int]:
    """Return the first subject of which each yes-or-no measure holds."""
    condition.check_draws(range(SEARCHED))
    found, size = dict[str, int](), 20 if condition.is_compiled else 1
    for first in range(0, SEARCHED, size):
        table = simulate(Job(condition, range(first, first + size)))["subjects"]
        flags = [name for name, values in table.items() if values.dtype == bool]
        for name in measures:
            if (holds := table[checks.one_of("yes-or-no measure", name, flags)]).any():
                found.setdefault(name, first + int(holds.argmax()))
        if not (missing := [name for name in measures if name not in found]):
            return found
    raise checks.InputError(
        f"None of the first {SEARCHED} subjects is {' or '.join(missing)}. Name subjects by their numbers, "
        "or change the agent's parameters"
    )


def _name(given: str, parameters: Mapping[str, Any] | None) -> str:
    name = given.rpartition(":")[2]
    simple = [
        f"{key}={each}" for key, each in (parameters or {}).items() if isinstance(each, int | float | str)
    ]
    return f"{name} ({', '.join(simple)})" if simple else name


def _caption(measures: pd.DataFrame, headline: Sequence[str]) -> str:
    parts = []
    for name in dict.fromkeys(["reward_rate", *headline, *measures.filter(regex=r"^(env|agent)\.")]):
        value = measures[name].item() if name in measures else math.nan
        if isinstance(value, bool):
            parts.append(f"{name}: {'yes' if value else 'no'}")
        elif isinstance(value, int | float) and not math.isnan(value):
            parts.append(f"{name}: {value:,.0f}" if abs(value) >= 1000 else f"{name}: {value:.3g}")
    return f"Over the whole run, {', '.join(parts)}"
