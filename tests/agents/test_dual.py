import json
import os
import re
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
import motivlab
from agents import DualAgent, Transition

LINEAR = "AddictionLinear-v0"
TESTS = Path(__file__).parent.parent
VALUES = ["action_values", "planned_values", "habit_values"]


def spaces(states, actions):
    return SimpleNamespace(
        observation_space=gym.spaces.Discrete(states), action_space=gym.spaces.Discrete(actions)
    )


@pytest.fixture
def replayed(reference):
    agent = DualAgent(gym.make(LINEAR), seed=0)
    for row in reference("replay_steps").itertuples():
        agent.observe(Transition(row.state, row.action, row.reward, row.next_state))
    return agent


def test_model_free_values_are_the_authors(replayed, reference):
    np.testing.assert_allclose(
        replayed.q_model_free.ravel(), reference("replay_values")["q_model_free"], atol=1e-9
    )


def test_the_learned_model_is_the_authors(replayed, reference):
    rows = reference("replay_model")
    probabilities, rewards = np.zeros((22, 9, 22)), np.zeros((22, 9))
    np.add.at(probabilities, (rows["state"], rows["action"], rows["next_state"]), rows["probability"])
    np.add.at(rewards, (rows["state"], rows["action"]), rows["probability"] * rows["reward"])
    for ours, theirs in zip(replayed.learned_model(), (probabilities, rewards)):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_plans_are_distributed_as_the_authors(replayed, reference):
    values, plans = reference("replay_values"), np.array([replayed.plan().ravel() for _ in range(4_000)])
    error = np.sqrt((values["q_planned_sd"] ** 2 + plans.var(axis=0)) / 4_000)
    assert (np.abs(plans.mean(axis=0) - values["q_planned_mean"]) <= 4.5 * error + 1e-6).all()
    spread = values["q_planned_sd"] > 0.3
    np.testing.assert_allclose(plans.std(axis=0)[spread], values["q_planned_sd"][spread], rtol=0.2)


def textbook_plans(probabilities, rewards, budget, temperature, count):
    """Algorithm 1 with no shortcut, for many plans at once."""
    rng, each, inflow = np.random.default_rng(0), np.arange(count), probabilities.max(axis=1).T
    q, priority = np.zeros((count, *rewards.shape)), np.ones((count, len(rewards)))
    for _ in range(budget):
        drawn = (priority / temperature + rng.gumbel(size=priority.shape)).argmax(axis=1)
        value = q.max(axis=2)
        q[each, drawn] = rewards[drawn] + 0.9 * np.einsum("nas,ns->na", probabilities[drawn], value)
        change = np.abs(q[each, drawn].max(axis=1) - value[each, drawn])
        priority[each, drawn] = 0
        priority = np.maximum(priority, change[:, None] * inflow[drawn])
    return q


@pytest.mark.parametrize(
    ("temperature", "scale", "budget"),
    [(1, 1, 6), (0.4, 0.3, 40), (0.1, 0.3, 25), (0.001, 1, 15), (1, 30, 25), (20, 10, 25)],
)
def test_shortcuts_leave_the_distribution_of_plans_alone(temperature, scale, budget):
    agent = DualAgent(spaces(7, 3), planning_temperature=temperature, planning_budget=budget, seed=0)
    rng = np.random.default_rng(1)
    for _ in range(40):  # some actions stay, some end the episode, and state 6 is never left
        state, action = rng.integers([6, 3])
        after = state if action == 0 and state % 2 else rng.integers(7)
        agent.observe(
            Transition(state, action, scale * rng.normal() * (state > 1), after, rng.random() < 0.1)
        )
    ours = np.array([agent.plan() for _ in range(10_000)])
    theirs = textbook_plans(*agent.learned_model(), budget, temperature, 10_000)
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 10_000)
    assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= 4.5 * error + 1e-9).all()


def test_a_run_is_the_same_on_any_cpu(python):
    code = (
        "import agents, gymnasium; env = gymnasium.make('gym_addiction:AddictionLinear-v0');"
        "agent = agents.DualAgent(env, mb_weight=1, seed=0); state = env.reset(seed=0)[0]\n"
        "for _ in range(1_050):\n"
        "    action = agent.act(state); after, reward, *_ = env.step(action)\n"
        "    agent.observe(agents.Transition(state, action, reward, after)); state = after\n"
        "    print(action, agent.action_values.tolist())"
    )
    generic = python("-c", code, env=os.environ | {"NUMBA_CPU_NAME": "generic"}).stdout.splitlines()
    assert len(generic) == 1_050
    assert generic == python("-c", code).stdout.splitlines()


def test_memory_grows_as_the_states_do_and_one_state_can_lead_to_many():
    small, large = DualAgent(spaces(1_000, 2)), DualAgent(spaces(8_000, 2), planning_budget=200_000, seed=0)
    assert large.memory.nbytes <= 8 * small.memory.nbytes
    large.model_decay = 0
    for after in range(7_900, 8_000):
        large.observe(Transition(0, 1, 0.0, after))
    large.observe(Transition(7_999, 0, 50.0, 0, terminated=True))
    assert large.plan()[0, 1] == pytest.approx(0.9 * 50 / 100)


def test_a_full_model_says_what_to_raise():
    def fill(agent):
        for state, after in np.ndindex(30, 30):
            agent.observe(Transition(state, 0, 0.0, after))
        return agent.learned_model()[0][:, 0]

    with pytest.raises(ValueError, match="raise max_successors"):
        fill(DualAgent(spaces(30, 2), max_successors=1))
    np.testing.assert_allclose(fill(DualAgent(spaces(30, 2), max_successors=2, model_decay=0)), 1 / 30)


def test_rewards_that_never_repeat_are_all_new_and_fill_nothing():
    agent, rewards = DualAgent(spaces(7, 3), model_decay=0), np.arange(3_000.0)
    for reward in [*rewards, rewards[-20]]:
        agent.observe(Transition(0, 0, reward, 1))
    assert agent.learned_model()[1][0, 0] == pytest.approx((5 * rewards.sum() + rewards[-20]) / 15_001)


def test_a_long_plan_solves_the_learned_model(replayed):
    probabilities, rewards = replayed.learned_model()
    q = np.zeros_like(rewards)
    for _ in range(400):
        q = rewards + 0.9 * probabilities @ q.max(axis=1)
    replayed.planning_budget = 100_000
    np.testing.assert_allclose(replayed.plan(), q, atol=1e-3)


def test_huge_rewards_make_the_planner_greedy_and_overflow_nothing():
    agent = DualAgent(gym.make(LINEAR), planning_budget=400, seed=0)
    for state in range(5):
        agent.observe(Transition(state + 1, 0, 1e8 * (state == 0), state))
    np.testing.assert_allclose(agent.plan()[1:6, 0], 1e8 * 0.9 ** np.arange(5), rtol=1e-5)


def test_a_reward_that_has_long_stopped_is_forgotten():
    agent = DualAgent(gym.make(LINEAR), seed=0)
    agent.observe(Transition(0, 0, 1.0, 3))
    for _ in range(2_000):
        agent.observe(Transition(0, 0, 0.0, 0))
    assert not agent.plan().any()


def test_action_probabilities_match_what_it_does(replayed):
    replayed.likelihood_samples = 3_000
    probabilities = replayed.action_probabilities(6)
    assert probabilities.sum() == pytest.approx(1)
    np.testing.assert_allclose(
        np.bincount([replayed.act(6) for _ in range(3_000)]) / 3_000, probabilities, atol=0.05
    )


# Shares from an independent implementation, with the number of subjects behind each.
@pytest.mark.parametrize(
    ("agent", "env", "addicted", "by_doses"),
    [
        ({"mb_weight": 0}, {}, 0.53, 0.40),
        ({"mb_weight": 0.6}, {}, 0.33, 0.30),
        ({"mb_weight": 1}, {}, 0.52, 0.34),
        ({"mb_weight": 0}, {"phases": [("safe", 1_050)]}, 0.30, 0.14),
    ],
)
def test_population_rates_match_independent_figures(agent, env, addicted, by_doses):
    rows = motivlab.run(LINEAR, "dual", agent_kwargs=agent, env_kwargs=env, subjects=2_000).subjects
    three_errors = 3 * np.sqrt(0.25 / 2_000 + 0.25 / 5_000)
    assert rows["addicted"].mean() == pytest.approx(addicted, abs=three_errors)
    assert rows["addicted_by_doses"].mean() == pytest.approx(by_doses, abs=three_errors)


def test_it_learns_an_episodic_env():
    env = gym.make("FrozenLake-v1", is_slippery=False)
    agent = DualAgent(env, planning_budget=300, seed=0)
    motivlab.train(env, agent, 10_000, seed=0)
    state, path = env.reset()[0], []
    while len(path) < 6:
        state, reward, *_ = env.step(agent.best_action(state))
        path.append(reward)
    assert path == [0, 0, 0, 0, 0, 1]
    assert agent.plan().max() == pytest.approx(1)  # nothing is added past the end


@given(st.tuples(*[st.floats(0, 1)] * 5), st.integers(0, 60), st.floats(1e-6, 1e6), st.floats(-1e9, 1e9))
def test_no_value_turns_nan(shares, budget, temperature, drug_reward):
    env = gym.make(LINEAR, drug_reward=drug_reward, safe_steps=0)
    names = ["mb_weight", "learning_rate", "discount", "epsilon", "model_decay"]
    agent = DualAgent(
        env, **dict(zip(names, shares)), planning_budget=budget, planning_temperature=temperature, seed=0
    )
    motivlab.train(env, agent, 500, seed=0)
    assert np.isfinite([agent.plan(), agent.q_model_free]).all()
    np.testing.assert_allclose(agent.learned_model()[0].sum(axis=-1), 1, atol=1e-6)


class OwnPlan(DualAgent):
    def plan(self):
        return super().plan()


class OwnWeighing(DualAgent):
    def weigh(self, state, planned, habit):
        return super().weigh(state, planned, habit)


class Hopeful(DualAgent):
    def plan(self):
        return np.tile(100 * np.eye(9)[8], (22, 1))


class Contrary(DualAgent):
    def weigh(self, state, planned, habit):
        return -np.arange(9.0)


def recorded(agent, **parameters):
    options = {"subjects": 2, "steps": 300, "record": VALUES, "workers": 1}
    return motivlab.run(LINEAR, agent, agent_kwargs=parameters, **options).steps


@pytest.mark.parametrize("agent", [OwnPlan, OwnWeighing])
@pytest.mark.parametrize("parameters", [{}, {"mb_weight": 0}, {"inverse_temperature": 2, "epsilon": 0.2}])
def test_calling_the_stock_methods_gives_the_compiled_run(agent, parameters):
    assert agent(gym.make(LINEAR)).kernels() is None
    ours, stock = recorded(agent, **parameters), recorded("dual", **parameters)
    if agent is OwnWeighing and parameters == {"mb_weight": 0}:  # its own `weigh` may need the plan
        ours, stock = (each.filter(regex="^(?!planned|action_values)") for each in (ours, stock))
    assert ours.equals(stock)


def test_calling_the_stock_methods_gives_the_same_probabilities(replayed):
    own = OwnPlan(gym.make(LINEAR))
    own.memory[:] = replayed.memory
    np.testing.assert_allclose(own.action_probabilities(6), replayed.action_probabilities(6), rtol=1e-12)
    assert own.memory["stream"] == replayed.memory["stream"]


@pytest.mark.parametrize(("agent", "favourite"), [(Hopeful, 8), (Contrary, 0)])
def test_an_override_rules_choices_records_and_probabilities(agent, favourite):
    steps = recorded(agent)
    explored = steps["planned_values_0"].isna()
    assert 0.05 < explored.mean() < 0.15
    assert (steps["action"][~explored] == favourite).all()
    assert (steps.filter(like="action_values")[~explored].to_numpy().argmax(axis=1) == favourite).all()
    assert steps.filter(like="action_values")[explored].isna().all(axis=None)
    assert steps.filter(like="habit_values").notna().all(axis=None)
    expected = 0.1 / 9 + 0.9 * np.eye(9)[favourite]
    np.testing.assert_allclose(agent(gym.make(LINEAR)).action_probabilities(3), expected)


def test_what_was_never_worked_out_is_nan():
    class Restless(DualAgent):
        def act(self, observation):
            return self.rng.integers(9)

    assert recorded(Restless).filter(like="_values").isna().all(axis=None)
    habitual = recorded("dual", mb_weight=0)
    assert habitual.filter(like="planned_values").isna().all(axis=None)
    np.testing.assert_array_equal(habitual.filter(like="action_values"), habitual.filter(like="habit_values"))


@pytest.mark.parametrize(
    ("method", "result", "message"),
    [
        ("plan", np.zeros(9), r"\(22, 9\); got shape \(9,\)"),
        ("plan", None, "got None"),
        ("weigh", [np.nan] * 9, "nan"),
    ],
)
def test_a_bad_override_is_named(method, result, message):
    agent = type("Mine", (DualAgent,), {method: lambda *_: result})(gym.make(LINEAR), epsilon=0)
    with pytest.raises(ValueError, match=f"Mine.{method} must return.*{message}"):
        agent.act(3)


@pytest.fixture(scope="module")
def manual():
    """The variants, as the manual has them."""
    page, names = (TESTS.parent / "docs" / "addiction-model.md").read_text("utf-8"), {"__name__": __name__}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        if "class " in block:
            exec(block, names)
    return SimpleNamespace(**names)


@pytest.mark.parametrize(("depth", "action"), [(1, 0), (2, 0), (3, 1)])
def test_a_depth_limited_search_sees_only_so_far(manual, depth, action):
    agent = manual.DepthLimited(spaces(7, 3), depth=depth, mb_weight=1, epsilon=0)
    for step in [(0, 0, 1.0, 6), (0, 1, 0.0, 1), (1, 1, 0.0, 2), (2, 1, 10.0, 6)]:
        agent.observe(Transition(*step))
    assert agent.act(0) == action
    np.testing.assert_allclose(agent.planned_values[:2], [1, 8.1 * (depth == 3)])


def test_a_fit_follows_the_override(manual):
    steps = motivlab.run(LINEAR, manual.DepthLimited, subjects=1, steps=200, record=True).steps
    env, log_likelihoods = gym.make(LINEAR), {}
    for agent in (manual.DepthLimited, Hopeful):
        fixed = {"likelihood_samples": 1}
        fit = motivlab.fit(steps, agent, free=["epsilon"], fixed=fixed, env=env, workers=1)
        log_likelihoods[agent] = fit.subjects["log_likelihood"].item()
    share = (steps["action"] == 8).mean()  # Hopeful can do no better than to match this
    best = 200 * (share * np.log(max(share, 1 / 9)) + (1 - share) * np.log((1 - max(share, 1 / 9)) / 8))
    assert log_likelihoods[Hopeful] == pytest.approx(best, abs=0.05)
    assert log_likelihoods[manual.DepthLimited] > best + 20


def test_the_weight_moves_to_the_system_that_errs_less(manual):
    agent = manual.Arbitrating(spaces(7, 3), planning_budget=100, epsilon=0, seed=0)
    for _ in range(30):  # the model is right from the second step on, and the habit never catches up
        agent.observe(Transition(0, 1, 1.0, 1))
    model_error = 0.9**29
    habit_error = 0.9**30 + 0.1 * sum(0.95**step * 0.9 ** (29 - step) for step in range(30))
    weight = habit_error / (habit_error + model_error)
    assert agent.act(0) == 1
    assert agent.action_values[1] == pytest.approx(weight * 1 + (1 - weight) * (1 - 0.95**30))


def model_of_format_1(saved, states, actions):
    counts, total = saved["counts"][0, :states, :actions], saved["total_count"][0, :states, :actions]
    probabilities, divisor = np.zeros((states, actions, states)), np.where(total, total, 1)
    for state in range(states):
        for slot in range(saved["n_successors"][0, state]):
            probabilities[state, :, saved["successor"][0, slot, state]] = (
                counts[state, :, slot] / divisor[state]
            )
        probabilities[state, total[state] == 0, state] = 1
    return probabilities, saved["total_reward"][0, :states, :actions] / divisor


def test_an_agent_of_format_1_keeps_its_habit_model_and_parameters():
    file = TESTS / "stored" / "format-1" / "dual.npz"
    agent, saved = agents.load(file, gym.make(LINEAR)), dict(np.load(file))
    for name, value in json.loads(saved["header.json"].item())["parameters"].items():
        assert getattr(agent, name) == value
    np.testing.assert_array_equal(agent.q_model_free, saved["q"][0, :22, :9])
    probabilities, rewards = model_of_format_1(saved, 22, 9)
    for ours, theirs in zip(agent.learned_model(), (probabilities, rewards)):
        np.testing.assert_array_equal(ours, theirs)
    q, agent.planning_budget = np.zeros_like(rewards), 100_000
    for _ in range(400):
        q = rewards + 0.9 * probabilities @ q.max(axis=1)
    np.testing.assert_allclose(agent.plan(), q, atol=1e-6)
    # It goes on fading, and still tells a known outcome from a new one.
    state, action = np.unravel_index(saved["total_count"][0].argmax(), (32, 16))
    slot, reward = (saved[name][0, state, action, 0] for name in ("seen_slot", "seen_reward"))
    agent.observe(Transition(state, action, float(reward), saved["successor"][0, slot, state]))
    agent.observe(Transition(state, action, 0.0, 21))
    waited = np.exp(saved["fading"][0] - saved["fading_when_tried"][0, state, action])
    total = (saved["total_count"][0, state, action] * waited * 0.99 + 1) * 0.99 + 5
    assert agent.learned_model()[0][state, action, 21] == pytest.approx(5 / total)


def test_an_agent_of_format_1_gets_the_room_that_its_model_needs(tmp_path):
    saved = dict(np.load(TESTS / "stored" / "format-1" / "dual.npz"))
    saved["header.json"] = saved["header.json"].item().replace('"max_successors": 32', '"max_successors": 4')
    saved["successor"][0, :22], saved["n_successors"][:] = np.arange(22)[:, None], 22
    saved["counts"][0, :22, :9, :22], saved["total_count"][0, :22, :9] = 1, 25  # the rest ends the episode
    np.savez(tmp_path / "dense.npz", **saved)
    agent = agents.load(tmp_path / "dense.npz", gym.make(LINEAR))
    agent.save(tmp_path / "again.npz")
    for each in (agent, agents.load(tmp_path / "again.npz", gym.make(LINEAR))):
        np.testing.assert_allclose(each.learned_model()[0], 1 / 25)
        assert each.learning_rate == 0.2


@pytest.mark.parametrize("weight", [-0.1, 1.5, float("nan"), "0.5"])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(ValueError, match=r"mb_weight.*at least 0 and at most 1"):
        DualAgent(gym.make(LINEAR), mb_weight=weight)


def test_other_spaces_are_refused():
    with pytest.raises(ValueError, match="needs Discrete observations"):
        DualAgent(gym.make("CartPole-v1"))
