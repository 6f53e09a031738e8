"""Whole processes: starting up, and the full reproduction."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from benchmarks.timing import Ratio, seconds


def process_seconds(*arguments: str, repeats: int = 9) -> float:
    command = [sys.executable, *arguments]
    # An installed package has its bytecode on disk, as Gymnasium does.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return seconds(
        lambda: subprocess.run(command, check=True, capture_output=True, env=env), repeats, time.perf_counter
    )


def measure() -> Iterator[Ratio]:
    unit = process_seconds("-c", "import gymnasium")
    for package in ("gym_addiction", "gym_vigor"):
        taken = process_seconds("-c", f"import {package}")
        yield Ratio(f"time of import {package} / import gymnasium", taken / unit, 1.5, True)
    taken = process_seconds("-m", "motivlab", "--help")
    yield Ratio("time of motivlab --help / import gymnasium", taken / unit, 1.5, True)
    taken = process_seconds("-m", "motivlab", "run", "AddictionLinear-v0", "dual", "--subjects", "1")
    yield Ratio("time of motivlab run, one subject / import gymnasium", taken / unit, 6, True)
    with tempfile.TemporaryDirectory() as folder:
        command = "-m", "motivlab", "reproduce", "--out", folder
        yield Ratio("motivlab reproduce --quick, seconds", process_seconds(*command, "--quick", repeats=1))
        yield Ratio("motivlab reproduce, seconds", process_seconds(*command, repeats=1))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    yield Ratio("largest process, MB", peak, 1_000, True)
