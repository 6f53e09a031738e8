from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import agents
import motivlab
from agents import Transition
from gym_vigor import equations
from gym_vigor.exact import solution
from motivcore.checks import InputError
from motivlab import Change, Draw

CHAMBER = "FreeOperant-v0"


def run(agent, schedule, env=CHAMBER, session_seconds=1800, **options):
    chamber = {"schedule": schedule, "session_seconds": session_seconds}
    return motivlab.run(env, agent, env_kwargs=chamber, workers=1, progress=False, **options)


def wrapped(schedule, session_seconds):
    return gym.Wrapper(gym.make(CHAMBER, schedule=schedule, session_seconds=session_seconds))


def test_driving_the_env_through_gym_make_gives_the_exact_rates():
    env = gym.make(CHAMBER, schedule="FR16", session_seconds=20_000)
    agent, (observation, _) = agents.make("vigor", env, seed=0), env.reset(seed=0)
    infos, truncated = [], False
    while not truncated:
        observation, _, _, truncated, info = env.step(agent.act(observation))
        infos.append(info)
    totals, exact = pd.DataFrame(infos).sum(), agent.long_run()
    assert totals["net_reward"] / totals["duration"] == pytest.approx(exact["reward_rate"], rel=0.003)
    assert 60 * totals["press"] / totals["duration"] == pytest.approx(exact["presses_per_minute"], rel=0.003)


@pytest.mark.parametrize(
    ("agent", "schedule", "parameters"),
    [
        ("vigor", "RR10", {"inverse_temperature": 300}),
        ("vigor", "FR64", {"tonic_dopamine": 0.4}),
        ("vigor", "RI30", {}),
        ("vigor", "RI60", {"tonic_dopamine": 1.3, "inverse_temperature": 1}),
        ("vigor", "RI40/RI120", {}),
        ("vigor", "FR20/RI30", {}),
        ("optimal", "FR64", {}),
        ("optimal", "RI30", {}),
    ],
)
def test_populations_match_the_exact_rates(agent, schedule, parameters):
    exact = agents.make(agent, gym.make(CHAMBER, schedule=schedule), **parameters).long_run()
    found = run(
        agent, schedule, session_seconds=1e9, agent_kwargs=parameters, subjects=32, steps=30_000
    ).subjects
    for name in exact.keys() - {"other_latency"}:
        assert found[name].mean() == pytest.approx(
            exact[name], rel=0.015 if "/" in schedule else 0.003, abs=4 * found[name].sem()
        ), name


@pytest.mark.parametrize(
    ("schedule", "observation"),
    [
        ("RI60", [0, 0, 1, 0, 0.0613]),
        ("RI40/RI120", [0, 1, 0, 0, 0, 0.11, 0.07]),
        ("FR64", [1, 0, 0, 0, 3 / 64]),
    ],
)
def test_choices_follow_the_softmax_of_q(schedule, observation):
    env = gym.make(CHAMBER, schedule=schedule)
    agent = agents.make("vigor", env, inverse_temperature=1.5, tonic_dopamine=0.8, seed=0)
    edges = np.linspace(0.05, 60, 60_001)
    weights = np.exp(1.5 * agent.q(observation, (edges[1:] + edges[:-1]) / 2))
    # Actions laid end to end, 100 s apart, make one distribution.
    places = np.concatenate([100 * action + edges[1:] for action in range(len(weights))])
    drawn = [100 * action + latency for action, latency in (agent.act(observation) for _ in range(20_000))]
    assert len(set(drawn)) == len(drawn)
    assert (
        stats.kstest(drawn, lambda x: np.interp(x, places, weights.cumsum() / weights.sum())).statistic
        < 0.015
    )


def test_latencies_on_a_ratio_follow_the_public_law():
    agent = agents.make("vigor", gym.make(CHAMBER, schedule="RR10"), tonic_dopamine=0.4, seed=0)
    latencies = [latency for action, latency in map(agent.act, [[1, 0, 0, 0, 0]] * 20_000) if action == 0]
    assert stats.kstest(latencies, agent.latency_law(0, 0).cdf).pvalue > 0.01
    with pytest.raises(InputError, match="ratio"):
        agents.make("vigor", gym.make(CHAMBER, schedule="RI30")).latency_law(0, 0)


def test_dopamine_reprices_the_latency_and_not_the_eating():
    env, waiting, latencies = gym.make(CHAMBER), [1, 0, 0, 1, 0], np.array([0.1, 2])
    usual, raised = agents.make("vigor", env), agents.make("vigor", env, tonic_dopamine=1.5)
    gap = raised.q(waiting, latencies) - usual.q(waiting, latencies)
    assert gap == pytest.approx(np.tile(-0.5 * 10.04999 * latencies, (3, 1)), rel=1e-5)
    assert raised.predict(waiting, deterministic=True)[0] == (
        1,
        pytest.approx((1.5 * 10.04999) ** -0.5, rel=1e-5),
    )
    assert raised.value(waiting) == pytest.approx(100 - 0.5 - 2 * 10.04999**0.5 - 6 * 10.04999, rel=1e-5)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    st.sampled_from(["vigor", "optimal", "random"]),
    st.lists(st.sampled_from(["RR3", "FR5", "RI10", "EXT"]), min_size=2, max_size=2),
    st.sampled_from([0, 100]),
    st.integers(0, 100),
)
def test_compiled_equals_plain_through_changes_and_sessions(agent, schedules, food, seed):
    dose = {"tonic_dopamine": 0.5} if agent == "vigor" else {}
    protocol = [
        Change(20, env={"food_utility": food}),
        Change(50, agent=dose, env={"schedule": schedules[1]}),
    ]
    options = {"subjects": 3, "steps": 300, "seed": seed, "protocol": protocol, "record": True}
    compiled, plain = (run(agent, schedules[0], env, 80, **options).steps for env in (CHAMBER, wrapped))
    pd.testing.assert_frame_equal(compiled, plain)
    assert compiled.notna().all(axis=None)
    assert (compiled.groupby("subject")["time"].diff().dropna() > 0).all()


@pytest.mark.parametrize("agent", ["vigor", "optimal"])
def test_agents_follow_a_change_of_chamber(agent):
    result = run(agent, "FR4", subjects=50, protocol=[Change(600, env={"schedule": "RI30"})])
    exact = [agents.make(agent, gym.make(CHAMBER, schedule=each)).long_run() for each in ("FR4", "RI30")]
    found = result.windows.groupby("start")["presses_per_minute"].mean().tolist()
    assert found == pytest.approx([each["presses_per_minute"] for each in exact], rel=0.03)


def test_each_subject_has_its_own_dopamine_and_the_chamber_is_solved_once(monkeypatch):
    solves, iterate = [], solution._iterate
    monkeypatch.setattr(solution, "_iterate", lambda *given: solves.append(given) or iterate(*given))
    found = run(
        "vigor", "FR63", subjects=12, agent_kwargs={"tonic_dopamine": Draw("choice", 0.4, 1.0)}
    ).subjects
    (dopamine,) = (name for name in found if name.endswith("tonic_dopamine"))
    env = gym.make(CHAMBER, schedule="FR63")
    exact = [
        agents.make("vigor", env, tonic_dopamine=k).long_run()["presses_per_minute"] for k in found[dopamine]
    ]
    assert found[dopamine].nunique() == 2
    assert found["presses_per_minute"].tolist() == pytest.approx(exact, rel=0.05)
    assert len(solves) == 1


@pytest.mark.parametrize("beta", [0, 3, 1000])
@pytest.mark.parametrize(
    "options",
    [
        {"food_utility": 0, "other_utility": 0},
        {"food_utility": 1e6, "eating_time": 0, "schedule": "RI2"},
        {"repeat_vigor_cost": 0, "switch_vigor_cost": 0, "other_utility": -1},
        {"schedule": "RR200"},
    ],
)
def test_extreme_chambers_give_the_exact_rate(options, beta):
    exact = agents.make("vigor", gym.make(CHAMBER, **options), inverse_temperature=beta).long_run()[
        "reward_rate"
    ]
    options, parameters = options | {"session_seconds": 1e9}, {"inverse_temperature": beta}
    found = motivlab.run(
        CHAMBER, "vigor", env_kwargs=options, agent_kwargs=parameters, subjects=8, steps=4000, workers=1
    )
    rates = found.subjects["reward_rate"]
    assert rates.mean() == pytest.approx(exact, rel=0.02, abs=5 * rates.sem())


@pytest.mark.parametrize("name", ["vigor", "optimal", "random"])
def test_a_saved_agent_continues(name, tmp_path):
    env = gym.make(CHAMBER, schedule="RI30")
    agent, observations = (
        agents.make(name, env, seed=1),
        np.float32([[0, 0, 1, 0, x] for x in (0, 0.1, 0.1, 1)]),
    )
    agent.predict(observations)
    agent.save(tmp_path / "agent.npz")
    assert agents.load(tmp_path / "agent.npz", env).predict(observations) == agent.predict(observations)


def test_bad_input():
    env = gym.make(CHAMBER)
    agent, (observation, _) = agents.make("vigor", env), env.reset()
    for attempt, words in [
        (lambda: agents.make("vigor", gym.make(CHAMBER, schedule="FI30")), "no exact solution"),
        (lambda: agents.make("vigor", gym.make("FreeOperantBox-v0")), "needs FreeOperant-v0"),
        (lambda: agents.make("vigor", gym.make("FrozenLake-v1")), "needs FreeOperant-v0"),
        (lambda: agents.make("vigor", env, tonic_dopamine=-1), "tonic_dopamine"),
        (lambda: agent.act([1, 1, 0, 0, 0]), "one-hot"),
        (lambda: agent.act([1, 0, 0, 0, np.nan]), "one-hot"),
        (lambda: agent.q(observation, 0), "latency"),
        (lambda: agent.observe(Transition(observation, (0, 1.0), 0.0, observation)), "duration"),
    ]:
        with pytest.raises(InputError, match=words):
            attempt()


def test_the_equations_on_a_worked_example():
    assert equations.best_latency(vigor_cost=1, price=4) == 0.5
    qs = np.array([[equations.action_value(10, 1, 1, latency, 4, 2) for latency in (0.25, 0.5, 2)]])
    assert qs.tolist() == [[6, 7, 2.5]]
    assert equations.state_value(qs) == 7
    probabilities = equations.choice_probabilities(qs, np.array([2, 1, 0]), inverse_temperature=np.log(4))
    assert probabilities == pytest.approx(np.array([[1 / 3, 2 / 3, 0]]))


def test_an_agent_saved_by_release_0_1_0_opens_whole():
    file = Path(__file__).parents[1] / "stored" / "format-1" / "vigor.npz"
    agent = agents.load(file, gym.make(CHAMBER))
    with np.load(file) as saved:
        assert (agent.tonic_dopamine, agent.memory["stream"]) == (0.4, saved["stream"])
    latencies = [latency for action, latency in map(agent.act, [[1, 0, 0, 0, 0]] * 2_000) if action == 0]
    assert stats.kstest(latencies, agent.latency_law(0, 0).cdf).pvalue > 0.01
