"""The agent API and the zoo. `agents.make(name, env, **params)` builds any agent in it.

Names are imported on first use, as `__init__.pyi` lists them. The package is built on motivcore.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
