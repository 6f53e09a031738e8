"""Semi-Markov R-learning (Schwartz 1993) in the chamber, with Q kept as a value plus an advantage.

Each step moves Q(S, a, tau) towards r - R tau + V(S'). Only greedy steps move V and R.
"""

from collections.abc import Sequence
from typing import Any

from agents.average_reward import advantages, aids, critic
from agents.average_reward.advantages import advantage, latency_at, peak
from agents.average_reward.learner import FIRST_LATENCY, ChamberLearner, explores, in_range, scattered
from agents.average_reward.pricing import surcharge
from motivcore import records
from motivcore.jit import kernel, rule


@rule
def _find_peaks(agent: Any, state: int, features: Any) -> None:
    """Find each action's best latency at dopamine's price. Learning reuses those that chose the step."""
    price, before = agent.reward_rate + surcharge(agent), agent.peaks_features
    are_known = agent.peaks_are_known and agent.peaks_state == state and agent.peaks_price == price
    if not (are_known and before[0] == features[0] and before[1] == features[1]):
        agent.peaks_are_known, agent.peaks_state, agent.peaks_price = True, state, price
        before[0], before[1] = features[0], features[1]
        for action in range(agent.n_actions):
            curve = agent.curves[state, action]
            agent.peaks[action], agent.places[action] = peak(agent, curve, features, price)


@rule
def _greedy_action(agent: Any) -> int:
    """The maximum of Niv et al.'s Eq. 1, after `_find_peaks`."""
    top, best = agent.peaks[0], 0
    for action in range(1, agent.n_actions):
        best += (agent.peaks[action] > top) * (action - best)  # no branch: the winner is hard to predict
        top = max(top, agent.peaks[action])
    return best


@rule
def _best_latency(agent: Any, state: int, action: int) -> Any:
    """After `_find_peaks`. It takes two tries to see what speed costs."""
    is_known = agent.curves[state, action].tries >= 2
    return in_range(agent, latency_at(agent, agent.places[action]) if is_known else FIRST_LATENCY)


@kernel
def act(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        _find_peaks(agent, step.state, step.features)
        is_exploring = explores(agent, step, agent.steady_steps)
        step.action = agent.bout_action if is_exploring else _greedy_action(agent)
        aim = _best_latency(agent, step.state, step.action)
        share = 1.0 if is_exploring else aids.narrowing(agent, agent.curves[step.state, step.action], aim)
        step.latency = scattered(agent, aim, share * agent.latency_spread)


@rule
def _greedy_error(agent: Any, step: Any, curve: Any, error: float) -> Any:
    """Schwartz's rule: the critic judges the greedy policy, so the errors of other actions don't count."""
    _find_peaks(agent, step.state, step.features)
    if agent.peaks[step.action] < agent.peaks[_greedy_action(agent)]:
        return 0.0
    aimed = agent.peaks[step.action] + surcharge(agent) * latency_at(agent, agent.places[step.action])
    taken = advantage(curve, step.features, step.latency, agent.reward_rate)
    return error + aids.cost_of_scatter(aimed, taken)


@rule
def _learn_advantage(agent: Any, step: Any, curve: Any, error: float) -> Any:
    """Move A(S, a, tau) towards the TD error, and so Q towards r - R tau + V(S'). Return Q's miss."""
    advantages.learn_vigor_cost(curve, step.latency, aids.sign_of_effort(step, error))
    miss = error - advantage(curve, step.features, step.latency, agent.reward_rate)
    advantages.learn_benefit(agent, curve, step, miss)
    agent.peaks_are_known = False
    return miss


@kernel
def observe(subjects: Any, shared: Any, steps: Any) -> None:
    for agent, step in zip(subjects, steps):
        error = critic.prediction_error(agent, step)
        if agent.learning_rate > 0:
            if agent.steady_steps == 0:
                advantages.restart(agent)
            curve = agent.curves[step.state, step.action]
            greedy_error = _greedy_error(agent, step, curve, error)
            # Q's miss shows a change in the world. V's would show the agent's own change of dopamine too.
            aids.keep_track(agent, step, _learn_advantage(agent, step, curve, error))
            critic.learn(agent, step, greedy_error)


@kernel
def plan(subjects: Any, states: Any, features: Any, probabilities: Any, latencies: Any) -> None:
    agent = subjects[0]
    for i, state in enumerate(states):
        _find_peaks(agent, state, features[i])
        probabilities[i, _greedy_action(agent)] = 1
        for action in range(agent.n_actions):
            latencies[i, action] = _best_latency(agent, state, action)


class RLearningAgent(ChamberLearner):
    """Takes the action and latency with the highest advantage when a second costs k times `reward_rate`.

    Its values and `reward_rate` are what that policy earns, without exploration. k doesn't scale them.
    """

    act_kernel, observe_kernel, plan_kernel = act, observe, plan

    def _fields(self) -> Sequence[records.Field]:
        return [
            *advantages.fields(len(self._search_grid()["grid"])),
            *((name, "f8", (critic.N_ACTIONS,)) for name in ("peaks", "places")),
            ("peaks_features", "f8", (2,)),
            ("peaks_price", "f8"),
            ("peaks_state", "i8"),
            ("peaks_are_known", "?"),
            *super()._fields(),
        ]

    def _allocate(self) -> None:
        super()._allocate()
        for name, values in self._search_grid().items():
            self.memory[name] = values

    def _search_grid(self) -> Any:
        return advantages.search_grid(self._chamber.min_latency, self._chamber.max_latency)
