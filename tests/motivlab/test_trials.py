"""The standard measures and figures of tasks with trials."""

import numpy as np
import pandas as pd
import pytest

import motivlab
from motivcore.checks import InputError


def read(task, **columns):
    return motivlab.read_trials(pd.DataFrame({"subject": 1, **columns}), task)


@pytest.mark.parametrize(
    ("task", "agent"),
    [("TwoStep-v0", "hybrid"), ("ReversalBandit-v0", "q-learning"), ("IowaGambling-v0", "prospect")],
)
def test_a_table_of_steps_gives_the_runs_own_measures(task, agent):
    result = motivlab.run(task, agent, subjects=5, record=True, workers=1)
    found = motivlab.trial_measures(result)
    shared = [name for name in found if name in result.subjects]
    assert len(shared) >= 4
    pd.testing.assert_frame_equal(found[shared], result.subjects[shared])
    if task == "IowaGambling-v0":
        blocks = result.windows["advantageous"].to_numpy().reshape(5, 5)
        assert found.filter(like="advantageous_").to_numpy() == pytest.approx(blocks)


def test_stay_probabilities_leave_out_pairs_across_a_missed_trial():
    steps = read(
        "TwoStep-v0",
        trial=[1, 2, 3, 4, 5, 7, 8, 9],
        level1_choice=[1, 1, 2, 2, 1, 1, None, 1],
        level2_choice=[1, 2, 1, 3, 3, 1, None, 1],
        reward=[1, 1, 1, 0, 0, 1, None, 1],
    )
    row = motivlab.trial_measures(steps).iloc[0]
    assert row.filter(like="stay_").tolist() == pytest.approx([0.5, 1, 0, np.nan], nan_ok=True)
    assert row["trials"] == 7


@pytest.mark.parametrize(("win", "loss"), [(1, 0), (25, -25), (0, -1), (10, 1)])
def test_win_stay_and_lose_shift_in_any_unit(win, loss):
    columns = {"choice": [1, 1, 2, 2, 2, 1], "outcome": [win, win, loss, loss, loss, win]}
    row = motivlab.trial_measures(read("ReversalBandit-v0", **columns)).iloc[0]
    assert row[["win_stay", "lose_shift"]].tolist() == [1 / 2, 1 / 3]
    assert np.isnan(row["correct"])
    known = read("ReversalBandit-v0", **columns, correct=[1, 1, 0, 0, 0, 0])
    assert motivlab.trial_measures(known)["correct"].item() == 1 / 3


@pytest.mark.parametrize("first", [0, 1, 101])
def test_blocks_go_by_the_trials_numbers(first):
    trials = np.delete(np.arange(40), [3, 4])
    steps = read(
        "IowaGambling-v0", session=2, trial=first + trials, deck=np.where(trials < 20, 1, 4), gain=50, loss=0
    )
    assert motivlab.trial_measures(steps).filter(like="advantageous").to_numpy().tolist() == [[20 / 38, 0, 1]]


def test_the_figure_shows_each_groups_mean_beside_its_own_simulation():
    def study(*choices, **more):
        labels = {"subject": np.repeat([1, 2, 3, 4], 3), "group": np.repeat(["a", "$b"], 6)}
        return read("ReversalBandit-v0", **labels, choice=np.ravel(choices), outcome=[1, 0, 1] * 4).assign(
            **more
        )

    stays, shifts = [1, 1, 1], [1, 2, 1]
    simulated = pd.concat(
        [study(shifts, shifts, stays, each, replicate=n) for n, each in enumerate([stays, shifts])]
    )
    figure = motivlab.plot_trials(study(stays, stays, stays, shifts), simulated=simulated)
    assert [panel.get_title() for panel in figure.axes] == ["a (n = 2)", r"\$b (n = 2)"]
    assert [[bar.get_height() for bar in panel.patches] for panel in figure.axes] == [[1, 0], [0.5, 0.5]]
    marks = [panel.containers[-1].lines[0].get_ydata().tolist() for panel in figure.axes]
    assert marks == [[0, 1], [0.75, 0.25]]


def test_steps_that_would_be_miscounted_are_refused():
    steps = read("IowaGambling-v0", deck=[1, 4], gain=50, loss=0)
    with pytest.raises(InputError, match="subject 1 repeat"):
        motivlab.trial_measures(pd.concat([steps, steps]))
    with pytest.raises(InputError, match="has no action 3"):
        motivlab.trial_measures(steps, "ReversalBandit-v0")
