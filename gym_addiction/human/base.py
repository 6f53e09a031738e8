"""What the human tasks share: counting trials, options that may change in mid-run, and rendering."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from motivcore import checks, records
from motivcore.env import DiscreteKernelEnv
from motivcore.jit import Kernel, rule
from motivcore.kernels import EnvKernels, batched
from motivcore.options import note_changes, readout
from motivcore.trials import TrialDesign

MAX_TRIALS = 10**9
LARGEST_AMOUNT = 1e12


@rule
def start_session(env: Any, step: Any) -> None:
    env.trials_done, env.state, env.last_choice, env.last_reward = 0, 0, -1, 0.0
    step.next_state, env.info_numbers[0] = 0, 0
    for place in range(len(env.info_flags)):
        env.info_flags[place] = 0


@rule
def finish_step(env: Any, options: Any, step: Any, next_state: int, reward: float) -> None:
    """A trial ends when it comes back to state 0. Every task's first flag says so."""
    step.next_state = env.state = next_state
    step.reward, step.duration = reward, 1.0
    env.info_flags[0], env.info_numbers[0] = next_state == 0, env.trials_done + 1
    if next_state == 0:
        env.trials_done, env.last_reward = env.trials_done + 1, reward
    step.truncated = env.trials_done == options.trials


def numbers(name: str, values: Any, count: int, low: float, high: float) -> list[float]:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(listed, list | tuple) or len(listed) != count:
        raise checks.InputError(f"{name} must list {count} numbers; got {values!r}")
    return [checks.number(f"{name}[{place}]", each, low, high) for place, each in enumerate(listed)]


def win_and_loss(options: Mapping[str, Any]) -> dict[str, float]:
    win, loss = (
        checks.number(name, options[name], -LARGEST_AMOUNT, LARGEST_AMOUNT) for name in ("win", "loss")
    )
    if win <= loss:
        raise checks.InputError(f"win must be more than loss; got {win:g} and {loss:g}")
    return {"win": win, "loss": loss}


class TrialEnv(DiscreteKernelEnv):
    """A subclass's kernels find its options in `shared[0]`, as `_checked` returns them."""

    info_numbers = ("trial",)  # counted from 1
    trial_design: ClassVar[TrialDesign]
    steps_a_trial: ClassVar[int] = 1
    fixed_options: ClassVar[tuple[str, ...]] = ()  # which `configure` can't change
    state_labels: Sequence[str] = ("choice",)

    def __init__(
        self,
        trials: int,
        options: Mapping[str, Any],
        action_labels: Sequence[str],
        kernels: tuple[Kernel, Kernel],
        fields: Sequence[records.Field],
        render_mode: str | None,
    ) -> None:
        self.options, self.action_labels = copy.deepcopy(dict(options)), action_labels
        self._trials = checks.integer("trials", trials, 1, MAX_TRIALS)
        self.episode_steps = self.trials * self.steps_a_trial
        own = [("trials_done", "i8"), ("last_reward", "f8"), ("state", "i4"), ("last_choice", "i4")]
        record = records.subject([*own, *fields, *records.info_fields(len(self.info_flags), numbers=1)])
        made = EnvKernels(record, self._packed(self.options), *kernels)
        super().__init__(made, len(self.state_labels), len(action_labels), render_mode)

    @readout
    def trials(self) -> int:
        return self._trials

    def _checked(self, options: Mapping[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def _packed(self, options: Mapping[str, Any]) -> records.Records:
        values = {"trials": self.trials, **self._checked(options)}
        kinds = [(name, np.asarray(each).dtype, np.shape(each)) for name, each in values.items()]
        return np.array([tuple(values.values())], records.layout(kinds))

    @batched
    def configure(self, **changes: Any) -> None:
        """Change options from the next step on."""
        for name in changes:
            checks.option(
                "option to change", name, [each for each in self.options if each not in self.fixed_options]
            )
        self._share(self._packed(self.options | changes))
        self.options = self.options | copy.deepcopy(changes)
        note_changes(self, changes)

    def _outcomes(self, state: int, action: int) -> list[tuple[float, int, float]]:
        """Return each (probability, next state, reward) of this action in the present trial."""
        raise NotImplementedError

    @property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The present trial's table: `P[state][action]` lists (probability, next state, reward, False)."""
        return {
            state: {
                action: [
                    (float(p), after, float(reward), False)
                    for p, after, reward in self._outcomes(state, action)
                    if p > 0
                ]
                for action in range(len(self.action_labels))
            }
            for state in range(len(self.state_labels))
        }

    def expected_rewards(self, state: int) -> list[float]:
        """Return what each action is worth to the end of the present trial, if the best actions follow."""
        return [
            sum(
                [
                    p * (reward + (after and max(self.expected_rewards(after))))
                    for p, after, reward in self._outcomes(state, action)
                ]
            )
            for action in range(len(self.action_labels))
        ]

    def optimal_action(self, state: int) -> int:
        worth = self.expected_rewards(state)
        return worth.index(max(worth))

    def render(self) -> Any:
        from gym_addiction.human import drawing

        if self.render_mode is None:
            return None
        env = self._kernels.records[0]
        title = f"trial {min(env.trials_done + 1, self.trials)} of {self.trials}"
        title += f"; the last paid {env.last_reward:g}" if env.trials_done else ""
        draw = drawing.as_text if self.render_mode == "ansi" else drawing.as_image
        worth = np.array([self.expected_rewards(state) for state in range(len(self.state_labels))])
        return draw(title, self.state_labels, self.action_labels, worth, env.state)
