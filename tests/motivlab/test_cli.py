import functools
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import motivlab
from motivlab.cli import main

LINEAR = "AddictionLinear-v0"
EXPERIMENT = """# Durée de vie: très courte
env = "AddictionLinear-v0"
agent = "q-learning"
subjects = 4

[agent_kwargs]
epsilon = { uniform = [0.05, 0.2] }

[grid]
agent.learning_rate = [0.1, 0.5]
"env.n_aftereffect" = [11, 15]

[[protocol]]
at = 500
agent = { discount = 0.5 }
"""
BROKEN_AGENT = """
from agents import Agent

class Broken(Agent):
    def act(self, observation):
        return open("missing.txt")
    def observe(self, transition):
        pass
"""


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def call(line):
        monkeypatch.setattr(sys, "argv", ["motivlab", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return call


def test_run_prints_and_saves_what_python_gives(command, assert_same):
    status, printed, _ = command(
        f"run {LINEAR} dual -a mb_weight=1 -e safe_steps=9 --subjects 8 --record --out o"
    )
    result = motivlab.run(
        LINEAR, "dual", agent_kwargs={"mb_weight": 1}, env_kwargs={"safe_steps": 9}, subjects=8, record=True
    )
    assert status == 0
    assert f"{result.subjects['addicted'].mean():.1%}" in printed
    assert_same(motivlab.load("o"), result)


def test_compare_takes_parameters_after_a_name(command, tmp_path):
    command(f"compare {LINEAR} dual,mb_weight=0,epsilon=0.2 optimal --subjects 4 --out o")
    wins = pd.read_csv("o/wins.csv", index_col=0)
    assert wins.loc["optimal", "dual(mb_weight=0, epsilon=0.2)"] == 1
    assert (tmp_path / "o/figure.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_experiment_file_from_windows_is_the_same_sweep(command, tmp_path, assert_same, encoding):
    (tmp_path / "e.toml").write_text(EXPERIMENT, encoding, newline="\r\n")
    assert command("sweep e.toml")[0] == 0
    expected = motivlab.sweep(
        LINEAR,
        "q-learning",
        grid={"agent.learning_rate": [0.1, 0.5], "env.n_aftereffect": [11, 15]},
        agent_kwargs={"epsilon": motivlab.Draw("uniform", 0.05, 0.2)},
        protocol=[motivlab.Change(500, agent={"discount": 0.5})],
        subjects=4,
    )
    assert_same(motivlab.load("runs/e"), expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("subjects", "subjcts", "Did you mean 'subjects'"),
        ("n_aftereffect", "n_afterefect", "Did you mean 'n_aftereffect'"),
        ("uniform", "unifrom", "Did you mean 'uniform'"),
        ("at =", "att =", "Did you mean 'at'"),
        ("subjects = 4", r'out = "runs\new"', "with / in paths"),
        ("[grid]", "[grid", "line 9"),
    ],
)
def test_a_mistake_in_an_experiment_file_is_named(command, tmp_path, old, new, message):
    (tmp_path / "e.toml").write_text(EXPERIMENT.replace(old, new), "utf-8")
    status, _, error = command("sweep e.toml")
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"run {LINEAR} duel", "Did you mean 'dual'"),
        ("run AddictionLinar-v0 dual", f"Did you mean '{LINEAR}'"),
        (f"run {LINEAR} dual -a mb_weight=nan", "mb_weight must be"),
        (f"run {LINEAR} dual -e n_neutral=-3", "got -3"),
        (f"run {LINEAR} dual --subjcts 3", "--subjects"),
        (f"run {LINEAR} nowhere.py:Mine", "no agent file"),
        ("run CartPole-v1 dual", "needs Discrete"),
        ("sweep missing.toml", "missing.toml"),
        ("reproduce adiction", "Did you mean 'addiction'"),
    ],
)
def test_bad_input_is_one_line_and_a_failure(command, line, message):
    status, _, error = command(line)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error


def test_a_custom_agents_error_keeps_its_traceback(python, tmp_path):
    (tmp_path / "mine.py").write_text(BROKEN_AGENT)
    error = python("-m", "motivlab", "run", LINEAR, "mine:Broken").stderr
    assert 'mine.py", line 6' in error
    assert "In subject 0, at step 0" in error


def test_a_foreign_agents_module_is_named_and_leaves_the_envs_working(python, tmp_path):
    (tmp_path / "agents.py").touch()
    assert python("-c", f"import gymnasium; gymnasium.make('gym_addiction:{LINEAR}').reset()").returncode == 0
    (line,) = python("-m", "motivlab", "list").stderr.splitlines()
    assert "agents.py hides motivlab's own" in line


def test_ctrl_c_stops_a_long_run_cleanly(tmp_path):
    arguments = [
        sys.executable,
        "-m",
        "motivlab",
        "run",
        LINEAR,
        "dual",
        "--steps",
        "1000000000",
        "--out",
        tmp_path,
    ]
    # A test run that was started in the background ignores Ctrl-C, and its children would too.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as child:
        while not (tmp_path / "experiment.json").exists() and child.poll() is None:
            time.sleep(0.05)
        time.sleep(2)
        child.send_signal(signal.SIGINT)
        try:
            error = child.communicate(timeout=120)[1]
        finally:
            child.kill()
    assert child.returncode == 130
    assert "Traceback" not in error


@pytest.mark.parametrize("name", ["figure.png", "wins.csv"])
def test_a_folders_figure_and_wins_show_all_of_it_and_never_replace_the_users(command, tmp_path, name):
    line, file = f"compare {LINEAR} q-learning random --out o --subjects", tmp_path / "o" / name
    command(f"{line} 6")
    of_six = file.read_bytes()
    file.write_bytes(b"mine")
    status, _, error = command(f"{line} 9")
    assert (status, file.read_bytes()) == (2, b"mine")
    assert f"{name} would be overwritten" in error
    file.rename(tmp_path / "mine")
    assert command(f"{line} 2")[0] == 0
    assert file.read_bytes() == of_six
