"""Reading tables with one row a trial."""

import pandas as pd
import pytest
from typer.testing import CliRunner

import motivlab
from motivcore.checks import InputError
from motivlab.cli.app import app

TWO_STEP, REVERSAL, IOWA = "TwoStep-v0", "ReversalBandit-v0", "IowaGambling-v0"
STEP = ["state", "action", "reward", "next_state", "trial_ended"]
TWO_TRIALS = [[0, 0, 0, 2, False], [2, 1, 1, 0, True], [0, 1, 0, 1, False], [1, 0, 0, 0, True]]


@pytest.fixture
def write(tmp_path):
    def written(text, name="trials.csv"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text.replace("|", "\n"))
        return path

    return written


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("subjID\tlevel1_choice\tlevel2_choice\treward|1\t1\t4\t1|1\t2\t1\t0", {}),
        ("subject,trial,choice1,state2,choice2,reward|1,0,0,1,1,1|1,1,1,0,0,0", {}),
        ("subject,trial,choice1,state2,choice2,reward|1,2,2,2,1,0|1,1,1,3,2,1", {}),
        ("Two-step data||ID;Choice 1;State 2;Choice 2;Outcome|1;Left;b;RIGHT;1,0||1;right;A;left;0,0", {}),
        (
            "who,k1,planet,k2,won|1,f,red,j,yes|1,j,blue,f,no",
            {"subject": "who", "choice1": "k1", "state2": "planet", "choice2": "k2", "reward": "won"}
            | {
                "codes": {
                    "choice1": ["f", "j"],
                    "choice2": ["f", "j"],
                    "state2": ["blue", "red"],
                    "reward": {"yes": 1, "no": 0},
                }
            },
        ),
    ],
)
def test_every_layout_gives_the_same_steps(write, text, options):
    assert motivlab.read_trials(write(text), TWO_STEP, **options)[STEP].to_numpy().tolist() == TWO_TRIALS


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("subjID,deck,gain,loss|1,2,100,-1250|1,4,50,0", {}),
        ("subjID,choice,gain,loss|1,B,100,1250|1,d,50,0", {}),
        ("subjID,choice,net|1,2,-1150|1,4,50", {"gain": "net", "loss": None}),
    ],
)
def test_the_iowa_reward_is_the_net_outcome(write, text, options):
    steps = motivlab.read_trials(write(text), IOWA, **options)
    assert steps[["action", "reward"]].to_numpy().tolist() == [[1, -1150], [3, 50]]


def test_group_age_session_and_missed_trials_come_through(write):
    text = "subjID,Group,age,visit,drug,choice,outcome,duration|a,x,31,1,none,1,1,0.4|a,x,31,1,none,,,|"
    path = write(text + "a,x,31,2,none,0,0,0|a,x,31,2,none,2,-1,0.5|b,y,NA,1,some,2,1,0.3")
    steps = motivlab.read_trials(path, REVERSAL, missed=[0])
    assert steps["action"].fillna(-1).tolist() == [0, -1, -1, 1, 1]
    assert steps["group"].tolist() == list("xxxxy")
    assert steps["age"].fillna(-1).tolist() == [31, 31, 31, 31, -1]
    assert steps[["session", "trial"]].to_numpy().tolist() == [[1, 1], [1, 2], [2, 1], [2, 2], [1, 1]]
    assert steps["drug"].tolist() == ["none"] * 4 + ["some"]
    assert "duration" not in steps  # or a fit would take reaction times for the steps' lengths
    frame = motivlab.read_trials(pd.read_csv(path), REVERSAL, missed=[0])
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), steps.reset_index(drop=True))


def test_a_trial_without_its_second_choice_is_missed(write):
    text = "subjID,level1_choice,level2_choice,reward|1,1,4,1|1,2,NA,NA|1,2,1,0"
    steps = motivlab.read_trials(write(text), TWO_STEP)
    assert steps["trial"].tolist() == [1, 1, 2, 3, 3]
    assert steps.dropna()[STEP].to_numpy().tolist() == TWO_TRIALS


def test_files_or_folders_name_groups(write, tmp_path):
    first = write("subjID,choice,outcome|1,1,1|1,1,0", "well/task_control.csv")
    second = write("subjID,choice,outcome|2,0,1|2,1,0", "ill/task_patient.csv")
    by_dict = motivlab.read_trials({"c": first, "p": [second]}, REVERSAL)
    assert by_dict["group"].tolist() == list("ccpp")
    assert by_dict["action"].tolist() == [1, 1, 0, 1]  # the second file shows that both count from 0
    assert set(motivlab.read_trials(tmp_path, REVERSAL, group="folder")["group"]) == {"well", "ill"}
    third = write("subjID,choice,outcome|2,0,1", "well/task_patient.csv")
    assert motivlab.read_trials([first, third], REVERSAL, group="file")["group"].tolist() == [
        "control",
        "control",
        "patient",
    ]


def test_one_id_in_two_groups_is_never_merged(write):
    paths = {name: write("subjID,choice,outcome|1,1,1|1,2,0", f"{name}.csv") for name in ("drug", "placebo")}
    with pytest.raises(InputError, match="subject 1 is in the groups drug and placebo"):
        motivlab.read_trials(paths, REVERSAL)
    two = motivlab.read_trials(paths, REVERSAL, subject=["group", "subjID"])
    assert two["subject"].unique().tolist() == ["drug 1", "placebo 1"]
    one = motivlab.read_trials(paths, REVERSAL, session="group")
    assert one[["subject", "session", "group"]].drop_duplicates().to_numpy().tolist() == [
        [1, name, name] for name in paths
    ]


def test_counterbalanced_states_are_put_right(write):
    rows = "".join(f"|{who},{a},{a if who == 1 else 3 - a},1,1" for who in (1, 2) for a in (1, 2) * 8)
    with pytest.warns(UserWarning, match="For subject 2, the first option mostly leads to the second"):
        steps = motivlab.read_trials(write("subject,choice1,state2,choice2,reward" + rows), TWO_STEP)
    assert steps.query("state == 0").eval("next_state == action + 1").all()


@pytest.mark.parametrize(
    ("task", "text", "message"),
    [
        (
            IOWA,
            "subjID,deck,gain,loss|1,1,50,0|1,4,50,0|1,5,50,0",
            "line 4: '5' under 'deck' is none of the task's 1, 2, 3, 4",
        ),
        (
            IOWA,
            "subjID,deck,gain,loss|1,A,50,0|1,E,50,0",
            "'E' under 'deck' is none of the task's A, B, C, D",
        ),
        (IOWA, "subjID,deck,gain,loss|1,1,50,-5|1,2,50,5", "'5' under 'loss' is above 0"),
        (IOWA, "subjID,deck,gain|1,1,50", "no column 'loss'"),
        (IOWA, "subjID,deck,gain,loss|1,1,,0", "no value under 'gain'"),
        (
            TWO_STEP,
            "subject,choice1,state2,choice2,reward|1,1,1,1,1|1,1,2,1,1|1,1,7,1,1",
            "'7' under 'state2'",
        ),
        (
            TWO_STEP,
            "subject,choice1,state2,choice2,reward|1,1,1,4,1",
            "'4' under 'choice2' belongs to the other",
        ),
        (TWO_STEP, "subject,choice1,choice2,reward" + "|1,1,2,1" * 30, "doesn't tell the second-stage state"),
        (REVERSAL, "subjID,choice,outcome|1,1,1|1,2,1|1,2,1|1,0,0", "'0' under 'choice'.*list it in missed"),
        (REVERSAL, "subjID,choice,outcome|1,1,1|1,2,2", "either could be the win"),
        (REVERSAL, "subjID,choice,outcome|1,1,win|1,2,lose", "say what each label pays"),
        (REVERSAL, "subjID,trial,choice,outcome|1,1,1,1|1,1,2,0", "line 3: subject 1 has trial 1 twice"),
        (REVERSAL, "subjID,choice,outcome|1,1,1|1,2,0|Total,,1", "'Total' has no choice"),
        ("FrozenLake-v1", "subjID,choice,outcome|1,1,1", "These have: .*TwoStep-v0"),
    ],
)
def test_what_the_task_lacks_is_refused_by_name(write, task, text, message):
    with pytest.raises(InputError, match=message):
        motivlab.read_trials(write(text), task)


def test_the_command_line_reads_and_fits_trials(write, tmp_path):
    """The code of a miss, 0, is also the env's number for the first arm."""
    rows = "".join(
        f"|7,{choice},{outcome}" for choice, outcome in [(1, 1), (1, 0), (2, 1), (0, 0), (2, 1)] * 6
    )
    path, steps = write("subjID,key,outcome" + rows), tmp_path / "out" / "steps.csv"
    own = ["--in", REVERSAL, "--column", "choice=key"]

    def command(*words):
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output

    assert "1 subject: 24 trials with a choice" in command(
        "read", path, *own, "--read", "missed=0", "--out", steps
    )
    command("fit", path, "prospect", *own, "--missed", 0, "--workers", 1, "--out", tmp_path / "a")
    command("fit", steps, "prospect", "--in", REVERSAL, "--workers", 1, "--out", tmp_path / "b")
    first, second = (pd.read_csv(tmp_path / name / "fit_subjects.csv") for name in "ab")
    pd.testing.assert_frame_equal(first, second)
    assert first[["observations", "missed"]].to_numpy().tolist() == [[24, 6]]
    with pytest.raises(InputError, match="has recoded"):
        motivlab.fit(motivlab.read_trials(path, REVERSAL, choice="key", missed=0), "prospect", missed=0)
