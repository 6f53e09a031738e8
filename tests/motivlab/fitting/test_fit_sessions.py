"""Sessions and the order of trials are never ignored."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import motivlab
from motivcore.checks import InputError

TRUE = {"learning_rate": 0.15, "inverse_temperature": 6}


def study(subjects=1, trials=60):
    """Three sessions a subject, each with a new best arm and nothing remembered."""
    rng, rows = np.random.default_rng(0), []
    for subject, session in np.ndindex(subjects, 3):
        values = np.zeros(2)
        for trial in range(trials):
            action = int(rng.random() < special.softmax(6 * values)[1])
            reward = float(rng.random() < (0.8 if action == session % 2 else 0.2))
            values[action] += 0.15 * (reward - values[action])
            rows.append((subject, session + 1, trial + 1, action, reward))
    table = pd.DataFrame(rows, columns=["subject", "session", "trial", "action", "reward"])
    return table.assign(state=0, next_state=0, terminated=True)


def by_hand(table):
    values, total = np.zeros(2), 0
    for action, reward in zip(table.action, table.reward):
        total += special.log_softmax(6 * values)[action]
        values[action] += 0.15 * (reward - values[action])
    return total


def at_truth(table, **options):
    return motivlab.fit(table, "q-learning", free=[], fixed=TRUE, workers=1, **options).subjects


def test_each_meaning_of_a_session_has_its_own_likelihood():
    table = study()
    each = [by_hand(rows) for _, rows in table.groupby("session")]
    assert at_truth(table, sessions="reset")["log_likelihood"][0] == pytest.approx(sum(each))
    assert at_truth(table, sessions="continue")["log_likelihood"][0] == pytest.approx(by_hand(table))
    separate = at_truth(table, sessions="separate")
    assert separate["session"].tolist() == [1, 2, 3]
    assert separate["log_likelihood"].tolist() == pytest.approx(each)
    mixed = table.sort_values("trial", kind="stable")
    assert at_truth(mixed, sessions="reset")["log_likelihood"][0] == pytest.approx(sum(each))


def test_sessions_that_start_afresh_give_the_true_rate():
    found = motivlab.fit(study(100), "q-learning", free=list(TRUE), sessions="reset", workers=1)
    assert found.subjects["learning_rate_best"].median() == pytest.approx(0.15, abs=0.03)
    assert found.plot().axes[0].lines


@pytest.mark.parametrize("name", ["session", "Session", "day", "session_id", "Visit No"])
def test_several_sessions_need_a_meaning(name):
    with pytest.raises(InputError, match=rf"3 sessions under '{name}'.*'reset'.*'continue'"):
        at_truth(study().drop(columns="trial").rename(columns={"session": name}))


def test_a_column_of_another_name_is_asked_for(tmp_path):
    table = study().rename(columns={"session": "block", "trial": "T"})
    with pytest.raises(InputError, match="needs a column called session"):
        at_truth(table, sessions="reset")
    table.to_csv(tmp_path / "log.csv", index=False)
    with pytest.raises(InputError, match=r"line 62: the trial column .* call its column session"):
        at_truth(motivlab.read_choices(tmp_path / "log.csv", trial="T"))
    named = motivlab.read_choices(tmp_path / "log.csv", trial="T", session="block")
    pd.testing.assert_frame_equal(at_truth(named, sessions="reset"), at_truth(study(), sessions="reset"))


@pytest.mark.parametrize(("name", "form"), [("trial", int), ("Trial Number", str), ("trial", "t{}".format)])
def test_trials_sorted_as_text_are_refused(name, form):
    table = study(trials=120).query("session == 1")
    table[name] = table.pop("trial").map(form)
    assert at_truth(table)["log_likelihood"][0] == pytest.approx(by_hand(table))
    with pytest.raises(InputError, match=f"row 10: the {name} column repeats or runs backwards"):
        at_truth(table.sort_values(name, key=lambda each: each.astype(str)))


def test_a_trial_may_have_two_steps_but_not_be_there_twice():
    table = study().query("session == 1")
    with pytest.raises(InputError, match="trial column repeats"):
        at_truth(pd.concat([table, table]).sort_values("trial"))
    second = np.arange(60) % 2
    two_steps = table.assign(trial=np.arange(60) // 2, state=second, next_state=1 - second, terminated=second)
    assert at_truth(two_steps)["observations"][0] == 60


def test_sessions_that_carry_over_must_be_in_order():
    table = study().assign(session=np.repeat([1, 10, 2], 60))
    with pytest.raises(InputError, match="row 120: the sessions are out of order"):
        at_truth(table, sessions="continue")
    with pytest.raises(InputError, match="the sessions are out of order"):
        at_truth(study().sort_values("trial", kind="stable"), sessions="continue")


def test_a_subjects_files_are_its_sessions(tmp_path):
    for number, (_, rows) in zip((1, 2, 10), study().groupby("session")):
        keys = rows["action"].map({0: "left", 1: "right"})
        rows.drop(columns="session").assign(action=keys.str.upper() if number == 2 else keys).to_csv(
            tmp_path / f"day{number}.csv", index=False
        )
    (tmp_path / "day11.csv").write_text("subject,trial,action,reward,state,next_state,terminated\n0,1,,,,,\n")
    table = motivlab.read_choices(tmp_path)
    with pytest.raises(InputError, match="4 sessions"):
        at_truth(table)
    assert at_truth(table, sessions="continue")["log_likelihood"][0] == pytest.approx(by_hand(study()))
