import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest
from scipy import stats

import motivcore
from motivcore import records, streams
from motivcore.jit import kernel

RUN = """
import motivlab
result = motivlab.run("AddictionLinear-v0", {!r}, subjects=2, steps=60, record=True, workers=1)
print(result.steps[["action", "reward"]].values.tolist())
"""
COUNT_COMPILATIONS = """
from numba.core import event
with event.install_recorder("numba:run_pass") as recorder:
    exec({!r})
print(len(recorder.buffer))
"""
STEP = """
import gymnasium
env = gymnasium.make("gym_addiction:AddictionLinear-v0")
env.reset(seed=0)
print(env.step(2)[0])
"""


def test_two_first_runs_at_once_agree_and_a_third_compiles_nothing(python, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    code = COUNT_COMPILATIONS.format(RUN.format("dual"))
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(
            lambda _: python("-c", code, env=environment).stdout.splitlines(), range(2)
        )
    third = python("-c", code, env=environment).stdout.splitlines()
    assert first[0] == second[0] == third[0]
    assert int(first[1]) + int(second[1]) > 0
    assert int(third[1]) == 0


def test_an_edit_to_a_rule_in_another_file_leaves_no_stale_code(python, tmp_path):
    for package in ("motivcore", "gym_addiction"):
        shutil.copytree(Path(motivcore.__file__).parent.parent / package, tmp_path / package)
    assert python("-c", STEP).stdout == "2\n"
    file = tmp_path / "motivcore" / "streams.py"
    file.write_text(file.read_text().replace("* 2.0**-53", "* 0.0 + 0.9999"))  # every move now slips
    assert python("-c", STEP).stdout == "3\n"


@pytest.mark.parametrize("agent", ["q-learning", "dual"])
def test_kernels_run_as_plain_python_too(python, agent):
    code = RUN.format(agent)
    interpreted = python("-c", code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert interpreted.stdout == python("-c", code).stdout != "", interpreted.stderr


@pytest.mark.parametrize("module", ["gym_addiction", "gym_vigor", "motivlab.cli.app"])
def test_imports_stay_light(python, module):
    loaded = python("-c", f"import sys, {module}; print(*sys.modules)").stdout.split()
    assert module in loaded
    assert not {"pandas", "matplotlib", "torch", "numba", "scipy"} & set(loaded)


@kernel
def draw(subjects, out):
    for i in range(len(subjects)):
        out[0, i], out[1, i] = streams.uniform(subjects[i]), streams.normal(subjects[i])


def test_neighbouring_seeds_and_roles_draw_independent_numbers():
    subjects, drawn = records.repeat(records.subject([]), 20_000), np.empty((2, 2, 20_000))
    for role, out in zip((streams.ENV_ROLE, streams.AGENT_ROLE), drawn):
        subjects["stream"] = streams.start(np.arange(20_000), role)
        draw(subjects, out)
    assert stats.kstest(drawn[0, 0], "uniform").pvalue > 0.001
    assert stats.kstest(drawn[0, 1], "norm").pvalue > 0.001
    assert np.abs(np.corrcoef([drawn[0, 0], drawn[1, 0], np.roll(drawn[0, 0], 1)]) - np.eye(3)).max() < 0.03


def test_numbas_undocumented_options_still_do_what_we_rely_on():
    """Our kernels run without reference counts, and so can't allocate. Users' can, and are checked."""

    def allocates(out):
        out[len(np.zeros(3))] = 1

    with pytest.raises(IndexError):
        kernel(allocates)(np.zeros(3))
    allocates.__module__ = "motivcore.streams"
    with pytest.raises(numba.TypingError, match="zeros"):
        kernel(allocates)(np.zeros(4))
