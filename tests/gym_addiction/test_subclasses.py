"""Options in subclasses of the stock envs, and as attributes."""

import copy

import cloudpickle
import gymnasium as gym
import pytest

import motivlab
from gym_addiction.human.two_step import TwoStepEnv
from gym_addiction.mazes.custom.env import AddictionCustomEnv
from gym_addiction.mazes.env import AddictionLinearEnv
from gym_addiction.self_administration.env import SelfAdministrationEnv
from gym_vigor.env import FreeOperantEnv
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
        ("SelfAdministration-v0", "days"),
        ("AddictionLinear-v0", "phases"),
        ("TwoStep-v0", "win"),
        ("TwoStep-v0", "trials"),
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


@pytest.mark.parametrize(
    ("stock", "name", "value"),
    [
        (AddictionLinearEnv, "start", 6),
        (AddictionLinearEnv, "start", property(lambda self: 6)),
        (AddictionLinearEnv, "schedule", [("safe", 5)]),
        (AddictionLinearEnv, "episode_steps", 100),
        (AddictionLinearEnv, "action_space", gym.spaces.Discrete(3)),
        (SelfAdministrationEnv, "level", 2.0),
        (FreeOperantEnv, "episode_seconds", 60),
    ],
)
def test_a_class_attribute_that_the_env_works_out_itself_is_refused(stock, name, value):
    with pytest.raises(InputError, match=f"Setting Mine.{name} would change nothing: it is no option"):
        type("Mine", (stock,), {name: value})()


def test_the_start_of_a_stock_maze_is_not_set_on_the_env():
    class Early(AddictionLinearEnv):
        def __init__(self):
            self.start = 6
            super().__init__()

    for attempt in (Early, lambda: setattr(AddictionLinearEnv(), "start", 6)):
        with pytest.raises(InputError, match="start would change nothing"):
            attempt()


def test_a_subclass_keeps_attributes_of_its_own():
    class Counting(AddictionLinearEnv):
        visits, label = 0, "mine"

        def __init__(self, phases):
            self.visits, self.phases = 1, phases
            super().__init__(phases=phases)

    env = Counting([("safe", 5)])
    assert (env.visits, env.label, env.phases[0].steps) == (1, "mine", 5)


def test_a_custom_worlds_subclass_sets_its_start_and_headline():
    class Late(AddictionCustomEnv):
        transitions, phases = AddictionLinearEnv().transition_table(), (("addictive", 1),)
        start, headline = 6, ("doses",)

    result = motivlab.run(Late, "random", subjects=1, record=True)
    assert result.steps["state"].tolist() == [6]
    assert ("doses" in result.summary(), "addicted" in result.summary()) == (True, False)


def test_a_default_hides_neither_the_value_in_force_nor_the_refusal():
    class Sure(TwoStepEnv):
        common_probability, win = 0.75, 2

    env = cloudpickle.loads(cloudpickle.dumps(Sure(common_probability=0.5, win=3)))
    assert (Sure.win, Sure().win, env.win, env.P[0][0][0][0]) == (2, 2, 3, 0.5)
    env.configure(common_probability=0.25)
    assert env.P[0][0][0][0] == 0.25
    with pytest.raises(InputError, match="Setting win on the env"):
        env.win = 7


@pytest.mark.parametrize(
    ("stock", "members", "message"),
    [
        (SelfAdministrationEnv, {"info_flags": ["lucky"]}, "info_flags must start with those of"),
        (TwoStepEnv, {"info_numbers": ["luck"]}, "info_numbers must start with those of"),
        (TwoStepEnv, {"info_numbers": ["trial", "luck"]}, "no room for 'luck' in info_numbers"),
    ],
)
def test_a_subclasss_key_of_info_never_gets_the_values_of_another(stock, members, message):
    with pytest.raises(InputError, match=message):
        type("Mine", (stock,), members)()


def test_a_subclass_reads_the_option_that_is_in_force():
    class Doubled(AddictionLinearEnv):
        goal_reward = 5

        def step(self, action):
            state, reward, *ends, info = super().step(action)
            return state, reward + self.goal_reward * info["healthy_reward"], *ends, info

    protocol = [motivlab.Change(100, env={"goal_reward": 1}), motivlab.Change(200, env={"goal_reward": None})]
    steps = motivlab.run(Doubled, "optimal", protocol=protocol, steps=300, subjects=1, record=True).steps
    paid = steps[steps["healthy_reward"]]
    assert paid.groupby(paid["step"] // 100)["reward"].agg(set).tolist() == [{10}, {2}, {10}]


def test_an_option_may_be_set_only_to_the_value_in_force():
    env = gym.make("FreeOperant-v0", schedule="FR5").unwrapped
    env.schedule = "FR5"
    env.configure(schedule="EXT")
    assert env.schedule == "EXT"
    with pytest.raises(ValueError, match="would change nothing"):
        env.schedule = "FR5"
