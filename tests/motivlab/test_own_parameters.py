"""What a run does with the declared parameters of a user's agent."""

import pytest

import motivlab
from agents import Agent, parameter
from motivcore.checks import InputError


class Still(Agent):
    patience: float = parameter(default=0.5, low=0, high=1)

    def act(self, observation):
        return 0

    def observe(self, transition):
        pass

    def summary(self):
        return {"last_patience": self.patience}


def test_a_summary_leaves_out_a_change_that_came_after_the_end():
    protocol = [motivlab.Change(10, agent={"patience": 0.2}), motivlab.Change(90, agent={"patience": 1})]
    options = {"is_slippery": False, "max_episode_steps": 100}

    class Falls(Still):
        steps = 0

        def act(self, observation):  # waits, and then walks down into a hole
            self.steps += 1
            return int(self.steps > 20)

    result = motivlab.run(
        "FrozenLake-v1", Falls, env_kwargs=options, protocol=protocol, subjects=1, workers=1
    )
    assert result.subjects[["steps", "last_patience"]].to_numpy().tolist() == [[23, 0.2]]


def test_a_constructor_that_drops_a_parameter_is_refused():
    class Drops(Still):
        def __init__(self, env, seed=None, **parameters):
            super().__init__(env, seed=seed)

    with pytest.raises(InputError, match="must pass its keywords on"):
        motivlab.sweep("FrozenLake-v1", Drops, grid={"agent.patience": [0.5, 1]}, subjects=1, workers=1)
