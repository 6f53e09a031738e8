"""What a run makes of the slips and liberties in a user's own agent or env."""

import gymnasium as gym
import numpy as np
import pytest

import motivlab
from agents import Agent, QLearningAgent, parameter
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


class Overwrites(QLearningAgent):
    def __init__(self, env, **parameters):
        super().__init__(env, **parameters)
        self.epsilon = 0.25


class Forgets(QLearningAgent):
    def __init__(self, env, epsilon=0.1, seed=None):
        super().__init__(env, seed=seed)


class Hardcodes(Still):
    def __init__(self, env, *, epsilon=0.1, seed=None):
        super().__init__(env, seed=seed)
        self.epsilon = 0.25


def overwriting_factory(env, **parameters):
    return QLearningAgent(env, **parameters | {"epsilon": 0.25})


@pytest.mark.parametrize("agent", [Overwrites, Forgets, Hardcodes, overwriting_factory])
def test_a_sweep_over_a_parameter_that_the_constructor_overwrites_is_refused(agent):
    with pytest.raises(InputError, match="Every value of epsilon"):
        motivlab.sweep("FrozenLake-v1", agent, grid={"agent.epsilon": [0.1, 0.25, 0.5]}, subjects=1)


def test_a_lesion_may_overwrite_a_swept_parameter():
    class Lesioned(Still):
        def __init__(self, env, *, weight=0.5, lesion=False, seed=None):
            super().__init__(env, seed=seed)
            self.weight = 0.0 if lesion else weight

        def check_parameters(self):
            assert self.weight >= 0

        def summary(self):
            return {"used": self.weight}

    grid = {"agent.lesion": [True, False], "agent.weight": [0.2, 0.8]}
    result = motivlab.sweep(Careless, Lesioned, grid=grid, steps=1, subjects=1)
    assert result.subjects["used"].tolist() == [0, 0, 0.2, 0.8]


def test_a_constructor_may_keep_its_own_keyword_in_another_form():
    class Inverts(Still):
        def __init__(self, env, *, heat=1, decay=1, seed=None):
            super().__init__(env, seed=seed)
            self.heat, self.decay, self.final_decay = 1 / heat, 0, decay

        def summary(self):
            return {"product": self.heat * self.final_decay}

    result = motivlab.run(Careless, Inverts, agent_kwargs={"heat": 4, "decay": 2}, steps=1, subjects=1)
    assert result.subjects["product"].item() == 0.5


class Careless(gym.Env):
    """Checks no action, and doesn't pass its seed on."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, self.np_random.random(), False, False, {}


def test_subjects_do_not_share_a_table_in_the_class_body():
    class Counts(Still):
        visits = np.zeros(1)

        def observe(self, transition):
            self.visits[0] += 1

        def summary(self):
            return {"visits": self.visits[0]}

    assert list(motivlab.run(Careless, Counts, steps=5, subjects=3, workers=1).subjects["visits"]) == [
        5,
        5,
        5,
    ]


def test_an_env_that_forgets_its_seed_still_repeats():
    first, again = (motivlab.run(Careless, Still, steps=5, subjects=2, workers=1).subjects for _ in range(2))
    assert first.equals(again)
    assert first["total_reward"].nunique() == 2


@pytest.mark.parametrize("action", [2, -1, 0.5, None])
def test_an_action_outside_the_space_is_refused(action):
    class Wrong(Still):
        def act(self, observation):
            return action

    with pytest.raises(InputError, match=f"step 0 of subject 0 the agent chose {action}"):
        motivlab.run(Careless, Wrong, steps=5, subjects=1, workers=1)


def test_phase_windows_keep_their_own_stops():
    class Phased(Careless):
        episode_steps = 100

        def phase_windows(self):
            return {"early": (0, 10), "late": (80, 90), "most": (0, 60), "skipped": (5, 5)}

    def steps(*protocol):
        rows = motivlab.run(Phased, Still, steps=100, protocol=protocol, subjects=1, workers=1).windows
        return dict(zip(rows["window"], rows["steps"]))

    assert steps() == {"early": 10, "most": 60, "late": 10}
    assert steps(motivlab.Change(70, agent={"patience": 1}, name="calm")) == {
        "early, baseline": 10,
        "most, baseline": 60,
        "baseline": 10,
        "calm": 10,
        "late, calm": 10,
        "calm from 90": 10,
    }


def test_a_constructor_may_clip_a_parameter():
    class Clips(QLearningAgent):
        def __init__(self, env, epsilon=0.1, seed=None):
            super().__init__(env, epsilon=min(epsilon, 1), seed=seed)

    result = motivlab.run(Careless, Clips, agent_kwargs={"epsilon": 2}, steps=1, record=["epsilon"])
    assert set(result.steps["epsilon"]) == {1}
