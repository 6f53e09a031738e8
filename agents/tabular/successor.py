"""The successor representation (Dayan 1993), over state-action pairs."""

from collections.abc import Sequence
from typing import Any

from agents.compiled import Table
from agents.tabular.base import TabularAgent, best_value, chance_of, choose, explores, look_up
from motivcore import checks, records
from motivcore.jit import kernel, rule

MAX_OCCUPANCIES = 2**26


@rule
def _evaluate(me: Any, state: int) -> None:
    """Q(s, a) = r(s, a) + sum over s' of M(s, a, s') w(s'), where w is what the policy earns in s'."""
    for action in range(me.n_actions):
        value = me.expected_reward[state, action]
        for later in range(me.n_states):
            value += me.occupancy[state, action, later] * me.state_reward[later]
        me.q[state, action] = value


@rule
def _greedy(me: Any, state: int) -> int:
    _evaluate(me, state)
    best, action = best_value(me, me.q[state]), 0
    while me.q[state, action] < best:
        action += 1
    return action


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        _evaluate(me, step.state)
        look_up(me, step.state)
        step.action = choose(me, explores(me))


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        _evaluate(me, step.state)
        look_up(me, step.state)
        step.probability = chance_of(me, step.action)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        state, action, after = step.state, step.action, step.next_state
        future = 0.0 if step.terminated else me.discount
        me.chosen_value, next_action = me.q[state, action], _greedy(me, after)
        me.prediction_error = step.reward + future * me.q[after, next_action] - me.chosen_value
        for later in range(me.n_states):
            target = future * ((later == after) + me.occupancy[after, next_action, later])
            me.occupancy[state, action, later] += me.learning_rate * (
                target - me.occupancy[state, action, later]
            )
        me.expected_reward[state, action] += me.learning_rate * (
            step.reward - me.expected_reward[state, action]
        )
        me.state_reward[state] = me.expected_reward[state, _greedy(me, state)]


class SuccessorAgent(TabularAgent):
    """Learns where each action leads under the greedy policy, apart from what is earned there.

    A changed reward therefore revalues distant actions at once, while a changed route must be relearned.
    A row of `q` is brought up to date when its state is visited.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    occupancy = Table("n_states", "n_actions", "n_states")  # discounted visits from the next step on

    def _fields(self, states: int, actions: int) -> Sequence[records.Field]:
        checks.integer("The size of the successor matrix", states * actions * states, 1, MAX_OCCUPANCIES)
        return [
            ("occupancy", "f8", (states, actions, states)),
            ("expected_reward", "f8", (states, actions)),
            ("state_reward", "f8", (states,)),
        ]
