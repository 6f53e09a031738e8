"""Parameters that are declared once, on their class.

The constructor and its check, the kernel's field, `help`, `motivlab list`, `Change`, `save` and the range
that `fit` searches all come from the declaration.
"""

import dataclasses
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from motivcore import checks

Scale = Literal["linear", "log", "logit"]


@dataclass(kw_only=True)
class Parameter:
    """A checked attribute. Its owner keeps the value, through `_read` and `_write`. See `parameter`."""

    default: float | None
    meaning: str
    symbol: str
    low: float
    high: float
    above: float
    whole: bool
    fit: tuple[float, float] | None
    scale: Scale
    typical: tuple[float, float] | None
    free: bool
    noise: bool
    reward_power: int
    none: float | Callable[[Any], float] | None
    changeable: bool
    name: str = ""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        if self.default is not None:
            self.checked(self.default)

    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        return self if owner is None else owner._read(self)

    def __set__(self, owner: Any, value: Any) -> None:
        if not self.changeable and self.name in vars(owner):
            raise checks.InputError(f"{self.name} can't be changed; give it to the constructor")
        owner._write(self, self.checked(value, owner))

    def checked(self, value: Any, owner: Any = None) -> float:
        if self.none is not None and (value is None or (isinstance(value, float) and value == self.none)):
            return self.none(owner) if callable(self.none) else self.none
        if self.whole:
            return checks.integer(self.name, value, int(max(self.low, -1e12)), int(min(self.high, 1e12)))
        return checks.number(self.name, value, self.low, self.high, above=self.above)

    def with_default(self, default: Any) -> "Parameter":
        if default is not None or self.none is None:
            self.checked(default)
        return dataclasses.replace(self, default=default)

    @property
    def allowed(self) -> str:
        """The range, in words."""
        if math.isfinite(self.low) and math.isfinite(self.high):
            return f"{self.low:,.12g} to {self.high:,.12g}"
        bounds = {"at least": self.low, "above": self.above, "at most": self.high}
        limits = [f"{word} {bound:g}" for word, bound in bounds.items() if math.isfinite(bound)]
        return " and ".join(limits) or "any number"

    def __str__(self) -> str:
        return f"{self.meaning} ({', '.join(filter(None, [self.symbol, self.allowed]))})".strip()


def parameter(
    *,
    default: float | None,
    meaning: str = "",
    symbol: str = "",
    low: float = -math.inf,
    high: float = math.inf,
    above: float = -math.inf,
    whole: bool = False,
    fit: tuple[float, float] | None = None,
    scale: Scale | None = None,
    typical: tuple[float, float] | None = None,
    free: bool = False,
    noise: bool = False,
    reward_power: int = 0,
    none: float | Callable[[Any], float] | None = None,
    changeable: bool = True,
) -> Any:
    """Declare a parameter in an agent's class: `epsilon: float = parameter(default=0.1, low=0, high=1)`.

    Args:
        default: Its value where none is given.
        meaning: A phrase for `help` and `motivlab list`.
        symbol: What the paper calls it.
        low: The least value allowed.
        high: The greatest.
        above: A limit that the value must exceed.
        whole: Whether it is a whole number.
        fit: The range that a fit searches. By default `low` to `high`, where both are given.
        scale: The scale on which subjects are taken to vary normally. By default "logit" from 0 to 1, "log"
            for other parameters that can't be negative, and otherwise "linear".
        typical: The range from which `recover` draws its subjects. By default that of `fit`.
        free: Whether it is fitted where the user doesn't say what is free.
        noise: Whether it is the noise of a choice rule, which is fitted unless the user fixes it. Of
            several, each stands for another rule, and one is fitted.
        reward_power: 1 for an amount of reward, and -1 for what multiplies one, as an inverse temperature
            does. `fit` is then for rewards of size 1, and is moved to suit each subject's.
        none: What None stands for, if it is allowed: a value, or a function of the agent.
        changeable: False for a parameter that sizes the agent's tables, and so is set once.
    """
    least = max(low, above)
    return Parameter(
        default=default,
        meaning=meaning,
        symbol=symbol,
        low=low,
        high=high,
        above=above,
        whole=whole,
        fit=fit or ((low, high) if -math.inf < low < high < math.inf else None),
        scale=scale or ("logit" if (least, high) == (0, 1) else "log" if least >= 0 else "linear"),
        typical=typical,
        free=free,
        noise=noise,
        reward_power=reward_power,
        none=none,
        changeable=changeable,
    )


def declared_in(owner: type, kind: type) -> dict[str, Any]:
    """Return the declarations of one kind in a class and its bases, those that an override hides too."""
    bodies = (vars(each).items() for each in reversed(owner.__mro__))
    return {name: value for body in bodies for name, value in body if isinstance(value, kind)}


def signature(initialiser: Callable[..., None], declared: Mapping[str, Parameter]) -> inspect.Signature:
    """Return the signature of an `__init__`, with the declared parameters in place of its `**keywords`."""
    _, *own = inspect.signature(initialiser).parameters.values()
    named = {each.name: each for each in own if each.kind is not each.VAR_KEYWORD}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
        for name, each in declared.items()
        if name not in named and len(named) < len(own)
    ]
    plain = [each.replace(annotation=each.empty) for each in named.values()]
    return inspect.Signature(sorted([*added, *plain], key=lambda each: each.kind))
