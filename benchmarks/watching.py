"""Making the page of a default run."""

from collections.abc import Iterator

import motivlab
from benchmarks.timing import Ratio, seconds

RUNS = {
    "AddictionLinear-v0": "dual",
    "AddictionYMaze-v0": "dual",
    "FreeOperant-v0": "r-learning",
    "SelfAdministration-v0": "homeostatic",
}


def measure() -> Iterator[Ratio]:
    for env, agent in RUNS.items():

        def page(env: str = env, agent: str = agent) -> bytes:
            return motivlab.watch(env, agent).html.encode()

        yield Ratio(f"watch {env} {agent}, CPU seconds", seconds(page, 2))
        yield Ratio("its page, MB", len(page()) / 1e6, 5, True)
