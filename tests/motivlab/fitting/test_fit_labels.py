"""A fit doesn't depend on how actions are labelled, how a miss is spelt, or the unit of reward."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import agents
import motivlab
from motivcore.checks import InputError

FILES = Path(__file__).parents[2] / "reference" / "fitting"
FREE = ["learning_rate", "inverse_temperature"]


def read(path, **options):
    return motivlab.read_choices(FILES / path, state=None, action="choice", reward="points", **options)


def fitted(table, model="q-learning", **options):
    return motivlab.fit(table, model, **{"free": FREE, "workers": 1} | options).subjects.iloc[0]


def assert_as_clean(row, missed=0, unit=1):
    assert (row.verdict, row.observations, row.missed) == ("ok", 150, missed)
    assert row.learning_rate == pytest.approx(0.224, abs=0.001)
    assert row.inverse_temperature * unit == pytest.approx(0.0363, abs=0.0001)


@pytest.mark.parametrize(
    ("file", "options", "missed", "unit"),
    [
        ("missed_removed.csv", {}, 0, 1),
        ("missed_as_text_NA.csv", {}, 3, 1),
        ("missed_as_NaN.csv", {}, 3, 1),
        ("missed_as_0.csv", {"missed": [0]}, 3, 1),
        ("large_rewards.csv", {}, 0, 10),
    ],
)
def test_the_same_choices_in_other_files(file, options, missed, unit):
    assert_as_clean(fitted(read(file, **options)), missed, unit)


@pytest.mark.parametrize(
    "row", [",", "#N/A,#N/A", "null,", "None,0", ".,.", "-,-1", "[],NaN", "No response,0"]
)
def test_other_spellings_of_a_miss(tmp_path, row):
    text = (FILES / "missed_as_NaN.csv").read_text().replace("NaN,0", row)
    (tmp_path / "choices.csv").write_text(text)
    assert_as_clean(fitted(read(tmp_path / "choices.csv")), missed=3)
    as_text = pd.read_csv(tmp_path / "choices.csv", dtype=str, keep_default_na=False)
    own = as_text.rename(columns={"choice": "action", "points": "reward"})
    assert_as_clean(fitted(own.assign(state=0, next_state=0, terminated=True)), missed=3)


def test_a_missed_trial_needs_no_other_values(tmp_path):
    (tmp_path / "log.csv").write_text(
        "subject,trial,state,action,reward,next_state,terminated,rt\n"
        "a,1,0,1,1,0,true,0.5\na,2,,NA,,,,NA\na,3,0,2,0,0,true,0.7\n"
    )
    table = motivlab.read_choices(tmp_path / "log.csv")
    assert table["trial"].tolist() == [1, 2, 3]
    assert table.dropna()[["action", "terminated", "rt"]].to_numpy().tolist() == [
        [1, True, 0.5],
        [2, True, 0.7],
    ]


@pytest.mark.parametrize("code", [0, -1, 99, "late"])
def test_a_code_that_may_be_a_miss_is_refused_and_the_remedies_work(code):
    table = read("missed_as_0.csv")
    table["action"] = [code if each == 0 else each for each in table["action"]]
    with pytest.raises(
        InputError, match=rf"{code!r} is rare and never paid .*missed=\[{code!r}\].*actions=5"
    ):
        fitted(table)
    assert_as_clean(fitted(table, missed=[code]), missed=3)
    assert fitted(table, actions=5).observations == 153
    with pytest.raises(InputError, match="actions=4, but the table has 5"):
        fitted(table, actions=4)


def test_a_paid_none_is_no_miss_and_a_typo_no_action():
    table = read("missed_removed.csv")
    none = table.assign(action=table["action"].astype(str).replace("2", "None"))
    with pytest.raises(InputError, match="'None' is spelt like a missed trial"):
        fitted(none)
    assert_as_clean(fitted(none, actions=4))
    table.loc[20, "action"] = 44
    with pytest.raises(InputError, match=r"44 is very rare .*line 20"):
        fitted(table)


@pytest.mark.parametrize(
    "labels", [(10, 40, 20, 30), (-2, -1, 1, 2), (0.5, 1.5, -0.5, 7), ("d", "a", 3, "left")]
)
@pytest.mark.parametrize("actions", [None, 4])
def test_actions_are_labels(labels, actions):
    table = read("missed_removed.csv")
    assert_as_clean(
        fitted(table.assign(action=[labels[each - 1] for each in table["action"]]), actions=actions)
    )


def test_minus_one_and_plus_one():
    table = read("choices_minus1_plus1.csv")
    plain = fitted(table.assign(action=(table["action"] > 0).astype(int)))
    pd.testing.assert_series_equal(fitted(table), plain)


def test_a_users_agent_counts_actions_from_zero():
    class Delta(agents.Agent):
        def __init__(self, env, *, rate=0.3, seed=None):
            super().__init__(env, seed=seed)
            self.rate, self.values = rate, np.zeros(4)

        def action_probabilities(self, observation):
            return special.softmax(0.0363 * self.values)

        def act(self, observation):
            return self.rng.choice(4, p=self.action_probabilities(observation))

        def observe(self, transition):
            self.values[transition.action] += self.rate * (transition.reward - self.values[transition.action])

    assert fitted(read("missed_removed.csv"), Delta, free={"rate": (0, 1)}).rate == pytest.approx(
        0.224, abs=0.001
    )
    cut_short = fitted(read("missed_removed.csv"), Delta, free={"rate": (0, 0.3)})
    assert (cut_short.verdict, cut_short.rate_high) == ("not identified", 0.3)


def test_subjects_with_other_keys_are_refused():
    table = read("missed_removed.csv")
    with pytest.raises(
        InputError, match="No subject has both the actions 1, 2, 3, 4 and the actions 5, 6, 7, 8"
    ):
        fitted(pd.concat([table, table.assign(subject="p2", action=table["action"] + 4)]))


def test_labels_can_name_an_envs_actions():
    steps = motivlab.run("FrozenLake-v1", "q-learning", subjects=1, steps=50, record=True).steps
    names, options = ["left", "down", "right", "up"], {"env": "FrozenLake-v1", "free": ["epsilon"]}
    named = steps.assign(action=[names[each] for each in steps["action"]])
    pd.testing.assert_series_equal(fitted(named, actions=names, **options), fitted(steps, **options))


@pytest.mark.parametrize("unit", [1e-6, 1e-2, 1e6])
def test_the_unit_of_reward(unit):
    table = read("missed_removed.csv")
    assert_as_clean(fitted(table.assign(reward=table["reward"] * unit)), unit=unit)


def test_a_parameter_in_the_unit_of_reward():
    given = {"dopamine_surge": 2, "learning_rate": 0.3, "inverse_temperature": 2}
    steps = motivlab.run("AddictionLinear-v0", "redish", agent_kwargs=given, subjects=1, record=True).steps
    plain, large = (
        fitted(
            steps.assign(reward=steps["reward"] * unit), "redish", free=list(given), env="AddictionLinear-v0"
        )
        for unit in (1, 1e6)
    )
    assert plain.dopamine_surge_best > 0
    assert large.dopamine_surge_best == pytest.approx(1e6 * plain.dopamine_surge_best, rel=0.01)
    assert large.log_likelihood == pytest.approx(plain.log_likelihood)


def test_an_interval_holds_only_possible_values():
    row = fitted(read("missed_removed.csv"), free={"learning_rate": (0.2, 0.3), "inverse_temperature": None})
    assert (row.verdict, row.learning_rate_low, row.learning_rate_high) == ("not identified", 0, 1)
    assert row.learning_rate_best == pytest.approx(0.224, abs=0.001)


@pytest.mark.parametrize("agent", ["q-learning", "sarsa", "successor"])
def test_the_order_of_states_and_actions_means_nothing(agent):
    given = {"learning_rate": 0.4, "inverse_temperature": 3}
    steps = motivlab.run("AddictionLinear-v0", agent, agent_kwargs=given, subjects=1, record=True).steps
    turned = steps.assign(
        state=21 - steps["state"], next_state=21 - steps["next_state"], action=8 - steps["action"]
    )
    one, other = (
        fitted(each, agent, free=[], fixed=given, actions=9).log_likelihood for each in (steps, turned)
    )
    assert one == pytest.approx(other, rel=1e-9)


def test_a_total_under_the_table_is_no_subject(tmp_path):
    (tmp_path / "log.csv").write_text((FILES / "missed_removed.csv").read_text() + "Total,,7000\n")
    with pytest.raises(InputError, match="line 152: 'Total' has no choice"):
        read(tmp_path / "log.csv")


def test_a_default_that_is_an_amount_of_reward_follows_the_unit():
    steps = motivlab.run("AddictionLinear-v0", "dual", subjects=1, steps=300, record=True).steps
    options = {
        "free": ["inverse_temperature"],
        "fixed": {"likelihood_samples": 2},
        "states": 22,
        "actions": 9,
    }
    plain, large = (
        motivlab.fit(steps.assign(reward=steps["reward"] * unit), "dual", workers=1, **options)
        for unit in (1, 1e6)
    )
    assert [each.held["dual"]["planning_temperature"] for each in (plain, large)] == [1, 1e6]
    assert large.subjects["log_likelihood"][0] == pytest.approx(plain.subjects["log_likelihood"][0], abs=0.01)
