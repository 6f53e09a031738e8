"""The dual agent's rules: explore, or else plan, weigh the plan against the habit and choose; then learn."""

from typing import Any

import numpy as np

from agents.dual.model import learn_model
from agents.dual.planner import make_plan, planned_value
from agents.tabular.base import choose, explores, learn_from_experience, probability_of, q_learning_error
from motivcore import records
from motivcore.jit import kernel, rule
from motivcore.streams import below


def fields(n_actions: int) -> list[records.Field]:
    summed = ("summed_probabilities", "f8", (records.padded(n_actions),))
    return [("is_exploring", "?"), ("main_stream", "u8"), ("n_steps", "i8"), summed]


def weighted_value(mb_weight: Any, planned: Any, habit: Any) -> Any:
    """Q = β Q_MB + (1 - β) Q_MF: the value on which Ognibene et al.'s (2019) agent chooses."""
    return mb_weight * planned + (1 - mb_weight) * habit


_weighted_value = rule(weighted_value)


@rule
def _branch_stream(agent: Any) -> None:
    """Give a plan its own random numbers, so that however many it takes, later draws are the same.

    The step count makes them new at each step of a fit, where nothing else may move the main stream.
    """
    start = below(agent, 2**53) + agent.n_steps
    agent.main_stream, agent.stream = agent.stream, np.uint64(start)


@rule
def _evaluate(agent: Any, state: int, needs_plan: bool) -> None:
    """Work out the values of a state's actions. Those that need a plan that was skipped are NaN."""
    if needs_plan:
        make_plan(agent, agent.planning_budget, agent.discount, agent.planning_temperature)
    for action in range(agent.n_actions):
        habit = agent.q[state, action]
        planned = planned_value(agent, state, action, agent.discount) if needs_plan else np.nan
        agent.habit_values[action], agent.planned_values[action] = habit, planned
        mixed = _weighted_value(agent.mb_weight, planned, habit)
        agent.action_values[action] = mixed if agent.mb_weight > 0 else habit


@rule
def _begin_choice(agent: Any) -> None:
    agent.is_exploring = explores(agent)
    _branch_stream(agent)


@rule
def _end_choice(agent: Any, step: Any) -> None:
    agent.stream = agent.main_stream
    step.action = choose(agent, agent.is_exploring)


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _begin_choice(agent)
        _evaluate(agent, step.state, agent.mb_weight > 0 and not agent.is_exploring)
        _end_choice(agent, step)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    """The habit and the model learn from the same step, and share nothing."""
    for agent, step in zip(subjects, steps):
        learn_from_experience(agent, step, q_learning_error(agent, step))
        learn_model(agent, step, step.reward, agent.model_decay)
        agent.n_steps += 1


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    """The planner is random, so an action's probability is averaged over `likelihood_samples` plans."""
    for agent, step in zip(subjects, steps):
        needs_plan, total = agent.mb_weight > 0, 0.0
        samples = agent.likelihood_samples if needs_plan else 1
        for _ in range(samples):
            if needs_plan:
                _branch_stream(agent)
            _evaluate(agent, step.state, needs_plan)
            if needs_plan:
                agent.stream = agent.main_stream
            total += probability_of(agent, step.action)
        step.probability = total / samples


# The same in pieces, between which `DualAgent` calls a subclass's own `plan` and `weigh`.


@kernel
def begin_choice(subjects: Any, shared: Any, steps: Any) -> None:
    for agent in subjects:
        _begin_choice(agent)


@kernel
def end_choice(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _end_choice(agent, step)


@kernel
def begin_sample(subjects: Any, shared: Any, steps: Any) -> None:
    for agent in subjects:
        _branch_stream(agent)


@kernel
def end_sample(subjects: Any, shared: Any, steps: Any) -> None:
    for agent in subjects:
        agent.stream = agent.main_stream
        for action in range(agent.n_actions):
            agent.summed_probabilities[action] += probability_of(agent, action)


@kernel
def plan_table(subjects: Any, shared: Any, steps: Any) -> None:
    for agent in subjects:
        make_plan(agent, agent.planning_budget, agent.discount, agent.planning_temperature)
        for state in range(agent.n_states):
            for action in range(agent.n_actions):
                agent.planned[state, action] = planned_value(agent, state, action, agent.discount)
