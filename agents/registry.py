"""Agents by name. A new agent takes one line in `ZOO`."""

import copy
import functools
import importlib.util
import inspect
import pkgutil
import sys
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents.base import Agent, Env
from motivcore import checks
from motivcore.kernels import is_batched
from motivcore.parameters import Parameter

Maker = Callable[..., Agent]

_HAVE_RUN = weakref.WeakValueDictionary[int, Agent]()


class Entry(NamedTuple):
    maker: str
    description: str


ZOO = {
    "dual": Entry("agents.dual:DualAgent", "habit mixed with bounded planning (Ognibene et al. 2019)"),
    "vigor": Entry("agents.vigor:VigorAgent", "the average-reward model of vigor, solved (Niv et al. 2007)"),
    "q-learning": Entry("agents.tabular.q_learning:QLearningAgent", "tabular Q-learning"),
    "sarsa": Entry("agents.tabular.sarsa:SarsaAgent", "tabular SARSA"),
    "dyna-q": Entry("agents.tabular.dyna_q:DynaQAgent", "Q-learning with replay from a learned model"),
    "successor": Entry("agents.tabular.successor:SuccessorAgent", "the successor representation"),
    "redish": Entry("agents.redish:RedishAgent", "a drug's prediction error never cancels (Redish 2004)"),
    "hybrid": Entry("agents.hybrid:HybridAgent", "plan and habit in the two-step task (Daw et al. 2011)"),
    "prospect": Entry("agents.prospect:ProspectAgent", "PVL-delta, for the Iowa task (Ahn et al. 2008)"),
    "homeostatic": Entry(
        "agents.homeostatic:HomeostaticAgent", "keeps its drug level at a set point (Keramati et al. 2017)"
    ),
    "homeostatic-dual": Entry(
        "agents.homeostatic:HomeostaticDualAgent", "ours: habit and planning with homeostatic reward"
    ),
    "dqn": Entry("agents.sb3:dqn", "deep Q-learning (Stable-Baselines3)"),
    "ppo": Entry("agents.sb3:ppo", "proximal policy optimization (Stable-Baselines3)"),
    "a2c": Entry("agents.sb3:a2c", "advantage actor-critic (Stable-Baselines3)"),
    "sac": Entry("agents.sb3:sac", "soft actor-critic, for continuous actions (Stable-Baselines3)"),
    "td3": Entry("agents.sb3:td3", "twin delayed DDPG, for continuous actions (Stable-Baselines3)"),
    "r-learning": Entry("agents.average_reward:r_learning_agent", "average-reward Q-learning, online"),
    "vigor-actor-critic": Entry(
        "agents.average_reward.actor_critic:ActorCriticAgent", "an online actor-critic"
    ),
    "random": Entry("agents.baselines:random_agent", "the floor: any action, at random"),
    "optimal": Entry("agents.baselines:optimal_agent", "the ceiling: the best long-run reward rate"),
}


def resolve(agent: str | Maker) -> Maker:
    """Find an agent's class or factory from a zoo name, `module:Class`, `file.py:Class` or SB3 class."""
    lineage = agent.__mro__ if isinstance(agent, type) else type(agent).__mro__
    if any(each.__module__.startswith("stable_baselines3.") for each in lineage):
        if not isinstance(agent, type):
            raise checks.InputError("A trained model enters as agents.Frozen(model)")
        return functools.partial(resolve("agents.sb3:SB3Agent"), algorithm=agent)
    if not isinstance(agent, str):
        if not callable(agent):
            raise checks.InputError(
                f"An agent must be a name, a class or a factory, since each subject needs its own; "
                f"got {agent!r}"
            )
        return agent
    if ":" not in agent:
        agent = ZOO[checks.one_of("agent", agent, ZOO)].maker
    source, _, name = agent.rpartition(":")
    module = _load_file(Path(source)) if source.endswith(".py") else _import(source)
    public = [each for each, value in vars(module).items() if callable(value)]
    maker: Maker = getattr(module, name, None) or getattr(module, checks.one_of("name", name, public))
    return maker


def make(agent: str | Maker, env: Env, **params: Any) -> Agent:
    """Build an agent for `env`. `params` are its parameters and `seed`."""
    maker = resolve(agent)
    checks.options(f"{getattr(maker, '__name__', 'agent')} parameter", maker, params, skip=1)
    made = maker(env, **params)
    if maker is type(made) and isinstance(made, Agent) and not is_batched(type(made).__init__):
        _refuse_dropped(made, params)
    if isinstance(made, Agent):
        made.check_parameters()
    return made


def _refuse_dropped(agent: Agent, params: Mapping[str, Any]) -> None:
    """A constructor that keeps its `**keywords` to itself would run every condition at the defaults."""
    cls = type(agent)
    for name in params.keys() - checks.parameters(cls).keys():
        declared = inspect.getattr_static(cls, name, None)
        if isinstance(declared, Parameter) and params[name] != declared.default == getattr(agent, name):
            raise checks.InputError(
                f"{cls.__name__} was given {name}={params[name]!r}, but still has the default. Its __init__ "
                "must pass its keywords on, as in super().__init__(env, **parameters)"
            )


def make_seeded(maker: Maker, env: Env, seed: int, params: Mapping[str, Any]) -> Agent:
    """Build one subject's agent, insisting on what a population needs of it."""
    name, taken = getattr(maker, "__name__", repr(maker)), checks.parameters(maker)
    if "seed" not in taken and all(each.kind is not each.VAR_KEYWORD for each in taken.values()):
        raise checks.InputError(f"{name} must take the env and a keyword `seed`: (env, *, seed=None)")
    if missing := sorted(getattr(maker, "__abstractmethods__", ())):
        raise checks.InputError(f"{name} must define {' and '.join(missing)}")
    agent = make(maker, env, **copy.deepcopy(params), seed=seed)  # or subjects would share a table
    if not isinstance(agent, Agent):
        raise checks.InputError(f"{name} must give a subclass of agents.Agent; it gave {agent!r}")
    if _HAVE_RUN.get(id(agent)) is agent:
        raise checks.InputError(f"{name} gave the same agent twice; each subject needs a new one, or a copy")
    _HAVE_RUN[id(agent)] = agent
    agent.check_env(env)
    return with_own_tables(agent)


def with_own_tables(agent: Agent) -> Agent:
    """Give an agent its own copy of each table in its class's body, or all subjects would learn in one."""
    for name in _tables_in_class(type(agent)):
        if name not in vars(agent):
            vars(agent)[name] = copy.deepcopy(getattr(agent, name))
    return agent


@functools.lru_cache(maxsize=256)
def _tables_in_class(cls: type) -> list[str]:
    own = {name for each in cls.__mro__ if not each.__module__.startswith("agents.") for name in vars(each)}
    return [
        name
        for name in own
        if not name.startswith("__")
        and name not in vars(Agent)
        and isinstance(inspect.getattr_static(cls, name), np.ndarray | list | dict | set)
    ]


def is_born_alike(maker: Any, agent: Agent) -> bool:
    """Whether it is declared that the seed sets nothing of this maker's agents but their random stream."""
    return (maker is type(agent) or is_batched(maker)) and is_batched(type(agent).__init__, agent._set_up)


def settable_parameters(maker: Maker, agent: Agent) -> dict[str, Parameter]:
    """Return the parameters of which, in agents that are born alike, the constructor makes no other use."""
    declared = agent.declared_parameters()
    defaults = [each.none for each in declared.values() if callable(each.none)]  # these may read any other
    if maker is not type(agent) or type(agent)._set_up is not Agent._set_up or not is_batched(*defaults):
        return {}
    return {name: each for name, each in declared.items() if each.changeable}


def _import(module: str) -> Any:
    try:
        return pkgutil.resolve_name(f"{module}:")
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise checks.InputError(f"There is no module {module!r}; for a file, write file.py:Class") from None


AGENT_FOLDERS: set[str] = set()  # of the files loaded so far; workers need them on their path too


def _load_file(path: Path) -> Any:
    if not path.is_file():
        raise checks.InputError(f"There is no agent file {str(path)!r}")
    # Left out of sys.modules, the module is sent to workers by value and can't shadow another.
    spec = importlib.util.spec_from_file_location(f"_agent_file_{path.stem}", path.resolve())
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # dataclasses look it up while the file runs
    AGENT_FOLDERS.add(str(path.resolve().parent))
    if str(path.resolve().parent) not in sys.path:  # like a script, it may import its neighbours
        sys.path.append(str(path.resolve().parent))
    try:
        # Compiled here because a .pyc can hide an edit made within the same second.
        exec(compile(path.read_bytes(), str(path.resolve()), "exec"), vars(module))
    finally:
        del sys.modules[spec.name]
    return module
