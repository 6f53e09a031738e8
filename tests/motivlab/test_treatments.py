import gymnasium as gym
import pytest

import agents
from motivcore.tasks import Task
from motivlab.studies.new import treatments


def test_the_cost_of_a_dose_in_a_ring_of_one_is_a_geometric_series():
    stays = 0.999 * 0.4
    assert treatments.cost_of_a_dose(n_aftereffect=1) == pytest.approx(-4 - 1.2 * stays / (1 - stays))


def test_the_simpler_world_costs_as_much_as_the_old():
    simpler = treatments.cost_of_a_dose(n_aftereffect=5, step_reward=treatments.equal_step_reward())
    assert simpler == pytest.approx(treatments.cost_of_a_dose())


@pytest.mark.parametrize("name", [name for name, changes in treatments.protocols(0.6, -3).items() if changes])
def test_each_treatment_changes_something_and_then_brings_back_the_old_world_and_agent(name):
    env = gym.make(treatments.WORLD)
    agent = agents.make("dual", env, mb_weight=0.6)

    def present():
        return env.unwrapped.transition_table().to_dict(), agent.mb_weight, agent.planning_budget

    before, (begin, end) = present(), treatments.protocols(0.6, -3)[name]
    begin.apply(Task(env), agent)
    assert present() != before
    end.apply(Task(env), agent)
    assert present() == before
