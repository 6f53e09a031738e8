"""Experiments on models of addiction and response vigor: run, compare, sweep, reproduce and fit.

Importing it registers every env's id with Gymnasium. Names are imported on first use, as `__init__.pyi`
lists them.
"""

import lazy_loader

import gym_addiction  # noqa: F401
import gym_vigor  # noqa: F401
from motivcore.garbage import uncollected
from motivlab.clash import require_own_agents

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in __all__:
        require_own_agents()
    with uncollected():
        return _find(name)
