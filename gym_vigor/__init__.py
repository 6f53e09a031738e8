"""The free-operant chamber of Niv, Daw, Joel & Dayan (2007). Importing this package registers its ids."""

import lazy_loader

from motivcore.registration import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register("FreeOperant", "gym_vigor.env", "gym_vigor.vector")
register("FreeOperantBox", "gym_vigor.priced", "gym_vigor.vector")
register("FreeOperantDiscrete", "gym_vigor.priced", "gym_vigor.vector")
