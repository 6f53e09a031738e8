import math

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import agents
import motivlab
from agents.tabular.q_learning import QLearningAgent
from motivcore.checks import InputError
from motivlab import Model

ENV = "AddictionLinear-v0"
SOFTMAX = {"learning_rate": 0.4, "inverse_temperature": 4}


def lived(agent="q-learning", given=SOFTMAX, **options):
    return motivlab.run(ENV, agent, agent_kwargs=given, record=True, **{"subjects": 1} | options).steps


def fitted(steps, model="q-learning", **options):
    return motivlab.fit(steps, model, **{"env": ENV, "workers": 1} | options)


def by_hand(steps, rate, beta):
    q, total = np.zeros((22, 9)), 0
    for state, action, reward, after in zip(steps.state, steps.action, steps.reward, steps.next_state):
        total += beta * q[state, action] - math.log(np.exp(beta * q[state]).sum())
        q[state, action] += rate * (reward + 0.9 * q[after].max() - q[state, action])
    return total


class Delta(agents.Agent):
    def __init__(self, env, *, rate=0.3, greed=4.0, seed=None):
        super().__init__(env, seed=seed)
        self.rate, self.greed, self.values = rate, greed, np.zeros(env.action_space.n)

    def action_probabilities(self, observation):
        return special.softmax(self.greed * self.values)

    def act(self, observation):
        return int(self.rng.choice(len(self.values), p=self.action_probabilities(observation)))

    def observe(self, transition):
        self.values[transition.action] += self.rate * (transition.reward - self.values[transition.action])


def bandit(count=300):
    env = gym.Env()
    env.observation_space, env.action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)
    agent, rng, rows = Delta(env, seed=0), np.random.default_rng(0), []
    for trial in range(count):
        action = agent.act(0)
        reward = float(rng.random() < (0.8 if action == trial // 30 % 2 else 0.2))
        agent.observe(agents.Transition(0, action, reward, 0))
        rows.append(("x", 0, ["left", "right"][action], reward, 0, True))
    return pd.DataFrame(rows, columns=["subject", "state", "action", "reward", "next_state", "terminated"])


def test_maximum_and_intervals_match_a_likelihood_written_by_hand():
    steps = lived()
    row = fitted(steps, free=list(SOFTMAX)).subjects.iloc[0]
    assert row.log_likelihood == pytest.approx(by_hand(steps, row.learning_rate, row.inverse_temperature))
    best = optimize.minimize(lambda x: -by_hand(steps, *x), [0.4, 4], bounds=[(0.01, 1), (0.1, 20)])
    assert (row.learning_rate, row.inverse_temperature) == pytest.approx(best.x, rel=0.01)
    for rate in (row.learning_rate_low, row.learning_rate_high):
        profile = optimize.minimize_scalar(
            lambda beta, rate=rate: -by_hand(steps, rate, beta), bounds=(1, 20)
        )
        assert 2 * (row.log_likelihood + profile.fun) == pytest.approx(3.841, abs=0.05)
    assert row.bic == pytest.approx(2 * math.log(1050) - 2 * row.log_likelihood)


@pytest.mark.parametrize("agent", ["q-learning", "sarsa", "redish", "successor"])
def test_the_compiled_replay_equals_the_agents_python_methods(agent):
    steps, env = lived(agent, steps=1200), gym.make(ENV)  # across the end of an episode
    learner, expected = agents.make(agent, env, **SOFTMAX), 0
    for row in steps.itertuples():
        expected += math.log(learner.action_probabilities(row.state)[row.action])
        learner.observe(
            agents.Transition(
                row.state, row.action, row.reward, row.next_state, False, row.truncated, {"dose": row.dose}
            )
        )
    assert steps["dose"].any()
    assert fitted(steps, agent, free=[], fixed=SOFTMAX).subjects["log_likelihood"][0] == pytest.approx(
        expected
    )


def test_epsilon_greedy_is_chosen_and_its_steps_are_climbed():
    true = {"learning_rate": 0.3, "epsilon": 0.2}
    steps = lived(given=true, subjects=6)
    found = fitted(steps)
    at_truth = fitted(steps, free=[], fixed=true).subjects["log_likelihood"]
    assert (found.subjects["log_likelihood"] > at_truth - 0.3).all()
    assert found.subjects["epsilon"].mean() == pytest.approx(0.2, abs=0.02)
    assert found.subjects["learning_rate"].median() == pytest.approx(0.3, abs=0.03)


def test_overridden_methods_and_constructors_are_never_skipped():
    class Blind(QLearningAgent):
        def observe(self, transition):
            pass

    class Halved(QLearningAgent):
        def __init__(self, env, *, learning_rate=0.1, seed=None):
            super().__init__(env, learning_rate=learning_rate / 2, inverse_temperature=4, seed=seed)

    class Contrary(QLearningAgent):
        def act(self, observation):
            return 8 - super().act(observation)

    steps = lived()
    assert fitted(steps, Blind, free=[], fixed={"epsilon": 0.1}).subjects["log_likelihood"][
        0
    ] == pytest.approx(-1050 * math.log(9))
    usual = fitted(steps, fixed={"inverse_temperature": 4}).subjects["learning_rate"][0]
    assert fitted(steps, Halved).subjects["learning_rate"][0] == pytest.approx(2 * usual, rel=0.01)
    with pytest.raises(InputError, match="inherits their probabilities"):
        fitted(steps, Contrary)


def test_a_custom_agent_without_an_env_equals_its_twin_in_the_zoo():
    models = {
        "own": Model(Delta, {"rate": (0, 1)}),
        "zoo": Model("q-learning", fixed={"inverse_temperature": 4}),
    }
    found = motivlab.fit(bandit(), models, workers=1)
    own, zoo = (row for _, row in found.subjects.iterrows())
    assert (own.rate, own.rate_low) == pytest.approx((zoo.learning_rate, zoo.learning_rate_low), rel=0.01)
    assert own.rate_low < 0.3 < own.rate_high
    real, simulated = (line.get_ydata() for line in found.plot("own").axes[0].lines)
    assert simulated.mean() == pytest.approx(real.mean(), abs=0.08)


def test_a_parameter_without_effect_is_not_given_as_a_number():
    row = motivlab.fit(
        bandit(), "q-learning", free=["learning_rate", "inverse_temperature", "discount"]
    ).subjects.iloc[0]
    assert row.verdict == "not identified"
    assert math.isnan(row.discount)
    assert 0 <= row.discount_best <= 1
    assert (row.discount_low, row.discount_high) == pytest.approx((0, 1), abs=0.01)
    assert row.remarks == "not identified: discount"
    assert row.learning_rate_low < row.learning_rate < row.learning_rate_high


def test_a_wrong_model_is_marked_poor():
    steps = bandit(600)
    steps["action"] = np.where(np.arange(600) % 2, "left", "right")
    assert motivlab.fit(steps, "q-learning").subjects["verdict"][0] == "poor"


def test_the_simulated_likelihood_is_repeatable_and_finds_the_weight():
    steps = lived("dual", {"mb_weight": 0.3, "inverse_temperature": 4}, subjects=2, steps=500)
    options = {"fixed": {"inverse_temperature": 4, "likelihood_samples": 8}}
    first, second = (fitted(steps, "dual", workers=workers, **options).subjects for workers in (1, 2))
    pd.testing.assert_frame_equal(first, second)
    assert ((first["mb_weight_low"] < 0.4) & (first["mb_weight_high"] > 0.2)).all()
    assert first["mb_weight_high"].min() < 0.7


def test_an_agent_that_learns_at_random_gets_no_intervals():
    row = fitted(lived("dyna-q", steps=300), "dyna-q", fixed={"inverse_temperature": 4}).subjects.iloc[0]
    assert row.verdict == "approximate"
    assert math.isnan(row.learning_rate_low)


def test_one_bad_subject_stops_nobody(tmp_path):
    steps = lived(subjects=4, steps=100).iloc[:305]
    steps.loc[107, "action"], steps.loc[250, "step"] = 99, 3
    steps.to_csv(tmp_path / "choices.csv", index=False)
    for world in ({}, {"env": None, "actions": list(range(9))}):
        table = fitted(motivlab.read_choices(tmp_path / "choices.csv"), free="epsilon", **world).subjects
        assert (table["verdict"] == "not fitted").tolist() == [False, True, True, True]
        assert "choices.csv, line 109: action 99 is outside the space, 0" in table["remarks"][1]
        assert "line 252: the step column" in table["remarks"][2]
        assert "too few choices" in table["remarks"][3]


def test_impossible_choices_give_no_likelihood():
    row = fitted(lived(), fixed={"epsilon": 0}).subjects.iloc[0]
    assert row.verdict == "not fitted"
    assert "no chance" in row.remarks


def test_conditions_of_a_result_stay_apart():
    result = motivlab.compare(ENV, ["q-learning", "random"], subjects=1, record=True)
    table = motivlab.fit(result, "random").subjects
    assert table["subject"].tolist() == ["q-learning, 0", "random, 0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": ["learnig_rate"]}, "Did you mean 'learning_rate'"),
        ({"free": {"learning_rate": (0, 2)}}, "learning_rate must be"),
        ({"free": {"learning_rate": (0.5, 0.1)}}, "high end"),
        ({"free": ["epsilon"], "fixed": {"epsilon": 0.1}}, "both free and fixed"),
        ({"model": Delta}, "State which of rate, greed"),
        ({"model": Delta, "free": ["rate"]}, "needs a range"),
        ({"model": "dual", "env": None}, "depends on how many states"),
        ({"model": "optimal"}, "no action_probabilities"),
        ({"model": "redish"}, "column 'dose'"),
        ({"model": "vigor", "env": None}, "needs the columns subject, time, event"),
        ({"env": "CartPole-v1"}, "Discrete"),
        ({"schedule": "FR1"}, "no part"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        fitted(lived(steps=50).drop(columns="dose"), **options)


def test_recovery_of_parameters_and_of_models():
    found = motivlab.recover(
        ["q-learning", "random"], subjects=16, true={"inverse_temperature": (3, 8)}, workers=1
    )
    assert found.summary.set_index("parameter")["correlation"]["learning_rate"] > 0.8
    assert np.diag(found.confusion).min() > 0.85
    assert found.subjects.query("parameter == 'inverse_temperature'")["true"].between(3, 8).all()
    assert len(found.plot().axes) == 3


def test_the_shortcut_for_epsilon_equals_the_full_likelihood():
    steps, samples = lived("dual", {"epsilon": 0.2}, steps=300), {"likelihood_samples": 4}
    row = fitted(steps, "dual", free=["epsilon"], fixed=samples).subjects.iloc[0]
    best, low, high = (
        fitted(steps, "dual", free=[], fixed=samples | {"epsilon": each}).subjects["log_likelihood"][0]
        for each in (row.epsilon, row.epsilon_low, row.epsilon_high)
    )
    assert (row.log_likelihood, best - low, best - high) == pytest.approx((best, 1.9207, 1.9207), abs=1e-3)
    found = fitted(steps, "dual", fixed=samples)
    assert found.parameters == ["mb_weight", "epsilon"]
    assert found.subjects["log_likelihood"][0] > best - 0.5


def test_a_users_declarations_say_what_is_fitted_and_where():
    class Declared(agents.Agent):
        rate: float = agents.parameter(default=0.3, low=0, high=1, free=True)
        greed: float = agents.parameter(default=4, low=0, fit=(0.1, 100), noise=True, reward_power=-1)
        start: float = agents.parameter(default=0)
        action_probabilities, act, observe = Delta.action_probabilities, Delta.act, Delta.observe

        def _set_up(self, env):
            self.values = np.full(2, self.start)

    table = bandit(100).eval("reward = 1000 * reward")
    found = motivlab.fit(table, {"own": Declared, "zoo": Model("q-learning", list(SOFTMAX))}, workers=1)
    own, zoo = (row for _, row in found.subjects.iterrows())
    assert (own.rate, own.greed) == pytest.approx((zoo.learning_rate, zoo.inverse_temperature), rel=0.01)
    assert found.held["own"] == {"start": 0}


def test_a_default_that_follows_a_free_parameter_is_not_left_behind():
    class Tied(QLearningAgent):
        discount: float = agents.parameter(
            default=None, none=lambda agent: 1 - agent.learning_rate, low=0, high=1
        )

    steps, noise = lived(steps=300), {"inverse_temperature": 4}
    row = fitted(steps, Tied, fixed=noise).subjects.iloc[0]
    at_best = noise | {"learning_rate": row.learning_rate_best, "discount": 1 - row.learning_rate_best}
    assert row.log_likelihood == pytest.approx(fitted(steps, fixed=at_best).subjects["log_likelihood"][0])
