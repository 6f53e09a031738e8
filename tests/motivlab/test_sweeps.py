import errno
import json
import shutil
import signal
import subprocess
import sys
import time
import types

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import motivlab
from motivlab.experiments import experiment
from motivlab.experiments.storage import files

LINEAR = "AddictionLinear-v0"
GRID = {"agent.learning_rate": [0.1, 0.5], "env.n_aftereffect": [11, 15]}
AGENT_FILE = """
from agents import Agent

def favourite():
    return {}

class Mine(Agent):
    def act(self, observation):
        return favourite()
    def observe(self, transition):
        pass
"""


def sweep(grid=GRID, subjects=6, agent="q-learning", **options):
    return motivlab.sweep(LINEAR, agent, grid=grid, subjects=subjects, **options)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def subjects_run(monkeypatch):
    counts, simulate = [], experiment.simulate
    monkeypatch.setattr(
        experiment, "simulate", lambda job, pulse: counts.append(job.size) or simulate(job, pulse)
    )
    return counts


def test_each_cell_is_the_run_with_its_settings():
    cell = sweep().subjects.query("`agent.learning_rate` == 0.5 and `env.n_aftereffect` == 11")
    alone = motivlab.run(
        LINEAR,
        "q-learning",
        agent_kwargs={"learning_rate": 0.5},
        env_kwargs={"n_aftereffect": 11},
        subjects=6,
    )
    pd.testing.assert_frame_equal(cell.drop(columns=list(GRID)).reset_index(drop=True), alone.subjects)


def test_a_folder_holds_the_whole_result_in_open_formats(tmp_path, assert_same):
    options = {"record": True, "curve": 3}
    sweep(out=tmp_path, **options)
    result = sweep(**options)
    assert_same(motivlab.load(tmp_path), result)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "subjects.parquet"), result.subjects)
    assert len(pd.read_parquet(tmp_path / "steps")) == 4 * 6 * 1_050
    manifest = json.loads((tmp_path / "experiment.json").read_text())
    assert (manifest["format"], manifest["settings"]["agent_kwargs"]["discount"]) == (2, 0.9)
    assert manifest["settings"]["versions"]["numpy"] == np.__version__


def test_more_subjects_and_values_reuse_what_is_there(tmp_path, subjects_run, assert_same):
    larger = GRID | {"agent.learning_rate": [0.1, 0.3, 0.5]}
    sweep(out=tmp_path)
    subjects_run.clear()
    grown = sweep(larger, 10, out=tmp_path)
    assert sum(subjects_run) == 6 * 10 - 4 * 6
    assert_same(grown, sweep(larger, 10))
    assert_same(sweep(subjects=3, out=tmp_path), sweep(subjects=3))


def test_a_killed_sweep_resumes_to_the_same_table(tmp_path, subjects_run, assert_same):
    options = {"grid": {"agent.mb_weight": [0.2, 0.4, 0.6, 0.8]}, "subjects": 400, "workers": 1}
    code = f"import motivlab; motivlab.sweep({LINEAR!r}, 'dual', out={str(tmp_path)!r}, **{options!r})"
    with subprocess.Popen([sys.executable, "-c", code]) as child:
        while not any(tmp_path.glob("parts/subjects/*.parquet")):
            assert child.poll() is None
            time.sleep(0.005)
        child.send_signal(signal.SIGKILL)
    assert "Unfinished" in motivlab.load(tmp_path).notes[0]
    resumed = sweep(agent="dual", out=tmp_path, **options)
    assert 0 < sum(subjects_run) < 1_600
    assert_same(resumed, sweep(agent="dual", **options))


def test_an_edited_agent_never_gets_old_numbers(tmp_path, subjects_run):
    file, options = (
        tmp_path / "mine.py",
        {"grid": {"env.n_neutral": [4]}, "subjects": 2, "out": tmp_path / "out"},
    )
    file.write_text(AGENT_FILE.format(0))
    for _ in range(2):
        sweep(agent=f"{file}:Mine", **options)
    assert sum(subjects_run) == 2
    file.write_text(AGENT_FILE.format(1))
    with pytest.raises(ValueError, match="another experiment"):
        sweep(agent=f"{file}:Mine", **options)


def test_a_helper_that_is_imported_inside_a_method_counts_as_its_code(tmp_path, monkeypatch):
    helper = types.ModuleType("helper")
    monkeypatch.setitem(sys.modules, "helper", helper)
    file, options = tmp_path / "mine.py", {"grid": {}, "subjects": 1, "out": tmp_path / "out"}
    file.write_text(AGENT_FILE.replace("return {}", "from helper import ACTION; return ACTION"))
    helper.ACTION = 0
    sweep(agent=f"{file}:Mine", **options)
    helper.ACTION = 1
    with pytest.raises(ValueError, match="another experiment"):
        sweep(agent=f"{file}:Mine", **options)


@pytest.mark.parametrize("change", [{"seed": 1}, {"agent": "sarsa"}, {"agent_kwargs": {"epsilon": 0.2}}])
def test_another_experiment_is_refused_and_left_alone(tmp_path, change):
    sweep(out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="another experiment"):
        sweep(out=tmp_path, **change)
    assert contents(tmp_path) == before


def test_a_foreign_or_busy_folder_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(ValueError, match="Another run is writing"):
        sweep(out=tmp_path)
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(ValueError, match="not an experiment's"):
        sweep(out=tmp_path)


def test_cut_off_files_are_named_and_then_mended(tmp_path, assert_same):
    whole = sweep(out=tmp_path)
    for file in (tmp_path / "subjects.parquet", next(tmp_path.glob("parts/subjects/*"))):
        file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"subjects\.parquet is missing or cut off"):
        motivlab.load(tmp_path)
    copy = shutil.copytree(tmp_path, tmp_path / ".copy", ignore=shutil.ignore_patterns("subjects.parquet"))
    assert len(motivlab.load(copy).subjects) < 24
    assert "is cut off, so its" in motivlab.load(copy).notes[0]
    assert "run again" in sweep(out=tmp_path).notes[0]
    assert_same(motivlab.load(tmp_path), whole)


def test_a_full_disk_loses_no_finished_work(tmp_path, monkeypatch, subjects_run, assert_same):
    write, room = files.pq.write_table, iter(range(4))

    def write_while_there_is_room(table, path, **options):
        if next(room, None) is None:
            path.write_bytes(b"half")
            raise OSError(errno.ENOSPC, "full")
        write(table, path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files.pq, "write_table", write_while_there_is_room)
        with pytest.raises(OSError, match=r"Could not write .*No space left"):
            sweep(out=tmp_path, workers=1)
    subjects_run.clear()
    resumed = sweep(out=tmp_path)
    assert sum(subjects_run) < 24
    assert_same(resumed, sweep())


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"agent.learnin_rate": [0.1]}, "Did you mean 'learning_rate'"),
        ({"learning_rate": [0.1]}, "agent.learning_rate"),
        ({"agent.learning_rate": [0.1, 0.2, 7]}, "learning_rate must be .* got 7"),
        ({"env.n_neutral": 5}, "must be a list"),
        ({"env.n_neutral": [5, 5]}, "none twice"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(tmp_path, subjects_run, grid, message):
    with pytest.raises(ValueError, match=message):
        sweep(grid, out=tmp_path / "out")
    assert not subjects_run
    assert not (tmp_path / "out").exists()


def test_a_heat_map_holds_each_cells_mean():
    grid = {"agent.learning_rate": np.linspace(0.1, 0.8, 8), "agent.epsilon": np.linspace(0.7, 0.1, 7)}
    result = sweep(grid, 3)
    means = result.subjects.pivot_table("reward_rate", "agent.epsilon", "agent.learning_rate")
    np.testing.assert_allclose(result.plot("reward_rate").axes[0].images[0].get_array(), means)


def test_cells_that_share_a_batch_give_what_each_gives_alone():
    options = {"subjects": 2, "curve": 3, "protocol": [motivlab.Change(90, agent={"learning_rate": 0.5})]}
    temperatures, discounts = [0.5, 2, None, 3, 4], np.linspace(0.2, 0.9, 8)
    grid = {"agent.inverse_temperature": temperatures, "agent.discount": discounts}
    swept = motivlab.sweep("AddictionLinear-v0", "q-learning", grid=grid, workers=1, **options)
    for cell in (0, 1, 17, 24, 39):
        given = {"inverse_temperature": temperatures[cell // 8], "discount": discounts[cell % 8]}
        alone = motivlab.run("AddictionLinear-v0", "q-learning", agent_kwargs=given, **options)
        for name in ("subjects", "windows", "curve"):
            ours = getattr(alone, name)
            theirs = getattr(swept, name).iloc[cell * len(ours) :][: len(ours)]
            pd.testing.assert_frame_equal(theirs[ours.columns].reset_index(drop=True), ours)
    with pytest.raises(ValueError, match="discount must be"):
        motivlab.sweep("AddictionLinear-v0", "q-learning", grid={"agent.discount": [0.5, 0.7, 2]})
