"""An env's options as attributes. Its constructor alone reads them, so setting one must not pass unseen."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from motivcore import checks
from motivcore.parameters import declared_in

Class = TypeVar("Class", bound=type)


class _Guarded(property):
    """Lets a subclass keep a copy of the option that is in force, and refuses any other value."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, env: Any, value: Any) -> None:
        name = self.name
        # An early value is checked once the env is made.
        used = vars(env).get("_present_options", {name: value})
        if name not in used:
            raise _not_an_option(env, name)
        if not _are_same(used[name], value):
            raise checks.InputError(
                f"Setting {name} on the env would change nothing. Give {name}= to gym.make, "
                "env_kwargs or super().__init__, or in mid-run to configure or a Change. A value of your "
                "own needs another name"
            )
        vars(env)[name], env._has_set_options = value, True


# Marks a property that only tells what the kernels use. Setting or overriding it is refused.
if TYPE_CHECKING:
    readout = property
else:
    readout = _Guarded


class _Default:
    """A subclass's value for an option. Unlike a plain value, it hides neither the guard nor the readout."""

    def __init__(self, name: str, value: Any) -> None:
        self.name, self.value = name, value

    def __get__(self, env: Any, owner: type) -> Any:
        if env is None:
            return self.value
        try:
            return _guard(owner, self.name).__get__(env)
        except AttributeError:
            return getattr(env, "_present_options", {}).get(self.name, self.value)

    def __set__(self, env: Any, value: Any) -> None:
        _guard(env.__class__, self.name).__set__(env, value)


@functools.lru_cache(maxsize=256)
def _guard(cls: type, name: str) -> Any:
    return declared_in(cls, _Guarded)[name]


def guard_defaults(cls: type) -> None:
    """Keep the guards in force in a new subclass."""
    for name in declared_in(cls, _Guarded):
        if _is_plain(cls, name):
            setattr(cls, name, _Default(name, getattr(cls, name)))


def with_options(*attributes: str) -> Callable[[Class], Class]:
    """Make a plain value in a subclass's body the default of that option, as it is for an agent.

    `attributes` are the options that the env reads at each step under their own names, and so may be set.
    """

    def decorate(cls: Any) -> Any:
        build = cls.__init__
        defaults = {name: each.default for name, each in checks.parameters(cls).items()}
        for name in defaults:
            if name not in attributes and not hasattr(cls, name):
                setattr(cls, name, guard := _Guarded(functools.partial(_kept_copy, name)))
                guard.name, guard.__doc__ = name, None  # `help` and the reference list it as an option
        stock, guarded = {name: getattr(cls, name, None) for name in defaults}, declared_in(cls, _Guarded)
        kept = {name: default for name, default in defaults.items() if name in guarded}

        @functools.wraps(build)
        def initialise(env: Any, **options: Any) -> None:
            stated = {}
            if type(env) is not cls:
                options = _own_defaults(type(env), stock) | options
                stated = _own_attributes(env, cls, stock, guarded)
            build(env, **options)
            for name, value in stated.items():
                if not _are_same(value, getattr(env, name)):
                    raise _not_an_option(env, name)
            env._made_with = {name: options.get(name, default) for name, default in kept.items()}
            env._present_options = env._made_with
            # Set before `super().__init__`. Asking for `vars` slows every later step, so only then.
            for name in vars(env).keys() & guarded.keys() if hasattr(env, "_has_set_options") else ():
                setattr(env, name, vars(env)[name])

        cls.__init__ = initialise
        return cls

    return decorate


def note_changes(env: Any, changes: Mapping[str, Any], *, none_undoes: bool = False) -> None:
    """Have a subclass's attributes for these options follow `configure`."""
    first = getattr(env, "_made_with", {})
    now = {name: value for name, value in changes.items() if name in first}
    now |= {name: first[name] for name, value in now.items() if value is None and none_undoes}
    env._present_options = getattr(env, "_present_options", {}) | now


def _kept_copy(name: str, env: Any) -> Any:
    if not hasattr(env, "_has_set_options") or name not in vars(env):
        raise AttributeError(f"{type(env).__name__} takes the option {name}, but has no such attribute")
    return getattr(env, "_present_options", {}).get(name, vars(env)[name])


def _own_defaults(subclass: type, stock: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that a subclass gives a value. `stock` has what our class has under each name."""
    found = {}
    for name, usual in stock.items():
        if (own := getattr(subclass, name, None)) is usual or inspect.isfunction(own):
            continue
        if inspect.isdatadescriptor(own):
            raise checks.InputError(
                f"{subclass.__name__}.{name} can't be a property, since the option is read once. "
                f"Call self.configure({name}=...) in your step, or use a Change"
            )
        found[name] = own
    return found


def _own_attributes(env: Any, stock: type, options: Iterable[str], guarded: Iterable[str]) -> dict[str, Any]:
    """Return the other public values that a subclass states, which the constructor must leave as they are."""
    lineage = type(env).__mro__
    bodies = map(vars, lineage[: lineage.index(stock)])
    names = {name for body in bodies for name in body if not name.startswith("_")}.difference(options)
    if overridden := names.intersection(guarded):
        raise _not_an_option(env, min(overridden))
    _check_info_keys(env, stock)
    return {name: getattr(env, name) for name in sorted(names) if _is_plain(type(env), name)}


def _check_info_keys(env: Any, stock: type) -> None:
    """Kernels write `info` by place, so a key that took another's place would get that one's values."""
    for name in ("info_flags", "info_numbers"):
        if tuple(getattr(env, name))[: len(usual := getattr(stock, name))] != usual:
            raise checks.InputError(
                f"{type(env).__name__}.{name} must start with those of {stock.__name__}, {usual}. A key that "
                "your own step always puts in info needn't be listed"
            )


def _is_plain(cls: type, name: str) -> bool:
    return not hasattr(inspect.getattr_static(cls, name), "__get__")


def _are_same(first: Any, second: Any) -> bool:
    return first is second or np.array_equal(np.array(first, object), np.array(second, object))


def _not_an_option(env: Any, name: str) -> checks.InputError:
    return checks.InputError(
        f"Setting {type(env).__name__}.{name} would change nothing: it is no option, and the env works it "
        "out for itself. Set the options that it follows from. A value of your own needs another name"
    )
