"""Online learners that maximise reward per unit of time, from observations, rewards and durations alone."""

from gymnasium.spaces import Discrete

from agents.base import Agent, Env
from agents.registry import make
from gym_vigor.env import FreeOperantEnv
from motivcore.kernels import batched


@batched
def r_learning_agent(
    env: Env,
    *,
    tonic_dopamine: float = 1.0,
    learning_rate: float | None = None,
    epsilon: float | None = None,
    naive_steps: float | None = None,
    latency_spread: float | None = None,
    rate_learning_rate: float | None = None,
    inverse_temperature: float | None = None,
    seed: int | None = None,
) -> Agent:
    """Return the form of R-learning that suits `env`. None stands for that form's own default.

    `naive_steps` and `latency_spread` are for the chamber; the two after them for discrete envs.
    """
    given = {name: value for name, value in locals().items() if name != "env" and value is not None}
    if isinstance(env.unwrapped, FreeOperantEnv) and not isinstance(env.observation_space, Discrete):
        return make("agents.average_reward.r_learning:RLearningAgent", env, **given)
    return make("agents.average_reward.discrete:DiscreteRLearningAgent", env, **given)
