import gymnasium as gym
import numpy as np
import pytest
from scipy.special import softmax

import agents
import motivlab
from gym_addiction import Day

BOX = "SelfAdministration-v0"
DAYS = [
    Day(hours=0.3),
    Day(hours=0.2, dose=1.5, schedule="FR2", shock=0.3, food=0.1),
    Day(hours=0.1, prime=1),
]


def run(agent="homeostatic", env=BOX, days=DAYS, **options):
    return motivlab.run(env, agent, **{"env_kwargs": {"days": days}, "subjects": 2, "workers": 1} | options)


def test_every_choice_follows_the_published_rules():
    """The same model again, in arrays."""
    env = gym.make(BOX, days=DAYS, unit_dose=0.5)  # the env's own price of a dose must not matter
    agent = agents.make("homeostatic", env, seed=1, inverse_temperature=5, set_point_rise=0.02)
    moves, doses, rewards = np.full((2, 6, 4, 6), 1 / 6), np.zeros((2, 6, 4)), np.zeros((2, 6, 4))
    (state, _), level, set_point, truncated = env.reset(seed=0), 0, 2, False
    while not truncated:
        shares = np.array([1 - min(level / set_point, 1), min(level / set_point, 1)])
        move, dose, other = (np.tensordot(shares, each, 1) for each in (moves, doses, rewards))
        gap, q = set_point - level, np.zeros((6, 4))
        for _ in range(3):
            worth = (abs(gap) ** (4 / 3) - abs(gap - dose) ** (4 / 3)) / (2 ** (4 / 3) - 1)
            q = worth + other + 0.9 * move @ q.max(axis=1)
        assert agent.action_probabilities(state) == pytest.approx(softmax(5 * q[state]))
        action = agent.act(state)
        after, reward, _, truncated, info = env.step(action)
        agent.observe(agents.Transition(state, action, reward, after, False, truncated, info))
        taken, place = info["amount"] / 0.75, (slice(None), state, action)
        moves[place] += 0.2 * shares[:, None] * (np.eye(6)[after] - moves[place])
        doses[place] += 0.2 * shares * (taken - doses[place])
        rewards[place] += 0.2 * shares * (reward - info["amount"] / 0.5 - rewards[place])
        set_point = np.clip(set_point + 0.02 * taken - 3.2e-6 * (1 + info["away"] / 4), 2, 4)
        state, level = after, info["level"] / 0.75
        assert (agent.set_point, agent.level) == pytest.approx((set_point, level))
        assert agent.drive == pytest.approx(abs(set_point - level) ** (4 / 3))


def test_a_population_matches_an_independent_implementation():
    days = [Day()] * 7 + [Day(hours=6)] * 14 + [Day(hours=6, schedule="PR")]
    means = run(days=days, subjects=12).windows.groupby("day").mean(numeric_only=True)
    assert means.first_hour_infusions[[7, 8, 21]].tolist() == pytest.approx([14, 14, 23], abs=0.5)
    assert [means.active_presses[7], means.inactive_presses[7]] == pytest.approx([18, 6], abs=2)
    assert means.breakpoint[22] == pytest.approx(40, abs=2)


@pytest.mark.parametrize("agent", ["homeostatic", "homeostatic-dual"])
def test_it_is_sound_in_either_loop_and_after_saving(agent, assert_same, tmp_path):
    record = ["level", "set_point", "drive", "action_values"]
    wrapped = run(agent, lambda days: gym.Wrapper(gym.make(BOX, days=days)), record=record)
    assert_same(run(agent, record=record), wrapped)
    agents.check_agent(agent, BOX, steps=50)
    env = gym.make(BOX)
    first = agents.make(agent, env, seed=0)
    motivlab.train(env, first, 500, seed=0)
    first.save(tmp_path / "rat.npz")
    again = agents.load(tmp_path / "rat.npz", env)
    assert again.set_point == first.set_point > 2
    assert [again.act(0) for _ in range(20)] == [first.act(0) for _ in range(20)]


def test_a_fit_recovers_its_parameters_from_a_bare_table():
    truth = {"learning_rate": 0.1, "inverse_temperature": 150}
    steps = run(days=[Day()] * 2, agent_kwargs=truth, subjects=1, record=True).steps
    options = {"states": 6, "actions": 4, "sessions": "continue", "workers": 1}
    found = motivlab.fit(steps, "homeostatic", **options).subjects.iloc[0]
    assert {name: found[name] for name in truth} == pytest.approx(truth, rel=0.15)
    with pytest.raises(ValueError, match="needs a column 'level'"):
        motivlab.fit(steps.drop(columns="level"), "homeostatic", **options)


@pytest.mark.parametrize("env", ["AddictionLinear-v0", "FrozenLake-v1"])
def test_a_world_without_a_drug_level_is_refused(env):
    with pytest.raises(ValueError, match=rf"such as SelfAdministration-v0; .*{env}.* reports no 'level'"):
        agents.make("homeostatic", gym.make(env))


def test_the_set_points_limits_must_be_in_order():
    with pytest.raises(ValueError, match=r"highest_set_point must be .* at least 5; got 4"):
        agents.make("homeostatic", gym.make(BOX), lowest_set_point=5)


def test_homeostatic_dual_mixes_a_habit_from_felt_reward_with_a_plan_for_the_present_level():
    env = gym.make(BOX, days=DAYS[:2])
    agent = agents.make("homeostatic-dual", env, seed=1, epsilon=0.2, planning_budget=3000, discount=0.5)
    plain = agents.make("dual", env)  # its model, given the rewards other than drug
    habit, doses = np.zeros((6, 4)), np.zeros((2, 6, 4))
    (state, _), truncated = env.reset(seed=0), False

    def worth(dose):
        gap = agent.set_point - agent.level
        return (abs(gap) ** 3 - abs(gap - dose) ** 3) / 7

    def shares():
        return np.array([1 - min(agent.level / agent.set_point, 1), min(agent.level / agent.set_point, 1)])

    while not truncated:
        action = agent.act(state)
        after, reward, _, truncated, info = env.step(action)
        taken, other = info["amount"] / 0.75, reward - info["drug_reward"]
        habit[state, action] += 0.2 * (worth(taken) + other + 0.5 * habit[after].max() - habit[state, action])
        doses[:, state, action] += 0.2 * shares() * (taken - doses[:, state, action])
        agent.observe(agents.Transition(state, action, reward, after, False, truncated, info))
        plain.observe(agents.Transition(state, action, other, after))
        state = after
    (moves, rewards), planned = plain.learned_model(), np.zeros((6, 4))
    for _ in range(60):
        planned = rewards + worth(np.tensordot(shares(), doses, 1)) + 0.5 * moves @ planned.max(axis=1)
    agent.best_action(0)
    assert agent.q == pytest.approx(habit)
    assert agent.action_values == pytest.approx((planned[0] + habit[0]) / 2)


@pytest.mark.parametrize(
    ("without", "lost"),
    [
        ({"state_dependence": 0}, "primed-relapse"),
        ({"mb_weight": 1}, "cued-relapse"),
        ({"drive_exponent": 4 / 3}, "compulsion"),
    ],
)
def test_a_part_of_homeostatic_dual_gives_its_phenomenon(without, lost):
    entrants = ["homeostatic-dual", ("homeostatic-dual", without)]
    whole, ablated = motivlab.scorecard(entrants, phenomena=[lost], subjects=12, workers=1).verdicts.verdict
    assert whole == "shown" != ablated


def test_a_change_may_move_both_limits_of_the_set_point_but_not_cross_them():
    def run(**limits):
        protocol = [motivlab.Change(100, agent=limits)]
        return motivlab.run(
            "SelfAdministration-v0", "homeostatic", protocol=protocol, subjects=1, record=["set_point"]
        )

    assert run(lowest_set_point=5, highest_set_point=5).steps["set_point"].iloc[-1] == 5
    with pytest.raises(ValueError, match="highest_set_point"):
        run(lowest_set_point=5)
