import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import motivlab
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
