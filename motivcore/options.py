"""An env's options as attributes. Its constructor alone reads them, so setting one must not pass unseen."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from motivcore import checks

Class = TypeVar("Class", bound=type)


class _Option:
    """Lets a subclass keep a copy of the value that the env was made with, and refuses any other."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, env: Any, owner: type) -> Any:
        if env is None:
            return self
        if self.name not in vars(env):
            raise AttributeError(f"{owner.__name__} takes the option {self.name}, but has no such attribute")
        return vars(env)[self.name]

    def __set__(self, env: Any, value: Any) -> None:
        used = vars(env).get("_made_with", {}).get(self.name, value)
        if not (used is value or np.array_equal(np.array(used, object), np.array(value, object))):
            raise checks.InputError(
                f"Setting {self.name} on the env would change nothing. Give {self.name}= to gym.make, "
                "env_kwargs or super().__init__, or in mid-run to configure or a Change. A value of your "
                "own needs another name"
            )
        vars(env)[self.name], env._has_set_options = value, True


def with_options(*attributes: str) -> Callable[[Class], Class]:
    """Make a plain value in a subclass's body the default of that option, as it is for an agent.

    `attributes` are the options that the env itself keeps under their own names.
    """

    def decorate(cls: Any) -> Any:
        build = cls.__init__
        defaults = {name: each.default for name, each in checks.parameters(cls).items()}
        for name in defaults:
            if name not in attributes and not hasattr(cls, name):
                setattr(cls, name, _Option(name))
        stock = {name: getattr(cls, name, None) for name in defaults}
        guarded = [name for name in defaults if isinstance(stock[name], _Option)]

        @functools.wraps(build)
        def initialise(env: Any, **options: Any) -> None:
            for name in defaults if type(env) is not cls else ():
                if (own := getattr(type(env), name, None)) is stock[name] or inspect.isfunction(own):
                    continue
                if inspect.isdatadescriptor(own):
                    raise checks.InputError(
                        f"{type(env).__name__}.{name} can't be a property, since the option is read once. "
                        f"Call self.configure({name}=...) in your step, or use a Change"
                    )
                options.setdefault(name, own)
            build(env, **options)
            env._made_with = {name: options.get(name, defaults[name]) for name in guarded}
            # Set before `super().__init__`. Asking for `vars` slows every later step, so only then.
            for name in vars(env).keys() & guarded if hasattr(env, "_has_set_options") else ():
                setattr(env, name, vars(env)[name])

        cls.__init__ = initialise
        return cls

    return decorate
