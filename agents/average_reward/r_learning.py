"""Semi-Markov R-learning (Schwartz 1993) in the chamber, with Q kept as a value plus an advantage."""

import math
from collections.abc import Sequence
from typing import Any

from agents.average_reward import advantages, critic
from agents.average_reward.advantages import advantage, latency_at, peak
from agents.average_reward.learner import FIRST_LATENCY, ChamberLearner, explores, in_range, scattered
from agents.average_reward.pricing import surcharge
from agents.base import parameter
from agents.tabular.base import best_value
from motivcore import records
from motivcore.jit import kernel, rule


@rule
def _survey(me: Any, state: int, features: Any) -> None:
    """Find each action's peak at dopamine's price. Learning reuses the survey that chose the step."""
    price = me.reward_rate + surcharge(me)
    is_known = me.is_surveyed and me.surveyed_state == state and me.surveyed_price == price
    if not (is_known and me.surveyed_features[0] == features[0] and me.surveyed_features[1] == features[1]):
        me.is_surveyed, me.surveyed_state, me.surveyed_price = True, state, price
        me.surveyed_features[0], me.surveyed_features[1] = features[0], features[1]
        for action in range(me.n_actions):
            me.peaks[action], me.places[action] = peak(me, me.curves[state, action], features, price)


@rule
def _aim(me: Any, state: int, action: int) -> Any:
    """Return the best latency, after `_survey`. It takes two tries to see what speed costs."""
    is_known = me.curves[state, action].tries >= 2
    return in_range(me, latency_at(me, me.places[action]) if is_known else FIRST_LATENCY)


@rule
def _most_promising(me: Any, state: int) -> int:
    """Give each action the benefit of the doubt, or one that had bad luck would seldom be tried again."""
    top, best = -math.inf, 0
    for action in range(me.n_actions):
        hope = me.peaks[action] + me.optimism * me.curves[state, action].standard_error
        best += (hope > top) * (action - best)
        top = max(top, hope)
    return best


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        _survey(me, step.state, step.features)
        step.action = me.bout_action if explores(me, step) else _most_promising(me, step.state)
        step.latency = scattered(me, _aim(me, step.state, step.action))


@rule
def _policy_error(me: Any, step: Any, curve: Any, error: float) -> Any:
    """The error of the greedy policy, which is the one that the critic judges.

    Other actions don't count, as in Schwartz's rule, and what the latency's scatter cost is given back.
    """
    _survey(me, step.state, step.features)
    if me.peaks[step.action] < best_value(me, me.peaks):
        return 0.0
    aimed = me.peaks[step.action] + surcharge(me) * latency_at(me, me.places[step.action])
    return error + aimed - advantage(curve, step.features, step.latency, me.reward_rate)


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for me, step in zip(subjects, steps):
        error = critic.appraise(me, step)
        if me.learning_rate > 0:
            if me.age == 0:
                advantages.doubt_everything(me)
            curve = me.curves[step.state, step.action]
            policy_error = _policy_error(me, step, curve, error)
            advantages.learn_haste(curve, step)
            miss = error - advantage(curve, step.features, step.latency, me.reward_rate)
            advantages.learn_outlook(me, curve, step, miss)
            critic.learn(me, step, policy_error)
            me.is_surveyed = False


@kernel
def plan(subjects: Any, states: Any, features: Any, chances: Any, latencies: Any) -> None:
    me = subjects[0]
    for i, state in enumerate(states):
        _survey(me, state, features[i])
        chances[i, _most_promising(me, state)] = 1
        for action in range(me.n_actions):
            latencies[i, action] = _aim(me, state, action)


class RLearningAgent(ChamberLearner):
    """Takes the action and latency with the highest advantage when a second costs k times `reward_rate`.

    Its values and `reward_rate` are what that policy earns, without exploration. k doesn't scale them.
    """

    act_kernel, observe_kernel, plan_kernel = act, observe, plan

    optimism: float = parameter(
        default=1.0, low=0, meaning="Standard errors added to each action's advantage when acting"
    )

    def _fields(self) -> Sequence[records.Field]:
        return [
            *advantages.fields(len(self._search_grid()["grid"])),
            *((name, "f8", (critic.N_ACTIONS,)) for name in ("peaks", "places")),
            ("surveyed_features", "f8", (2,)),
            ("surveyed_price", "f8"),
            ("surveyed_state", "i8"),
            ("is_surveyed", "?"),
            *super()._fields(),
        ]

    def _allocate(self) -> None:
        super()._allocate()
        for name, values in self._search_grid().items():
            self.memory[name] = values

    def _search_grid(self) -> Any:
        return advantages.search_grid(self._chamber.min_latency, self._chamber.max_latency)
