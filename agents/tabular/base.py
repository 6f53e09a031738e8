"""What the value-based agents share: exploration, choice and the temporal-difference update."""

import math
from collections.abc import Sequence
from typing import Any

from agents.base import Env
from agents.compiled import Internal, Setting, Table
from agents.discrete import DiscreteAgent, discrete_sizes
from motivcore import checks, records
from motivcore.jit import kernel, rule
from motivcore.streams import below, uniform, weighted

DEFAULT_EPSILON = 0.1
_ROUNDING = 1e-12  # values reached in a different order differ by less than this share, and are still tied


@rule
def best_value(me: Any, values: Any) -> Any:
    best = values[0]
    for action in range(1, me.n_actions):
        best = max(best, values[action])
    return best


@rule
def _weight(me: Any, action: int, best: float) -> Any:
    """Softmax. At an infinite inverse temperature the best actions share all the weight."""
    gap = me.action_values[action] - best
    if me.inverse_temperature == math.inf:
        return 1.0 * (gap >= -_ROUNDING * abs(best))
    return math.exp(me.inverse_temperature * gap)


@rule
def _weigh(me: Any) -> float:
    best, total = best_value(me, me.action_values), 0.0
    for action in range(me.n_actions):
        me.weights[action] = _weight(me, action, best)
        total += me.weights[action]
    return total


@rule
def explores(me: Any) -> Any:
    return uniform(me) < me.epsilon


@rule
def choose(me: Any, exploring: bool) -> int:
    """Pick any action if exploring, and otherwise one by `action_values`, with ties broken at random."""
    if exploring:
        return below(me, me.n_actions)
    return weighted(me, me.weights, me.n_actions, _weigh(me))


@rule
def chance_of(me: Any, action: int) -> Any:
    """The chance that `explores` and `choose` lead to this action."""
    total = _weigh(me)
    return me.epsilon / me.n_actions + (1 - me.epsilon) * me.weights[action] / total


@rule
def td_error(me: Any, step: Any, next_value: float) -> Any:
    future = 0.0 if step.terminated else me.discount * next_value
    return step.reward + future - me.q[step.state, step.action]


@rule
def q_learning_error(me: Any, step: Any) -> Any:
    return td_error(me, step, best_value(me, me.q[step.next_state]))


@rule
def learn(me: Any, step: Any, error: float) -> None:
    me.q[step.state, step.action] += me.learning_rate * error


@rule
def learn_from_experience(me: Any, step: Any, error: float) -> None:
    """`learn`, leaving a trace for `record`."""
    me.chosen_value, me.prediction_error = me.q[step.state, step.action], error
    learn(me, step, error)


@rule
def look_up(me: Any, state: int) -> None:
    for action in range(me.n_actions):
        me.action_values[action] = me.q[state, action]


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        look_up(me, step.state)
        step.action = choose(me, explores(me))


@kernel
def likelihood(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        look_up(me, step.state)
        step.probability = chance_of(me, step.action)


def _inverse_temperature(name: str, value: Any) -> float:
    return math.inf if value is None or value == math.inf else checks.number(name, value, 0)


class TabularAgent(DiscreteAgent):
    """An agent that acts on a table `q`: epsilon-greedily, or by softmax given an `inverse_temperature`.

    `epsilon` defaults to 0.1, and to 0 under softmax. A subclass supplies `observe_kernel`.
    """

    act_kernel, likelihood_kernel = act, likelihood

    learning_rate = Setting(checks.probability)
    discount = Setting(checks.probability)
    epsilon = Setting(checks.probability)
    inverse_temperature = Setting(_inverse_temperature)

    q = Table("n_states", "n_actions")
    action_values = Table("n_actions")  # what the last choice was made on
    chosen_value = Internal()  # the last action's value in `q`, before learning
    prediction_error = Internal()

    def __init__(
        self,
        env: Env,
        *,
        learning_rate: float = 0.05,
        discount: float = 0.9,
        epsilon: float | None = None,
        inverse_temperature: float | None = None,
        seed: int | None = None,
    ) -> None:
        states, actions = map(records.padded, discrete_sizes(env, self))
        numbers = "learning_rate discount epsilon inverse_temperature chosen_value prediction_error"
        fields = [
            *self._fields(states, actions),
            ("q", "f8", (states, actions)),
            ("action_values", "f8", (actions,)),
            ("weights", "f8", (actions,)),
            *((name, "f8") for name in numbers.split()),
        ]
        super().__init__(env, seed=seed, fields=fields)
        self.learning_rate, self.discount = learning_rate, discount
        self.inverse_temperature = inverse_temperature
        if epsilon is None:
            epsilon = DEFAULT_EPSILON if self.inverse_temperature == math.inf else 0.0
        self.epsilon = epsilon

    def _fields(self, states: int, actions: int) -> Sequence[records.Field]:
        """Return the subclass's own fields, given the padded sizes."""
        return []

    def best_action(self, observation: Any) -> int:
        usual = self.epsilon, self.inverse_temperature
        self.epsilon, self.inverse_temperature = 0, None
        try:
            return self.act(observation)
        finally:
            self.epsilon, self.inverse_temperature = usual
