"""Early interrupted stochastic prioritized sweeping: Algorithm 1 of Ognibene, Fiore & Gu (2019).

The paper omits the algorithm's body, so the steps are those of the authors' public model. Any agent whose
record has these `fields` and the model's can call `make_plan`, and then read `planned_value`.
"""

from typing import Any

from agents.dual import priorities
from agents.dual.model import only_stays
from agents.dual.priorities import NO_STATE, draw, raise_priority, reset_priorities, zero_priority
from motivcore import records
from motivcore.jit import rule


def fields(n_states: int, n_actions: int) -> list[records.Field]:
    states, actions = records.padded(n_states), records.padded(n_actions)
    return [
        ("value", "f8", (states + 1,)),  # V. The last is that of an episode's end, and stays 0
        ("was_backed_up", "u1", (states,)),
        # From each state's latest backup: V as it was before, and Q of the actions that can move.
        ("earlier_value", "f8", (states,)),
        ("planned", "f8", (states, actions)),
        *priorities.fields(states),
    ]


@rule
def make_plan(agent: Any, budget: int, discount: float, temperature: float) -> None:
    """Algorithm 1: start from V = 0 and H = 1, then draw `budget` states and back each up."""
    for state in range(len(agent.was_backed_up)):
        agent.value[state], agent.was_backed_up[state] = 0.0, False
    reset_priorities(agent, temperature, agent.has_reward)
    while budget > 0:
        state, budget = draw(agent, budget)  # step 1
        if state != NO_STATE:
            change = _back_up(agent, state, discount)  # step 2
            _pass_back(agent, state, change)  # step 3


@rule
def _action_value(agent: Any, state: int, action: int, discount: float) -> Any:
    """Bellman's equation: Q(s, a) = R(s, a) + discount * sum over s' of P(s' | s, a) V(s')."""
    future, transition = 0.0, agent.first_transition[state, action]
    while transition:
        for _ in range(2):  # most actions then take one pass, which is faster; transition 0 adds nothing
            future += agent.probability[transition] * agent.value[agent.next_state[transition]]
            transition = agent.next_transition[transition]
    return agent.mean_reward[state, action] + discount * future


@rule
def _back_up(agent: Any, state: int, discount: float) -> Any:
    """Step 2: V(s) = max over a of Q(s, a). Return the size of the change in V(s)."""
    earlier = agent.value[state]
    # Of the actions that only stay in place, none but the best paid can be the best.
    best = agent.best_staying_reward[state] + discount * earlier
    for i in range(agent.n_moving_actions[state]):
        action = agent.moving_actions[state, i]
        agent.planned[state, action] = value = _action_value(agent, state, action, discount)
        best = max(best, value)
    agent.value[state], agent.earlier_value[state], agent.was_backed_up[state] = best, earlier, True
    return abs(best - earlier)


@rule
def _pass_back(agent: Any, state: int, change: float) -> None:
    """Step 3: H(s) = 0, then H(p) = max(H(p), change * max over a of P(s | p, a)) for all p, s included."""
    zero_priority(agent, state)
    raise_priority(agent, state, change * agent.staying_probability[state])
    link = agent.first_link[state]
    while link:
        raise_priority(agent, agent.predecessor[link], change * agent.link_probability[link])
        link = agent.next_link[link]


@rule
def planned_value(agent: Any, state: int, action: int, discount: float) -> Any:
    """Q(s, a) as the last plan left it."""
    if agent.is_fresh[state]:  # the budget ran out before it was drawn
        return 0.0
    if not agent.was_backed_up[state]:  # it was drawn only while all that follows it was worth 0
        return agent.mean_reward[state, action]
    if only_stays(agent, state, action):
        return agent.mean_reward[state, action] + discount * agent.earlier_value[state]
    return agent.planned[state, action]
