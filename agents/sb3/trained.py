"""A model that was trained elsewhere, as an agent that no longer learns."""

import copy
import pickle
from typing import Any

import gymnasium as gym

from agents.base import Agent, Env, Transition
from agents.sb3 import algorithms, interface
from motivcore.checks import InputError


class Frozen:
    """An entrant for `run` or `compare`: a Stable-Baselines3 model's policy as it stands now."""

    def __init__(self, model: Any, *, deterministic: bool = True) -> None:
        if not isinstance(model, algorithms.library().common.base_class.BaseAlgorithm):
            raise InputError(f"Frozen needs a Stable-Baselines3 model, such as PPO.load(path); got {model!r}")
        from cloudpickle import dumps

        normalizer = model.get_vec_normalize_env()
        # An on-policy model keeps its unnormalized observations only under VecNormalize.
        if normalizer is None and hasattr(model, "rollout_buffer") and model._last_original_obs is not None:
            raise InputError(
                "This model was trained under VecNormalize, whose statistics are not in its file. "
                f"Load it with {type(model).__name__}.load(path, env=VecNormalize.load(...))"
            )
        # Through pickle, since a policy that has just been trained holds tensors that deepcopy refuses.
        self.policy = pickle.loads(dumps(model.policy))
        self.pickled_normalizer = dumps(normalizer)  # once unpickled, it can't be pickled again for workers
        self.deterministic = deterministic
        self.__name__ = f"frozen {type(model).__name__}"

    def __call__(self, env: Env, *, seed: int | None = None) -> Agent:
        return FrozenAgent(env, self, seed=seed)


class FrozenAgent(Agent):
    def __init__(self, env: Env, frozen: Frozen, *, seed: int | None = None) -> None:
        from agents.sb3.randomness import OwnGlobals

        super().__init__(env, seed=seed)
        self._policy, self._deterministic = copy.deepcopy(frozen.policy), frozen.deterministic
        self._normalizer = pickle.loads(frozen.pickled_normalizer)
        observations, actions = self._policy.observation_space, self._policy.action_space
        count = int(actions.n) if isinstance(actions, gym.spaces.Discrete) else None
        self._observations = interface.Observations(env.observation_space)
        self._actions = interface.actions_of(env, discrete=count is not None, count=count)
        if (observations, actions) != (self._observations.space, self._actions.space):
            raise InputError(
                f"The model was trained on observations {observations} and actions {actions}; "
                f"this env has {self._observations.space} and {self._actions.space}"
            )
        self._globals = OwnGlobals(int(self.rng.integers(2**31)))
        self._state: Any = None  # of a recurrent policy

    def act(self, observation: Any) -> Any:
        action, self._state = self.predict(observation, self._state, deterministic=self._deterministic)
        return action

    def observe(self, transition: Transition) -> None:
        if transition.terminated or transition.truncated:
            self._state = None

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, Any]:
        seen = self._observations.encode(observation)
        if self._normalizer is not None:
            seen = self._normalizer.normalize_obs(seen)
        with self._globals:
            action, state = self._policy.predict(seen, state, episode_start, deterministic)
        return interface.decode_each(self._actions, action), state

    def summary(self) -> dict[str, float]:
        return {"updates": 0}
