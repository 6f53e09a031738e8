"""A folder only grows, always loads, and refuses to resume only for what the run used."""

import importlib
import json
import math
import random
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import motivlab
from agents import registry
from motivlab.experiments import experiment
from motivlab.experiments.storage import source

LINEAR = "AddictionLinear-v0"
STORED = Path(__file__).parents[1] / "stored"
AGENT = """
{imports}
from agents import Agent

def favourite():
    return {action}

class Mine(Agent):
    def act(self, observation):
        return favourite()
    def observe(self, transition):
        pass
"""


class Bandit(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def __init__(self, transitions):
        table = transitions if isinstance(transitions, pd.DataFrame) else pd.read_csv(transitions)
        self.rewards = table["reward"].tolist()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.rewards[action], True, False, {}


def run(agent="q-learning", env=LINEAR, subjects=3, **options):
    return motivlab.run(env, agent, subjects=subjects, workers=1, **options)


def sweep(grid, subjects=3, **options):
    return motivlab.sweep(LINEAR, "q-learning", grid=grid, subjects=subjects, workers=1, **options)


def compare(agents, subjects, **options):
    return motivlab.compare(LINEAR, agents, subjects=subjects, workers=1, **options)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def strict_json(file):
    return json.loads(file.read_text(), parse_constant=pytest.fail)


@pytest.fixture
def stop_after(monkeypatch):
    """Let this many more jobs run, and then press Ctrl-C."""
    simulate = experiment.simulate

    def stop(jobs):
        left = iter(range(jobs))

        def stopping(job, pulse):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return simulate(job, pulse)

        monkeypatch.setattr(experiment, "simulate", stopping)

    return stop


@pytest.mark.parametrize("has_parts", [True, False])
def test_a_smaller_call_gets_its_own_result_and_leaves_the_larger(tmp_path, assert_same, has_parts):
    options = {"record": True, "curve": 2, "steps": 60}
    large = run(subjects=20, out=tmp_path, **options)
    summary = (tmp_path / "summary.csv").read_text()
    if not has_parts:
        shutil.rmtree(tmp_path / "parts")
    assert_same(run(out=tmp_path, **options), run(**options))
    assert_same(motivlab.load(tmp_path), run(subjects=20, **options))
    assert_same(large, motivlab.load(tmp_path))
    assert (
        len(pd.read_parquet(tmp_path / "subjects.parquet"))
        == motivlab.load(tmp_path).settings["subjects"]
        == 20
    )
    assert (tmp_path / "summary.csv").read_text() == summary


def test_calls_with_different_grids_add_up(tmp_path, assert_same):
    key, options = "agent.inverse_temperature", {"record": True, "steps": 60}
    for values in ([1, 2], [2.0, 2.5], [None]):
        sweep({key: values}, out=tmp_path, **options)
    whole = sweep({key: [1, 2, 2.5, None]}, **options)
    assert_same(motivlab.load(tmp_path), whole)
    assert motivlab.load(tmp_path).settings == whole.settings
    sweep({key: [2]}, 5, out=tmp_path, **options)
    loaded = motivlab.load(tmp_path)
    assert loaded.summary()["subjects"].tolist() == [3, 5, 3, 3]
    assert "from 3 to 5 subjects" in " ".join(loaded.notes)
    assert len(loaded.steps) == 14 * 60


def test_a_comparison_that_grew_in_pieces_is_scored_as_one(tmp_path, assert_same):
    for agents, subjects in ((["q-learning"], 6), (["random"], 6), (["q-learning"], 2)):
        compare(agents, subjects, out=tmp_path)
    assert_same(motivlab.load(tmp_path), compare(["q-learning", "random"], 6))


@pytest.mark.parametrize("jobs", [0, 3])
def test_finished_work_loads_while_a_larger_call_is_unfinished(tmp_path, stop_after, jobs):
    first = compare(["q-learning"], 4, out=tmp_path).subjects
    stop_after(jobs)
    with pytest.raises(KeyboardInterrupt):
        motivlab.compare(LINEAR, ["q-learning", "random"], subjects=4_000, workers=1, out=tmp_path)
    loaded = motivlab.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.subjects[:4], first)
    assert (len(loaded.subjects) > 4) == bool(jobs)
    assert loaded.subjects["subject"].tolist() == list(range(len(loaded.subjects)))
    assert f"Unfinished: the last call has {len(loaded.subjects):,} of its 8,000" in loaded.notes[0]
    assert loaded.summary()["score"][0] == pytest.approx(first["score"].mean())


def test_a_label_keeps_its_settings_after_the_grid_narrows(tmp_path):
    sweep({"agent.epsilon": {"low": 0.1, "high": 0.5}}, out=tmp_path)
    sweep({"agent.epsilon": {"low": 0.1}}, out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=r"under the label high, agent.epsilon was 0.5 and is now 0.9"):
        sweep({"agent.epsilon": {"low": 0.1, "high": 0.9}}, out=tmp_path)
    assert contents(tmp_path) == before


def test_a_call_that_saved_nothing_does_not_hold_the_folder(tmp_path):
    (file := tmp_path / "mine.py").write_text(AGENT.format(imports="", action="1 // 0"))
    with pytest.raises(ZeroDivisionError):
        run(f"{file}:Mine", out=tmp_path / "out")
    file.write_text(AGENT.format(imports="", action=0))
    assert len(run(f"{file}:Mine", out=tmp_path / "out").subjects) == 3


@pytest.mark.parametrize(
    ("file", "addition", "is_used"),
    [
        ("gym_vigor/plots/responding.py", "# a comment", False),
        ("motivcore/output/plotting.py", "WIDTH = 3", False),
        ("gym_vigor/schedules.py", "RATIO = 3", False),
        ("agents/dual/planner.py", "BUDGET = 3", False),
        ("agents/tabular/q_learning.py", '# a comment\n"""And some text."""', False),
        ("agents/tabular/q_learning.py", "RATE = 3", True),
        ("motivcore/streams.py", "RATE = 3", True),
        ("gym_addiction/mazes/env.py", "RATE = 3", True),
    ],
)
def test_only_code_of_ours_that_the_run_used_stops_it(tmp_path, monkeypatch, file, addition, is_used):
    first = run(out=tmp_path / "out")
    for package in source.OWN_PACKAGES:
        shutil.copytree(
            source._ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    (tmp_path / file).write_text(f"{(tmp_path / file).read_text('utf-8')}\n{addition}\n", "utf-8")
    monkeypatch.setattr(source, "_ROOT", tmp_path)
    if is_used:
        with pytest.raises(ValueError, match=f"another experiment: motivlab's {file} changed. Nothing"):
            run(out=tmp_path / "out")
        assert motivlab.load(tmp_path / "out").subjects.equals(first.subjects)
    else:
        assert len(run(subjects=4, out=tmp_path / "out").subjects) == 4


def test_code_behind_a_packages_lazy_name_counts_as_used(tmp_path, monkeypatch):
    (package := tmp_path / "agents").mkdir()
    texts = {
        "__init__.py": "",
        "__init__.pyi": "from .rule import step as step",
        "rule.py": "",
        "other.py": "",
    }
    for name, text in (texts | {"user.py": "from agents import step"}).items():
        (package / name).write_text(text)
    monkeypatch.setattr(source, "_ROOT", tmp_path)
    assert list(source.used_by(["agents.user"])) == ["motivlab's agents/rule.py", "motivlab's agents/user.py"]


def test_only_a_library_that_the_run_used_stops_it(tmp_path, monkeypatch):
    run(out=tmp_path)
    for name in ("torch", "stable-baselines3", "motivlab"):
        monkeypatch.setitem(source.versions(), name, "99")
    run(subjects=4, out=tmp_path)
    monkeypatch.setitem(source.versions(), "numpy", "99")
    with pytest.raises(ValueError, match=f"the library numpy was {np.__version__} and is now 99"):
        run(out=tmp_path)
    assert "the library torch" in source.used_by([registry.resolve("dqn").__module__])


def test_only_code_that_a_users_agent_uses_stops_it(tmp_path, monkeypatch, stop_after):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_tools.py").write_text("ACTION = 0\nCOLOUR = 'red'")
    monkeypatch.setitem(sys.modules, "lab_tools", tools := importlib.import_module("lab_tools"))
    text = AGENT.format(imports="import lab_tools", action="lab_tools.ACTION")
    (file := tmp_path / "mine.py").write_text(text)
    run(f"{file}:Mine", out=tmp_path / "out")
    stop_after(0)
    tools.COLOUR = "blue"
    file.write_text(text.replace("favourite():\n", 'favourite():\n    """Why."""\n    # because\n') + "x = 1")
    run(f"{file}:Mine", out=tmp_path / "out")
    file.write_text(text.replace("ACTION", "ACTION + 1"))
    with pytest.raises(ValueError, match="the code of favourite changed"):
        run(f"{file}:Mine", out=tmp_path / "out")


def test_distributions_and_installed_libraries_resume_in_a_new_process(tmp_path, python):
    (library := tmp_path / "dist-packages" / "lab_library").mkdir(parents=True)
    (library / "__init__.py").write_text(
        "import os\nCACHE = os.urandom(8)\ndef zero(): return len(CACHE) - 8"
    )
    imports = "import pandas as pd\nfrom numpy.random import rand\nfrom lab_library import zero"
    action = "pd.Series([zero(), rand()]).argmin()"
    (tmp_path / "mine.py").write_text(AGENT.format(imports=imports, action=action))
    code = f"""
import sys, motivlab
from scipy import stats
sys.path.append("dist-packages")
grid = {{"agent.epsilon": [stats.beta(2, 8), stats.rv_histogram(([1, 3], [0, 0.1, 0.2]))]}}
motivlab.sweep({LINEAR!r}, "q-learning", grid=grid, subjects=2, out="drawn")
motivlab.run({LINEAR!r}, "mine.py:Mine", steps=5, subjects=2, out="mine")
"""
    assert [python("-c", code).stderr for _ in range(2)] == ["", ""]
    assert len(motivlab.load(tmp_path / "drawn").subjects) == 4
    (library / "__init__.py").write_text("def zero(): return 1")
    assert "the library lab_library was" in python("-c", code).stderr


def test_another_distribution_is_named(tmp_path):
    for _ in range(2):
        random.random(), stats.norm.rvs()
        run(agent_kwargs={"epsilon": stats.beta(2, 8)}, out=tmp_path)
    with pytest.raises(ValueError, match=r"epsilon was 'beta\(2, 8\)' and is now 'beta\(2, 9\)'"):
        run(agent_kwargs={"epsilon": stats.beta(2, 9)}, out=tmp_path)


@pytest.mark.parametrize("form", ["table", "text", "path"])
def test_a_table_counts_by_its_content(tmp_path, form):
    def call(last, name):
        table = pd.DataFrame({"state": "s", "reward": [*np.linspace(0, 1, 5_000), last]})
        table.to_csv(file := tmp_path / name, index=False)
        given = {"table": table, "text": str(file), "path": file}[form]
        return run("random", Bandit, env_kwargs={"transitions": given}, out=tmp_path / "out")

    call(1.0, "a.csv")
    assert len(json.dumps(call(1.0, "moved.csv").settings["env_kwargs"])) < 300
    assert len(str(strict_json(tmp_path / "out" / "experiment.json"))) < 10_000
    with pytest.raises(ValueError, match=r"env_kwargs\.transitions is still"):
        call(1.0 + 1e-12, "a.csv")


def test_a_table_edited_in_mid_run_never_joins_the_earlier_subjects(tmp_path, monkeypatch):
    (file := tmp_path / "table.csv").write_text("reward\n1\n1\n")
    options, simulate = {"env_kwargs": {"transitions": file}, "out": tmp_path / "out"}, experiment.simulate

    def editing(job, pulse):
        if job.subjects.start:
            file.write_text("reward\n5\n5\n")
        return simulate(job, pulse)

    with monkeypatch.context() as patch:
        patch.setattr(experiment, "simulate", editing)
        with pytest.raises(ValueError, match="changed during the run"):
            run("random", Bandit, **options)
    file.write_bytes(b"reward\r\n1\r\n1\r\n")
    assert run("random", Bandit, **options).subjects["total_reward"].tolist() == [1, 1, 1]


def test_tables_and_infinity_are_labels_in_valid_json(tmp_path):
    tables = [pd.DataFrame({"reward": [0, each]}) for each in (1, 2)]
    grid = {"env.transitions": tables, "env.limit": [1, math.inf]}
    make = lambda transitions, limit: Bandit(transitions)  # noqa: E731
    result = motivlab.sweep(make, "random", grid=grid, subjects=2, out=tmp_path)
    assert len(strict_json(tmp_path / "experiment.json")["cells"]) == 4
    assert motivlab.load(tmp_path).subjects.equals(result.subjects)
    assert result.subjects["env.transitions"].str.startswith("a table of 2 rows").all()


@pytest.mark.parametrize("name", ["summary.csv", "subjects.parquet"])
def test_an_edited_table_is_the_users(tmp_path, stop_after, name):
    table = run(out=tmp_path).subjects.assign(mine=1)
    (table.to_csv if name == "summary.csv" else table.to_parquet)(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name} would be overwritten"):
        run(out=tmp_path)
    (tmp_path / name).rename(tmp_path / "mine")
    stop_after(0)
    assert len(motivlab.load(tmp_path).subjects) == len(run(out=tmp_path).subjects) == 3


def test_a_folder_of_release_0_1_0_gives_the_subjects_that_it_hid_and_is_never_extended(tmp_path):
    folder = shutil.copytree(STORED / "format-1" / "shrunk", tmp_path / "out")
    before = contents(folder)
    with pytest.raises(ValueError, match=r"saved by motivlab 0\.1\.0"):
        compare(["q-learning"], 9, steps=20, curve=0, windows={}, out=folder)
    assert contents(folder) == before
    subjects = motivlab.load(folder).subjects
    pd.testing.assert_frame_equal(subjects[:2], pd.read_parquet(folder / "subjects.parquet"))
    (part,) = folder.glob("parts/subjects/*")
    assert subjects["total_reward"].tolist() == pd.read_parquet(part)["total_reward"].tolist()
    assert len(subjects) == 5
