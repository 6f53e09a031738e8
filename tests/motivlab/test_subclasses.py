"""Whatever a subclass overrides is obeyed, and the two loops agree."""

import copy
import inspect
import pydoc

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
import motivlab
from agents import Agent, QLearningAgent, RedishAgent, parameter
from motivlab import Change
from motivlab.experiments.engine.condition import Condition

LINEAR = "AddictionLinear-v0"


def short(**options):
    return gym.make(LINEAR, safe_steps=10, addictive_steps=190, **options)


def wrapped(**options):
    """A wrapper that does nothing, and so forces the plain loop."""
    return gym.Wrapper(short(**options))


class Base(RedishAgent):
    """Has each kind of attribute that a protocol can set."""

    mood = 0

    @property
    def calm(self):
        return 1 - self.epsilon

    @calm.setter
    def calm(self, value):
        self.epsilon = 1 - value

    @property
    def amnesia(self):
        return 0

    @amnesia.setter
    def amnesia(self, share):
        self.q = self.q * (1 - share)


def born_at_random(self, env, *, seed=None):
    RedishAgent.__init__(self, env, seed=seed)
    self.q = self.rng.random(self.q.shape)


OVERRIDES = {
    "cue": "in_healthy_goal",
    "learning_rate": 0.5,
    "discount": property(lambda self: 0.9 / (1 + abs(self.q).max())),
    "__init__": born_at_random,
    "act": lambda self, observation: 7 if self.mood else RedishAgent.act(self, observation),
    "observe": lambda self, step: RedishAgent.observe(self, step._replace(reward=-step.reward)),
    "summary": lambda self: {"hope": self.q.max()},
}
CHANGES = [{"epsilon": 1}, {"epsilon": 0.1}, {"calm": 0.5}, {"amnesia": 0.5}, {"mood": 1}, {"cue": "dose"}]


@settings(max_examples=60)
@given(
    st.sets(st.sampled_from(sorted(OVERRIDES)), max_size=2),
    st.lists(st.builds(Change, st.integers(0, 199), st.sampled_from(CHANGES)), max_size=2),
    st.integers(0, 2**32),
)
def test_both_loops_agree_over_subclasses_and_protocols(assert_same, overridden, protocol, seed):
    kind = type("Variant", (Base,), {name: OVERRIDES[name] for name in overridden})
    options = {"protocol": protocol, "seed": seed, "subjects": 3, "record": ["action_values", "epsilon"]}
    assert_same(*(motivlab.run(env, kind, **options) for env in (short, wrapped)))


def test_new_defaults_cues_and_restored_values_stay_compiled_and_take_effect():
    class Hungry(RedishAgent):
        cue, dopamine_surge = "in_healthy_goal", 50

    protocol = [Change(50, agent={"epsilon": 1}), Change(150, agent={"epsilon": 0.1})]
    options = {"protocol": protocol, "record": ["epsilon", "prediction_error"]}
    assert Condition(short, Hungry, **options).is_compiled
    steps = motivlab.run(short, Hungry, subjects=20, **options).steps
    assert steps["epsilon"].tolist() == ([0.1] * 50 + [1] * 100 + [0.1] * 50) * 20
    assert steps.loc[steps["in_healthy_goal"], "prediction_error"].min() >= 50


def test_a_parameter_that_a_property_computes_is_used():
    class Cooling(QLearningAgent):
        age = 0

        @property
        def learning_rate(self):
            return 1 / self.age if self.age else 1

        def observe(self, transition):
            self.age += 1
            super().observe(transition)

    agent = Cooling(short(), discount=0)
    for reward in (1, 2, 6):
        agent.observe(agents.Transition(3, 0, reward, 3))
    assert agent.q[3, 0] == pytest.approx(3)  # their mean
    assert agent.best_action(3) == 0
    with pytest.raises(TypeError, match="Unknown Cooling parameter 'learning_rate'"):
        Cooling(short(), learning_rate=0.1)


def test_what_an_override_never_computed_is_recorded_as_nan():
    class Sometimes(QLearningAgent):
        def act(self, observation):
            return 7 if self.rng.random() < 0.5 else min(super().act(observation), 6)

    steps = motivlab.run(short, Sometimes, subjects=1, record=["action_values"]).steps
    assert steps["action_values_0"].isna().tolist() == (steps["action"] == 7).tolist()


class Lazy(Agent):
    """Mostly waits."""

    patience: float = parameter(default=0.9, low=0, high=1, symbol="p", meaning="Probability of waiting")

    def act(self, observation):
        return 7 if self.rng.random() < self.patience else 0

    def observe(self, transition):
        pass


def test_one_declaration_serves_the_constructor_help_and_changes():
    assert str(inspect.signature(Lazy)) == "(env, *, patience=0.9, seed=None)"
    assert "patience: Probability of waiting (p, 0 to 1)" in pydoc.render_doc(Lazy)
    with pytest.raises(ValueError, match="patience must be a finite number, at least 0 and at most 1"):
        Lazy(short(), patience=2)
    options = {"agent_kwargs": {"patience": 1}, "protocol": [Change(120, agent={"patience": 0})]}
    steps = motivlab.run(short, Lazy, subjects=1, record=True, **options).steps
    assert steps["action"].tolist() == [7] * 120 + [0] * 80


@pytest.mark.parametrize(("env", "options"), [("AddictionYMaze-v0", {}), (LINEAR, {"n_aftereffect": 100})])
def test_an_agent_made_for_another_world_never_enters_a_kernel(env, options):
    trained = QLearningAgent(short())
    with pytest.raises(ValueError, match="was made for other spaces"):
        motivlab.run(env, lambda env, seed: copy.deepcopy(trained), env_kwargs=options, subjects=2)


class Keeper(QLearningAgent):
    def __init__(self, env, *, table, seed=None):
        super().__init__(env, seed=seed)
        self.table, self.visits, self.total = table, {}, np.float32(0)

    def act(self, observation):
        self.visits[observation] = self.visits.get(observation, 0) + 1
        self.table, self.total = self.table + 1, self.total + 1
        return int(self.rng.integers(9))


def test_a_subclasss_own_attributes_are_saved_or_refused(tmp_path):
    agent, file = Keeper(short(), table=np.zeros(2), seed=0), tmp_path / "agent.npz"
    motivlab.train(short(), agent, 30, seed=0)
    agent.save(file)
    loaded = agents.load(file, short())
    assert (loaded.table.tolist(), loaded.total, loaded.visits) == ([30, 30], 30, agent.visits)
    assert [loaded.act(3) for _ in range(9)] == [agent.act(3) for _ in range(9)]
    agent.helper = object()
    with pytest.raises(ValueError, match=r"Keeper\.helper can't be saved"):
        agent.save(file)
    assert agents.load(file, short()).total == 30


@pytest.mark.parametrize("base", [Lazy, QLearningAgent])
def test_runs_repeat_even_if_a_constructor_keeps_its_seed_to_itself(base, assert_same):
    forgetful = type(
        "Forgetful", (base,), {"__init__": lambda self, env, seed=None: base.__init__(self, env)}
    )
    assert_same(*(motivlab.run(short, each, subjects=3, record=True) for each in (forgetful, base)))
