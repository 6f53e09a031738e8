import io
import warnings

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.stats import chisquare

import motivlab
from gym_addiction import Phase
from motivlab.experiments import experiment_file

CUSTOM, LINEAR, MAZE = "AddictionCustom-v0", "AddictionLinear-v0", "AddictionYMaze-v0"
TOWN = """state,action,next_state,probability,reward,phase,event
home,work,office,1,0,,
office,work,home,1,1.5,,healthy_reward
home,drink,high,1,0,safe,dose
home,drink,high,1,5,addictive,dose
high,work,hangover,1,-1,,
hangover,work,hangover,0.75,-2,,
hangover,work,home,0.25,-2,,recovered
"""
OPTIONS = {"start": "home", "phases": [("safe", 4), ("addictive", 96)]}


def town(text=TOWN):
    return pd.read_csv(io.StringIO(text))


def make(table=None, **options):
    return gym.make(CUSTOM, transitions=town() if table is None else table, **OPTIONS | options)


def run(agent, table=None, **arguments):
    options = {"transitions": town() if table is None else table, **OPTIONS}
    return motivlab.run(CUSTOM, agent, env_kwargs=options, subjects=6, workers=1, **arguments)


def test_names_are_numbered_and_what_is_not_listed_stays():
    env = make()
    assert env.unwrapped.state_labels == ["home", "office", "high", "hangover"]
    assert env.unwrapped.action_labels == ["work", "drink"]
    env.reset(seed=0)
    states, rewards, _, _, infos = zip(*map(env.step, [0, 1, 0, 0, 0, 0, 1, 1, 0]))
    assert states == (1, 1, 0, 1, 0, 1, 1, 1, 0)
    assert rewards == (0, 0, 1.5, 0, 1.5, 0, 0, 0, 1.5)
    _, reward, _, _, info = env.step(1)
    assert (reward, info["phase"]) == (5, "addictive")
    assert {name for name in info if info[name] is True} == {"dose", "in_addictive_state", "in_aftereffects"}
    assert infos[0]["in_healthy_goal"]
    with warnings.catch_warnings(action="error"):
        check_env(make().unwrapped)


def test_numbers_from_1_give_the_same_world():
    numbers = {"home": 1, "office": 2, "high": 3, "hangover": 10, "work": 1, "drink": 2}
    env = make(town().replace(numbers).iloc[::-1], start=1).unwrapped
    assert env.state_labels == [1, 2, 3, 10]
    assert env.P[0] == make().unwrapped.P[0]


@pytest.mark.parametrize(
    "saved",
    [
        TOWN.encode("utf-16"),
        TOWN.replace("office,work", "office,work.")
        .replace("5,addictive,dose", "5,addictive,\uff44ose")
        .encode(),
        TOWN.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig"),
        (
            "My town\n\n" + TOWN.replace("next_state", "Next State").replace("\nhigh", "\n,,,\n High ")
        ).encode(),
        TOWN.replace(",,\n", ",NA,NA\n").replace("healthy_reward", "Healthy reward").encode(),
        TOWN.replace("0.75", "75%").replace("0.25", "25%").replace("-2", "\u22122").encode(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_world(tmp_path, saved):
    (tmp_path / "town.csv").write_bytes(saved)
    found, expected = (make(each).unwrapped.transition_table() for each in (tmp_path / "town.csv", town()))
    pd.testing.assert_frame_equal(found.replace("High", "high"), expected)


def test_an_edited_file_is_read_again_and_found_beside_its_experiment(tmp_path):
    (tmp_path / "e.toml").write_text(f'env = "{CUSTOM}"\n[env_kwargs]\ntransitions = "town.csv"')
    for reward in (1.5, 2.5):
        (tmp_path / "town.csv").write_text(TOWN.replace("1.5", str(reward)))
        path = experiment_file.read_experiment(tmp_path / "e.toml")["env_kwargs"]["transitions"]
        assert make(path).unwrapped.P[1][0] == [(1, 0, reward, False)]


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("0.75", "0.7", {}, "line 7.*'hangover' and action 'work' sum to 0.95"),
        ("high,1,5", "high,0.5,5", {}, "line 5.*phase 'addictive' sum to 0.5"),
        ("work,office", "work,ofice", {}, "line 2: unknown state 'ofice'"),
        ("0.75", "-0.75", {}, "line 7.*from 0 to 1"),
        ("1.5", "", {}, "line 3.*no value under 'reward'"),
        ("probability", "p", {}, "no column 'probability'"),
        ("", "", {"start": "pub"}, "home, office, high, hangover; got 'pub'"),
        ("", "", {"phases": [("safe", 1), ("adictive", 1)]}, "Unknown phase 'adictive'"),
        ("", "", {"phases": None}, "state their order and steps"),
        ("", "", {"phases": [Phase("safe", 1, entry_reward=3)]}, "entry_reward"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, options, message):
    (tmp_path / "town.csv").write_text(TOWN.replace(old, new))
    with pytest.raises(ValueError, match=message):
        make(tmp_path / "town.csv", **options)


def test_a_phase_may_have_only_the_rows_of_every_phase():
    env = make(phases=[("dry", 5), ("safe", 0), ("addictive", 0)])
    assert env.unwrapped.P[0][1] == [(1, 0, 0, False)]


def test_a_row_takes_any_number_of_outcomes_and_events():
    weights = np.arange(1, 21) / 210
    names = ["reward", *(f"cue {k}" for k in range(1, 20))]
    table = pd.DataFrame({"state": 0, "action": 0, "next_state": 0, "probability": weights})
    options = {"transitions": table.assign(reward=range(20), event=names), "start": 0}
    rows = motivlab.run(CUSTOM, "random", env_kwargs=options, subjects=20, workers=1).subjects
    counts = rows[["info_reward", *names[1:]]].sum()
    assert chisquare(counts, 20_000 * weights).pvalue > 1e-3
    assert rows["total_reward"].sum() == counts @ np.arange(20)
    assert not {"addicted", "drug_optimal"} & set(rows)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (
            LINEAR,
            {"phases": [("safe", 50), Phase("addictive", 300), Phase("addictive", 300, n_aftereffect=5)]},
        ),
        (MAZE, {"addictive_steps": 600, "swap_step": 20}),
    ],
)
def test_a_stock_mazes_own_table_gives_the_same_runs(tmp_path, env_id, options):
    stock = gym.make(env_id, **options).unwrapped
    stock.transition_table().to_csv(tmp_path / "maze.csv")
    custom = {"transitions": tmp_path / "maze.csv", "start": stock.start, "phases": stock.schedule}
    for agent in ("random", "optimal"):
        ours, theirs = (
            motivlab.run(name, agent, env_kwargs=given, subjects=20, workers=1).subjects
            for name, given in ((env_id, options), (CUSTOM, custom))
        )
        pd.testing.assert_frame_equal(ours, theirs, check_like=True)


def test_the_authors_table_needs_only_its_two_events(reference):
    table = reference("linear_transitions").assign(event="")
    table.loc[table.eval("state == 6 and action == 8"), "event"] = "dose"
    table.loc[table.eval("state == 0 and action == 0"), "event"] = "healthy_reward"
    options = {"transitions": table, "start": 3, "phases": [("safe", 50), ("addictive", 1000)]}
    steps = motivlab.run(CUSTOM, "random", env_kwargs=options, subjects=9, record=True, workers=1).steps
    assert steps["in_addictive_state"].equals(steps["next_state"] == 7)
    assert steps["in_healthy_goal"].equals(steps["next_state"] == 0)
    assert steps["in_aftereffects"].equals(steps["next_state"] >= 7)
    assert steps["dose"].any()


def test_where_choices_have_no_states_of_their_own_each_is_a_visit():
    bandit = town("state,action,next_state,probability,reward,event\nhome,a,home,1,1,healthy_reward\n")
    bandit.loc[1] = "home", "b", "home", 1, 2, "dose"
    result = run("optimal", bandit)
    assert result.subjects[["addicted", "addicted_by_doses", "drug_optimal"]].all(axis=None)
    assert "the drug is optimal" in result.notes[0]


def test_optimal_abstains_and_a_change_brings_another_table():
    cheap = town().replace({"reward": {-2: 0, 5: 50}}).iloc[::-1]
    protocol = [
        motivlab.Change(40, env={"transitions": cheap}),
        motivlab.Change(80, env={"transitions": None}),
    ]
    assert run("optimal").subjects["reward_rate"].eq(0.75).all()
    doses = run("optimal", protocol=protocol).windows.groupby("start")["doses"]
    assert (doses.max()[[0, 4, 80]] == 0).all()
    assert doses.min()[40] > 0


def test_the_vector_env_equals_single_envs_where_episodes_terminate():
    table = town().assign(terminated=lambda rows: rows["event"] == "recovered")
    native, looped = (gym.make_vec(CUSTOM, 4, mode, transitions=table, **OPTIONS) for mode in (None, "sync"))
    np.testing.assert_equal(native.reset(seed=0), looped.reset(seed=0))
    ended = 0
    for actions in np.random.default_rng(0).integers(2, size=(150, 4)):
        np.testing.assert_equal(outcome := native.step(actions), looped.step(actions))
        ended += outcome[2].sum()
    assert ended


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_the_picture_shows_where_the_agent_is(mode):
    first, second = make(render_mode=mode), make(render_mode=mode)
    first.reset(), second.reset()
    assert np.array_equal(first.render(), second.render())
    first.step(0), second.step(1)
    assert not np.array_equal(first.render(), second.render())


def test_a_near_miss_of_an_optional_column_or_a_phase_is_refused():
    row = {"state": "a", "action": "go", "next_state": "a", "probability": 1, "reward": 1}
    with pytest.raises(ValueError, match="'terminal' would be ignored"):
        gym.make("AddictionCustom-v0", transitions=pd.DataFrame([row | {"Terminal": True}]), start="a")
    table = pd.DataFrame([row | {"phase": "", "comment": "x"}, row | {"phase": "addictive"}])
    gym.make("AddictionCustom-v0", transitions=table, start="a", phases=[("addictive", 5), ("rest", 5)])
    with pytest.raises(ValueError, match="Did you mean 'addictive'"):
        gym.make(
            "AddictionCustom-v0", transitions=table, start="a", phases=[("addictive", 5), ("adictive", 5)]
        )
