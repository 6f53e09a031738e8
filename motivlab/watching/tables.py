"""Asking an agent in mid-run what it would do in every state, without changing what it does next."""

from typing import Any

import numpy as np

from agents.base import Agent
from agents.dual import DualAgent
from agents.isolation import own_global_randomness
from motivcore.checks import InputError
from motivcore.kernels import is_batched
from motivcore.views import AgentTables, Floats
from motivlab.scorecards.copying import copier


def agent_tables(agent: Agent, remarks: set[str]) -> AgentTables:
    """A copy makes the plans and gives the probabilities, so the agent's own random stream stays put."""
    shape = tuple(int(getattr(each, "n", 0)) for each in (agent.observation_space, agent.action_space))
    q = plans = policy = None
    if not all(shape):
        return AgentTables(q, plans, policy)
    with own_global_randomness(0):
        try:
            twin = copier(agent)() if agent.copies_exactly else None
        except Exception as error:  # whatever a user's agent holds, such as an open file
            twin = None
            remarks.add(f"The agent can't be copied, so its values and policy are not shown: {error}")
        if twin is not None:  # first, since some agents bring a row of `q` up to date only when asked
            policy = _policy(twin, shape, remarks)
        if isinstance(table := getattr(twin, "q", None), np.ndarray) and table.shape == shape:
            q = np.array(table, float)
        if isinstance(twin, DualAgent) and (twin.mb_weight > 0 or not is_batched(twin.weigh)):
            plans = _plans(twin, remarks)
    return AgentTables(q, plans, policy)


def _plans(agent: DualAgent, remarks: set[str]) -> Floats | None:
    try:
        return np.array(
            [np.reshape(agent.plan(), agent.q.shape) for _ in range(agent.likelihood_samples)], float
        )
    except Exception as error:  # a subclass's may work only within `act`
        remarks.add(f"No plan is shown for moments at which asking for one raised {type(error).__name__}.")
        return None


def _policy(agent: Any, shape: tuple[int, ...], remarks: set[str]) -> Floats | None:
    try:
        agent.check_probabilities()
    except InputError:
        return None
    policy = np.full(shape, np.nan)
    for state in range(len(policy)):
        try:
            policy[state] = agent.action_probabilities(state + int(agent.observation_space.start))
        except Exception as error:  # the run itself never asks about a state that it hasn't met
            kind = type(error).__name__
            remarks.add(f"No policy is shown for states in which action_probabilities raised {kind}.")
    return policy
