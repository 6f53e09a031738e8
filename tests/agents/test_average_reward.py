"""The chamber's two learners. Expected values come from the closed form, Eq. 4 and the exact solver."""

import math
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import agents
import motivlab
from agents import Transition
from gym_vigor import exact
from motivcore.checks import InputError
from motivlab import Change

CHAMBER = "FreeOperant-v0"
LEARNERS = ["r-learning", "vigor-actor-critic"]
AFTER_PRESS = np.array([1, 0, 0, 0, 0], np.float32)


def trained(name, schedule, steps, seed=0, chamber=None, **params):
    env = gym.make(CHAMBER, schedule=schedule, **chamber or {})
    agent = agents.make(name, env, seed=seed, **params)
    motivlab.train(env, agent, steps, seed=seed)
    return env, agent


def frozen(env, agent):
    return exact.long_run(env.unwrapped.chamber, agent.frozen_policy)


def best_ratio_rate(ratio, food=100):
    gain, effort = food - 0.1 * ratio - 0.5, (ratio - 1) * math.sqrt(0.2) + 2
    return (gain / (effort + math.sqrt(effort**2 + 6 * gain))) ** 2


def actions_in(env, agent, steps):
    actions, (observation, _) = [], env.reset(seed=5)
    for _ in range(steps):
        actions.append(agent.act(observation))
        after, *outcome = env.step(actions[-1])
        agent.observe(Transition(observation, actions[-1], outcome[0], after, *outcome[1:]))
        observation = env.reset()[0] if outcome[2] else after
    return actions


def windows(name, schedule, change, after, **options):
    """Each subject's measures over the 3,000 s before a change at 30,000 s, and over `after`."""
    spans = {"before": (27_000, 30_000), "after": tuple(30_000 + each for each in after)}
    rows = motivlab.run(
        CHAMBER,
        name,
        env_kwargs={"schedule": schedule, "session_seconds": spans["after"][1]},
        protocol=[Change(30_000, **change)],
        windows=spans,
        **{"subjects": 8, "workers": 1} | options,
    ).windows
    return (rows[rows["window"] == each].mean(numeric_only=True) for each in spans)


@pytest.mark.parametrize(("ratio", "steps"), [("RR10", 2_500), ("FR16", 5_000), ("FR64", 50_000)])
def test_r_learning_finds_the_best_rate_and_latency_on_ratios(ratio, steps):
    best = best_ratio_rate(int(ratio[2:]))
    for seed in range(8):
        env, agent = trained("r-learning", ratio, steps, seed)
        rates = frozen(env, agent)
        assert rates["reward_rate"] >= 0.95 * best
        assert agent.reward_rate == pytest.approx(best, rel=0.2)
        presses = int(ratio[2:])  # the first follows a poke, and so costs more effort
        latency = ((presses - 1) * math.sqrt(0.2 / best) + math.sqrt(1 / best)) / presses
        assert rates["press_latency"] == pytest.approx(latency, rel=0.2)


def test_r_learning_waits_on_an_interval():
    rates = [frozen(*trained("r-learning", "RI30", 250_000, seed)) for seed in range(12)]
    shares = [each["reward_rate"] / 2.999 for each in rates]
    assert np.median(shares) >= 0.95
    assert min(shares) >= 0.85
    # Eq. 4 would give 0.26 s, and the optimum 2.23 s. Waiting with Other earns nearly as much.
    assert 3 * 0.26 < np.median([each["press_latency"] for each in rates]) < 1.35 * 2.23


@pytest.mark.parametrize(("schedule", "best"), [("RI60", 1.7206), ("RI40/RI120", 2.996)])
def test_r_learning_does_other_things_on_lean_intervals(schedule, best):
    rates = [frozen(*trained("r-learning", schedule, 250_000, seed)) for seed in range(12)]
    assert np.median([each["reward_rate"] for each in rates]) >= 0.93 * best
    assert np.median([each["press_share"] for each in rates]) < 0.3


@pytest.mark.parametrize(
    ("schedule", "best"), [("RR10", best_ratio_rate(10)), ("FR64", best_ratio_rate(64)), ("RI30", 2.999)]
)
def test_a_trained_r_learner_earns_nine_tenths_of_the_best_rate_exploring_and_all(schedule, best):
    options = {"steps": 250_000, "curve": 2, "subjects": 12, "workers": 1, "progress": False}
    curve = motivlab.run(CHAMBER, "r-learning", env_kwargs={"schedule": schedule}, **options).curve
    assert curve.groupby("subject")["reward_rate"].last().median() >= 0.9 * best


def test_r_learning_follows_a_swap_of_levers():
    before, after = windows("r-learning", "RR5/RR20", {"env": {"schedule": "RR20/RR5"}}, (3_000, 6_000))
    assert before["lever1_presses_per_minute"] > 5 * before["lever2_presses_per_minute"]
    assert after["lever2_presses_per_minute"] > 3 * after["lever1_presses_per_minute"]


@pytest.mark.parametrize(
    ("name", "as_saved"),  # by release 0.1.0: reward_rate, V, a TD error, and the frozen policy's two rates
    [
        ("r-learning", [10.449408443, -13.805768173, -13.574873865, 10.046863674, 0.157046093]),
        ("vigor-actor-critic", [6.426150999, 165.217599070, -0.019930747, 8.478156946, 0.373865893]),
    ],
)
def test_an_agent_saved_by_release_0_1_0_opens_whole(name, as_saved):
    env, file = gym.make(CHAMBER), Path(__file__).parents[1] / "stored" / "format-1" / f"{name}.npz"
    agent = agents.load(file, env)
    assert (agent.learning_rate, agent.epsilon) == (0.2, 0.05)
    with np.load(file) as saved:
        for field in set(saved) & set(agent.memory.dtype.names) - {
            "state_terms",
            "curves",
            "gains",
            "habits",
        }:
            np.testing.assert_equal(agent.memory[field], saved[field])
        assert agent.memory["steady_steps"] == saved["age"]
    agent.learning_rate = 0
    agent.observe(Transition(env.reset(seed=0)[0], (0, 1.0), -1.1, AFTER_PRESS, info={"duration": 1.0}))
    rates = frozen(env, agent)
    found = [agent.reward_rate, agent.state_value, agent.prediction_error]
    assert [*found, rates["reward_rate"], rates["press_latency"]] == pytest.approx(as_saved, rel=1e-7)
    agent.learning_rate = 0.1
    motivlab.train(env, agent, 25_000, seed=0)
    assert frozen(env, agent)["reward_rate"] > 0.95 * best_ratio_rate(10)


def test_a_saved_learner_on_two_levers_keeps_its_values_and_nearly_its_policy():
    env = gym.make(CHAMBER, schedule="RI40/RI120")
    agent = agents.load(Path(__file__).parents[1] / "stored" / "format-1" / "r-learning-two-levers.npz", env)
    rates = frozen(env, agent)  # the expected figures are those of release 0.1.0
    assert (rates["reward_rate"], rates["press_latency"]) == pytest.approx((2.7501, 2.9949), rel=0.01)
    before, after = [0, 1, 0, 0, 0, 0, 0.25], [1, 0, 0, 0, 0, 0, 0.25]
    agent.observe(Transition(before, (0, 1.0), -1.1, after, info={"duration": 1.0}))
    assert (agent.state_value, agent.prediction_error) == pytest.approx((37.961796497, -5.065674191))


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(("schedule", "best"), [("RR5", best_ratio_rate(5)), ("EXT/FR8", best_ratio_rate(8))])
def test_other_schedules_are_learned(name, schedule, best):
    env, agent = trained(name, schedule, 30_000)
    assert 0.95 * best <= frozen(env, agent)["reward_rate"] <= 1.001 * best


@pytest.mark.parametrize("name", LEARNERS)
def test_the_frozen_policy_is_what_the_agent_does(name):
    env, agent = trained(name, "FR16", 20_000, chamber={"session_seconds": 1e6}, latency_spread=0.3)
    agent.learning_rate = agent.epsilon = agent.naive_steps = 0
    if name == "r-learning":
        agent.latency_spread = 0.01
    expected, earned, spent = frozen(env, agent), 0.0, 0.0
    actions = actions_in(env, agent, 10_000)
    env.reset(seed=5)
    for action in actions:
        _, reward, _, _, info = env.step(action)
        earned, spent = earned + reward, spent + info["duration"]
    assert earned / spent == pytest.approx(expected["reward_rate"], rel=0.01)
    assert frozen(env, agent)["reward_rate"] == expected["reward_rate"]


@pytest.mark.parametrize("name", LEARNERS)
def test_utilities_have_no_preferred_unit(name):
    costs = {"press_cost": 0.1, "poke_cost": 0.5, "repeat_vigor_cost": 0.2, "switch_vigor_cost": 1}
    larger = {
        key: 1024 * value for key, value in (costs | {"food_utility": 100, "other_utility": 0.6}).items()
    }
    (_, plain), (_, scaled) = trained(name, "RR10", 3_000), trained(name, "RR10", 3_000, chamber=larger)
    assert scaled.reward_rate == pytest.approx(1024 * plain.reward_rate)
    assert scaled.best_action(AFTER_PRESS) == pytest.approx(plain.best_action(AFTER_PRESS))


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    ("schedule", "chamber", "best"),
    [
        ("EXT", {}, 0.45),
        ("RR10", {"food_utility": 1}, 0.45),
        ("RR10", {"food_utility": -5, "other_utility": -1}, -(0.1 + 0.2 / 60) / 60),
    ],
)
def test_work_that_does_not_pay_is_left(name, schedule, chamber, best):
    env, agent = trained(name, schedule, 30_000 if name == "r-learning" else 150_000, chamber=chamber)
    rates = frozen(env, agent)
    assert rates["reward_rate"] == pytest.approx(best, abs=0.04)
    assert rates["presses_per_minute"] < 1.5


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("dopamine", [0.4, 1.5])
def test_tonic_dopamine_scales_latencies_at_once_by_eq_4(name, dopamine):
    before, after = windows(name, "FR16", {"agent": {"tonic_dopamine": dopamine}}, (0, 600))
    assert after["press_latency"] / before["press_latency"] == pytest.approx(dopamine**-0.5, rel=0.1)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("dopamine", [0.4, 1.5])
def test_tonic_dopamine_scales_the_price_for_good_and_never_the_learned_rate(name, dopamine):
    env, agent = trained(name, "FR16", 150_000, tonic_dopamine=dopamine)
    assert agent.reward_rate == pytest.approx(frozen(env, agent)["reward_rate"], rel=0.04)
    latency = math.sqrt(0.2 / (dopamine * agent.reward_rate))
    assert agent.best_action(np.array([1, 0, 0, 0, 0.5])) == pytest.approx((0, latency), rel=0.12)
    env, agent = trained(name, "RI30", 150_000, tonic_dopamine=dopamine)
    assert agent.reward_rate < 1.05 * 2.999


@pytest.mark.parametrize("name", LEARNERS)
def test_pressing_extinguishes(name):
    before, after = windows(name, "RR10", {"env": {"schedule": "EXT"}}, (20_000, 30_000))
    assert after["presses_per_minute"] < 0.2 * before["presses_per_minute"]


def test_r_learning_notices_when_the_lever_pays_again():
    before, after = windows("r-learning", "EXT", {"env": {"schedule": "RR10"}}, (3_000, 6_000))
    assert before["presses_per_minute"] < 10
    assert after["presses_per_minute"] > 60


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("schedule", ["PR", "FI30", "RI40/RI120"])
def test_compiled_and_plain_runs_are_the_same(name, schedule, assert_same):
    options = {
        "env_kwargs": {"schedule": schedule, "session_seconds": 200},
        "protocol": [Change(300, agent={"tonic_dopamine": 0.5})],
        "record": ["reward_rate", "prediction_error", "state_value"],
        "steps": 800,
        "subjects": 2,
        "workers": 1,
    }

    def unseen(**chamber):  # the engine never skips a wrapper
        return gym.Wrapper(gym.make(CHAMBER, **chamber))

    compiled = motivlab.run(CHAMBER, name, **options)
    assert_same(compiled, motivlab.run(unseen, name, **options))
    assert compiled.steps["reward_rate"].nunique() > 100


@pytest.mark.parametrize("name", LEARNERS)
def test_a_saved_agent_continues_exactly(name, tmp_path):
    env, agent = trained(name, "RI40/RI120", 3_000, tonic_dopamine=0.8)
    agent.save(tmp_path / "agent.npz")
    loaded, pickled = agents.load(tmp_path / "agent.npz", env), pickle.loads(pickle.dumps(agent))
    frozen(env, loaded)  # asking about a policy changes nothing
    assert actions_in(env, loaded, 500) == actions_in(env, pickled, 500) == actions_in(env, agent, 500)


@pytest.mark.parametrize("name", LEARNERS)
def test_predict_gives_the_best_action_and_learns_nothing(name):
    _, agent = trained(name, "RR10", 20_000)
    rate, pellet_waits = agent.reward_rate, np.array([1, 0, 0, 1, 0], np.float32)
    actions, _ = agent.predict(np.array([AFTER_PRESS, pellet_waits]), deterministic=True)
    assert actions == [agent.best_action(AFTER_PRESS), agent.best_action(pellet_waits)]
    assert [action for action, _ in actions] == [0, 1]
    assert agent.reward_rate == rate


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    "params",
    [
        {"tonic_dopamine": 0},
        {"tonic_dopamine": 1000},
        {"learning_rate": 0.25, "latency_spread": 1.5},
        {"epsilon": 1, "latency_spread": 0.01},
    ],
)
@pytest.mark.parametrize("schedule", ["PR", "FI10/RR3"])
def test_extreme_settings_learn_no_impossible_rate(name, params, schedule):
    _, agent = trained(name, schedule, 50_000, **params)  # the loop refuses a latency out of range
    assert abs(agent.reward_rate) < 100 / 6  # the rate of doing nothing but eat


@pytest.mark.parametrize("name", LEARNERS)
def test_bad_input_is_refused(name):
    env = gym.make(CHAMBER)
    for key, value in {
        "tonic_dopamine": -1,
        "latency_spread": 0,
        "learning_rate": 2,
        "discount": 0.9,
    }.items():
        with pytest.raises(InputError, match=key):
            agents.make(name, env, **{key: value})
    with pytest.raises(InputError, match="FreeOperant-v0"):
        agents.make(name, gym.make("FreeOperantDiscrete-v0"))
    agent = agents.make(name, env)
    with pytest.raises(InputError, match="duration"):
        agent.observe(Transition(AFTER_PRESS, (0, 1.0), 0.0, AFTER_PRESS))
    with pytest.raises(InputError, match="state from 0 to 5"):
        agent.frozen_policy([6], [[0, 0]])
