"""Leading an agent's own code through a subject's choices, to learn how likely it finds them."""

import contextlib
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from agents.base import Agent, Env, Transition
from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import LINKED, kernel, linked
from motivcore.kernels import AgentKernels
from motivlab.fitting import tables
from motivlab.fitting.choices.histories import History
from motivlab.fitting.optimiser import Floats
from motivlab.fitting.parallel import Pulse

# A choice that the agent rules out is given this probability, so that a search can still tell bad from worse.
FLOOR = 1e-150
_SECONDS_A_CALL = 0.1  # compiled code can't see Ctrl-C

likelihood = observe = LINKED


@kernel
def _replay(agent: Any, steps: Any, choices: Any, cues: Any, output: Any) -> None:
    """Each candidate has an equal share of `agents`, whose probabilities are averaged."""
    (agents, shared), (logs, products, probabilities) = agent, output
    paths = len(agents) // len(logs)
    for now in range(len(choices)):
        choice = choices[now]
        for step in steps:
            step.state, step.action, step.next_state = choice.state, choice.action, choice.next_state
            step.reward, step.duration = choice.reward, choice.duration
            for k in range(cues.shape[1]):
                step.cues[k] = cues[now, k]
            step.terminated, step.truncated = choice.terminated, choice.truncated
            step.trial_ended = choice.trial_ended
        likelihood(agents, shared, steps)
        for index in range(len(logs)):
            probability = steps[index * paths].probability
            if paths > 1:
                for path in range(1, paths):
                    probability += steps[index * paths + path].probability
                probability /= paths
            probabilities[now] = probability = probability if probability > FLOOR else FLOOR
            products[index] *= probability
            if products[index] <= FLOOR:  # a logarithm at every step would cost as much as the rest
                logs[index] += math.log(products[index])
                products[index] = 1.0
        observe(agents, shared, steps)


class CompiledReplay:
    """Replays a batch of candidates side by side. `probabilities` holds those of the last one."""

    def __init__(self, kernels: AgentKernels, history: History, cues: Sequence[str]) -> None:
        assert kernels.likelihood is not None
        self._choices, self._shared, self._pace = history.choices, kernels.shared, 1024.0
        self._cues = np.empty((len(history.choices), len(cues)))
        for place, name in enumerate(cues):
            self._cues[:, place] = tables.numbers(pd.Series(history.info[name], name=name))
            if not np.isfinite(self._cues[:, place]).all():
                raise InputError(f"Column {name!r} of subject {history.subject} must hold flags or numbers")
        self.probabilities, steps = np.empty(len(history.choices)), np.zeros(1, records.STEP)
        like = kernels.records, kernels.shared, steps
        data = like[:2], steps, self._choices, self._cues, (self.probabilities,) * 3
        parts = {"likelihood": (kernels.likelihood, like), "observe": (kernels.observe, like)}
        self._entry = linked(_replay, parts, data)

    def __call__(self, agents: records.Records, paths: int, pulse: Pulse) -> Floats:
        """Return each candidate's log-likelihood."""
        steps, done = np.zeros(len(agents), records.STEP), 0
        logs, products = np.zeros(len(agents) // paths), np.ones(len(agents) // paths)
        while done < len(self._choices):
            piece, began = self._choices[done : done + 1 + int(self._pace / len(agents))], time.perf_counter()
            self._entry(
                (agents, self._shared),
                steps,
                piece,
                self._cues[done:],
                (logs, products, self.probabilities[done:]),
            )
            self._pace = len(piece) * len(agents) * _SECONDS_A_CALL / (time.perf_counter() - began + 1e-6)
            done += len(piece)
            pulse()
        return logs + np.log(products)


def transitions(history: History, env: Env) -> list[Transition]:
    first_state, first_action = (
        int(getattr(each, "start", 0)) for each in (env.observation_space, env.action_space)
    )
    choices, names = history.choices, list(history.info)
    rows = zip(*(each.tolist() for each in history.info.values())) if names else [()] * len(choices)
    infos: list[Mapping[str, Any]] = [dict(zip(names, row)) for row in rows]
    columns = (
        choices["state"] + first_state,
        choices["action"] + first_action,
        choices["reward"],
        choices["next_state"] + first_state,
        choices["terminated"],
        choices["truncated"],
    )
    return list(map(Transition._make, zip(*(each.tolist() for each in columns), infos)))


def plain_probabilities(agent: Agent, steps: Sequence[Transition], pulse: Pulse) -> Floats:
    """Return the probability that a fresh agent gives to each choice, through its Python methods."""
    ask, observe, rows = agent.action_probabilities, agent.observe, []  # type: ignore[attr-defined]
    with contextlib.closing(agent):
        agent.begin(len(steps))
        for first in range(0, len(steps), 256):
            pulse()
            for step in steps[first : first + 256]:
                rows.append(np.array(ask(step.observation), float))  # a copy: the agent may reuse its array
                observe(step)
    count, first_action = (getattr(agent.action_space, name, 0) for name in ("n", "start"))
    table = np.array(rows) if all(row.shape == (count,) for row in rows) else np.full((len(rows), 1), -1.0)
    if (wrong := (table < 0).any(axis=1) | (abs(table.sum(axis=1) - 1) > 1e-5)).any():
        raise InputError(
            f"{type(agent).__name__}.action_probabilities must give {count} probabilities that add up to 1; "
            f"at step {wrong.argmax()} it gave {rows[wrong.argmax()]}"
        )
    probabilities: Floats = table[np.arange(len(steps)), [step.action - first_action for step in steps]]
    return probabilities
