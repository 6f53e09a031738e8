import random

import numpy as np
import pytest

from agents import Agent, check_agent


class Sound(Agent):
    def act(self, observation):
        return self.rng.integers(9)

    def observe(self, transition):
        pass


def acting(choose):
    return type("Faulty", (Sound,), {"act": lambda self, observation: choose(self)})


class FixedSeed(Sound):
    def __init__(self, env, *, seed=None):
        super().__init__(env, seed=0)


class DropsSeed(Sound):
    def __init__(self, env, *, seed=None):
        super().__init__(env)


class NoSeed(Sound):
    def __init__(self, env):
        super().__init__(env)


class WrongProbabilities(Sound):
    def action_probabilities(self, observation):
        return np.ones(9)


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (acting(lambda self: 9), r"act returned 9, which is not in Discrete\(9\)"),
        (acting(lambda self: None), "act returned None"),
        (acting(lambda self: random.randrange(9)), "global random state of Python"),
        (acting(lambda self: np.random.randint(9)), "global random state of NumPy"),  # noqa: NPY002
        (acting(lambda self: self.action_space.sample()), "same seed gave two different runs"),
        (DropsSeed, "same seed gave two different runs"),
        (FixedSeed, "ignores its seed"),
        (NoSeed, "keyword `seed`"),
        (WrongProbabilities, "adding up to 1"),
        (type("Half", (Agent,), {"act": Sound.act}), "must define observe"),
    ],
)
def test_each_fault_is_named(agent, message):
    with pytest.raises(ValueError, match=message):
        check_agent(agent)


@pytest.mark.parametrize("agent", [Sound, acting(lambda self: 0), "dual"])
def test_a_sound_agent_passes_and_the_global_state_is_kept(agent):
    state = random.getstate()
    check_agent(agent, steps=30)
    assert random.getstate() == state
