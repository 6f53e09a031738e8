"""The successor representation (Dayan 1993), over state-action pairs."""

from collections.abc import Sequence
from typing import Any

from agents.kernel_agent import Internal
from agents.tabular.base import ROUNDING, TabularAgent, best_value, choose, explores, look_up, probability_of
from motivcore import checks, records
from motivcore.jit import kernel, rule

MAX_OCCUPANCIES = 2**26


@rule
def _evaluate(agent: Any, state: int) -> None:
    """Q(s, a) = r(s, a) + sum over s' of M(s, a, s') w(s'), where w is what the policy earns in s'."""
    for action in range(agent.n_actions):
        value = agent.expected_reward[state, action]
        for later in range(agent.n_states):
            value += agent.occupancy[state, action, later] * agent.state_reward[later]
        agent.q[state, action] = value


@rule
def _find_greedy(agent: Any, state: int) -> int:
    """List the best actions in `weights`, and return how many tie. They count alike, whatever their order."""
    _evaluate(agent, state)
    best, count = best_value(agent, agent.q[state]), 0
    for action in range(agent.n_actions):
        if agent.q[state, action] >= best - ROUNDING * abs(best):
            agent.weights[count] = action
            count += 1
    return count


@rule
def _greedy_mean(agent: Any, by_action: Any, count: int) -> Any:
    total = 0.0
    for place in range(count):
        total += by_action[int(agent.weights[place])]
    return total / count


@rule
def _learn_occupancy(agent: Any, step: Any, future: float, ties: int) -> None:
    """M(s, a) moves towards future x (a visit to s' + the mean of M(s', a') over the best actions a')."""
    row, share = agent.occupancy[step.state, step.action], agent.learning_rate * future / ties
    own = step.action if step.next_state == step.state else -1  # the row may be among its own targets
    kept = 1 - agent.learning_rate
    for place in range(ties):
        kept += share * (agent.weights[place] == own)
    for later in range(agent.n_states):
        row[later] *= kept
    for place in range(ties):
        if agent.weights[place] != own:
            target = agent.occupancy[step.next_state, int(agent.weights[place])]
            for later in range(agent.n_states):
                row[later] += share * target[later]
    row[step.next_state] += agent.learning_rate * future


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _evaluate(agent, step.state)
        look_up(agent, step.state)
        step.action = choose(agent, explores(agent))


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _evaluate(agent, step.state)
        look_up(agent, step.state)
        step.probability = probability_of(agent, step.action)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        state, action, after = step.state, step.action, step.next_state
        future = 0.0 if step.terminated else agent.discount
        agent.chosen_value, ties = agent.q[state, action], _find_greedy(agent, after)
        agent.prediction_error = step.reward + future * best_value(agent, agent.q[after]) - agent.chosen_value
        _learn_occupancy(agent, step, future, ties)
        agent.expected_reward[state, action] += agent.learning_rate * (
            step.reward - agent.expected_reward[state, action]
        )
        agent.state_reward[state] = _greedy_mean(
            agent, agent.expected_reward[state], _find_greedy(agent, state)
        )


class SuccessorAgent(TabularAgent):
    """Learns where each action leads under the greedy policy, apart from what is earned there.

    A changed reward therefore revalues distant actions at once, while a changed route must be relearned.
    A row of `q` is brought up to date when its state is visited.
    """

    act_kernel, observe_kernel, likelihood_kernel = act, observe, likelihood

    occupancy = Internal("n_states", "n_actions", "n_states")  # discounted visits from the next step on

    def _fields(self) -> Sequence[records.Field]:
        states, actions = self._padded_shape
        checks.integer("The size of the successor matrix", states * actions * states, 1, MAX_OCCUPANCIES)
        return [
            *super()._fields(),
            ("expected_reward", "f8", (states, actions)),
            ("state_reward", "f8", (states,)),
        ]
