import contextlib
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client

import motivlab
from motivlab.experiments import cluster

OPTIONS = {"grid": {"agent.mb_weight": [0.2, 0.4, 0.6, 0.8]}, "subjects": 600}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def dask(tmp_path):
    """A real scheduler and two workers on loopback: its address, and the three processes."""
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        processes = [start("scheduler", "--port", "0")]
        processes += [
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)
        ]
        with Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], processes


def sweep(**options):
    return motivlab.sweep("AddictionLinear-v0", "dual", **OPTIONS, **options)


def kill_in_mid_run(process, address, out):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(sweep, executor=address, out=out)
        wait_for(lambda: running.done() or any(out.glob("parts/subjects/*.parquet")))
        process.kill()
        assert not running.done(), running.exception()
        return running.result(timeout=200)


def test_losing_a_worker_changes_nothing(dask, tmp_path, assert_same):
    address, (_, worker, _) = dask
    assert_same(kill_in_mid_run(worker, address, tmp_path / "out"), sweep())


def test_losing_the_scheduler_is_a_clear_error_and_keeps_finished_work(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
    address, (scheduler, *_) = dask
    with pytest.raises(ConnectionError, match="the same call resumes"):
        kill_in_mid_run(scheduler, address, tmp_path / "out")
    assert len(motivlab.load(tmp_path / "out").subjects) > 0


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"No Dask scheduler answers at {address}"):
            sweep(executor=address)
