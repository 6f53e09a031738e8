"""Copying a user's agent whole. `deepcopy` would leave its lambdas pointing at the original's tables."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle


def copier(value: Any) -> Callable[[], Any]:
    """Return a function that gives new copies of `value` as it is now."""
    classes: list[type] = []  # by reference, since loading a notebook's class would rewrite its methods

    class Writer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> int | None:
            if not isinstance(each, type):
                return None
            classes.append(each)
            return len(classes) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> type:
            return classes[place]

    Writer(kept := io.BytesIO()).dump(value)
    return lambda: Reader(io.BytesIO(kept.getvalue())).load()
