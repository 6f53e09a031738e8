"""What `watch` shows is the run that `run` makes, and what the agent really holds."""

import random
import threading

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import agents
import motivlab
from agents.dual import DualAgent
from gym_addiction import Day
from motivcore.checks import InputError
from motivcore.views import Plot, Series, View
from motivlab.cli.app import app
from motivlab.experiments.engine.envs import own_ids
from motivlab.watching.panels import thinned

LINEAR = "AddictionLinear-v0"
SHORT = {"env_kwargs": {"addictive_steps": 150}}
DEPLETION = motivlab.Change(100, agent={"tonic_dopamine": 0.4}, name="depleted")
TABLE = pd.DataFrame(
    [
        ("home", "work", "home", 1, 1, "healthy_reward"),
        ("home", "drink", "drunk", 1, 5, "dose"),
        ("drunk", "work", "home", 0.25, -1, None),
        ("drunk", "work", "drunk", 0.75, -1, None),
    ],
    columns=["state", "action", "next_state", "probability", "reward", "event"],
)
CUSTOM = {"transitions": TABLE, "start": "home"}


def panel(replay, title, column=0):
    return next(each for each in replay._layout.columns[column].panels if each.title.startswith(title))


def series(replay, title, name):
    return next(each for each in panel(replay, title).series if each.name.startswith(name))


class Restless(agents.Agent):
    """Draws random numbers whenever it is asked anything."""

    def __init__(self, env, *, seed=None):
        super().__init__(env, seed=seed)
        self.surprise, self.constant, self.counts = None, 7, np.zeros(2)

    @property
    def whim(self):
        return self.rng.random()

    def act(self, observation):
        return int(self.rng.integers(self.action_space.n) + random.randrange(2)) % self.action_space.n

    def action_probabilities(self, observation):
        self.act(observation)
        return np.full(self.action_space.n, 1 / self.action_space.n)

    def observe(self, transition):
        self.surprise = transition.reward or None
        self.counts[int(transition.reward > 0)] += 1


@pytest.mark.parametrize(
    ("env", "agent", "options"),
    [
        (LINEAR, "dual", SHORT | {"agent_kwargs": {"mb_weight": motivlab.Draw("uniform", 0.2, 0.7)}}),
        (LINEAR, "dual", SHORT | {"protocol": [motivlab.Change(90, env={"n_aftereffect": 4})], "steps": 300}),
        (LINEAR, Restless, SHORT),
        ("FreeOperant-v0", "vigor", {"env_kwargs": {"session_seconds": 200}, "protocol": [DEPLETION]}),
        ("SelfAdministration-v0", "homeostatic", {"env_kwargs": {"days": [Day(0.2)] * 2}}),
        ("FrozenLake-v1", "q-learning", {"steps": 200}),
    ],
)
def test_a_watched_subject_is_that_of_run(env, agent, options):
    result = motivlab.run(env, agent, subjects=3, seed=5, record=True, workers=1, **options)
    replay = motivlab.watch(env, agent, subject=2, seed=5, frames=10, **options)
    pd.testing.assert_frame_equal(replay.steps, result.steps.query("subject == 2").reset_index(drop=True))
    assert replay.subjects.iloc[0].dropna().to_dict().items() <= result.subjects.iloc[2].to_dict().items()


def test_a_pair_is_the_first_healthy_and_the_first_hooked_subject():
    subjects = motivlab.run(LINEAR, "dual", subjects=20, seed=1, workers=1).subjects
    replay = motivlab.watch(LINEAR, "dual", pair=True, seed=1, frames=1)
    assert list(replay.subjects["subject"]) == [
        subjects[each].idxmax() for each in ("healthy", "addicted_by_doses")
    ]
    assert list(replay.subjects["doses"] > replay.subjects["healthy_rewards"]) == [False, True]
    assert "Healthy: subject" in repr(replay)


def test_the_maps_hold_the_values_and_moves_of_each_moment():
    replay = motivlab.watch("AddictionCustom-v0", "q-learning", env_kwargs=CUSTOM, steps=40, frames=40)
    q, values, policy = np.zeros((2, 2)), panel(replay, "Learned values"), panel(replay, "Place and policy")
    assert (values.names, values.links.tolist()) == (["home", "drunk"], [[0, 1], [1, 0]])
    for each in replay.steps.itertuples():
        assert values.values[each.step] == pytest.approx(q.max(1))
        best = q == q.max(1, keepdims=True)
        chosen = 0.05 + 0.9 * best / best.sum(1, keepdims=True)  # the actions are work and drink
        assert policy.flows[each.step] == pytest.approx([chosen[0, 1], 0.25 * chosen[1, 0]])
        q[each.state, each.action] += 0.05 * (
            each.reward + 0.9 * q[each.next_state].max() - q[each.state, each.action]
        )
    assert values.values[-1] == pytest.approx(q.max(1))
    assert q.any()


def test_the_plan_is_a_subclass_s_own_and_is_unknown_while_it_has_no_say():
    class Counting(DualAgent):
        def plan(self):
            return np.arange(self.q.size, dtype=float).reshape(self.q.shape)

    options = {"agent_kwargs": {"likelihood_samples": 2}, "steps": 20, "frames": 2}
    replay = motivlab.watch(
        LINEAR, Counting, protocol=[motivlab.Change(10, agent={"mb_weight": 0})], **options
    )
    plan = panel(replay, "The plan's values")
    assert plan.values[0].tolist() == list(range(8, 198, 9))
    assert np.isnan(plan.values[1:]).all()
    assert np.isnan(plan.flows[1:]).all()
    written = [each.get_text() for each in replay.plot(15, "The plan's values").axes[0].texts]
    assert written == ["?"] * 22


def test_an_agent_that_cannot_be_copied_has_no_policy_drawn():
    class Locked(Restless):
        def begin(self, steps):
            self.lock = threading.Lock()

    replay = motivlab.watch(LINEAR, Locked, steps=10)
    assert np.isnan(panel(replay, "Place and policy").flows).all()
    assert "can't be copied" in repr(replay)
    assert not any("values" in each for each in replay.panels)


def test_the_chamber_shows_events_at_their_times_and_dopamine_s_rate():
    options = {"env_kwargs": {"session_seconds": 300}, "protocol": [DEPLETION]}
    replay = motivlab.watch("FreeOperant-v0", "vigor", **options)
    events = motivlab.run("FreeOperant-v0", "vigor", subjects=1, record=True, workers=1, **options).events
    presses, rewards = (
        events.loc[events["event"] == each, "time"].to_numpy() for each in ("press", "reward")
    )
    assert series(replay, "Cumulative", "presses").times[1:-1] == pytest.approx(presses)
    assert series(replay, "Cumulative", "rewards").values.tolist() == [
        (presses <= each).sum() for each in rewards
    ]
    assert (
        series(replay, "Latencies", "press").values.tolist()
        == replay.steps.query("press")["latency"].tolist()
    )
    best = agents.make("vigor", gym.make("FreeOperant-v0")).optimal_rate
    reported = series(replay, "Reward rate", "as tonic dopamine").values
    assert reported == pytest.approx(np.where(replay.steps["time"] < 100, best, 0.4 * best))
    aimless = panel(motivlab.watch("FreeOperant-v0", "random", steps=20), "Reward rate")
    assert [each.name for each in aimless.series] == ["earned in the last 2 minutes"]


def test_the_drug_box_leaves_out_nights_and_gives_the_set_point_in_the_level_s_unit():
    days = {"days": [Day(0.5), Day(0.25, name="short")]}
    replay = motivlab.watch("SelfAdministration-v0", "homeostatic", env_kwargs=days)
    windows = motivlab.run(
        "SelfAdministration-v0", "homeostatic", env_kwargs=days, subjects=1, workers=1
    ).windows
    assert replay._layout.columns[0].windows == {"day 1": 0, "short": 1800}
    assert (
        series(replay, "Infusions", "infusions").values[[449, -1]].tolist() == windows["infusions"].tolist()
    )
    assert series(replay, "Drug level", "drug level").times[-1] == 2700
    assert series(replay, "Drug level", "set point").values[0] == pytest.approx(2 * 0.75, abs=0.002)
    assert np.flatnonzero(np.isnan(series(replay, "Drug level", "drug level").values)).tolist() == [449, 674]
    other = motivlab.watch("SelfAdministration-v0", "q-learning", env_kwargs=days, steps=2 * 675)
    assert series(other, "Infusions", "infusions").values[-1] == other.steps["dose"].iloc[-225:].sum() > 0
    assert [each.name for each in panel(other, "Drug level").series] == ["drug level"]


def test_a_user_s_agent_gets_its_changing_numbers_and_those_that_are_named():
    replay = motivlab.watch(LINEAR, Restless, steps=60, record=["counts"], frames=1)
    assert [each for each in replay.panels if "agent's" in each] == [
        "The agent's counts",
        "The agent's surprise",
    ]
    rewards = replay.steps["reward"]
    np.testing.assert_array_equal(
        series(replay, "The agent's surprise", "").values, rewards.replace(0, np.nan)
    )
    assert series(replay, "The agent's counts", "counts_0").values[-1] == (rewards <= 0).sum()


def test_a_maze_s_view_is_not_drawn_over_states_that_a_wrapper_has_renumbered():
    def reversed_maze():
        env = gym.make(LINEAR)
        return gym.wrappers.TransformObservation(env, lambda state: 21 - state, env.observation_space)

    replay = motivlab.watch(reversed_maze, "q-learning", steps=20)
    assert "Place and policy" not in replay.panels
    assert "beneath TransformObservation" in repr(replay)


def test_a_user_s_view_is_drawn_and_checked():
    def lake(*panels):
        env = gym.Wrapper(gym.make("FrozenLake-v1"))
        env.watch_view = lambda: View(lambda run: panels)
        return motivlab.watch(lambda: env, "q-learning", steps=5)

    figure = lake(Plot("$1 or $2", [Series("gain", [1, 2, 3], [4, np.inf, 6])])).plot(at=2)
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_xydata(), [[1, 4], [2, np.nan]])
    assert figure.axes[0].get_title("left") == r"\$1 or \$2"
    with pytest.raises(InputError, match="a value for each time"):
        lake(Plot("", [Series("gain", [1, 2], [4])]))
    with pytest.raises(InputError, match="a title of its own"):
        lake(Plot("same", []), Plot("same", []))


def test_frames_span_a_run_whose_length_is_not_known_ahead():
    class Walk(gym.Env):
        observation_space, action_space = gym.spaces.Discrete(38), gym.spaces.Discrete(1)

        def reset(self, *, seed=None, options=None):
            self.state = 0
            return 0, {}

        def step(self, action):
            self.state += 1
            return self.state, 0.0, self.state == 37, False, {}

        def watch_view(self):
            return View(lambda run: [], frame=lambda agent: self.state)

    run = motivlab.watch(Walk, "q-learning", frames=8)._layout.columns[0].run
    assert run.frames == run.frame_times.tolist() == [0, 8, 16, 24, 32, 37]


def test_thinning_keeps_a_line_s_peaks_and_says_when_dots_are_sampled():
    times, values = np.arange(10_001.0), np.zeros(10_001)
    values[[1234, 7777]] = 9, -9
    plot = thinned(Plot("", [Series("line", times, values), Series("dots", times, times % 2, "dots")]), 100)
    line, dots = plot.series
    assert len(line.times) <= 102
    assert {(0, 0), (1234, 9), (7777, -9), (10_000, 0)} <= set(zip(line.times, line.values))
    assert 0.3 < dots.values.mean() < 0.7
    assert plot.note == "dots: a sample of 100 is shown."


@pytest.mark.parametrize("env", own_ids())
def test_a_default_run_s_page_is_under_5_mb(env):
    agent = {"SelfAdministration-v0": "homeostatic"}.get(env, "random" if "Operant" in env else "dual")
    replay = motivlab.watch(env, agent, env_kwargs=CUSTOM if "Custom" in env else None)
    assert len(replay.html.encode()) < 5e6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": -1}, "subject must be a whole number"),
        ({"subject": range(5)}, "side by side must be a whole number from 1 to 4"),
        ({"subject": "stuk"}, "Did you mean 'stuck'"),
        ({"subject": "addicted", "steps": 2}, "None of the first 200 subjects is addicted"),
        ({"subject": 1, "pair": True}, "not both"),
        ({"record": ["q"]}, "values in q must be a whole number from 1 to 8"),
        ({"out": "life.doc"}, "must end in .html"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        motivlab.watch(LINEAR, "dual", **options)


def test_the_command_writes_pages_and_stills_and_replaces_only_its_own(tmp_path):
    def command(name):
        arguments = f"watch {LINEAR} dual,mb_weight=1 --steps 9 --subject 3 --out".split()
        return CliRunner().invoke(app, [*arguments, str(tmp_path / name)])

    for name, start in (("life.html", b"<!doctype"), ("life.html", b"<!doctype"), ("life.PDF", b"%PDF")):
        assert "dual (mb_weight=1) in AddictionLinear-v0, seed 0\nSubject 3." in command(name).output
        assert (tmp_path / name).read_bytes().startswith(start)
    (tmp_path / "life.html").write_text("mine")
    assert "would be overwritten" in str(command("life.html").exception)
    assert (tmp_path / "life.html").read_text() == "mine"
