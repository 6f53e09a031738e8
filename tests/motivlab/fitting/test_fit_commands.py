from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import motivlab
from motivcore.checks import InputError
from motivlab.cli.app import app


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


@pytest.fixture
def medpc(tmp_path):
    presses = np.cumsum(np.random.default_rng(0).gamma(8, 0.2, 100))
    coded = sorted([(t, 1) for t in presses] + [(t, 2) for t in presses[4::5]] + [(0.5, 9)])
    arrays = {"B": [code * 10_000 + t for t, code in coded], "V": presses[4::5], "Y": presses}
    lines = ["Subject: =R1"]
    for letter, values in arrays.items():
        lines += [f"{letter}:", *(f"{index}: {value:.2f}" for index, value in enumerate(values))]
    (tmp_path / "rats.txt").write_text("\n".join(lines) + "\n")
    return tmp_path / "rats.txt"


def test_read_counts_events_in_either_layout(medpc, tmp_path):
    assert "100 press, 20 reward" in command("read", medpc, "--array", "Y=press", "--array", "V=reward")
    coded = [
        "--array",
        "B",
        "--layout",
        "code+time",
        "--code",
        "1=press",
        "--code",
        "2=reward",
        "--ignore",
        "9",
    ]
    assert "Ignored 1 rows" in command("read", medpc, *coded, "--out", tmp_path / "events.csv")
    assert "100 press, 20 reward" in command("read", tmp_path / "events.csv")


def test_fit_saves_what_python_returns(medpc, tmp_path):
    arrays = ["--array", "Y=press", "--array", "V=reward"]
    command("fit", medpc, "vigor", "lognormal", *arrays, "--schedule", "FR5", "--out", tmp_path / "out")
    saved = pd.read_csv(tmp_path / "out/fit_subjects.csv")
    events = motivlab.read_medpc(medpc, arrays={"Y": "press", "V": "reward"})
    expected = motivlab.fit(events, "vigor", schedule="FR5").subjects
    assert saved["best_latency"][0] == pytest.approx(expected["best_latency"][0])
    assert saved["subject"][0] == "'=R1"
    assert (tmp_path / "out/fit.png").read_bytes().startswith(b"\x89PNG")


def test_fit_takes_a_recorded_run_or_its_table(tmp_path):
    result = motivlab.run("AddictionLinear-v0", "q-learning", subjects=2, record=True, out=tmp_path / "run")
    result.steps.rename(columns={"action": "Key"}).to_csv(tmp_path / "steps.csv", index=False)
    model = ["q-learning", "--free", "epsilon=0.01,0.5", "--fix", "learning_rate=0.05"]
    from_table = command(
        "fit", tmp_path / "steps.csv", *model, "--column", "action=key", "--in", "AddictionLinear-v0"
    )
    assert from_table == command("fit", tmp_path / "run", *model)
    assert "epsilon" in from_table


def test_recover(tmp_path):
    command(
        "recover", "vigor", "exponential", "--subjects", 3, "--true", "best_latency=1,2", "--out", tmp_path
    )
    assert pd.read_csv(tmp_path / "recovery_confusion.csv")["vigor"][0] == 1


def test_fit_takes_missed_codes_sessions_and_labels(tmp_path):
    table = pd.read_csv(Path(__file__).parents[2] / "reference/fitting/missed_as_0.csv")
    pd.concat([table.assign(block=1), table.assign(block=2)]).to_csv(tmp_path / "log.csv", index=False)
    columns = [
        "--column=state=",
        "--column=action=choice",
        "--column=reward=points",
        "--column=session=block",
    ]
    options = ["--missed=0", "--sessions=reset", "--actions=1,2,3,4", "--out", tmp_path]
    command(
        "fit",
        tmp_path / "log.csv",
        "q-learning",
        "--free=learning_rate",
        "--free=inverse_temperature",
        *columns,
        *options,
    )
    row = pd.read_csv(tmp_path / "fit_subjects.csv").iloc[0]
    assert (row.missed, row.learning_rate) == (6, pytest.approx(0.224, abs=0.001))


def test_fit_replaces_only_its_own_files(medpc, tmp_path):
    words = ["fit", medpc, "vigor", "--array=Y=press", "--schedule=FR5", "--out", tmp_path]
    assert command(*words) == command(*words)
    (tmp_path / "fit_subjects.csv").write_text("mine")
    with pytest.raises(InputError, match=r"fit_subjects\.csv would be overwritten"):
        command(*words)
    assert (tmp_path / "fit_subjects.csv").read_text() == "mine"
