"""Experiments on models of addiction and response vigor: run, compare, sweep, reproduce and fit."""

from typing import TYPE_CHECKING, Any

from motivcore.lazy import exports
from motivlab.clash import require_own_agents

if TYPE_CHECKING:
    from motivlab.comparing import compare as compare
    from motivlab.draws import Draw as Draw
    from motivlab.fitting.fitter import fit as fit
    from motivlab.fitting.models import Model as Model
    from motivlab.fitting.recovery import recover as recover
    from motivlab.protocols import Change as Change
    from motivlab.readers.choices import read_choices as read_choices
    from motivlab.readers.events import read_events as read_events
    from motivlab.readers.medpc import read_medpc as read_medpc
    from motivlab.results import Result as Result
    from motivlab.running import run as run
    from motivlab.running import train as train
    from motivlab.summaries import summarise as summarise
    from motivlab.sweeps.grid import sweep as sweep
    from motivlab.sweeps.loading import load as load

_HOMES = {
    "Change": "protocols",
    "Draw": "draws",
    "Model": "fitting.models",
    "Result": "results",
    "compare": "comparing",
    "fit": "fitting.fitter",
    "load": "sweeps.loading",
    "read_choices": "readers.choices",
    "read_events": "readers.events",
    "read_medpc": "readers.medpc",
    "recover": "fitting.recovery",
    "run": "running",
    "summarise": "summaries",
    "sweep": "sweeps.grid",
    "train": "running",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        require_own_agents()
    return exports(__name__, _HOMES)(name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
