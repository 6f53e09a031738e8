"""`agents` is a common name, and another module of that name may hide ours."""

import functools
import importlib.util
from pathlib import Path


class NameClashError(ImportError):
    pass


@functools.cache
def require_own_agents() -> None:
    spec = importlib.util.find_spec("agents")
    if spec is None:
        return  # the import itself will say so
    # The text is checked, not the place: another distribution can overwrite ours in site-packages.
    if spec.origin is None or b"motivcore" not in Path(spec.origin).read_bytes():
        where = spec.origin or next(iter(spec.submodule_search_locations or ()))
        raise NameClashError(
            f"{where} hides motivlab's own 'agents' package; rename it, or use an environment without it"
        )
