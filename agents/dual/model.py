"""The learned model of Ognibene, Fiore & Gu (2019): fading counts of what each action has led to.

The model holds only what has happened. A *transition* (state, action, next state) gets a number when it is
first met, and so does a *link* (predecessor, state). An action's transitions form a chain, as do a state's
links: each holds the number of the next, and 0 ends the chain.

Any agent whose record has these `fields` can call `learn_model`. All zeros is the model at birth, in which
every action is believed to stay in place for nothing.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motivcore import records
from motivcore.checks import InputError
from motivcore.jit import rule

NEW_OUTCOME_COUNT = 5.0
# A probability below this is forgotten, and so is a mean reward below this share of the largest reward met.
# Otherwise a planner waits at a dead goal for a reward of 1e-30, for as long as the float format holds it.
_NEGLIGIBLE = 1e-8
_REWARDS_RECALLED = 32  # for each transition, since some worlds never pay the same twice


def capacity(n_states: int, n_actions: int, max_successors: int) -> int:
    """Return the room for transitions: `max_successors` a state on average, and more in a small world."""
    possible = n_states * n_actions * (n_states + 1)
    return records.padded(min(max(possible + 1, 1_024), max(n_states, 512) * max_successors))


def fields(n_states: int, n_actions: int, max_successors: int) -> list[records.Field]:
    states, actions = records.padded(n_states), records.padded(n_actions)
    room = (capacity(n_states, n_actions, max_successors),)
    links = (min(*room, states * (states + 1)),)
    return [
        ("total_count", "f8", (states, actions)),
        ("mean_reward", "f8", (states, actions)),  # R(s, a)
        ("largest_reward", "f8"),
        ("fading", "f8"),  # the log of the factor by which counts have shrunk since birth
        ("fading_when_tried", "f8", (states, actions)),
        # Transitions. One that ends the episode leads to a state past all others.
        ("n_transitions", "i8"),
        ("first_transition", "u4", (states, actions)),
        ("next_transition", "u4", room),
        ("next_state", "u4", room),
        ("probability", "f8", room),  # P(s' | s, a)
        ("link", "u4", room),  # 0 for a transition that stays in place
        # The latest distinct outcomes, each chained to the one before it of the same transition.
        ("n_outcomes", "i8"),
        ("latest_outcome", "i8", room),
        ("earlier_outcome", "i8", room),
        ("outcome_reward", "f4", room),  # rewards that agree to seven digits count as the same
        # What `summarise` works out for the planner.
        ("n_links", "i8"),
        ("first_link", "u4", (states + 1,)),
        ("next_link", "u4", links),
        ("predecessor", "u4", links),
        ("link_probability", "f8", links),  # max over a of P(s | p, a)
        ("staying_probability", "f8", (states,)),  # max over a of P(s | s, a)
        ("n_moving_actions", "u4", (states,)),
        ("moving_actions", "u4", (states, actions)),
        ("best_staying_reward", "f8", (states,)),
        ("has_reward", "u1", (states,)),  # whether max over a of R(s, a) is other than 0
    ]


@rule
def learn_model(agent: Any, step: Any, reward: float, decay: float) -> None:
    """Shrink all counts by 1 - decay. Then the outcome seen gains 1, or starts at 5 if it is new."""
    state, action = step.state, step.action
    seen = find_transition(agent, state, action, episode_end(agent) if step.terminated else step.next_state)
    gain = NEW_OUTCOME_COUNT if note_outcome(agent, seen, reward) else 1.0
    agent.total_count[state, action] = _faded_count(agent, state, action, decay) + gain
    share = gain / agent.total_count[state, action]
    if agent.probability[seen] < 1 or agent.mean_reward[state, action] != reward:  # else it's as expected
        _update_probabilities(agent, state, action, seen, share)
        _update_mean_reward(agent, state, action, reward, share)
        summarise(agent, state)


@rule
def _faded_count(agent: Any, state: int, action: int, decay: float) -> Any:
    """Shrinking changes no probability, so an action's counts catch up on it when it is next tried."""
    agent.fading += math.log(max(1 - decay, _NEGLIGIBLE**2))
    kept = math.exp(agent.fading - agent.fading_when_tried[state, action])
    agent.fading_when_tried[state, action] = agent.fading
    return kept * agent.total_count[state, action]


@rule
def _update_probabilities(agent: Any, state: int, action: int, seen: int, share: float) -> None:
    """P(s' | s, a) = count of s' / total count, of which this step's gain is `share`."""
    transition = agent.first_transition[state, action]
    while transition:
        probability = agent.probability[transition]
        probability += share * ((transition == seen) - probability)
        agent.probability[transition] = probability if probability > _NEGLIGIBLE else 0.0
        transition = agent.next_transition[transition]


@rule
def _update_mean_reward(agent: Any, state: int, action: int, reward: float, share: float) -> None:
    """R(s, a) = the mean of the outcomes' rewards, weighed by their counts."""
    mean = agent.mean_reward[state, action] + share * (reward - agent.mean_reward[state, action])
    agent.largest_reward = max(agent.largest_reward, abs(reward))
    has_faded = reward == 0 and abs(mean) < _NEGLIGIBLE * agent.largest_reward
    agent.mean_reward[state, action] = 0.0 if has_faded else mean


@rule
def episode_end(agent: Any) -> int:
    return len(agent.first_transition)


@rule
def only_stays(agent: Any, state: int, action: int) -> Any:
    """Whether an action has never led anywhere else."""
    first = agent.first_transition[state, action]
    return (agent.link[first] | agent.next_transition[first]) == 0


@rule
def find_transition(agent: Any, state: int, action: int, next_state: int) -> Any:
    """Return a transition's number. A new one gets the next, with probability 0."""
    known = _known_transition(agent, state, action, next_state)
    if known:
        return known
    new = agent.n_transitions + 1
    if new == len(agent.next_state):
        raise InputError("The agent's model has no room for another transition; raise max_successors")
    if next_state != state:
        agent.link[new] = _find_link(agent, state, next_state)
    agent.next_state[new], agent.next_transition[new] = next_state, agent.first_transition[state, action]
    agent.n_transitions = agent.first_transition[state, action] = new
    return new


@rule
def _known_transition(agent: Any, state: int, action: int, next_state: int) -> Any:
    transition = agent.first_transition[state, action]
    while transition and agent.next_state[transition] != next_state:
        transition = agent.next_transition[transition]
    return transition


@rule
def _find_link(agent: Any, predecessor: int, state: int) -> Any:
    for action in range(agent.n_actions):
        known = _known_transition(agent, predecessor, action, state)
        if known:
            return agent.link[known]
    new = agent.n_links + 1
    agent.predecessor[new], agent.next_link[new] = predecessor, agent.first_link[state]
    agent.n_links = agent.first_link[state] = new
    return new


@rule
def note_outcome(agent: Any, transition: int, reward: float) -> bool:
    """Return whether a transition's reward is new, and note it if so, over the oldest note of all."""
    outcome, room = agent.latest_outcome[transition], len(agent.outcome_reward)
    for _ in range(_REWARDS_RECALLED):
        if outcome <= max(0, agent.n_outcomes - room):  # there is none, or it has been written over
            break
        if agent.outcome_reward[outcome % room] == np.float32(reward):
            return False
        outcome = agent.earlier_outcome[outcome % room]
    new = agent.n_outcomes + 1
    agent.outcome_reward[new % room] = reward
    agent.earlier_outcome[new % room] = agent.latest_outcome[transition]
    agent.n_outcomes = agent.latest_outcome[transition] = new
    return True


@rule
def summarise(agent: Any, state: int) -> None:
    """Bring what the planner reads up to date with a state's probabilities and mean rewards."""
    n_moving, best, best_staying = 0, -math.inf, -math.inf
    for action in range(agent.n_actions):
        best = max(best, agent.mean_reward[state, action])
        if only_stays(agent, state, action):
            best_staying = max(best_staying, agent.mean_reward[state, action])
        else:
            agent.moving_actions[state, n_moving] = action
            n_moving += 1
    agent.n_moving_actions[state], agent.best_staying_reward[state] = n_moving, best_staying
    agent.has_reward[state] = best != 0
    _update_links(agent, state)


@rule
def _update_links(agent: Any, state: int) -> None:
    """Find max over a of P(s' | state, a) for each s'. Link 0 stands for staying in place."""
    moving = agent.moving_actions[state, : agent.n_moving_actions[state]]
    for action in moving:
        transition = agent.first_transition[state, action]
        while transition:
            agent.link_probability[agent.link[transition]] = 0.0
            transition = agent.next_transition[transition]
    agent.link_probability[0] = len(moving) < agent.n_actions
    for action in moving:
        transition = agent.first_transition[state, action]
        while transition:
            link = agent.link[transition]
            agent.link_probability[link] = max(agent.link_probability[link], agent.probability[transition])
            transition = agent.next_transition[transition]
    agent.staying_probability[state] = agent.link_probability[0]


def as_tables(agent: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return P[state, action, next state] and R[state, action]."""
    first = agent.first_transition[: agent.n_states, : agent.n_actions]
    table = np.zeros((*first.shape, agent.n_states + 1))  # the last column takes the ends of episodes
    states, actions = np.nonzero(first == 0)
    table[states, actions, states] = 1
    transitions = first.copy()
    while (going := np.nonzero(transitions))[0].size:
        each = transitions[going]
        table[(*going, np.minimum(agent.next_state[each], agent.n_states))] = agent.probability[each]
        transitions[going] = agent.next_transition[each]
    return table[..., :-1], agent.mean_reward[: agent.n_states, : agent.n_actions].copy()
