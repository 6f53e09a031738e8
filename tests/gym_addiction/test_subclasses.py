"""Options in subclasses of the stock envs, and as attributes."""

import copy

import gymnasium as gym
import pytest

import motivlab
from gym_addiction.mazes.env import AddictionLinearEnv
from motivcore.checks import InputError


def dose_reward(env):
    return env.P[6][8][0][2]


def test_a_class_attribute_is_the_options_default():
    class Strong(AddictionLinearEnv):
        drug_reward, safe_steps = 20, 0

    assert dose_reward(Strong()) == 20
    assert dose_reward(Strong(drug_reward=30)) == 30


def test_a_class_attribute_reaches_the_chamber_beneath_a_priced_env():
    class Short(type(gym.make("FreeOperantBox-v0", time_price=0).unwrapped)):
        session_seconds, time_price = 60, 0.5

    assert (Short().episode_seconds, Short().time_price) == (60, 0.5)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("AddictionYMaze-v0", "goal_reward"),
        ("SelfAdministration-v0", "press_cost"),
        ("TwoStep-v0", "win"),
        ("FreeOperant-v0", "food_utility"),
    ],
)
def test_setting_an_option_is_refused(name, option):
    with pytest.raises(InputError, match=f"Setting {option} on the env would change nothing"):
        setattr(copy.deepcopy(gym.make(name).unwrapped), option, 7)


def test_a_subclass_may_keep_the_value_that_it_passes_on():
    class Keeps(AddictionLinearEnv):
        def __init__(self, kept, passed):
            self.drug_reward = kept
            super().__init__(drug_reward=passed, safe_steps=0)

    assert Keeps(20, 20).drug_reward == dose_reward(Keeps(20, 20)) == 20
    with pytest.raises(InputError, match="Setting drug_reward"):
        Keeps(20, None)


def test_a_property_is_refused():
    class Tolerant(AddictionLinearEnv):
        drug_reward = property(lambda self: 5)

    with pytest.raises(InputError, match="can't be a property"):
        Tolerant()


def test_no_fact_is_stated_of_a_table_that_an_overridden_step_may_not_follow():
    class Doubled(AddictionLinearEnv):
        def step(self, action):
            state, reward, *rest = super().step(action)
            return state, 2 * reward, *rest

    stock, own = (motivlab.run(each, "random", subjects=1, steps=5) for each in (AddictionLinearEnv, Doubled))
    assert ("drug_optimal" in stock.subjects, "drug_optimal" in own.subjects) == (True, False)
