"""Any Stable-Baselines3 algorithm as an agent."""

import copy
import math
import warnings
from types import MappingProxyType
from typing import Any

import gymnasium as gym
import numpy as np

from agents.base import Agent, Env, Transition
from agents.sb3 import algorithms, interface, private
from agents.sb3.presets import CHAMBER_REWARD_SCALE, preset
from motivcore import checks
from motivcore.tasks import Measure


class SB3Agent(Agent):
    """Learns as it goes, through one call of the algorithm's own `learn`. `model` is the algorithm itself.

    Args:
        algorithm: A zoo name, which brings our preset, or a class, which brings its own defaults.
        reward_scale: Multiplies what the algorithm is paid. It is 1 by default, and less in the chamber.
        settings: Keywords of the algorithm, `policy` among them.
    """

    copies_exactly = False  # a copy loses its place in `learn`
    headline = ("updates",)
    measure_descriptions = MappingProxyType(
        {"updates": Measure(note="the agent made no update, and so learned nothing", noted_at=0)}
    )

    _choice: tuple[Any, Any] | None  # an observation and an action that await `observe`
    _last: Transition | None  # a step that `learn` has yet to hear of

    def __init__(
        self,
        env: Env,
        algorithm: str | type = "ppo",
        *,
        reward_scale: float | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(env, seed=seed)
        kind, in_chamber = algorithms.find(algorithm), interface.is_chamber(env)
        from agents.sb3.learn_adapter import LearnAdapter

        self._observations = interface.Observations(env.observation_space)
        self._actions = interface.actions_of(env, discrete=algorithms.needs_discrete(kind))
        algorithms.check_actions(kind, self._actions.space)
        needs_cost = in_chamber and not env.has_wrapper_attr("time_price")
        self._cost = interface.OpportunityCost() if needs_cost else None

        is_dict = isinstance(self._observations.space, gym.spaces.Dict)
        defaults: dict[str, Any] = {"policy": "MultiInputPolicy" if is_dict else "MlpPolicy", "device": "cpu"}
        if isinstance(algorithm, str):
            defaults |= preset(algorithm, self._actions.space, in_chamber=in_chamber, given=settings)
        usual_scale = defaults.pop("reward_scale", CHAMBER_REWARD_SCALE if in_chamber else 1)
        scale = usual_scale if reward_scale is None else reward_scale
        self._reward_scale = checks.number("reward_scale", scale, above=0)
        # A deep copy, since algorithms edit their policy_kwargs and action noise has a state.
        settings = copy.deepcopy(defaults | algorithms.checked_settings(kind, settings))
        spaces = self._observations.space, self._actions.space
        self._adapter = LearnAdapter(kind, *spaces, int(self.rng.integers(2**31)), settings)
        self._schedules = algorithms.schedules(self.model, settings)
        self._steps_left, self._choice, self._last = math.inf, None, None

    @property
    def model(self) -> Any:
        return self._adapter.model

    @property
    def discount(self) -> float | None:
        return getattr(self.model, "gamma", None)

    @property
    def updates(self) -> int:
        """Stable-Baselines3's own count: gradient steps, or for PPO passes over a rollout."""
        return private.updates(self.model)

    @property
    def time_price(self) -> float:
        """What the agent now charges itself for a second in the chamber."""
        return self._cost.price if self._cost else 0.0

    @property
    def learning_rate(self) -> float:
        return private.learning_rate(self.model)

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        private.set_learning_rate(self.model, checks.number("learning_rate", value, 0))

    def changeable(self) -> list[str]:
        # The other settings are copied into buffers and optimizers when the model is built.
        return ["learning_rate"]

    def begin(self, steps: int | None) -> None:
        """Start a run, or a further stretch of one with all that has been learned.

        Schedules span the steps announced so far. To train in stretches, announce their total first.
        """
        if steps is None:
            self._check_needs_no_budget()
        else:
            steps = checks.integer("steps", steps, 1)
        if self._choice is not None:  # `learn` awaits an outcome that will never come
            self.close()
        if steps is not None:
            self._plan(self.model.num_timesteps + (self._last is not None) + steps)
        self._steps_left = steps or math.inf

    def act(self, observation: Any) -> Any:
        # `learn` needs an action's outcome and the next observation together, so the work is done here.
        if self._choice is not None or not self._steps_left:
            return self._act_aside(observation)
        seen = self._observations.encode(observation)
        if self._last is not None:
            action = self._adapter.resume(self._outcome(self._last, observation), seen)
        else:
            if self._steps_left == math.inf:
                self._check_needs_no_budget()
            action = self._adapter.start(seen)
        if not self._adapter.is_learning:
            raise RuntimeError(f"{type(self.model).__name__}.learn returned before the run's end")
        self._choice, self._last = (observation, self._actions.decode(action)), None
        return self._choice[1]

    def observe(self, transition: Transition) -> None:
        if not self._steps_left:
            raise checks.InputError("This agent's steps are used up; call begin(steps) to give it more")
        if self._choice is None or not (
            _same(self.observation_space, transition.observation, self._choice[0])
            and _same(self.action_space, transition.action, self._choice[1])
        ):
            raise checks.InputError(
                "Stable-Baselines3 learns only from the action that it has just chosen: follow each act with "
                "an observe of that step. To act without learning, use predict; to start over, begin"
            )
        if not math.isfinite(transition.reward):
            raise checks.InputError(f"A step needs a finite reward; got {transition.reward!r}")
        self._steps_left -= 1
        self._choice, self._last = None, transition if self._steps_left else None
        if not self._steps_left:
            self._adapter.pause(self._outcome(transition, transition.next_observation))

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, Any]:
        with self._adapter.globals:
            action, state = self.model.predict(
                self._observations.encode(observation), state, episode_start, deterministic
            )
        return interface.decode_each(self._actions, action), state

    def best_action(self, observation: Any) -> Any:
        return self.predict(observation, deterministic=True)[0]

    def summary(self) -> dict[str, float]:
        return {"updates": self.updates}

    def close(self) -> None:
        self._adapter.stop()
        self._steps_left, self._choice, self._last = 0, None, None

    def _plan(self, total: int) -> None:
        if total <= self._adapter.planned_steps:
            return
        self._adapter.planned_steps = total
        if total < (first := algorithms.steps_before_learning(self.model)):
            warnings.warn(
                f"{type(self.model).__name__} will make no update in its first {total:,} steps: the first "
                f"comes after {first:,}. Lower n_steps or learning_starts, or give it more steps.",
                stacklevel=3,
            )

    def _act_aside(self, observation: Any) -> Any:
        if self._choice is not None and _same(self.observation_space, observation, self._choice[0]):
            return self._choice[1]
        return self.predict(observation)[0]

    def _outcome(self, step: Transition, observation: Any) -> tuple[Any, float, bool, bool]:
        reward = self._cost.charge(step.reward, step.duration) if self._cost else step.reward
        # An env that was reset early has cut its episode short.
        is_cut = step.truncated or not _same(self.observation_space, observation, step.next_observation)
        after = self._observations.encode(step.next_observation)
        return after, reward * self._reward_scale, step.terminated or step.trial_ended, is_cut

    def _check_needs_no_budget(self) -> None:
        if self._schedules:
            raise checks.InputError(
                f"This {type(self.model).__name__} follows a schedule ({', '.join(self._schedules)}), so it "
                "must know how many steps it has. Pass steps= to the run, or call agent.begin(steps)"
            )


def _same(space: gym.Space[Any], one: Any, other: Any) -> bool:
    flatten: Any = gym.spaces.flatten
    return one is other or np.array_equal(flatten(space, one), flatten(space, other))


def _in_zoo(name: str) -> Any:
    def make(env: Env, *, seed: int | None = None, **settings: Any) -> SB3Agent:
        return SB3Agent(env, name, seed=seed, **settings)

    make.__name__ = make.__qualname__ = name
    return make


dqn, ppo, a2c, sac, td3 = map(_in_zoo, ("dqn", "ppo", "a2c", "sac", "td3"))
