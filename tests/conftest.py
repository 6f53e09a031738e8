import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import gym_addiction  # noqa: F401  (registers the ids)
import gym_vigor  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=20, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    return lambda name: pd.read_csv(Path(__file__).parent / "reference" / f"{name}.csv")


@pytest.fixture
def python(tmp_path):
    """Run Python in a fresh process, in the test's own folder."""

    def run(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def assert_same():
    """Hold two results to exactly the same tables."""

    def check(first, second):
        for name in ("subjects", "windows", "curve", *["steps"] * bool(first.settings["record"])):
            pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)

    return check
