"""A plain Gymnasium env gets what our own do. Every expected value is worked out by hand."""

import gymnasium as gym
import numpy as np
import pytest

import motivlab
from agents import Agent, parameter
from gym_vigor.env import FreeOperantEnv
from motivcore.checks import InputError
from motivcore.tasks import Measure
from motivlab import Change


class Presses(Agent):
    def act(self, observation):
        return 1

    def observe(self, transition):
        pass


class Metronome(gym.Env):
    """Pays on every third of twelve steps, and hands out the same `info` each time."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, pay=1.0):
        self.pay, self.info = pay, {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.age = 0
        return 0, {}

    def step(self, action):
        self.age += 1
        self.info.update(beat=self.age % 3 == 0, age=self.age, state=-self.age, mood="calm", **self.more())
        return 0, self.pay * self.info["beat"], False, self.age == 12, self.info

    def more(self):
        return {}


class Declaring(Metronome):
    episode_steps, headline = 12, ("beat_share", "is_late")
    measure_descriptions = {"is_late": Measure(note="the stretch is late")}  # noqa: RUF012

    def measures(self, totals):
        return {"beat_share": totals["beat"] / totals["steps"], "is_late": totals["age_max"] > 6}

    def phase_windows(self):
        return {"first": (0, 4), "rest": (4, 12)}

    def configure(self, pay):
        self.pay = pay


def test_flags_and_numbers_are_recorded_and_flags_counted():
    result = motivlab.run(Metronome, Presses, subjects=2, record=True, windows={"early": (0, 5)})
    steps = result.steps.query("subject == 1")
    assert steps["beat"].tolist() == [False, False, True] * 4
    assert steps["age"].tolist() == (-steps["info_state"]).tolist() == list(range(1, 13))
    assert (result.subjects["beat"].tolist(), result.windows["beat"].tolist()) == ([4, 4], [1, 1])
    assert result.summary()["beat"].item() == 4
    assert result.events.query("subject == 0")["time"].tolist() == [2, 5, 8, 11]


def test_hooks_give_measures_windows_changes_and_notes(tmp_path):
    motivlab.run(Declaring, Presses, subjects=2, protocol=[Change(8, env={"pay": 10})], out=tmp_path)
    result = motivlab.load(tmp_path)
    windows = result.summary(table="windows")
    assert windows["window"].tolist() == ["first, baseline", "rest, baseline", "rest, from 8"]
    assert windows["reward_rate"].tolist() == [0.25, 0.25, 5]
    assert windows["beat_share"].tolist() == [0.25, 0.25, 0.5]
    assert windows["is_late"].tolist() == [0, 1, 1]
    assert result.notes == ["For 2 of 2 subjects the stretch is late (column is_late)."]
    assert [axes.get_xlabel() for axes in result.plot().axes] == ["reward rate", "beat share", "is late"]


def test_a_flag_that_some_subjects_never_raise_counts_0_for_them(tmp_path):
    class Rare(Metronome):
        def step(self, action):
            *outcome, _ = super().step(action)
            is_lucky = self.age == 5 and self.np_random.random() < 0.5
            return 0, float(is_lucky), *outcome[2:], {"lucky": True} if is_lucky else {}

    for subjects in (10, 20):
        motivlab.run(Rare, Presses, subjects=subjects, record=True, out=tmp_path)
    result = motivlab.load(tmp_path)
    assert set(result.subjects["lucky"]) == {0, 1}
    assert result.subjects["lucky"].tolist() == result.subjects["total_reward"].tolist()
    assert result.steps["lucky"].tolist() == (result.steps["reward"] == 1).tolist()


def test_there_is_no_limit_on_flags():
    class Many(Metronome):
        def more(self):
            return {f"over_{k}": self.age > k for k in range(70)}

    row = motivlab.run(Many, Presses, subjects=1).subjects.iloc[0]
    assert [row[f"over_{k}"] for k in range(70)] == [max(12 - k, 0) for k in range(70)]


def test_an_env_that_reports_durations_has_its_windows_on_that_clock():
    class Slow(Metronome):
        def more(self):
            return {"duration": 10.0 if self.age > 6 else 1.0}

    env = gym.wrappers.TimeLimit(Slow(), 12)
    result = motivlab.run(env, Presses, subjects=1, steps=12, windows={"late": (20, 50), "after": (70, 80)})
    assert result.subjects["reward_rate"].item() == 4 / 66
    np.testing.assert_equal(result.windows["reward_rate"].to_numpy(), [1 / 30, np.nan])  # the beat at 26


@pytest.mark.parametrize(
    ("members", "options", "message"),
    [
        ({}, {"protocol": [Change(3, env={"pay": 2})]}, "give it a method configure"),
        ({"configure": lambda self, pay: None}, {"protocol": [Change(3, env={"pai": 2})]}, "mean 'pay'"),
        ({"measures": lambda self, totals: {"x": totals["baet"]}}, {}, "total 'baet', and has steps, beat"),
        ({"measures": lambda self, totals: {"x": totals["beat"].sum()}}, {}, "element by element"),
        ({"measures": lambda self, totals: {"steps": totals["beat"]}}, {}, "'steps', which results have"),
        ({}, {"env_kwargs": {"pay": float("nan")}}, "step 0 of subject 0 the env gave the reward nan"),
        ({"measures": lambda self, totals: None}, {}, "must return a dict"),
        ({"reset": lambda self, seed=None: 0}, {}, "must return .observation, info."),
        ({"more": lambda self: {"duration": -1}}, {}, "duration -1"),
    ],
)
def test_mistakes_are_named(members, options, message):
    with pytest.raises(ValueError, match=message):
        motivlab.run(type("Mistaken", (Metronome,), members), Presses, subjects=2, **options)


def test_a_copy_keeps_what_was_set_on_an_ezpickle_env():
    class Easy(Metronome, gym.utils.EzPickle):
        def __init__(self):
            super().__init__()
            gym.utils.EzPickle.__init__(self)

    env = Easy()
    env.pay = 5
    assert motivlab.run(env, Presses, subjects=2).subjects["total_reward"].tolist() == [20, 20]


def test_what_a_chambers_subclass_pays_is_what_is_measured():
    class Taxed(FreeOperantEnv):
        def step(self, action):
            observation, reward, *rest, info = super().step(action)
            return observation, reward - 50 * info["pellet"], *rest, info

    options = {"env_kwargs": {"session_seconds": 120}, "subjects": 2}
    stock, taxed = (motivlab.compare(env, ["vigor"], **options) for env in (FreeOperantEnv, Taxed))
    expected = stock.subjects["total_reward"] - 50 * stock.subjects["pellets"]
    np.testing.assert_allclose(taxed.subjects["total_reward"], expected)
    assert ("score" in stock.subjects, "score" in taxed.subjects) == (True, False)


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_time_price_is_no_part_of_the_measured_reward(is_wrapped):
    def priced(price):
        env = gym.make("FreeOperantDiscrete-v0", time_price=price, session_seconds=200)
        return gym.wrappers.TransformReward(env, np.sign) if is_wrapped else env

    free, dear = (motivlab.run(priced(price), Presses, subjects=1).subjects for price in (1e-9, 7))
    cost = 0.2 / np.geomspace(0.05, 60, 16)[1]  # of repeating a press; the first is a switch, at 5 times that
    assert dear["total_reward"].item() == pytest.approx(-dear["steps"].item() * (0.1 + cost) - 4 * cost)
    assert dear["total_reward"].item() == pytest.approx(free["total_reward"].item())


class Sticks(Agent):
    """Takes action 1 with probability 1 - epsilon, and otherwise any. Its table is in the class's body."""

    epsilon: float = parameter(default=0.1, low=0, high=1, free=True)
    seen = []  # noqa: RUF012

    def action_probabilities(self, observation):
        assert len(self.seen) <= 12
        count = self.action_space.n
        return self.epsilon / count + (1 - self.epsilon) * (np.arange(count) == 1)

    def act(self, observation):
        return 1 if len(self.seen) % 4 else 0

    def observe(self, transition):
        self.seen.append(transition.action)


def test_a_fit_knows_the_actions_that_nobody_took_in_a_users_env():
    class Wide(Metronome):
        action_space = gym.spaces.Discrete(5)

    found = motivlab.fit(motivlab.run(Wide, Sticks, subjects=1, record=True), Sticks, workers=1)
    # A quarter of the choices are not action 1, as four fifths of the random ones aren't.
    assert found.subjects["epsilon_best"].item() == pytest.approx(0.25 * 5 / 4, abs=1e-3)


@pytest.mark.filterwarnings("ignore")  # Gymnasium's own checker remarks on these too
@pytest.mark.parametrize("is_registered", [False, True])
@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"step": lambda self, action: (0, 1.0, False, {})}, "step must return .* got .0, 1.0, False, {}."),
        ({"step": lambda self, action: None}, "step must return .* got None"),
        ({"step": lambda self, action: (0, 1.0, False, False, None)}, "must be a dict, .* got None"),
        ({"step": lambda self, action: (0, None, False, False, {})}, "reward .* one number; got None"),
        ({"reset": lambda self: 0}, "reset must take a seed"),
        ({"reset": lambda self, seed=None, options=None: (0, 0)}, "reset must return .* got .0, 0."),
    ],
)
def test_an_env_for_the_old_gym_is_told_what_to_return(members, message, is_registered):
    env = type("Old", (Metronome,), members)
    if is_registered:
        env = gym.envs.registration.EnvSpec("Old-v0", env, max_episode_steps=9)
    with pytest.raises(InputError, match=message):
        motivlab.run(env, Presses, subjects=1, steps=5, workers=1)


def test_an_error_of_the_envs_own_is_not_blamed_on_its_answer():
    class Broken(Metronome):
        def step(self, action):
            raise ValueError("my own")

    with pytest.raises(ValueError, match="my own"):
        motivlab.run(gym.wrappers.TimeLimit(Broken(), 9), Presses, subjects=1, workers=1)


def test_an_env_from_outside_gymnasium_is_refused():
    kind = type("Old", (), {"step": lambda self, action: None})
    for env in (kind, kind()):
        with pytest.raises(InputError, match=r"subclass of gymnasium\.Env"):
            motivlab.run(env, Presses)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (
            {"headline": ["beat_shar"]},
            "env's headline: Unknown column 'beat_shar'. Did you mean 'beat_share'",
        ),
        ({"headline": "age"}, "'age'.* return it from `measures`"),
        ({"measure_descriptions": {"is_lat": Measure(note="late")}}, "descriptions: Unknown column 'is_lat'"),
        ({"measure_descriptions": {"is_late": Measure(beside="beet")}}, "Did you mean 'beat'"),
    ],
)
def test_a_declared_name_must_be_a_column(members, message):
    with pytest.raises(InputError, match=message):
        motivlab.run(type("Mistaken", (Declaring,), members), Presses, subjects=1, workers=1)


def test_an_agents_headline_must_be_a_column():
    class Tells(Presses):
        headline = "hope"

        def summary(self):
            return {"hope": 3}

    assert motivlab.run(Declaring, Tells, subjects=1, workers=1).summary()["hope"].item() == 3
    Tells.headline = ["hop"]
    with pytest.raises(InputError, match="agent's headline: Unknown column 'hop'"):
        motivlab.run(Declaring, Tells, subjects=1, workers=1)


def test_a_subclass_may_inherit_a_headline_that_only_some_options_give():
    class Mine(FreeOperantEnv):
        session_seconds, headline = 60, (*FreeOperantEnv.headline, "pokes")

    shown = motivlab.run(Mine, "random", subjects=1).summary()
    assert ("pokes" in shown, "breakpoint" in shown) == (True, False)


@pytest.mark.parametrize(
    ("make", "name", "remedy"),
    [
        (lambda: gym.make("AddictionLinear-v0", max_episode_steps=9), "drug_reward", "Give drug_reward="),
        (lambda: gym.wrappers.ClipReward(Metronome(), 0, 9), "pay", "Give pay="),
        (lambda: gym.make("CartPole-v1"), "gravity", "Set env.unwrapped.gravity"),
    ],
)
def test_an_option_that_is_set_on_a_wrapper_is_refused(make, name, remedy):
    setattr(env := make(), name, 5)
    with pytest.raises(InputError, match=f"{name} was set on the wrapper .* {remedy}"):
        motivlab.run(env, "random", subjects=1)
    with pytest.raises(InputError, match=remedy):
        motivlab.train(env, Presses(env), 1)


def test_wrappers_keep_their_own_attributes_and_hooks():
    class Pays(gym.RewardWrapper):
        def reward(self, reward):
            return self.pay * reward

    inner = Declaring()
    inner.episode_count = 0
    env = Pays(limited := gym.wrappers.TimeLimit(gym.wrappers.RecordEpisodeStatistics(inner), 12))
    env.pay, limited.headline, limited.episode_steps = 5, ["total_reward"], 12
    assert motivlab.run(env, Presses, subjects=1, workers=1).summary()["total_reward"].item() == 20
