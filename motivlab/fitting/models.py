"""What is fitted, and what comes of fitting it to one subject."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from agents.registry import Maker
from motivcore.checks import InputError
from motivlab.experiments.comparing import name_of
from motivlab.fitting.parallel import Parallel
from motivlab.fitting.ranges import Estimate

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

OK, APPROXIMATE, NOT_IDENTIFIED = "ok", "approximate", "not identified"
POOR, NOT_FITTED = "poor", "not fitted"


@dataclass(frozen=True)
class Model:
    """An agent, or a distribution of response times, with its free parameters and the values of others.

    `free` lists names, or maps each to the (low, high) within which it is searched.
    """

    agent: str | Maker
    free: Sequence[str] | Mapping[str, Any] | None = None
    fixed: Mapping[str, Any] = field(default_factory=dict)


Models = str | Maker | Model | Sequence[str | Maker | Model] | Mapping[str, str | Maker | Model]


def named(models: Models, free: Any, fixed: Mapping[str, Any] | None) -> dict[str, Model]:
    """Name each model, and give it the call's `free` and `fixed` where it has none of its own."""
    if isinstance(models, Mapping):
        pairs = [(str(name), each) for name, each in models.items()]
    else:
        listed: Any = models if isinstance(models, list | tuple) else [models]
        pairs = [(name_of(each.agent if isinstance(each, Model) else each), each) for each in listed]
    if not pairs:
        raise InputError("Name at least one model, such as 'vigor' or 'q-learning'")
    found: dict[str, Model] = {}
    for name, each in pairs:
        if name in found:
            raise InputError(f"Two models are called {name!r}; name them with a dict")
        model = each if isinstance(each, Model) else Model(each)
        for given in (fixed, model.fixed):
            if not isinstance(given, Mapping | None):
                raise InputError(f"fixed must map parameters to values; got {given!r}")
        found[name] = replace(
            model,
            free=free if model.free is None else model.free,
            fixed={**(fixed or {}), **(model.fixed or {})},
        )
    return found


class Subject(Protocol):
    """The data that one set of parameters must explain."""

    labels: dict[str, Any]  # the subject and, where each is fitted separately, the session
    problem: str  # why it can't be fitted, if so
    is_too_short: bool  # the problem is a lack of data, and no fault in them


def title(subject: Subject) -> str:
    return ", ".join(f"{name} {each}".removeprefix("subject ") for name, each in subject.labels.items())


def require_someone(subjects: Sequence[Subject]) -> None:
    if all(each.problem for each in subjects):
        causes = " ".join(f"Subject {title(each)}: {each.problem}." for each in subjects[:3])
        raise InputError(f"No subject can be fitted. {causes}")


@dataclass
class Outcome:
    """One model's fit to one subject. Without a log-likelihood, `problems` says why there is none."""

    observations: int = 0
    log_likelihood: float = math.nan
    n_parameters: int = 0
    estimates: dict[str, Estimate] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)  # further columns
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    is_approximate: bool = False
    parameters: Any = None  # all that is needed to simulate the subject

    @property
    def verdict(self) -> str:
        if math.isnan(self.log_likelihood):
            return NOT_FITTED
        if self.problems:
            return POOR
        if not all(each.is_identified for each in self.estimates.values()):
            return NOT_IDENTIFIED
        return APPROXIMATE if self.is_approximate else OK

    @property
    def bic(self) -> float:
        return self.n_parameters * math.log(max(self.observations, 1)) - 2 * self.log_likelihood

    def row(self) -> dict[str, Any]:
        vague = [name for name, each in self.estimates.items() if not each.is_identified]
        remarks = [*self.problems, *([f"not identified: {', '.join(vague)}"] if vague else []), *self.remarks]
        return {
            "verdict": self.verdict,
            **{
                key: value
                for name, each in self.estimates.items()
                for key, value in each.columns(name).items()
            },
            "log_likelihood": self.log_likelihood,
            "aic": 2 * self.n_parameters - 2 * self.log_likelihood,
            "bic": self.bic,
            "observations": self.observations,
            **self.figures,
            "remarks": "; ".join(remarks),
        }


class Fitter(Protocol):
    """One kind of data, checked against its models. The rest of fitting knows no more of either."""

    table: "pd.DataFrame"
    notes: list[str]
    held: dict[str, dict[str, Any]]  # by model, every parameter that isn't fitted

    @property
    def subjects(self) -> Sequence[Subject]: ...

    def fit(self, name: str, parallel: Parallel) -> list[Outcome]:
        """Fit a model to each subject by itself."""

    def group_model(self, name: str, parallel: Parallel) -> Any:
        """Return a model's `GroupModel`, for the subjects that have no problem."""

    def trials(self, name: str, pairs: Sequence[tuple[Any, Outcome]]) -> "pd.DataFrame":
        """Return what the fitted model made of each of these subjects' trials."""

    def plot(self, name: str, pairs: Sequence[tuple[Any, Outcome]], groups: "pd.DataFrame") -> "Figure":
        """Draw these subjects' behaviour beside the fitted model's. `groups` has a row for each."""
