"""Experiments on models of addiction and response vigor: run, compare, sweep, reproduce and fit."""

from typing import TYPE_CHECKING, Any

from motivcore.lazy import exports
from motivlab.clash import require_own_agents

if TYPE_CHECKING:
    from motivlab.analysis.results import Result as Result
    from motivlab.analysis.summaries import summarise as summarise
    from motivlab.experiments.comparing import compare as compare
    from motivlab.experiments.draws import Draw as Draw
    from motivlab.experiments.protocols import Change as Change
    from motivlab.experiments.running import run as run
    from motivlab.experiments.running import train as train
    from motivlab.experiments.storage.loading import load as load
    from motivlab.experiments.sweeping import sweep as sweep
    from motivlab.fitting.fit import fit as fit
    from motivlab.fitting.models import Model as Model
    from motivlab.fitting.recovery.recover import recover as recover
    from motivlab.readers.choices import read_choices as read_choices
    from motivlab.readers.events import read_events as read_events
    from motivlab.readers.medpc import read_medpc as read_medpc

_HOMES = {
    "Change": "experiments.protocols",
    "Draw": "experiments.draws",
    "Model": "fitting.models",
    "Result": "analysis.results",
    "compare": "experiments.comparing",
    "fit": "fitting.fit",
    "load": "experiments.storage.loading",
    "read_choices": "readers.choices",
    "read_events": "readers.events",
    "read_medpc": "readers.medpc",
    "recover": "fitting.recovery.recover",
    "run": "experiments.running",
    "summarise": "analysis.summaries",
    "sweep": "experiments.sweeping",
    "train": "experiments.running",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        require_own_agents()
    return exports(__name__, _HOMES)(name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
