"""The free-operant chamber of Niv, Daw, Joel & Dayan (2007). Importing this package registers its ids."""

from typing import TYPE_CHECKING

import gymnasium as gym

from motivcore.lazy import exports

if TYPE_CHECKING:
    from gym_vigor.adapters import BoxActions as BoxActions
    from gym_vigor.adapters import DiscreteActions as DiscreteActions
    from gym_vigor.adapters import TimePrice as TimePrice
    from gym_vigor.chamber import Chamber as Chamber
    from gym_vigor.equations import LatencyLaw as LatencyLaw
    from gym_vigor.schedules import Schedule as Schedule

_HOMES = {
    "BoxActions": "adapters",
    "Chamber": "chamber",
    "DiscreteActions": "adapters",
    "LatencyLaw": "equations",
    "Schedule": "schedules",
    "TimePrice": "adapters",
}
__getattr__ = exports(__name__, _HOMES)

for _name, _module in {
    "FreeOperant": "env",
    "FreeOperantBox": "priced",
    "FreeOperantDiscrete": "priced",
}.items():
    # The envs check their own calls and own their horizon, so they need no wrappers.
    gym.register(
        f"{_name}-v0",
        entry_point=f"gym_vigor.{_module}:{_name}Env",
        vector_entry_point=f"gym_vigor.vector:{_name}VectorEnv",
        order_enforce=False,
        disable_env_checker=True,
    )
