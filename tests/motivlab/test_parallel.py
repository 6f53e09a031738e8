import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import psutil
import pytest

import motivlab
from motivlab.parallel import progress, workers

AGENT_FILE = """
import neighbour_{0}
from agents import Agent

class Mine(Agent):
    def act(self, observation):
        return neighbour_{0}.choose(observation)
    def observe(self, transition):
        pass
"""
ORPHANS = """
import os, time
from motivlab.parallel import workers

def work(item, pulse):
    if item:
        print(os.getpid(), flush=True)
    time.sleep(100)

workers._PATIENCE = -1
list(workers.in_processes(work, [0, 1], 2))
"""


def test_short_work_starts_no_process(monkeypatch):
    monkeypatch.setattr(workers, "_PATIENCE", 1e9)
    found = dict(workers.in_processes(lambda item, pulse: os.getpid(), range(5), 2))
    assert found == dict.fromkeys(range(5), os.getpid())


def test_long_work_is_shared_and_nothing_is_done_twice(monkeypatch, tmp_path):
    def work(item, pulse):
        (tmp_path / str(item)).touch(exist_ok=False)
        pulse(0)
        return item, os.getpid()

    monkeypatch.setattr(workers, "_PATIENCE", -1)
    found = sorted(workers.in_processes(work, range(7), 2))
    assert [(index, item) for index, (item, _) in found] == [(each, each) for each in range(7)]
    assert [process == os.getpid() for _, (_, process) in found] == [True] + [False] * 6


def test_workers_end_with_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", ORPHANS], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        for _ in range(600):
            try:
                if worker.status() == psutil.STATUS_ZOMBIE:
                    return
            except psutil.NoSuchProcess:
                return
            time.sleep(0.05)
        worker.kill()
    pytest.fail("The worker outlived its parent")


def test_ctrl_c_is_quiet_even_while_workers_start():
    code = """
import signal, time
from motivlab.parallel import workers

def work(item, pulse):
    try:
        print(flush=True)
        time.sleep(100)
    finally:
        time.sleep(0.5)  # long enough for a worker to complain

signal.signal(signal.SIGINT, signal.default_int_handler)
workers._PATIENCE = -1
try:
    list(workers.in_processes(work, [0, 1], 2))
except KeyboardInterrupt:
    pass
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        parent.stdout.readline()
        time.sleep(0.05)
        os.killpg(parent.pid, signal.SIGINT)
        assert (parent.communicate(timeout=60)[1], parent.returncode) == (b"", 0)


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_an_agent_from_a_file_runs_in_a_standard_pool(method, tmp_path, assert_same):
    (tmp_path / "mine.py").write_text(AGENT_FILE.format(method))
    (tmp_path / f"neighbour_{method}.py").write_text("def choose(observation): return observation % 3")
    arguments = ("AddictionLinear-v0", f"{tmp_path}/mine.py:Mine")
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        pool.submit(int).result()  # the worker is older than the agent
        assert_same(
            *(motivlab.run(*arguments, subjects=2, workers=1, executor=each) for each in (pool, None))
        )


def test_a_title_on_a_terminal_stays_text(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    bar = progress.Progress("Fitting q[/fixed]", 2)
    bar.update(1)
    bar.close()
    assert "q[/fixed]" in capsys.readouterr().err


def doubled(item, pulse):
    """Other processes can't import this file, which pytest has loaded by its path."""
    return 2 * item[0]


@pytest.mark.parametrize("extra", [None, threading.Lock()], ids=["unimportable", "unpicklable"])
def test_work_that_other_processes_cannot_load_is_done_here(extra, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(workers, "_PATIENCE", -1)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(doubled, "__module__", "nowhere")
    monkeypatch.setitem(sys.modules, "nowhere", sys.modules[__name__])
    found = list(workers.in_processes(doubled, [(number, extra) for number in range(5)], 2))
    assert sorted(found) == [(number, 2 * number) for number in range(5)]
    assert "one core" in capsys.readouterr().err
