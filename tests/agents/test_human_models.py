"""The models of people's choices, against reference likelihoods and their equations written out plainly."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import agents
import motivlab
from agents import Transition
from motivcore.checks import InputError

TRIALS = Path(__file__).parents[1] / "reference" / "two_step_trials.csv"
HYBRID = ("learning_rate", "inverse_temperature", "mb_weight", "trace", "perseveration")
ENDED = {"trial_ended": True}


def recorded(env, agent, **parameters):
    return motivlab.run(env, agent, agent_kwargs=parameters, subjects=1, record=True, workers=1).steps


def probabilities(agent, steps):
    found = []
    for each in steps.itertuples():
        found.append(agent.action_probabilities(each.state)[each.action])
        info = {"trial_ended": each.trial_ended}
        agent.observe(Transition(each.state, each.action, each.reward, each.next_state, info=info))
    return np.array(found)


@pytest.mark.parametrize(
    ("subject", "values", "expected"),
    [
        (0, (0.5, 4, 0.6, 0.6, 0.15), -100.385215367),
        (1, (0.2, 2, 0, 1, 0), -133.262173980),
        (2, (0.8, 7, 1, 0.3, -0.1), -93.058005001),
    ],
)
def test_hybrid_has_the_reference_likelihood(subject, values, expected):
    steps = motivlab.read_trials(TRIALS, "TwoStep-v0").query("subject == @subject")
    parameters = dict(zip(HYBRID, values))
    agent = agents.make("hybrid", gym.make("TwoStep-v0"), **parameters)
    assert np.log(probabilities(agent, steps)).sum() == pytest.approx(expected, abs=1e-8)
    fitted = motivlab.fit(steps, "hybrid", env="TwoStep-v0", fixed=parameters, workers=1)
    assert fitted.subjects["log_likelihood"].item() == pytest.approx(expected, abs=1e-8)


def test_the_second_inverse_temperature_follows_the_first_unless_given(tmp_path):
    env = gym.make("TwoStep-v0")
    agent = agents.make("hybrid", env)
    agent.q = [[0, 1], [0, 1], [1, 0]]
    agent.inverse_temperature, agent.mb_weight = 2, 0
    agent.save(tmp_path / "agent")
    agent = agents.load(tmp_path / "agent", env)
    assert agent.second_inverse_temperature is None
    assert agent.action_probabilities(1) == pytest.approx(softmax([0, 2]))
    agent.second_inverse_temperature = 3
    assert agent.action_probabilities(1) == pytest.approx(softmax([0, 3]))
    assert agent.action_probabilities(0) == pytest.approx(softmax([0, 2]))
    assert [agent.best_action(state) for state in range(3)] == [1, 1, 0]


def test_hybrid_plans_with_the_tasks_own_transitions_and_refuses_other_tasks():
    env = gym.make("TwoStep-v0", common_probability=0.9)
    agent = agents.make("hybrid", env, mb_weight=1, inverse_temperature=1)
    agent.q = [[0, 0], [1, 0], [0, 0]]
    assert agent.action_probabilities(0) == pytest.approx(softmax([0.9, 0.1]))
    with pytest.raises(InputError, match="two-step task"):
        agents.make("hybrid", gym.make("IowaGambling-v0"))


def test_a_plan_shows_as_an_interaction_and_a_habit_as_an_effect_of_reward():
    habit, plan = (
        motivlab.run("TwoStep-v0", "hybrid", agent_kwargs={"mb_weight": w}, subjects=300, workers=1).subjects
        for w in (0, 1)
    )
    assert habit["reward_effect"].mean() > 0.2 > abs(habit["interaction"].mean()) * 3
    assert plan["interaction"].mean() > 0.2 > abs(plan["reward_effect"].mean()) * 3


@pytest.mark.parametrize("curvature", [0, 0.4, 1])
def test_prospect_follows_its_equations(curvature):
    parameters = {
        "learning_rate": 0.3,
        "inverse_temperature": 1.5,
        "curvature": curvature,
        "loss_aversion": 2,
    }
    steps, values, expected = recorded("IowaGambling-v0", "prospect", **parameters), np.zeros(4), []
    assert set(np.sign(steps["reward"])) == {-1, 0, 1}
    for deck, x in zip(steps["action"], steps["reward"] / 100):
        expected.append(softmax(1.5 * values)[deck])
        values[deck] += 0.3 * (np.sign(x) * abs(x) ** curvature * (2 if x < 0 else 1) - values[deck])
    agent = agents.make("prospect", gym.make("IowaGambling-v0"), **parameters)
    assert probabilities(agent, steps) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("name", "env"), [("prospect", "IowaGambling-v0"), ("hybrid", "TwoStep-v0")])
def test_choices_are_drawn_with_the_probabilities_that_a_fit_uses(name, env):
    agent = agents.make(name, gym.make(env), seed=0, inverse_temperature=1)
    agent.q = np.random.default_rng(1).normal(size=agent.q.shape)
    counts = np.bincount([agent.act(0) for _ in range(10_000)])
    assert counts / 10_000 == pytest.approx(agent.action_probabilities(0), abs=0.02)


@pytest.mark.parametrize(
    "added",
    [
        {},
        {"loss_learning_rate": 0.1},
        {"loss_learning_rate": 0},
        {"perseveration": -0.3},
        {"trace": 0.7},
        {"loss_learning_rate": 0.8, "perseveration": 0.2, "trace": 1},
    ],
)
def test_q_learning_follows_its_equations(added):
    parameters = {"learning_rate": 0.4, "inverse_temperature": 3, "discount": 0.9, **added}
    steps = recorded("TwoStep-v0", "q-learning", **parameters)
    q, bonus, earlier, expected = np.zeros((3, 2)), np.zeros((3, 2)), None, []
    for each in steps.itertuples():
        pair = each.state, each.action
        expected.append(softmax(3 * (q + bonus)[each.state])[each.action])
        bonus[each.state] = added.get("perseveration", 0) * (np.arange(2) == each.action)
        error = each.reward + (0 if each.trial_ended else 0.9 * q[each.next_state].max()) - q[pair]
        change = error * (added.get("loss_learning_rate", 0.4) if error < 0 else 0.4)
        q[pair] += change
        if each.trial_ended:
            q[earlier] += 0.9 * added.get("trace", 0) * change
        earlier = pair
    agent = agents.make("q-learning", gym.make("TwoStep-v0"), **parameters)
    assert probabilities(agent, steps) == pytest.approx(expected, rel=1e-12)
    fitted = motivlab.fit(steps, "q-learning", env="TwoStep-v0", fixed=parameters, workers=1)
    assert fitted.subjects["log_likelihood"].item() == pytest.approx(np.log(expected).sum())


TABULAR = ["q-learning", "sarsa", "dyna-q", "successor", "redish", "r-learning", "dual"]


@pytest.mark.parametrize("name", [*TABULAR, "hybrid"])
def test_no_value_leans_on_the_next_trial(name):
    """Only state 1 ever pays, so state 2 is worth nothing, however much the next trial is worth."""
    env = gym.make("TwoStep-v0")
    agent = agents.make(name, env, seed=0, **({"rate_learning_rate": 0} if name == "r-learning" else {}))
    agent.learning_rate = 0.5
    for first, second in np.random.default_rng(0).integers(2, size=(200, 2)).tolist():
        agent.observe(Transition(0, first, 0.0, 1 + first))
        agent.observe(Transition(1 + first, second, 1.0 - first, 0, info=ENDED))
    for state in range(3):
        agent.action_probabilities(state)
    assert agent.q[0, 0] > 0.5
    assert agent.q[1:] == pytest.approx(np.array([[1, 1], [0, 0]]), abs=1e-6)
    if name == "dual":
        assert agent.plan()[1:] == pytest.approx(np.array([[1, 1], [0, 0]]), abs=1e-6)


@pytest.mark.parametrize("name", ["q-learning", "r-learning"])
def test_both_loops_end_trials_alike_within_one_episode(name):
    def wrapped():
        return gym.wrappers.TransformReward(gym.make("ReversalBandit-v0"), float)

    fast, plain = (
        motivlab.run(env, name, subjects=2, record=["q"], workers=1).steps
        for env in ("ReversalBandit-v0", wrapped)
    )
    pd.testing.assert_frame_equal(fast, plain, check_like=True)
    assert (fast["episode"] == 0).all()
    assert not fast["terminated"].any()
    assert fast.filter(like="q_").max(axis=None) <= 1


def test_r_learning_still_finds_the_reward_rate():
    result = motivlab.run(
        "ReversalBandit-v0",
        "r-learning",
        env_kwargs={"trials": 5_000, "reversal_every": None},
        subjects=4,
        record=["reward_rate"],
        workers=1,
    )
    assert result.steps.query("step > 3000").filter(like="reward_rate").mean().item() == pytest.approx(
        0.8, abs=0.05
    )


def test_a_users_agent_sees_each_trial_end_as_terminated():
    class Counting(agents.Agent):
        ends = 0

        def act(self, observation):
            return 0

        def observe(self, transition):
            self.ends += transition.terminated

        def summary(self):
            return {"ends": self.ends}

    row = motivlab.run("TwoStep-v0", Counting, subjects=1, workers=1).subjects.iloc[0]
    assert (row["ends"], row["steps"]) == (200, 400)


@pytest.mark.filterwarnings("ignore:DQN will make no update")
def test_stable_baselines_doesnt_bootstrap_across_trials():
    pytest.importorskip("stable_baselines3")
    env = gym.make("TwoStep-v0", trials=5)
    agent, (state, _) = agents.make("dqn", env, seed=0), env.reset(seed=0)
    agent.begin(10)
    for _ in range(10):
        action = agent.act(state)
        agent.observe(
            Transition(state, action, *np.array(outcome := env.step(action), object)[[1, 0, 2, 3, 4]])
        )
        state = outcome[0]
    buffer = agent.model.replay_buffer
    assert (buffer.dones[:9, 0] * (1 - buffer.timeouts[:9, 0])).tolist() == [0, 1] * 4 + [0]
    agent.close()
