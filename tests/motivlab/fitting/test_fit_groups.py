"""The group fit, against exact results and known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from typer.testing import CliRunner

import motivlab
from agents import Agent, parameter
from motivcore.checks import InputError
from motivlab.cli.app import app
from motivlab.fitting.groups import estimation
from motivlab.fitting.groups.population import MixedModel
from motivlab.fitting.groups.selection import random_effects

TASK, FREE = "ReversalBandit-v0", ["learning_rate", "inverse_temperature"]


def people(rate, count=12, seed=0):
    parameters = {
        "learning_rate": motivlab.Draw("uniform", 0.7 * rate, 1.3 * rate),
        "inverse_temperature": motivlab.Draw("uniform", 3, 6),
    }
    run = motivlab.run(
        TASK, "q-learning", agent_kwargs=parameters, subjects=count, seed=seed, record=True, workers=1
    )
    return run.steps[["subject", "trial", "state", "action", "reward", "next_state", "trial_ended"]]


@pytest.fixture(scope="module")
def study():
    patients = people(0.2, seed=1)
    table = pd.concat(
        [
            people(0.6).assign(group="control"),
            patients.assign(group="patient", subject=patients["subject"] + 12),
        ],
        ignore_index=True,
    )
    return table.assign(age=20 + table["subject"] * 7 % 31)


def fit(table, model="q-learning", **options):
    return motivlab.fit(
        table, model, **{"env": TASK, "free": FREE, "hierarchical": True, "workers": 1} | options
    )


def row(found, name, term):
    return found.population.set_index(["parameter", "term"]).loc[(name, term)]


def normal_fit(observed, design, owner, noise):
    """Fit a population to observations whose likelihoods are normal."""

    def score(rows, points):
        return stats.norm.logpdf(observed[rows, None], points[..., 0], noise)

    model = MixedModel(design, owner, [(-1000, 1000)], are_correlated=False)
    found = estimation.Estimation(model, score, range(len(owner)), observed[:, None], 0)
    assert not found.failure
    return found, found.uncertainty()


def test_exactly_measured_subjects_give_the_t_test():
    group = np.arange(40) % 2
    observed = np.random.default_rng(0).normal(group, 2)
    found, doubt = normal_fit(observed, np.column_stack([np.ones(40), group]), np.arange(40), 0.01)
    test = stats.ttest_ind(observed[group == 1], observed[group == 0])
    # The prior on the spread costs one degree of freedom.
    t = found.population.coefficients[1, 0] / np.sqrt(doubt.coefficients[1, 1])
    assert t == pytest.approx(test.statistic * np.sqrt(37 / 38), rel=0.01)
    assert doubt.degrees_of_freedom(np.array([0, 1.0])) == pytest.approx(37, abs=1.5)


def test_sessions_give_the_paired_t_test_and_the_exact_evidence():
    rng, owner, drug = np.random.default_rng(0), np.arange(60) // 2, np.arange(60) % 2
    observed, design = rng.normal(0, 3, 30)[owner] + rng.normal(drug, 1), np.column_stack([np.ones(60), drug])
    found, doubt = normal_fit(observed, design, owner, 0.3)
    t = found.population.coefficients[1, 0] / np.sqrt(doubt.coefficients[1, 1])
    assert t == pytest.approx(stats.ttest_rel(observed[1::2], observed[::2]).statistic, rel=0.03)
    assert doubt.degrees_of_freedom(np.array([0, 1.0])) == pytest.approx(28, abs=2)
    between, within = np.exp(2 * found.population.variation)
    residuals = (observed - design @ found.population.coefficients[:, 0]).reshape(30, 2)
    exact = stats.multivariate_normal(cov=between + (within + 0.09) * np.eye(2)).logpdf(residuals)
    assert found.log_evidence() == pytest.approx(exact, abs=0.01)


def test_one_subject_cannot_outvote_the_rest():
    evidence = np.array([(0, -3)] * 30 + [(-1, 0)] * 9 + [(-100, 0)], float).T
    assert random_effects(evidence)["frequency"][0] == pytest.approx(0.906, abs=5e-4)


def test_exceedance_is_protected():
    """Where every subject's model is certain, both hypotheses have exact probabilities."""
    unequal, equal = special.beta(8, 4), 0.5**10
    risk = equal / (equal + unequal)
    found = random_effects(np.array([(0, -99)] * 7 + [(-99, 0)] * 3, float).T)
    assert found["exceedance"][0] == pytest.approx((1 - risk) * stats.beta.sf(0.5, 8, 4) + risk / 2, abs=1e-3)


def test_a_difference_is_found_where_it_is(study):
    found = fit(study, covariates=["group", "age"])
    effect = row(found, "learning_rate", "group[patient]")
    assert effect["low"] < special.logit(0.2) - special.logit(0.6) < effect["high"]
    assert effect["p"] < 0.001 < row(found, "learning_rate", "age")["p"]
    assert row(found, "learning_rate", "mean")["value"] == pytest.approx(0.6, abs=0.08)
    assert found.subjects[["group", "age", *FREE]].notna().all(axis=None)
    assert any("t-test" in note for note in found.notes)
    assert [each.get_title() for each in found.plot().axes] == ["control (n = 12)", "patient (n = 12)"]


def test_workers_order_reference_and_unit_change_nothing(study):
    usual = fit(study, covariates="group")
    assert fit(study, covariates="group", workers=2).population.equals(usual.population)
    turned = study.sort_values("subject", ascending=False, kind="stable")
    other = fit(turned.assign(reward=100 * turned["reward"]), covariates="group")
    for name in FREE:
        one, two = row(usual, name, "group[patient]"), row(other, name, "group[control]")
        assert (one["estimate"], one["p"]) == pytest.approx((-two["estimate"], two["p"]), rel=0.02, abs=1e-3)
    assert "group[patient]" in set(fit(turned, covariates={"Group": "control"}).population["term"])


def test_a_covariate_may_vary_between_sessions():
    table = pd.concat(
        [people(0.6).assign(session=1, drug=False), people(0.2, seed=1).assign(session=2, drug=True)]
    )
    found = fit(table, covariates=["drug"], sessions="separate")
    assert (
        row(found, "learning_rate", "drug[True]")["high"]
        < 0
        < row(found, "learning_rate", "session_spread")["high"]
    )
    assert (len(found.subjects), found.comparison["subjects"][0]) == (24, 12)
    with pytest.raises(InputError, match="sessions='separate'"):
        fit(table, covariates=["drug"], sessions="reset")
    chance = fit(table, "random", free=None, sessions="reset").comparison.iloc[0]
    assert chance[["held_out_subjects", "held_out_sessions"]].tolist() == pytest.approx(
        np.log(0.5) * 1440 * np.array([2, 1])
    )


def test_the_true_model_wins(study):
    slow = motivlab.Model("q-learning", FREE[1:], {"learning_rate": 0.02})
    table = fit(study, {"slow": slow, "free": "q-learning"}).comparison
    assert table["model"].tolist() == ["free", "slow"]
    assert table["exceedance"][0] > 0.99
    assert table["behind"][1] > 3 * table["behind_error"][1]


@pytest.mark.parametrize("hierarchical", [False, True])
def test_trials_follow_the_delta_rule_and_keep_misses(study, hierarchical):
    table = study[study["subject"] < 4].astype({"action": float})
    table.loc[5, ["action", "reward"]] = np.nan
    found = fit(table, hierarchical=hierarchical)
    rate, sharpness = found.subjects.loc[0, [f"{name}_best" for name in FREE]]
    values, expected = np.zeros(2), np.full((120, 3), np.nan)
    for now, step in table[:120].dropna().iterrows():
        action = int(step["action"])
        expected[now] = (
            special.softmax(sharpness * values)[action],
            values[action],
            step["reward"] - values[action],
        )
        values[action] += rate * expected[now, 2]
    np.testing.assert_allclose(
        found.trials[["probability", "chosen_value", "prediction_error"]][:120], expected
    )


class Biased(Agent):
    bias: float = parameter(default=0.5, low=0, high=1, free=True)
    idle: float = parameter(default=0.5, low=0, high=1)

    def action_probabilities(self, observation):
        return np.array([1 - self.bias, self.bias])

    def act(self, observation):
        return int(self.rng.random() < self.bias)

    def observe(self, transition):
        pass


def test_a_plain_agent_and_a_parameter_that_does_nothing():
    run = motivlab.run(
        TASK, Biased, agent_kwargs={"bias": 0.75}, subjects=6, steps=25, record=True, workers=1
    )
    found = fit(run.steps, Biased, free=["bias", "idle"])
    assert row(found, "bias", "mean")["value"] == pytest.approx(run.steps["action"].mean(), abs=0.03)
    assert np.isnan(row(found, "idle", "mean")["low"])
    assert "don't identify Biased's idle" in found.notes[0]


def test_a_recorded_run_brings_its_task():
    run = motivlab.run(
        TASK, "q-learning", env_kwargs={"probabilities": (0.9, 0.3)}, subjects=3, record=True, workers=1
    )
    fitter = fit(run, env=None).fitter
    assert (fitter.worlds.env, fitter.worlds.options["probabilities"]) == (TASK, [0.9, 0.3])


def test_the_vigor_law():
    found = motivlab.recover(
        "vigor",
        hierarchical=True,
        subjects=5,
        studies=1,
        presses=100,
        true={"best_latency": (0.5, 0.7)},
        difference={"best_latency": 0.7},
        workers=1,
    )
    effects = found.studies[found.studies["term"] == "group[patient]"].set_index("parameter")
    assert effects.loc["best_latency", "low"] < 0.7 < effects.loc["best_latency", "high"] < 1
    best, cost, opportunity = effects["estimate"]
    assert best == pytest.approx((cost - opportunity) / 2)


def test_power_is_high_only_where_there_is_a_difference():
    found = motivlab.recover(
        ["q-learning", "random"],
        env=TASK,
        hierarchical=True,
        subjects=15,
        studies=3,
        difference={"inverse_temperature": -1.2},
        workers=1,
    )
    power = found.summary.dropna(subset="power").set_index("parameter")["power"]
    assert power["inverse_temperature"] == 1 > 0.5 > power["learning_rate"]
    assert found.confusion.shape == (2, 2)
    assert found.confusion.loc[("q-learning", 15), "q-learning"] == 1
    assert [each.get_title() for each in found.plot().axes] == ["q-learning"]


def test_a_fit_that_does_not_converge_gives_no_p_values(study, monkeypatch):
    monkeypatch.setattr(estimation, "ROUNDS", 1)
    found = fit(study, covariates=["group"])
    assert found.converged == {"q-learning": False}
    assert found.population[["low", "high", "p"]].isna().all(axis=None)
    assert "DID NOT CONVERGE" in repr(found)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: {"age": t["age"].mask(t["subject"] == 3)}, "age is missing for subject 3"),
        (lambda t: {"group": t["group"].mask(t["subject"] == 3, " ")}, "group is missing for subject 3"),
        (lambda t: {"age": 30}, "age is 30 for everyone"),
        (lambda t: {"age": 20 + 9 * (t["group"] == "patient")}, r"age is collinear with group\[patient\]"),
        (
            lambda t: {"group": t["group"].mask(t["subject"] == 3, "other")},
            "Only one subject has the group 'other'",
        ),
        (lambda t: {"group": t["group"].mask(t["subject"] < 3, "Control")}, "both 'Control' and 'control'"),
        (lambda t: {"age": t["age"].astype(str).mask(t["subject"] == 3, "4O")}, "subject 3 has '4O'"),
        (lambda t: {"age": t["trial"]}, "age is both 1.* and 2.* for subject 0"),
        (lambda t: {"action": t["action"].mask(t.index == 7, 5)}, "action 5 is outside"),
    ],
)
def test_bad_input_is_named(study, change, message):
    with pytest.raises(InputError, match=message):
        fit(study.assign(**change(study)), covariates=["group", "age"])


def test_the_command_writes_tables_and_a_report(study, tmp_path):
    file, out = tmp_path / "trials.csv", tmp_path / "out"
    trials = study.assign(choice=study["action"] + 1, outcome=study["reward"]).replace(
        "patient", "<b>patient"
    )
    trials[["subject", "trial", "group", "choice", "outcome"]].to_csv(file, index=False)
    command = [
        "fit",
        str(file),
        "q-learning",
        "--in",
        TASK,
        "--free",
        FREE[0],
        "--free",
        FREE[1],
        "--workers",
        "1",
        "--out",
        str(out),
    ]
    done = CliRunner().invoke(app, [*command, "--hierarchical", "--covariate", "group=control"])
    assert done.exit_code == 0, done.output
    assert pd.read_csv(out / "fit_population.csv")["p"].min() < 0.001
    assert len(pd.read_csv(out / "fit_trials.csv")) == len(study)
    assert "group[&lt;b&gt;patient]" in (out / "fit.html").read_text("utf-8")
    assert CliRunner().invoke(app, command).exit_code == 0
    assert not (out / "fit_population.csv").exists()
