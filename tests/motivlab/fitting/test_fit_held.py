"""What isn't fitted has the right value, and is listed."""

import numpy as np
import pytest

import motivlab
from motivcore.checks import InputError

ENV = "AddictionLinear-v0"
SOFTMAX = {"learning_rate": 0.3, "inverse_temperature": 4}
RECORDED = {"subjects": 2, "record": True, "workers": 1}


def fitted(data, model="q-learning", **options):
    return motivlab.fit(data, model, workers=1, **options)


def log_likelihoods_at(steps, discounts):
    return [
        fitted(rows, env=ENV, free=[], fixed=SOFTMAX | {"discount": discount}).subjects["log_likelihood"][0]
        for (_, rows), discount in zip(steps, discounts, strict=True)
    ]


def test_a_run_brings_its_agents_parameters():
    result = motivlab.run(
        ENV, "q-learning", agent_kwargs=SOFTMAX | {"discount": 0.3}, **RECORDED | {"subjects": 20}
    )
    found = fitted(result, ["q-learning", "sarsa"], free=list(SOFTMAX))
    assert found.held["sarsa"] == {"discount": 0.9, "epsilon": 0}
    assert found.held["q-learning"]["discount"] == 0.3
    assert "q-learning was fitted with discount=0.3, epsilon=0" in repr(found)
    own = found.subjects.query("model == 'q-learning'")
    assert own["learning_rate_best"].median() == pytest.approx(0.3, abs=0.02)
    assert fitted(result, free=[], fixed=SOFTMAX | {"discount": 0.5}).held["q-learning"]["discount"] == 0.5


def test_drawn_parameters_are_each_subjects_own():
    given = SOFTMAX | {"discount": motivlab.Draw("uniform", 0, 1)}
    result = motivlab.run(ENV, "q-learning", agent_kwargs=given, **RECORDED)
    found, discounts = fitted(result, free=[], fixed=SOFTMAX), result.subjects["agent.discount"].tolist()
    assert found.subjects["discount_held"].tolist() == discounts
    expected = log_likelihoods_at(result.steps.groupby("subject"), discounts)
    assert found.subjects["log_likelihood"].tolist() == pytest.approx(expected)
    assert "discount=each subject's own" in repr(found)


def test_swept_parameters_are_each_conditions_own():
    result = motivlab.sweep(
        ENV, "q-learning", agent_kwargs=SOFTMAX, grid={"agent.discount": [0.2, 0.9]}, **RECORDED
    )
    expected = log_likelihoods_at(result.steps.groupby(["agent.discount", "subject"]), [0.2, 0.2, 0.9, 0.9])
    assert fitted(result, free=[], fixed=SOFTMAX).subjects["log_likelihood"].tolist() == pytest.approx(
        expected
    )


def test_a_parameter_that_changed_midway_must_be_stated():
    protocol = [motivlab.Change(500, agent={"discount": 0.2})]
    result = motivlab.run(ENV, "q-learning", agent_kwargs=SOFTMAX, protocol=protocol, **RECORDED)
    with pytest.raises(InputError, match="changed discount midway"):
        fitted(result)
    assert fitted(result, fixed={"discount": 0.2}).parameters == list(SOFTMAX)


def test_the_choice_rules_noise_is_fitted_unless_it_is_fixed():
    result = motivlab.run(ENV, "q-learning", agent_kwargs=SOFTMAX, **RECORDED)
    both = fitted(result, free=list(SOFTMAX)).subjects
    assert ((both["learning_rate_low"] < 0.3) & (both["learning_rate_high"] > 0.3)).all()
    assert fitted(result, free=["learning_rate"]).subjects.equals(both)
    assert fitted(result.steps, env=ENV, free=["learning_rate"]).subjects.equals(both)
    greedy = fitted(result.steps, env=ENV, free=[], fixed={"inverse_temperature": None})
    assert greedy.parameters == ["epsilon"]
    assert fitted(result, free=["learning_rate"], fixed={"inverse_temperature": 4}).parameters == [
        "learning_rate"
    ]


def test_compared_agents_keep_their_parameters():
    entrants = {"near": ("q-learning", {"discount": 0.2}), "other": ("sarsa", {"discount": 0.5})}
    result = motivlab.compare(ENV, entrants, agent_kwargs=SOFTMAX, **RECORDED)
    assert fitted(result, free=[], fixed=SOFTMAX).subjects["discount_held"].tolist() == [0.2, 0.2, 0.9, 0.9]


def test_a_run_whose_env_cant_be_made_again_is_still_fitted():
    # The settings keep only the size of a map this large.
    desc = np.array([list(row) for row in ["S" + "F" * 22] + ["F" * 23] * 21 + ["F" * 22 + "G"]])
    options = {"env_kwargs": {"desc": desc}, "agent_kwargs": {"discount": 0.3}, "steps": 200}
    result = motivlab.run("FrozenLake-v1", "q-learning", **options, **RECORDED)
    found = fitted(result, free=[], fixed=SOFTMAX)
    assert found.held["q-learning"]["discount"] == 0.3
    assert found.subjects["log_likelihood"].tolist() == pytest.approx([200 * np.log(1 / 4)] * 2)


def test_a_parameter_that_one_of_the_swept_protocols_changes_is_not_held():
    grid = {"protocol": {"none": [], "myopic": [motivlab.Change(500, agent={"discount": 0.2})]}}
    result = motivlab.sweep(ENV, "q-learning", grid=grid, agent_kwargs=SOFTMAX, **RECORDED)
    with pytest.raises(InputError, match="changed discount midway"):
        fitted(result)
